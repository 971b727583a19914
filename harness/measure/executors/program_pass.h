/* Passes of a user's own program. Its work cannot be proved equal, so each pass is held against the
 * others in all that can be seen from outside. */
#pragma once

#include "base/statistics/steady_time.h"
#include "harness/measure/executors/program_seen.h"
#include "harness/measure/executors/program_survey.h"
#include "harness/plan/scenario_plan.h"

typedef struct ht_program_runner {
    const ht_scenario_plan *planned;
    ht_command limits;
    ht_survey survey;
    int exit_code; /* that is accepted besides 0 */
    uint64_t ticks;
    uint64_t duration_ns; /* of a pass; if not 0, its time says nothing */
    size_t failure_count;
    struct ht_failure *failures; /* of the backends that were tried for the first run, in order */

    ht_program_seen seen;
} ht_program_runner;

/* Does the first run, which may build caches and is discarded. Close the runner even if it fails.
 */
bool ht_program_open(ht_program_runner *runner, const ht_scenario_plan *planned, ht_command limits,
                     ht_error *error);
void ht_program_close(ht_program_runner *runner);

/* Fills in the result and the samples of a job that has its kind, as a worker would. */
bool ht_program_take_pass(ht_program_runner *runner, size_t backend, ht_job *job, ht_error *error);

/* A timing pass with some sites served from arenas and pools. */
typedef struct ht_trial_pass {
    const ht_trial_plan *plan;
    const ht_lane_set *open_lanes; /* for each tick of `times` */
    ht_timed_pass times;           /* 0 for a tick that it did not reach */
    ht_trial_tally tally;
    bool has_ended_well;
    ht_error failure; /* otherwise */
} ht_trial_pass;

/* The first three fields are the caller's, and `times` has its room. */
bool ht_program_take_trial(const ht_program_runner *runner, size_t backend, ht_trial_pass *pass,
                           ht_error *error);
