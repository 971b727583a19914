/* One scenario, ready for passes: a model's or a trace's dry run is done, and every pass is held
 * against that; or a program's first run is. */
#pragma once

#include "harness/measure/executors/program_pass.h"
#include "harness/measure/executors/progress.h"
#include "harness/plan/plan.h"
#include "harness/run/metrics.h"
#include "harness/worker/launch/worker.h"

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
    int schedule_file; /* 0 if the passes have none to play */
    uint64_t peak_live_bytes;
    uint64_t peak_tick;
    uint64_t born_bytes;
    ht_tick_hashes *hashes;    /* the model's, by tick */
    ht_program_runner program; /* in place of the last six */
} ht_pass_runner;

static inline bool ht_runs_program(const ht_pass_runner *runner) {
    return runner->planned->scenario->program.path != NULL;
}

static inline size_t ht_runner_ticks(const ht_pass_runner *runner) {
    return ht_runs_program(runner) ? runner->program.ticks : runner->planned->scenario->ticks;
}

/* Does the dry run or the first run. Close the runner even if this fails. */
bool ht_runner_open(ht_pass_runner *runner, const ht_scenario_plan *planned, ht_limits limits,
                    ht_progress *progress, ht_error *error);
void ht_runner_close(ht_pass_runner *runner);

/* 0 if there is no schedule. Without one, every pass decides for itself what happens. */
uint64_t ht_runner_schedule_bytes(const ht_pass_runner *runner);
void ht_runner_drop_schedule(ht_pass_runner *runner);

/* Runs one pass of one case in a fresh process, and leaves its judged result and samples in
 * `worker.job`. `wrapper` is as in `ht_worker_run`, and so are the failures. */
bool ht_runner_take_pass(ht_pass_runner *runner, size_t backend, ht_job_kind kind,
                         const ht_texts *wrapper, ht_error *error);

/* The time metrics of a timing pass. */
json_t *ht_runner_time_metrics(const ht_pass_runner *runner, const ht_series *pass);

/* Whether a tick's time means anything. A program with no frames is timed only as a whole. */
bool ht_runner_times_ticks(const ht_pass_runner *runner);

/* The two halves of taking a pass, for a pass that is started in another way. The second fails if
 * the pass ended through a fault of the machine, which is no result. */
ht_command ht_runner_prepare(const ht_pass_runner *runner, ht_job *job, size_t backend,
                             ht_job_kind kind);
bool ht_runner_judge(const ht_pass_runner *runner, ht_job *job, ht_error *error);

/* A program's pass has no worker, nor has one whose dry run died. Take those here, once prepared.
 */
static inline bool ht_runner_needs_worker(const ht_pass_runner *runner) {
    return !ht_runs_program(runner) && runner->model.is_finished;
}
bool ht_runner_take_pass_here(ht_pass_runner *runner, ht_job *job, size_t backend, ht_error *error);
