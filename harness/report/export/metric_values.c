#include "harness/report/export/metric_values.h"

#include "base/memory.h"
#include "harness/run/case_spread.h"

#include <math.h>
#include <stdlib.h>

double *ht_pass_values(const ht_case *measured, const char *metric, size_t *count) {
    double *values = ht_allocate(measured->summed_count, sizeof *values);
    *count = 0;
    for (size_t pass = 0; pass < measured->summed_count; pass++) {
        const double value = ht_case_pass_metric(measured, pass, metric);
        if (value >= 0) {
            values[(*count)++] = value;
        }
    }
    return values;
}

ht_interval ht_figure_of(const ht_case *measured, const ht_metric *metric) {
    const double value = ht_case_metric(measured, metric->name);
    if (metric->kind != HT_OF_TIME) {
        return (ht_interval){value, NAN, NAN};
    }
    if (!measured->is_ok) {
        return (ht_interval){NAN, NAN, NAN};
    }
    size_t count = 0;
    double *values = ht_pass_values(measured, metric->name, &count);
    const ht_interval passes = ht_median_interval(values, count, HT_CONFIDENCE);
    free(values);
    return (ht_interval){value, passes.low, passes.high};
}

const char *ht_unit_name(const ht_metric *metric) {
    switch (metric->unit) {
    case HT_OPTION_BYTES:
        return "bytes";
    case HT_OPTION_TIME:
        return "ns";
    case HT_OPTION_SHARE:
        return "fraction";
    default:
        return "count";
    }
}
