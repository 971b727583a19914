/* The `trace` workload's `declare`: reads the trace, and decides its ticks. */
#pragma once

#include "harness/plan/route_plan.h"

bool ht_plan_replay(const ht_settings *scenario, ht_workload_plan *workload_plan, ht_routes *routes,
                    ht_error *error);
