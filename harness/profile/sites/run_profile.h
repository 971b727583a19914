/* The profile that a run folder holds, if `heaptick profile` made it. */
#pragma once

#include "harness/profile/sites/profile_json.h"
#include "harness/run/run.h"

/* A failure leaves nothing to free. */
bool ht_scenario_read_profile(const ht_run *run, const ht_scenario *scenario, ht_profile *profile,
                              ht_error *error);

/* For a report. Where the program also ran unrecorded, the frames have those times in place of the
 * recording's, so that all of the report goes by one clock. */
bool ht_scenario_read_shown_profile(const ht_run *run, const ht_scenario *scenario,
                                    ht_profile *profile, ht_error *error);

/* Writes profile.json, and the activity beside it. */
bool ht_run_write_profile(const ht_run *run, const ht_profile *profile, ht_error *error);

/* A folder of an earlier release has none, and the profile's is then left empty. */
void ht_run_read_activity(const ht_run *run, ht_profile *profile);
