/* One scenario, ready for passes: its dry run is done, and every pass is held against that. */
#ifndef HT_PASS_RUNNER_H
#define HT_PASS_RUNNER_H

#include "harness/launch/worker.h"
#include "harness/measure/progress.h"
#include "harness/plan/plan.h"

typedef struct ht_limits {
    uint64_t most_bytes; /* of a case's RSS; 0 means half of what is available */
    uint64_t timeout_ns; /* of one pass; 0 means the default */
} ht_limits;

typedef struct ht_proof {
    uint64_t trail;
    uint64_t audit;
} ht_proof;

typedef struct ht_bench {
    const ht_lineup *lineup;
    ht_limits limits;
    ht_progress *progress;
    ht_worker worker;
    ht_result model;
    uint64_t peak_live_bytes;
    ht_proof *proofs; /* the model's, by tick */
} ht_bench;

/* Does the dry run. Close the bench even if this fails. */
bool ht_bench_open(ht_bench *bench, const ht_lineup *lineup, ht_limits limits,
                   ht_progress *progress, ht_error *error);
void ht_bench_close(ht_bench *bench);

/* Runs one pass of one case in a fresh worker, and leaves its judged result and samples in
 * `worker.job`. `wrapper` is as in `ht_worker_run`, and so are the failures. */
bool ht_bench_pass(ht_bench *bench, size_t backend, ht_job_kind kind, const ht_texts *wrapper,
                   ht_error *error);

/* The two halves of that, for a pass that another program starts. */
ht_command ht_bench_prepare(ht_bench *bench, size_t backend, ht_job_kind kind);
void ht_bench_judge(const ht_bench *bench);

#endif
