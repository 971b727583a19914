#include "harness/measure/samples.h"

#include "base/formats/json.h"
#include "base/memory.h"
#include "harness/analysis/reduce.h"
#include "harness/analysis/statistics.h"

#include <math.h>
#include <stdlib.h>

static const ht_column phase_columns[] = {HT_UPDATE_NS, HT_LOOKUP_NS, HT_DEATH_NS, HT_BIRTH_NS,
                                          HT_MAINTAIN_NS};

static double known(uint64_t figure) {
    return figure == HT_UNKNOWN ? NAN : (double)figure;
}

/* The parts are summed because a malloc may not know its spare, and so not its footprint. */
static double fragmentation_of(const ht_usage *usage) {
    double in_use = known(usage->footprint_bytes) - known(usage->spare_bytes);
    if (isnan(in_use)) {
        in_use =
            known(usage->object_bytes) + known(usage->metadata_bytes) + known(usage->hole_bytes);
    }
    return in_use == 0 ? 0 : known(usage->hole_bytes) / in_use;
}

static void fill_row(ht_series *series, size_t tick, const ht_sample *sample, double moved_before) {
    const ht_usage *usage = &sample->usage;
    const double live_bytes = (double)sample->live_bytes;
    const double rss_bytes = (double)sample->rss_bytes;
    double **columns = series->columns;
    columns[HT_LIVE][tick] = (double)sample->live;
    columns[HT_BIRTHS][tick] = (double)sample->counts.births;
    columns[HT_DEATHS][tick] = (double)sample->counts.deaths;
    columns[HT_DROPPED][tick] = (double)sample->counts.dropped;
    columns[HT_LIVE_BYTES][tick] = live_bytes;
    columns[HT_PADDING_BYTES][tick] = known(usage->object_bytes) - live_bytes;
    columns[HT_METADATA_BYTES][tick] = known(usage->metadata_bytes);
    columns[HT_HOLE_BYTES][tick] = known(usage->hole_bytes);
    columns[HT_SPARE_BYTES][tick] = known(usage->spare_bytes);
    columns[HT_FOOTPRINT_BYTES][tick] = known(usage->footprint_bytes);
    columns[HT_RSS_BYTES][tick] = rss_bytes;
    columns[HT_PEAK_LIVE_BYTES][tick] = (double)sample->peak_live_bytes;
    columns[HT_PEAK_FOOTPRINT_BYTES][tick] = known(sample->peak_footprint_bytes);
    columns[HT_PEAK_RSS_BYTES][tick] = (double)sample->peak_rss_bytes;
    columns[HT_FRAGMENTATION][tick] = fragmentation_of(usage);
    columns[HT_WASTE][tick] = rss_bytes > live_bytes ? 1 - live_bytes / rss_bytes : 0;
    columns[HT_MOVED_BYTES][tick] = known(usage->moved_bytes) - moved_before;
    columns[HT_BORN_BYTES][tick] = (double)sample->counts.born_bytes;
    columns[HT_EVICTED][tick] = (double)sample->counts.evicted;
    columns[HT_SNAPSHOTS][tick] = (double)sample->counts.snapshots;
    columns[HT_GROWTHS][tick] = (double)sample->counts.growths;
    columns[HT_STALE_LOOKUPS][tick] = (double)sample->counts.stale_lookups;
    columns[HT_HISTORY_MISSES][tick] = (double)sample->counts.history_misses;
}

ht_series ht_series_of_memory_pass(const ht_job *job) {
    ht_series series = ht_series_make(job->result.sample_count);
    for (ht_column column = 0; column < HT_COLUMN_COUNT; column++) {
        ht_series_column(&series, column);
    }
    for (size_t tick = 0; tick < series.length; tick++) {
        fill_row(&series, tick, &job->samples[tick],
                 tick ? known(job->samples[tick - 1].usage.moved_bytes) : 0);
    }
    return series;
}

ht_series ht_series_of_timing_pass(const ht_job *job) {
    ht_series series = ht_series_make(job->result.sample_count);
    bool is_interleaved = false;
    for (size_t tick = 0; tick < series.length; tick++) {
        is_interleaved = is_interleaved || job->samples[tick].ns[HT_PHASE_INTERLEAVED];
    }
    for (size_t tick = 0; tick < series.length; tick++) {
        const uint64_t *ns = job->samples[tick].ns;
        const bool is_shutdown =
            job->workload_plan.shutdown_tick && tick >= job->workload_plan.shutdown_tick;
        uint64_t tick_ns = ns[HT_PHASE_INTERLEAVED];
        for (size_t phase = 0; phase < HT_LENGTH(phase_columns); phase++) {
            const bool is_known = !is_shutdown && (!is_interleaved || phase == HT_PHASE_MAINTAIN);
            ht_series_column(&series, phase_columns[phase])[tick] =
                is_known ? (double)ns[phase] : NAN;
            tick_ns += ns[phase];
        }
        ht_series_column(&series, HT_TICK_NS)[tick] = is_shutdown ? NAN : (double)tick_ns;
        ht_series_column(&series, HT_SHUTDOWN_NS)[tick] = is_shutdown ? (double)tick_ns : 0;
        ht_series_column(&series, HT_IO_NS)[tick] = (double)ns[HT_PHASE_IO];
    }
    return series;
}

/* Orders the passes by one cell, and returns the two in the middle: the same one twice if there is
 * an odd number. */
static void find_middle(const ht_series *passes, size_t count, ht_column column, size_t tick,
                        const ht_series **order, const ht_series *middle[2]) {
    for (size_t pass = 0; pass < count; pass++) {
        const double value = ht_series_at(&passes[pass], column, tick);
        size_t place = pass;
        for (; place > 0 && ht_series_at(order[place - 1], column, tick) > value; place--) {
            order[place] = order[place - 1];
        }
        order[place] = &passes[pass];
    }
    middle[0] = order[(count - 1) / 2];
    middle[1] = order[count / 2];
}

static double mean_of_two(const ht_series *const middle[2], ht_column column, size_t tick) {
    return floor((ht_series_at(middle[0], column, tick) + ht_series_at(middle[1], column, tick)) /
                 2);
}

void ht_series_add_times(ht_series *series, const ht_series *passes, size_t pass_count) {
    static const ht_column apart[] = {HT_IO_NS, HT_SHUTDOWN_NS};
    const ht_series **order = ht_allocate(pass_count, sizeof(ht_series *));
    for (size_t tick = 0; pass_count && tick < series->length; tick++) {
        const ht_series *middle[2];
        double sum = 0;
        find_middle(passes, pass_count, HT_TICK_NS, tick, order, middle);
        for (size_t phase = 0; phase < HT_LENGTH(phase_columns); phase++) {
            const double ns = mean_of_two(middle, phase_columns[phase], tick);
            ht_series_column(series, phase_columns[phase])[tick] = ns;
            sum += ns;
        }
        ht_series_column(series, HT_TICK_NS)[tick] =
            isnan(sum) ? mean_of_two(middle, HT_TICK_NS, tick) : sum;
        for (size_t index = 0; index < HT_LENGTH(apart); index++) {
            find_middle(passes, pass_count, apart[index], tick, order, middle);
            ht_series_column(series, apart[index])[tick] = mean_of_two(middle, apart[index], tick);
        }
    }
    free(order);
}

json_t *ht_metrics_of_pass(const ht_series *pass, size_t warmup) {
    json_t *metrics = json_object();
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        if (metric->kind == HT_OF_TIME) {
            ht_json_set_number(metrics, metric->name, ht_metric_of(metric, pass, warmup));
        }
    }
    return metrics;
}

static double median_over(const json_t *passes, const char *name) {
    const size_t count = json_array_size(passes);
    double *values = ht_allocate(count, sizeof *values);
    for (size_t pass = 0; pass < count; pass++) {
        values[pass] =
            ht_json_number(json_object_get(json_array_get(passes, pass), "metrics"), name);
    }
    const double median = round(ht_median(values, count));
    free(values);
    return median;
}

json_t *ht_metrics_of_case(const ht_series *series, const json_t *passes) {
    json_t *metrics = json_object();
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        ht_json_set_number(metrics, metric->name,
                           metric->kind == HT_OF_TIME ? median_over(passes, metric->name)
                                                      : ht_metric_of(metric, series, 0));
    }
    return metrics;
}
