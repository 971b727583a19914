/* A scenario's growth in run.json: "growth" and "undecided_growth", and its cases' metric. */
#pragma once

#include "harness/plan/scenario.h"
#include "harness/profile/sites/profile.h"
#include "harness/run/series.h"

#include <jansson.h>

/* From a profile, which can tell a small leak from the large heap beside it. */
void ht_describe_profile_growth(const ht_profile *profile, json_t *scenario);

/* The same for a replay whose budget limits growth. */
void ht_describe_replay_growth(const ht_scenario_source *scenario, json_t *json);

/* Gives a case the scenario's growth, or else notes where that of its own series is undecided. */
void ht_settle_growth(json_t *scenario, json_t *entry, const ht_series *series, size_t warmup);
