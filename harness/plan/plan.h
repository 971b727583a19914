/* From a command line to one validated plan. Once there is a plan, nothing about the input can
 * still be wrong. */
#pragma once

#include "harness/plan/scenario_plan.h"
#include "harness/run/run.h"

/* What was asked for. */
typedef struct ht_request {
    ht_texts scenarios; /* none means the default suite */
    ht_texts backends;  /* none means all that are installed */
    ht_texts assignments;
    ht_texts assignment_sources;
    ht_texts variations;     /* KEY=A,B,... */
    bool allows_same_labels; /* as when a backend is compared with itself */
} ht_request;

/* Adds "KEY=VALUE". `flag` and `typed` are the words that gave it, for errors. */
void ht_request_set(ht_request *request, const char *assignment, const char *flag,
                    const char *typed);
void ht_request_free(ht_request *request);

typedef struct ht_plan {
    size_t scenario_count;
    ht_scenario_plan *scenarios;
    size_t swept_count;
    ht_swept_key *sweep;
    ht_texts notes; /* what was left out or adjusted, for the user to see */
} ht_plan;

/* Free the plan even if this fails. */
bool ht_plan_make(ht_plan *plan, const ht_request *request, ht_error *error);
void ht_plan_free(ht_plan *plan);
