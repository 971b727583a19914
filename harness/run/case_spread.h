/* The spread of a case's figures over its passes. */
#pragma once

#include "harness/run/run.h"

/* What is known of a time in the passes that give the case its times, to free; and their median. */
double *ht_pass_values(const ht_case *measured, const ht_metric *metric, size_t *count);
ht_interval ht_case_interval(const ht_case *measured, const ht_metric *metric);

/* The median, the least and the greatest over the memory passes. All three are the case's own
 * figure if it has no such passes, or the metric is a time. */
ht_interval ht_case_range(const ht_case *measured, const ht_metric *metric);

/* The first case that is ok. NULL if there is none. */
const ht_case *ht_first_ok(const ht_scenario *scenario);
