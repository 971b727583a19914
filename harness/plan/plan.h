/* From a command line to one validated plan. Once there is a plan, nothing about the input can
 * still be wrong. */
#ifndef HT_PLAN_H
#define HT_PLAN_H

#include "harness/plan/backend_spec.h"
#include "harness/plan/scenario.h"

/* What was asked for. */
typedef struct ht_request {
    ht_texts scenarios; /* none means the default suite */
    ht_texts backends;  /* none means all that are installed */
    ht_texts assignments;
    ht_texts assignment_sources;
    ht_texts variations; /* KEY=A,B,... */
    bool allows_twins;   /* backends with the same label, as when one is compared with itself */
} ht_request;

/* Adds "KEY=VALUE". `flag` and `typed` are the words that gave it, for errors. */
void ht_request_set(ht_request *request, const char *assignment, const char *flag,
                    const char *typed);
void ht_request_free(ht_request *request);

/* One scenario, and a case for each of `backends`. */
typedef struct ht_scenario_plan {
    char *key;
    json_t *params;
    ht_scenario *scenario;
    size_t pinned_count;
    ht_spec *pinned[HT_CHOICES_MAX - 1];
    uint8_t pin_of_table[HT_TABLES_MAX]; /* a place in `pinned` plus one, or 0 */
    size_t backend_count;
    ht_spec **backends;
} ht_scenario_plan;

typedef struct ht_plan {
    size_t scenario_count;
    ht_scenario_plan *scenarios;
    json_t *sweep;  /* the varied keys, as run.json has them */
    ht_texts notes; /* what was left out or adjusted, for the user to see */
} ht_plan;

/* Free the plan even if this fails. */
bool ht_plan_make(ht_plan *plan, const ht_request *request, ht_error *error);
void ht_plan_free(ht_plan *plan);

/* Sets the job's scenario, and then the backends and malloc of one of its cases. */
void ht_scenario_plan_fill_scenario(const ht_scenario_plan *planned, ht_job *job);
void ht_scenario_plan_fill_case(const ht_scenario_plan *planned, size_t backend, ht_job *job);

/* The backend that one table of one case runs on. */
const ht_spec *ht_scenario_plan_spec(const ht_scenario_plan *planned, size_t backend, size_t table);

#endif
