/* A plan's entries in run.json, as they are before anything is measured. */
#pragma once

#include "harness/plan/plan.h"

json_t *ht_describe_planned(const ht_scenario_plan *planned);
json_t *ht_describe_case(const ht_scenario_plan *planned, size_t backend);

/* This depends on the machine, so it is no part of the plan's description. */
void ht_note_crowded_cores(const ht_scenario_plan *planned, json_t *scenario);

/* With no scenarios or cases yet. */
json_t *ht_describe_run(char *const *command, const ht_texts *warnings);

/* Adds to a case what is known of the library that served its malloc. */
void ht_describe_malloc(const char *path, json_t *entry);
