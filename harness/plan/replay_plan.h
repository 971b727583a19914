/* The `trace` workload's `declare`: reads the trace, and decides its ticks. */
#pragma once

#include "workloads/workload.h"

bool ht_plan_replay(const ht_settings *scenario, ht_workload_plan *workload_plan, ht_error *error);
