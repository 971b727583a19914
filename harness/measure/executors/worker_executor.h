/* Passes of a model or a replay, each in a fresh worker and held against a dry run. */
#pragma once

#include "harness/measure/executors/executor.h"

extern const ht_executor ht_worker_executor;

/* Whether its passes are workers that the caller may also start itself, as side by side or under a
 * tool. They are not if the dry run died. */
static inline bool ht_has_workers(const ht_pass_runner *runner) {
    return runner->model.is_finished;
}

/* Holds a job that has ended against the dry run. It fails as an executor's pass does. */
bool ht_runner_judge(const ht_pass_runner *runner, ht_job *job, ht_error *error);

/* 0 if there is no schedule. Without one, every pass decides for itself what happens. */
uint64_t ht_runner_schedule_bytes(const ht_pass_runner *runner);
void ht_runner_drop_schedule(ht_pass_runner *runner);

/* As a case or a scenario has it. */
ht_str96 ht_spell_checksum(uint64_t checksum);
