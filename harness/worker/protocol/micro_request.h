/* The operations, and how a worker is asked for them. It answers each request with the measured
 * nanoseconds, as a uint64_t; or it ends, and leaves the reason in its job. */
#pragma once

#include "allocators/backend.h"

#include <stdbool.h>

typedef enum {
    HT_SPAWN,
    HT_KILL,
    HT_RESOLVE,
    HT_VISIT,
    HT_MAINTAIN,
    HT_OPERATION_COUNT
} ht_operation;

/* All requests to one worker differ only in `rounds`. */
typedef struct ht_micro_request {
    ht_operation operation;
    bool is_array;
    size_t live;
    size_t object_bytes;
    uint64_t rounds;
} ht_micro_request;

static inline const char *ht_operation_name(ht_operation operation) {
    static const char *const names[] = {"spawn", "kill", "resolve", "visit", "maintain"};
    return names[operation];
}

/* How many operations one round does, between two readings of the clock. */
static inline size_t ht_round_operations(ht_operation operation, size_t live) {
    enum { CHURN_BATCH = 256 };
    const size_t quarter = (live + 3) / 4;
    switch (operation) {
    case HT_RESOLVE:
        return HT_BATCH_MAX;
    case HT_VISIT:
        return live;
    case HT_MAINTAIN:
        return 1;
    default:
        return quarter < CHURN_BATCH ? quarter : CHURN_BATCH;
    }
}
