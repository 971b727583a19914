/* What a scenario and its backends are, for a reader who did not write them. */
#pragma once

#include "base/formats/text_table.h"
#include "harness/run/run.h"

/* Adds sentences on its population, sizes and rates. Fails if a series cannot be read. */
bool ht_add_scenario_facts(ht_texts *facts, const ht_run *run, const ht_scenario *scenario,
                           ht_error *error);

ht_text_table ht_settings_table(const ht_scenario *scenario);

/* A clause, or "" for a plug-in in a run that did not record it. */
const char *ht_backend_summary(const ht_case *measured);
