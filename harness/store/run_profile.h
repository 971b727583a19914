/* The profile that a run folder holds, if `heaptick profile` made it. */
#pragma once

#include "harness/store/profile.h"
#include "harness/store/run.h"

/* The replay of the profiled trace. NULL in any other run. */
const ht_scenario_run *ht_profiled_scenario(const ht_run *run);

/* A failure leaves nothing to free. */
bool ht_scenario_read_profile(const ht_run *run, const ht_scenario_run *scenario,
                              ht_profile *profile, ht_error *error);
