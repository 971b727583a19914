/* The benchmarks to run, as heaptick hands them to heaptick-micro: one shared mapping with no
 * pointers in it, in which the failures come back. */
#pragma once

#include "harness/measure/micro/shim.h"
#include "harness/worker/protocol/job.h"
#include "harness/worker/protocol/micro_request.h"

enum { HT_SUITE_BACKENDS_MAX = 64, HT_POPULATIONS_MAX = 16, HT_LABEL_BYTES = 512 };

typedef struct ht_suite_backend {
    char label[HT_LABEL_BYTES];
    bool is_array; /* the floor, which needs no choice */
    ht_choice choice;
    ht_heap_choice heap;
} ht_suite_backend;

typedef struct ht_benchmark {
    char name[HT_LABEL_BYTES + 32];
    size_t backend;
    ht_operation operation;
    size_t live;
    ht_status status;
    ht_error reason;
} ht_benchmark;

typedef struct ht_suite {
    uint64_t layout_bytes; /* sizeof(ht_suite), which catches a program left from another build */
    size_t object_bytes;
    uint64_t min_time_ns; /* of measured time, for each benchmark */
    uint64_t iterations;  /* in place of that, if not 0 */
    uint64_t patience_ns; /* with a worker that makes no progress */
    uint64_t most_bytes;  /* of a worker's RSS */
    ht_shim_output output;
    size_t backend_count;
    ht_suite_backend backends[HT_SUITE_BACKENDS_MAX];
    size_t benchmark_count;
    ht_benchmark benchmarks[HT_SUITE_BACKENDS_MAX * HT_POPULATIONS_MAX * HT_OPERATION_COUNT];
} ht_suite;
