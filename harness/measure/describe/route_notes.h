/* What a run says about a scenario's routes. */
#pragma once

#include "harness/plan/scenario_plan.h"
#include "harness/run/run.h"

void ht_describe_routes(const ht_scenario_plan *planned, ht_scenario *scenario);

/* Call it once the case has its other fields, since a route's backend may add demands. */
void ht_describe_routed_case(const ht_scenario_plan *planned, size_t backend, ht_case *measured);
