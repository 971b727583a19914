#include "harness/run/case_spread.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

double *ht_pass_values(const ht_case *measured, const ht_metric *metric, size_t *count) {
    double *values = ht_allocate(measured->summed_count, sizeof *values);
    *count = 0;
    for (size_t pass = 0; pass < measured->summed_count; pass++) {
        values[*count] = measured->passes[pass].metrics.at[metric->place];
        *count += values[*count] >= 0;
    }
    return values;
}

ht_interval ht_case_interval(const ht_case *measured, const ht_metric *metric) {
    size_t count = 0;
    double *values = ht_pass_values(measured, metric, &count);
    const ht_interval interval = ht_median_interval(
        values, isnan(ht_case_metric(measured, metric)) ? 0 : count, HT_CONFIDENCE);
    free(values);
    return interval;
}

ht_interval ht_case_range(const ht_case *measured, const ht_metric *metric) {
    const double value = ht_case_metric(measured, metric);
    ht_interval range = {value, value, value};
    for (size_t pass = 0; !isnan(value) && pass < measured->memory_pass_count; pass++) {
        const double sample = measured->memory_passes[pass].metrics.at[metric->place];
        range.low = fmin(range.low, sample);
        range.high = fmax(range.high, sample);
    }
    return range;
}

const ht_case *ht_first_ok(const ht_scenario *scenario) {
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (scenario->cases[index].is_ok) {
            return &scenario->cases[index];
        }
    }
    return NULL;
}
