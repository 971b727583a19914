/* What a scenario's figures come to, in plain sentences. */
#pragma once

#include "base/formats/json.h"
#include "base/memory.h"
#include "harness/run/run.h"

typedef struct ht_finding {
    char *advice;     /* what to choose and why */
    ht_texts grounds; /* who fits the budget, who leads, and when the others fail */
} ht_finding;

/* Fails if a series cannot be read. Free the finding even then. */
bool ht_finding_make(ht_finding *finding, const ht_run *run, const ht_scenario *scenario,
                     ht_error *error);
void ht_finding_free(ht_finding *finding);

/* For each heading of a note on who leads: the backends in their order, each with its figure. */
json_t *ht_rankings_json(const ht_scenario *scenario);
