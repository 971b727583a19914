#include "harness/report/export/metric_values.h"

#include "base/memory.h"
#include "harness/run/case_spread.h"

#include <math.h>
#include <stdlib.h>

ht_interval ht_figure_of(const ht_case *measured, const ht_metric *metric) {
    const double value = ht_case_metric(measured, metric);
    if (metric->kind != HT_OF_TIME) {
        return (ht_interval){value, NAN, NAN};
    }
    if (!measured->is_ok) {
        return (ht_interval){NAN, NAN, NAN};
    }
    const ht_interval passes = ht_case_interval(measured, metric);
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
