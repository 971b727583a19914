/* Times a case as a whole process with hyperfine, as a check on the worker's own clock. */
#pragma once

#include "harness/measure/executors/pass_runner.h"

enum { HT_HYPERFINE_RUNS = 3 };

/* Stores the figures as run.json has them; or NULL if the case failed, and its job then says why.
 */
bool ht_hyperfine_time(ht_pass_runner *runner, size_t backend, json_t **timing, ht_error *error);

bool ht_has_hyperfine(ht_error *error);
