/* The figures that the exports give for each call stack. */
#pragma once

#include "harness/profile/sites/profile.h"

typedef struct ht_stack_value {
    const char *title;
    const char *pprof_name;
    bool is_bytes;
    size_t offset; /* in an ht_profile_stack */
} ht_stack_value;

enum { HT_STACK_VALUE_COUNT = 5 };

extern const ht_stack_value ht_stack_values[HT_STACK_VALUE_COUNT];

uint64_t ht_stack_value_of(const ht_profile_stack *stack, const ht_stack_value *value);
