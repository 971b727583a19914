/* Measures one scenario on all its backends, and adds it to a run. */
#pragma once

#include "harness/measure/pass_runner.h"
#include "harness/store/run.h"

typedef struct ht_method {
    size_t repeats;         /* 0 adds rounds while the choice is undecided */
    uint64_t extra_time_ns; /* the limit on those, for each scenario; 0 means the default */
    bool keeps_every_case;  /* in the added rounds, which then end by the clock alone */
    bool takes_one_memory_pass;
    json_t *annotations; /* more fields for the scenario's entry, or NULL */
    ht_limits limits;
    bool with_hyperfine;
    bool with_micro;
    bool with_callgrind;
} ht_method;

/* How many steps of progress that takes. */
size_t ht_measure_steps(const ht_scenario_plan *planned, const ht_method *method);

/* The scenario joins run.json whole or not at all: its rounds compare backends only if they ran
 * together. A case that fails is no failure here; a failed write or an interrupt is. */
bool ht_measure(ht_run *run, const ht_scenario_plan *planned, const ht_method *method,
                ht_progress *progress, ht_error *error);
