/* Passes of a user's own program. Its work cannot be proved equal, so each pass is held against the
 * others in all that can be seen from outside. */
#pragma once

#include "harness/measure/executors/program_survey.h"
#include "harness/plan/scenario_plan.h"
#include "harness/run/store/fields.h"

/* What the passes that ended well had in common. */
typedef struct ht_work_seen {
    size_t pass_count;
    uint64_t least_ticks;
    uint64_t most_ticks;
    bool has_shutdown; /* in the longest */
    bool was_stopped;
    uint64_t exit_code;
    uint64_t other_exit_code; /* the same, if no pass differed */
    uint64_t output_hash;     /* of 63 bits, which JSON can hold */
    bool has_other_output;
} ht_work_seen;

/* Adds a pass, or all those of another record. */
void ht_work_seen_add(ht_work_seen *seen, const ht_work_seen *more);

/* What the passes so far have shown. */
typedef struct ht_program_seen {
    ht_work_seen work;
    uint64_t work_ns; /* these three over all timing passes */
    uint64_t wait_ns;
    uint64_t cpu_ns;
    uint64_t heap_bytes; /* these two the most in any memory pass */
    uint64_t anonymous_bytes;
    size_t phase_count;
    ht_tick_mark *phases;
} ht_program_seen;

extern const ht_json_field ht_program_seen_fields[];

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
