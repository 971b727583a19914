/* The spread of a case's figures over its passes. */
#pragma once

#include "harness/analysis/statistics.h"
#include "harness/store/run.h"

#define HT_CONFIDENCE 0.95

/* The fewest passes that give an interval at that confidence. */
enum { HT_LEAST_PASSES = 6 };

/* The median ratio of a time, over the rounds that both ran. NaN unless both cases are ok. */
ht_interval ht_case_ratio(const ht_case *top, const ht_case *bottom, const char *metric);

/* The median over the passes that give the case its times. */
ht_interval ht_case_interval(const ht_case *measured, const char *metric);

/* The median, the least and the greatest over the memory passes. All three are the case's own
 * figure if it has no such passes, or the metric is a time. */
ht_interval ht_case_range(const ht_case *measured, const char *metric);

/* The first case that is ok. NULL if there is none. */
const ht_case *ht_first_ok(const ht_scenario_run *scenario);
