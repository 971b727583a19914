/* A plan as a run has it, before anything is measured. */
#pragma once

#include "harness/plan/plan.h"

/* It has no cases yet. */
ht_scenario ht_describe_planned(const ht_scenario_plan *planned);
void ht_describe_cases(const ht_scenario_plan *planned, ht_scenario *scenario);

/* This depends on the machine, so it is no part of the plan's description. */
void ht_note_crowded_cores(const ht_scenario_plan *planned, ht_scenario *scenario);

/* With no plan or scenarios yet. */
ht_run ht_describe_run(const char *folder, char *const *command, const ht_texts *warnings);

/* Adds to a case what is known of the library that served its malloc. */
void ht_describe_malloc(const char *path, ht_case *measured);
