/* From a series to a metric. */
#pragma once

#include "base/statistics/growth.h"
#include "harness/run/metrics.h"

/* What one tick adds to the metric. NaN if unknown. */
double ht_metric_at(const ht_metric *metric, const ht_series *series, size_t tick);

/* The first tick that counts: times and figures of play leave out start-up and the warm-up. */
size_t ht_metric_first_tick(const ht_metric *metric, size_t warmup);

/* NaN if unknown. For a time, `series` should be one raw pass. */
double ht_metric_of(const ht_metric *metric, const ht_series *series, size_t warmup);

/* Sets of kinds of metric. Those of memory can differ from one memory pass to the next. */
enum {
    HT_TIME_KINDS = 1 << HT_OF_TIME,
    HT_MEMORY_KINDS = 1 << HT_OF_RSS | 1 << HT_OF_ACCOUNTING,
    HT_UNTIMED_KINDS = HT_MEMORY_KINDS | 1 << HT_OF_WORK
};

/* Those of other kinds are unknown. */
ht_metric_values ht_metrics_of(const ht_series *series, size_t warmup, unsigned kinds);

/* Of the live bytes in play. Its first tick is the series' own. */
ht_growth ht_growth_in(const ht_series *series, size_t warmup);

/* As a metric. Any growth at all must break a limit of 0. */
double ht_round_growth(double bytes_per_tick);
