/* What the scheduler drives. An executor takes one pass of one case in some kind of process: a
 * worker, a user's program, or a worker under hyperfine or callgrind. */
#pragma once

#include "base/formats/progress.h"
#include "harness/measure/executors/program_pass.h"
#include "harness/plan/plan.h"
#include "harness/worker/launch/worker.h"

#define HT_DEFAULT_TIMEOUT_NS (1800 * HT_SECOND_NS)

typedef struct ht_limits {
    uint64_t most_bytes; /* of a case's RSS; 0 means half of what is available */
    uint64_t timeout_ns; /* of one pass; 0 means the default */
} ht_limits;

typedef struct ht_tick_hashes {
    uint64_t read_hash;
    uint64_t content_hash;
} ht_tick_hashes;

/* One scenario, ready for passes. */
typedef struct ht_pass_runner {
    const struct ht_executor *executor;
    const ht_scenario_plan *planned;
    ht_limits limits;
    ht_progress *progress;
    ht_traits traits;
    size_t ticks;     /* the most that a pass can have */
    ht_worker worker; /* whose job holds the last pass, whatever took it */

    /* From the dry run, which every worker's pass is held against. */
    ht_result model;
    int schedule_file; /* 0 if the passes have none to play */
    uint64_t peak_live_bytes;
    uint64_t peak_tick;
    uint64_t born_bytes;
    ht_tick_hashes *hashes; /* by tick */

    ht_program_runner program;
} ht_pass_runner;

typedef struct ht_executor {
    const char *stage; /* for the progress line: what `open` does, or else the tool's name */

    /* Leaves the judged result and its samples in the runner's job, and a tool's own figures in
     * `measured`. A case that fails is a result; this fails on an interrupt or a fault of the
     * machine. */
    bool (*take_pass)(ht_pass_runner *runner, size_t backend, ht_job_kind kind, ht_case *measured,
                      ht_error *error);

    /* Those that a scenario runs on. The first sets the runner's traits, ticks and worker, and the
     * second brings a scenario up to date with the passes so far. */
    bool (*open)(ht_pass_runner *runner, ht_error *error);
    void (*describe)(const ht_pass_runner *runner, ht_scenario *scenario);
    bool runs_alone; /* two passes might share files or ports, and each is worth a checkpoint */

    /* Tools, which take one more pass of each case. */
    size_t steps; /* of progress, for that */
    bool (*has_measured)(const ht_case *measured);
} ht_executor;

/* Writes the whole job afresh, and returns the limits for its process. */
ht_command ht_runner_prepare(const ht_pass_runner *runner, ht_job *job, size_t backend,
                             ht_job_kind kind);
ht_command ht_limits_for(const ht_pass_runner *runner, const ht_job *job);

/* Fails if a pass ended through a fault of the machine, which is no result. */
bool ht_check_machine(const ht_result *result, ht_error *error);

/* The time metrics of a timing pass. */
ht_metric_values ht_runner_time_metrics(const ht_pass_runner *runner, const ht_series *pass);
