#include "harness/run/reduce.h"

#include "base/memory.h"
#include "base/statistics/quantile.h"

#include <math.h>
#include <stdlib.h>

double ht_metric_at(const ht_metric *metric, const ht_series *series, size_t tick) {
    if (metric->reduction == HT_NOT_IN_SERIES ||
        (ht_is_of_play(metric) && isnan(ht_series_at(series, HT_FRAME_BIRTHS, tick)))) {
        return NAN;
    }
    double value = ht_series_at(series, metric->column, tick);
    if (metric->reduction == HT_ALLOCATOR_TOTAL) {
        /* A program, which alone waits, has no phases. fmax reads an unknown as 0: a trace lacks
         * these two. */
        value = isnan(ht_series_at(series, HT_WAIT_NS, tick)) ? value : NAN;
        value -= fmax(ht_series_at(series, HT_UPDATE_NS, tick), 0);
        value -= fmax(ht_series_at(series, HT_LOOKUP_NS, tick), 0);
    }
    return value;
}

size_t ht_metric_first_tick(const ht_metric *metric, size_t warmup) {
    const bool is_frame_time = metric->kind == HT_OF_TIME && metric->reduction != HT_FIRST;
    return is_frame_time || ht_is_of_play(metric) ? warmup + 1 : 0;
}

static double reduce(ht_reduction reduction, double *values, size_t count) {
    double total = 0;
    double peak = 0;
    for (size_t index = 0; index < count; index++) {
        total += values[index];
        peak = fmax(peak, values[index]);
    }
    switch (reduction) {
    case HT_PEAK:
        return peak;
    case HT_FIRST:
        return values[0];
    case HT_FINAL:
        return values[count - 1];
    case HT_MEAN:
        return total / (double)count;
    case HT_P50:
        return round(ht_median(values, count));
    case HT_P99:
        return ht_quantile(values, count, 0.99);
    default:
        return total;
    }
}

/* A time or a figure of play is unknown only in ticks that it does not cover, such as the shutdown.
 */
static bool is_of_every_tick(const ht_metric *metric) {
    return metric->kind != HT_OF_TIME && !ht_is_of_play(metric) &&
           (metric->reduction == HT_PEAK || metric->reduction == HT_TOTAL);
}

double ht_round_growth(double bytes_per_tick) {
    return bytes_per_tick > 0 ? fmax(round(bytes_per_tick), 1) : bytes_per_tick;
}

ht_growth ht_growth_in(const ht_series *series, size_t warmup) {
    const ht_metric *metric = HT_METRIC(growth_bytes_per_tick);
    const size_t first = ht_metric_first_tick(metric, warmup);
    size_t end = first;
    while (end < series->length && !isnan(ht_metric_at(metric, series, end))) {
        end++;
    }
    ht_growth_log log = {0};
    for (size_t tick = first; tick < end; tick++) {
        ht_growth_log_add(&log, end - first, tick - first, ht_metric_at(metric, series, tick));
    }
    ht_growth growth = ht_growth_of_log(&log, end - first);
    growth.first_tick += growth.bytes_per_tick > 0 ? first : 0;
    return growth;
}

double ht_metric_of(const ht_metric *metric, const ht_series *series, size_t warmup) {
    if (metric->reduction == HT_GROWTH) {
        const ht_growth growth = ht_growth_in(series, warmup);
        return growth.trend == HT_TREND_UNDECIDED ? NAN : ht_round_growth(growth.bytes_per_tick);
    }
    double *values = ht_allocate(series->length, sizeof *values);
    size_t count = 0;
    for (size_t tick = ht_metric_first_tick(metric, warmup); tick < series->length; tick++) {
        const double value = ht_metric_at(metric, series, tick);
        if (!isnan(value)) {
            values[count++] = value;
        } else if (is_of_every_tick(metric)) {
            count = 0; /* anything may lie in the tick that was not seen */
            break;
        } else if (metric->reduction == HT_MEAN && count) {
            values[count] = values[count - 1];
            count++;
        }
    }
    const double result = count ? reduce(metric->reduction, values, count) : NAN;
    free(values);
    return metric->unit == HT_OPTION_SHARE ? round(result * 1e6) / 1e6 : round(result);
}

ht_metric_values ht_metrics_of(const ht_series *series, size_t warmup, unsigned kinds) {
    ht_metric_values values = ht_unknown_metrics();
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        if (kinds >> metric->kind & 1) {
            values.at[metric->place] = ht_metric_of(metric, series, warmup);
        }
    }
    return values;
}
