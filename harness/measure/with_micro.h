/* `run --with micro`: single operations on the run's backends. */
#pragma once

#include "harness/measure/executors/pass_runner.h"
#include "harness/run/run.h"

#include <stdio.h>

/* Writes micro.json, and adds its results to the run. A benchmark that fails is no failure
 * here: it gets a null time, a status and a reason. */
bool ht_micro_measure(ht_run *run, const ht_plan *plan, const ht_limits *limits,
                      ht_progress *progress, ht_error *error);

/* Fails with the first benchmark that could not be measured. */
bool ht_micro_is_whole(const ht_run *run, ht_error *error);

/* Roughly how many steps of progress they take. */
size_t ht_micro_steps(const ht_plan *plan);
