/* The cases that routes add to a scenario: "malloc+labels" is malloc with the route "labels". */
#pragma once

#include "harness/plan/backend_spec.h"
#include "harness/plan/scenario.h"

/* Reads each route's backend. It stays NULL where a route keeps the one under test. */
bool ht_choose_route_backends(const ht_scenario_source *scenario, ht_spec **backends,
                              ht_error *error);

/* Returns the backend at the start of a case's name, to be freed, and sets a bit for each route
 * that follows it. Returns NULL on failure. */
char *ht_split_routes(const ht_scenario_source *scenario, const char *text, uint8_t *routes,
                      ht_error *error);

/* Makes a backend's spec that of the case with these routes. */
bool ht_add_routes(const ht_scenario_source *scenario, uint8_t routes, ht_spec *spec,
                   ht_error *error);

/* Adds the name of each routed case of this backend. */
void ht_list_routed_cases(const ht_scenario_source *scenario, const char *backend, ht_texts *names);

/* Gives the job a table for each of these routes. */
void ht_fill_routes(const ht_scenario_source *scenario, ht_spec *const *backends, uint8_t routes,
                    ht_job *job);
