/* The profile that a run folder holds, if `heaptick profile` made it. */
#pragma once

#include "harness/profile/sites/profile_json.h"
#include "harness/run/run.h"

/* A failure leaves nothing to free. */
bool ht_scenario_read_profile(const ht_run *run, const ht_scenario *scenario, ht_profile *profile,
                              ht_error *error);
