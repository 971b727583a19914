#include "harness/measure/executors/samples.h"

#include "base/memory.h"
#include "base/statistics/quantile.h"
#include "harness/run/reduce.h"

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

static double waste_of(const ht_sample *sample) {
    return sample->rss_bytes > sample->live_bytes
               ? 1 - (double)sample->live_bytes / (double)sample->rss_bytes
               : 0;
}

typedef struct {
    const ht_sample *sample;
    bool is_timing;
    bool is_interleaved; /* births and deaths are timed together, as in a replay */
    bool is_shutdown;
    bool is_frame;
    bool is_program;
    bool was_stopped; /* a program, before its shutdown */
} sample_row;

static double phase_ns(const sample_row *row, ht_phase phase) {
    return row->is_shutdown || row->is_program ||
                   (row->is_interleaved && phase != HT_PHASE_MAINTAIN)
               ? NAN
               : (double)row->sample->ns[phase];
}

static double whole_ns(const ht_sample *sample) {
    uint64_t ns = 0;
    for (ht_phase phase = 0; phase < HT_PHASE_IO; phase++) {
        ns += sample->ns[phase];
    }
    return (double)ns;
}

static void fill_row(ht_series *series, size_t tick, const sample_row *row) {
    const ht_sample *sample = row->sample;
    const ht_tick_counts *counts = &sample->counts;
    const ht_usage *usage = &sample->usage;
    const bool has_TIMING = row->is_timing;
    const bool has_MEMORY = !row->is_timing;
    const bool has_WORK = has_MEMORY && !row->is_program;
    const bool has_PROGRAM_TIMING = has_TIMING && row->is_program && !row->is_shutdown;
    const bool has_PROGRAM_MEMORY = has_MEMORY && row->is_program;
#define COLUMN(id, name, unit, pass, value, help)                                                  \
    if (has_##pass) {                                                                              \
        ht_series_column(series, HT_##id)[tick] = (double)(value);                                 \
    }
#include "harness/run/columns.def"
}

ht_series ht_series_of_pass(const ht_job *job) {
    ht_series series = ht_series_make(job->result.sample_count);
    sample_row row = {.is_timing = job->kind != HT_JOB_MEMORY,
                      .is_program = job->is_program,
                      .was_stopped = job->is_program && !job->workload_plan.shutdown_tick};
    for (ht_column column = 0; !row.is_timing && column < HT_COLUMN_COUNT; column++) {
        ht_series_column(&series, column);
    }
    for (size_t tick = 0; row.is_timing && tick < series.length; tick++) {
        row.is_interleaved = row.is_interleaved || job->samples[tick].ns[HT_PHASE_INTERLEAVED];
    }
    for (size_t tick = 0; tick < series.length; tick++) {
        row.sample = &job->samples[tick];
        row.is_shutdown = tick && tick == job->workload_plan.shutdown_tick;
        const bool is_past_window =
            job->workload_plan.last_timed_tick && tick > job->workload_plan.last_timed_tick;
        row.is_frame =
            tick && !row.is_shutdown && !is_past_window && !job->workload_plan.has_no_frames;
        if (!row.is_timing || !is_past_window || row.is_shutdown) {
            fill_row(&series, tick, &row);
        }
    }
    return series;
}

/* Orders the passes that know one cell by it, and returns the two in the middle: the same one twice
 * if there is an odd number. */
static void find_middle(const ht_series *passes, size_t count, ht_column column, size_t tick,
                        const ht_series **order, const ht_series *middle[2]) {
    size_t known_count = 0;
    order[0] = passes;
    for (size_t pass = 0; pass < count; pass++) {
        const double value = ht_series_at(&passes[pass], column, tick);
        if (isnan(value)) {
            continue;
        }
        size_t place = known_count++;
        for (; place > 0 && ht_series_at(order[place - 1], column, tick) > value; place--) {
            order[place] = order[place - 1];
        }
        order[place] = &passes[pass];
    }
    middle[0] = order[known_count ? (known_count - 1) / 2 : 0];
    middle[1] = order[known_count / 2];
}

static double mean_of_two(const ht_series *const middle[2], ht_column column, size_t tick) {
    return floor((ht_series_at(middle[0], column, tick) + ht_series_at(middle[1], column, tick)) /
                 2);
}

void ht_series_add_times(ht_series *series, const ht_series *passes, size_t pass_count) {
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
        for (ht_column column = HT_TICK_NS + 1; column < HT_COLUMN_COUNT; column++) {
            if (passes->columns[column]) {
                find_middle(passes, pass_count, column, tick, order, middle);
                ht_series_column(series, column)[tick] = mean_of_two(middle, column, tick);
            }
        }
    }
    free(order);
}
