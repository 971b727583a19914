#include "harness/run/case_spread.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static double *pass_values(const ht_case *measured, const char *metric, size_t count) {
    double *values = ht_allocate(count, sizeof *values);
    for (size_t pass = 0; pass < count; pass++) {
        values[pass] = ht_case_pass_metric(measured, pass, metric);
    }
    return values;
}

ht_interval ht_case_interval(const ht_case *measured, const char *metric) {
    const size_t count = isnan(ht_case_metric(measured, metric)) ? 0 : measured->summed_count;
    double *values = pass_values(measured, metric, count);
    const ht_interval interval = ht_median_interval(values, count, HT_CONFIDENCE);
    free(values);
    return interval;
}

ht_interval ht_case_range(const ht_case *measured, const char *metric) {
    const double value = ht_case_metric(measured, metric);
    ht_interval range = {value, value, value};
    for (size_t pass = 0; !isnan(value) && pass < measured->memory_pass_count; pass++) {
        const json_t *entry =
            json_array_get(json_object_get(measured->json, "memory_passes"), pass);
        const double sample = ht_json_number(json_object_get(entry, "metrics"), metric);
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
