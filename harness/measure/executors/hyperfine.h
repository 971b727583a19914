/* Times a case as a whole process with hyperfine, as a check on the worker's own clock. */
#pragma once

#include "harness/measure/executors/executor.h"

extern const ht_executor ht_hyperfine_executor;

bool ht_has_hyperfine(ht_error *error);
