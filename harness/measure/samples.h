/* From workers' samples to series and metrics. */
#ifndef HT_SAMPLES_H
#define HT_SAMPLES_H

#include "harness/protocol/job.h"
#include "harness/store/series.h"

#include <jansson.h>

/* Every column, with the times unknown. */
ht_series ht_series_of_memory_pass(const ht_job *job);

/* The time columns alone. */
ht_series ht_series_of_timing_pass(const ht_job *job);

/* Fills in the time columns. Each tick takes all its phases from the pass whose `tick_ns` was the
 * median, so that they still add up. */
void ht_series_add_times(ht_series *series, const ht_series *passes, size_t pass_count);

/* The time metrics of one timing pass. */
json_t *ht_metrics_of_pass(const ht_series *pass, size_t warmup);

/* All metrics: times are medians over `passes`, an array as in run.json. */
json_t *ht_metrics_of_case(const ht_series *series, const json_t *passes);

#endif
