/* Readies a scenario for passes, on the executor that it needs. */
#pragma once

#include "harness/measure/executors/executor.h"

const ht_executor *ht_executor_for(const ht_scenario_plan *planned);

/* Does the dry run or the first run. Close the runner even if this fails. */
bool ht_runner_open(ht_pass_runner *runner, const ht_scenario_plan *planned, ht_limits limits,
                    ht_progress *progress, ht_error *error);
void ht_runner_close(ht_pass_runner *runner);

/* Runs one pass in a fresh process, and leaves it in `worker.job`. */
static inline bool ht_runner_take_pass(ht_pass_runner *runner, size_t backend, ht_job_kind kind,
                                       ht_error *error) {
    return runner->executor->take_pass(runner, backend, kind, NULL, error);
}
