#include "base/quantity.h"
#include "base/statistics/quantile.h"
#include "harness/report/charts/chart_makers.h"
#include "harness/report/charts/scenario_chart.h"
#include "harness/report/charts/stack.h"
#include "harness/report/description/downsample.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SLICES = 125 };

/* A tick this many times its stretch's median gets a dot, since a mean hides it. */
#define SPIKE_RATIO 3

static const ht_part phases[HT_PART_COUNT] = {{"update", HT_UPDATE_NS, 0x77AADD},
                                              {"lookups", HT_LOOKUP_NS, 0xBBE4FF},
                                              {"deaths", HT_DEATH_NS, 0xEE8866},
                                              {"births", HT_BIRTH_NS, 0xEEDD88},
                                              {"maintenance", HT_MAINTAIN_NS, 0x2A9D7C}};

/* Means, unlike medians, add up. */
static double mean_of(const ht_series *series, ht_column column, size_t start, size_t end) {
    double total = 0;
    for (size_t tick = start; tick < end; tick++) {
        total += ht_series_at(series, column, tick);
    }
    return total / (double)(end - start);
}

static size_t slice_up(const ht_series *series, size_t first, size_t length, size_t stride,
                       ht_slice *slices) {
    size_t count = 0;
    for (size_t start = first; start < length; start += stride) {
        const size_t end = start + stride < length ? start + stride : length;
        ht_slice *slice = &slices[count];
        slice->x = (double)(start + end - 1) / 2;
        slice->whole = mean_of(series, HT_TICK_NS, start, end);
        for (size_t part = 0; part < HT_PART_COUNT; part++) {
            slice->parts[part] = mean_of(series, phases[part].column, start, end);
        }
        count += isfinite(slice->whole) != 0;
    }
    return count;
}

/* Leaves the tallest tenth off the scale if they would flatten the rest. */
static double height_to_show(const ht_slice *slices, size_t count, double highest) {
    double wholes[MOST_SLICES];
    for (size_t index = 0; index < count; index++) {
        wholes[index] = slices[index].whole;
    }
    const double usual = ht_select(wholes, count, count * 9 / 10);
    return usual > 0 ? fmin(highest, 3 * usual) : highest;
}

/* Any tick above `cut_ns` counts as one. */
static void add_spikes(ht_chart *chart, const ht_series *series, size_t stride, double cut_ns) {
    size_t count = 0;
    size_t kept = 0;
    ht_point *points =
        ht_downsample(series->columns[HT_TICK_NS], 1, series->length, stride, &count);
    for (size_t index = 0; index < count; index++) {
        const ht_point point = points[index];
        if (point.high > SPIKE_RATIO * point.y || point.high > cut_ns) {
            points[kept++] =
                (ht_point){point.high_x, point.high, point.high, point.high, point.high_x};
        }
    }
    ht_chart_add_curve(chart, HT_SPIKES, "slow ticks", (ht_line_style){0x000000, NULL}, points,
                       kept);
}

ht_chart ht_phases_chart(const ht_scenario *scenario, const ht_case *measured,
                         const ht_series *series, ht_tick_range range) {
    const size_t first = range.first ? range.first : 1;
    const size_t stride = (range.last - first) / MOST_SLICES + 1;
    ht_slice slices[MOST_SLICES];
    const size_t count =
        slice_up(series, first, ht_frames_end(scenario, series->length), stride, slices);
    if (!count || !ht_traits_of(scenario).sees_objects) {
        return (ht_chart){0};
    }
    ht_chart chart = ht_start_tick_chart("Time by phase", scenario, measured, range,
                                         (ht_axis){"tick time", HT_OPTION_TIME, false, 0});
    ht_texts_add(&chart.notes, "Start-up, tick 0, is left out.");
    ht_note_shutdown(&chart, scenario);
    if (stride > 1) {
        ht_texts_add(&chart.notes, "Means of %s ticks.", ht_show_count((double)stride).text);
    }
    const double highest = ht_add_stack(&chart, phases, slices, count, "births and deaths");
    chart.y.most = height_to_show(slices, count, highest);
    add_spikes(&chart, series, stride, chart.y.most < highest ? chart.y.most : INFINITY);
    ht_add_snapshots(&chart, series);
    return chart;
}
