/* Opens the folder that a plan is measured into: a new run, or one to carry on with. */
#pragma once

#include "harness/measure/scheduler.h"

typedef struct ht_start {
    const char *folder; /* NULL for a new one under results/ */
    bool resumes;
    size_t shard; /* from 1 */
    size_t shard_count;
    char *const *command;
    const char *subject; /* what is asked for, where the plan cannot say yet; or NULL */
} ht_start;

/* Resuming refuses a run of any other plan. Close the run even if this fails. */
bool ht_start_run(ht_run *run, const ht_start *start, const ht_plan *plan,
                  const ht_procedure *procedure, const ht_texts *warnings, ht_error *error);

/* Whether the plan's nth scenario belongs to this run's shard, and is not measured yet. */
bool ht_is_due(const ht_run *run, const ht_start *start, const ht_plan *plan, size_t planned);

/* Removes a run that holds nothing yet, so that its folder can be used again. */
void ht_run_withdraw(const ht_run *run);
