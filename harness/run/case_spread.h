/* The spread of a case's figures over its passes. */
#pragma once

#include "harness/run/run.h"

/* The median over the passes that give the case its times. */
ht_interval ht_case_interval(const ht_case *measured, const char *metric);

/* The median, the least and the greatest over the memory passes. All three are the case's own
 * figure if it has no such passes, or the metric is a time. */
ht_interval ht_case_range(const ht_case *measured, const char *metric);

/* The first case that is ok. NULL if there is none. */
const ht_case *ht_first_ok(const ht_scenario *scenario);
