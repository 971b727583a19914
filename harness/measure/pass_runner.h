/* One scenario, ready for passes: its dry run is done, and every pass is held against that. */
#pragma once

#include "harness/launch/worker.h"
#include "harness/measure/progress.h"
#include "harness/plan/plan.h"

typedef struct ht_limits {
    uint64_t most_bytes; /* of a case's RSS; 0 means half of what is available */
    uint64_t timeout_ns; /* of one pass; 0 means the default */
} ht_limits;

typedef struct ht_tick_hashes {
    uint64_t read_hash;
    uint64_t content_hash;
} ht_tick_hashes;

typedef struct ht_pass_runner {
    const ht_scenario_plan *planned;
    ht_limits limits;
    ht_progress *progress;
    ht_worker worker;
    ht_result model;
    uint64_t peak_live_bytes;
    ht_tick_hashes *hashes; /* the model's, by tick */
} ht_pass_runner;

/* Does the dry run. Close the runner even if this fails. */
bool ht_runner_open(ht_pass_runner *runner, const ht_scenario_plan *planned, ht_limits limits,
                    ht_progress *progress, ht_error *error);
void ht_runner_close(ht_pass_runner *runner);

/* Runs one pass of one case in a fresh worker, and leaves its judged result and samples in
 * `worker.job`. `wrapper` is as in `ht_worker_run`, and so are the failures. */
bool ht_runner_take_pass(ht_pass_runner *runner, size_t backend, ht_job_kind kind,
                         const ht_texts *wrapper, ht_error *error);

/* The two halves of that, for a pass that another program starts. */
ht_command ht_runner_prepare(ht_pass_runner *runner, size_t backend, ht_job_kind kind);
void ht_runner_judge(const ht_pass_runner *runner);
