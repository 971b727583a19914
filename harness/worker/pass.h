/* One pass of one case: the scenario from its start-up to its last tick. */
#pragma once

#include "harness/worker/load_backend.h"

/* Fills in the job's samples and result. `backends` follows the job's choices. */
void ht_run_pass(ht_job *job, const ht_loaded *backends);

/* Callgrind counts only inside this, and finds it by name even in a stripped worker. */
__attribute__((noinline, visibility("default"))) void ht_counted_phase(void (*work)(void *),
                                                                       void *argument);
