/* The tables of a run's structs, and all that follows from them without a run folder: making a
 * blank one, copying it and freeing it. To add a field, add a member and a row. */
#pragma once

#include "base/formats/json_struct.h"
#include "harness/run/run.h"

extern const ht_json_field ht_run_fields[];
extern const ht_json_field ht_scenario_fields[];
extern const ht_json_field ht_mark_fields[];
extern const ht_json_field ht_case_fields[];
extern const ht_json_field ht_route_site_fields[];

/* These have nothing known. The case is ok, and the scenario has frames. */
ht_run ht_run_make(const char *folder);
ht_scenario ht_scenario_make(const char *key);
ht_case *ht_scenario_add_case(ht_scenario *scenario);
ht_pass *ht_case_add_pass(ht_case *measured);

/* A run is copied without its scenarios, and a scenario with its cases. */
ht_run ht_run_copy(const ht_run *run, const char *folder);
ht_scenario ht_scenario_copy(const ht_scenario *scenario);
ht_case ht_case_copy(const ht_case *measured);

/* Each replaces what is there. `recording` may be NULL, for nothing known. */
void ht_set_machine(ht_machine *target, const ht_machine *machine);
void ht_set_recording(ht_recording_facts *target, const ht_recording_facts *recording);
void ht_set_trace(ht_trace_facts *target, const ht_trace_summary *summary);

void ht_case_drop_passes(ht_case *measured);

/* All zeros may be freed too, and is what they leave. */
void ht_run_close(ht_run *run);
void ht_scenario_free(ht_scenario *scenario);
void ht_case_free(ht_case *measured);

/* By their keys in run.json, in a list to free. */
ht_pairs ht_machine_pairs(const ht_machine *machine);
ht_pairs ht_build_pairs(const ht_build_facts *build);

/* A text to free, which is the same for scenarios that are alike but for their keys and cases. */
char *ht_scenario_identity(const ht_scenario *scenario);
