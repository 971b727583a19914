/* What a run says about a replay: what it leaves out, and whether the trace can bear a verdict.
 */
#pragma once

#include "harness/run/run.h"
#include "workloads/world/workload_plan.h"

#include <jansson.h>

void ht_describe_replay(const ht_workload_plan *workload_plan, ht_scenario *scenario);
