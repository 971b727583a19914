#include "harness/measure/executors/pass_runner.h"

#include "base/os/clock.h"
#include "harness/measure/executors/program_executor.h"
#include "harness/measure/executors/worker_executor.h"

#include <stdlib.h>
#include <string.h>

const ht_executor *ht_executor_for(const ht_scenario_plan *planned) {
    return planned->scenario->program.path ? &ht_program_executor : &ht_worker_executor;
}

bool ht_runner_open(ht_pass_runner *runner, const ht_scenario_plan *planned, ht_limits limits,
                    ht_progress *progress, ht_error *error) {
    memset(runner, 0, sizeof *runner);
    runner->executor = ht_executor_for(planned);
    runner->planned = planned;
    runner->progress = progress;
    runner->limits.most_bytes = limits.most_bytes ? limits.most_bytes : ht_available_bytes() / 2;
    runner->limits.timeout_ns = limits.timeout_ns ? limits.timeout_ns : HT_DEFAULT_TIMEOUT_NS;
    return runner->executor->open(runner, error);
}

void ht_runner_close(ht_pass_runner *runner) {
    ht_worker_close(&runner->worker);
    ht_program_close(&runner->program);
    ht_runner_drop_schedule(runner);
    free(runner->hashes);
    runner->hashes = NULL;
}
