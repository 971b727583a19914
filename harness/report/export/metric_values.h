/* What the exports agree on about a case's metrics. */
#pragma once

#include "base/statistics/quantile.h"
#include "harness/run/run.h"

/* The value, with the 95% interval of a time that has enough passes. What is unknown is NaN, as
 * are a failed case's times. */
ht_interval ht_figure_of(const ht_case *measured, const ht_metric *metric);

const char *ht_unit_name(const ht_metric *metric);
