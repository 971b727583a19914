/* From workers' samples to series. */
#pragma once

#include "harness/run/reduce.h"
#include "harness/run/series.h"
#include "harness/worker/protocol/job.h"

#include <jansson.h>

/* A memory pass has every column, with the times unknown. A timing pass has the times alone. */
ht_series ht_series_of_pass(const ht_job *job);

/* Fills in the time columns. Each tick takes all its phases from the pass whose `tick_ns` was the
 * median, so that they still add up. */
void ht_series_add_times(ht_series *series, const ht_series *passes, size_t pass_count);
