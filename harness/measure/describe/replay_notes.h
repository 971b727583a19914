/* What run.json says about a replay: what it leaves out, and whether the trace can bear a verdict.
 */
#pragma once

#include "workloads/world/workload_plan.h"

#include <jansson.h>

void ht_describe_replay(const ht_workload_plan *workload_plan, json_t *scenario);
