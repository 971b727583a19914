/* Measures scenarios on all their backends, and adds them to a run. */
#pragma once

#include "harness/measure/round_group.h"

/* How many steps of progress one takes. */
size_t ht_measure_steps(const ht_scenario_plan *planned, const ht_procedure *procedure);

/* A scenario joins run.json whole or not at all, and until then a checkpoint keeps its passes. A
 * case that fails is no failure here; a failed write or an interrupt is. */
bool ht_measure(ht_run *run, const ht_scenario_plan *const *planned, size_t count,
                const ht_procedure *procedure, ht_progress *progress, ht_error *error);
