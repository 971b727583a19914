/* A scenario's growth as its sites show it, since they can tell a small leak from the large heap
 * beside it. */
#pragma once

#include "harness/plan/scenario.h"
#include "harness/profile/sites/profile.h"
#include "harness/run/run.h"

void ht_describe_profile_growth(const ht_profile *profile, ht_scenario *scenario);

/* The same for a replay whose budget limits growth. It is a procedure's `annotate`. */
void ht_describe_replay_growth(const void *context, const ht_scenario_source *source,
                               ht_scenario *scenario);
