/* One scenario, and its backends: those that its tables pin, and those under test. */
#pragma once

#include "harness/plan/backend_spec.h"
#include "harness/plan/scenario.h"

/* There is a case for each of `backends`. */
typedef struct ht_scenario_plan {
    char *key;
    ht_pairs params;
    ht_scenario_source *scenario;
    bool allows_same_labels;
    bool has_named_backends;
    size_t pinned_count;
    ht_spec *pinned[HT_CHOICES_MAX - 1];
    uint8_t pin_of_table[HT_TABLES_MAX];    /* a place in `pinned` plus one, or 0 */
    ht_spec *route_backends[HT_ROUTES_MAX]; /* NULL where a route keeps the one under test */
    size_t backend_count;
    ht_spec **backends;
} ht_scenario_plan;

/* `planned` has its key and scenario. If `wanted` is empty, it gets all that are installed. */
bool ht_choose_backends(ht_scenario_plan *planned, const ht_texts *wanted, ht_texts *notes,
                        ht_error *error);
void ht_scenario_plan_free(ht_scenario_plan *planned);

/* Sets the job's scenario, and then the backends and malloc of one of its cases. */
void ht_scenario_plan_fill_scenario(const ht_scenario_plan *planned, ht_job *job);
void ht_scenario_plan_fill_case(const ht_scenario_plan *planned, size_t backend, ht_job *job);

/* Steps through every backend that the scenario uses, from 0. Returns NULL after the last. */
const ht_spec *ht_scenario_plan_any_spec(const ht_scenario_plan *planned, size_t index);

/* The backend that one table of one case runs on. */
const ht_spec *ht_scenario_plan_spec(const ht_scenario_plan *planned, size_t backend, size_t table);
