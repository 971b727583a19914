#include "harness/report/export/stack_values.h"

#include <string.h>

/* The first two have the names of Go's heap profiles, for which pprof has flags. */
const ht_stack_value ht_stack_values[HT_STACK_VALUE_COUNT] = {
    {"Allocations", "alloc_objects", false, offsetof(ht_profile_stack, total_allocations)},
    {"Bytes allocated", "alloc_space", true, offsetof(ht_profile_stack, total_bytes)},
    {"Bytes live at the peak", "peak_space", true, offsetof(ht_profile_stack, bytes_at_peak)},
    {"Allocations in play", "play_objects", false, offsetof(ht_profile_stack, allocations)},
    {"Bytes allocated in play", "play_space", true, offsetof(ht_profile_stack, bytes)},
};

uint64_t ht_stack_value_of(const ht_profile_stack *stack, const ht_stack_value *value) {
    uint64_t number = 0;
    memcpy(&number, (const char *)stack + value->offset, sizeof number);
    return number;
}
