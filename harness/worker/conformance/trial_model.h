/* A table under trial, and the plain model that it must agree with. */
#pragma once

#include "allocators/backends/router.h"
#include "base/scratch.h"
#include "base/text.h"
#include "harness/worker/protocol/conformance_result.h"

enum {
    HT_TRIAL_LARGEST_BYTES = HT_LARGEST_CLASS_BYTES + 40001,
    HT_TRIAL_MOST_BIRTHS = 1 << 17,
    HT_TRIAL_PATTERNS = 65521
};

typedef struct ht_trial_setting {
    size_t min_size;
    size_t max_size;
    size_t alignment;
    size_t largest_batch;
    size_t capacity;       /* given only to a backend that never grows, or with `capacity_bytes` */
    size_t capacity_bytes; /* steps go past both, as a table that doubles its capacity does */
    uint32_t generations;
} ht_trial_setting;

/* What the model knows of an object. Its number is its place in the order of birth. */
typedef struct ht_trial_object {
    ht_handle handle;
    size_t size;
    bool is_live;
    const void *address; /* as of the latest audit, birth or resize */
} ht_trial_object;

typedef struct ht_trial {
    const ht_backend *backend;
    const ht_value *options;
    ht_trial_setting setting;
    ht_instance instance;
    uint64_t operations;

    ht_trial_object *objects;
    size_t born;
    size_t *live; /* the numbers of the live objects */
    size_t live_count;
    size_t live_bytes;
    size_t lane_limits[HT_CLASS_COUNT]; /* a table that has no router has only lane 0 */
    size_t lane_counts[HT_CLASS_COUNT];
    bool may_have_retired_slots;
    uint64_t moved_bytes;

    unsigned char *noise;
    ht_keyed *issued; /* a hash set of handles; entries from earlier runs count as empty */
    uint64_t run;
    ht_list resolved;
    ht_list visited;
    ht_list spare;

    size_t steps_taken;
    char rule[sizeof((ht_breach *)0)->rule];
    char *steps_text; /* of HT_STEPS_TEXT_BYTES; a step is told before it is taken */
} ht_trial;

/* The bytes that an object should hold. */
static inline const unsigned char *ht_trial_pattern(const ht_trial *trial, size_t number) {
    return trial->noise + number % HT_TRIAL_PATTERNS;
}

/* Names the broken rule, and is false. */
#define HT_BREACH(trial, ...)                                                                      \
    (ht_text_append((trial)->rule, sizeof(trial)->rule, __VA_ARGS__), false)
