#include "base/quantity.h"
#include "harness/report/charts/chart_makers.h"
#include "harness/report/charts/scenario_chart.h"
#include "harness/report/charts/stack.h"

#include <math.h>

/* Each stretch of ticks gives two slices, and so do the ends. A range may reach into one more. */
enum { MOST_STRETCHES = 70, MOST_SLICES = 2 * (MOST_STRETCHES + 1) + 2 };

static const ht_part model_parts[HT_PART_COUNT] = {{"live", HT_LIVE_BYTES, 0x77AADD},
                                                   {"padding", HT_PADDING_BYTES, 0xEEDD88},
                                                   {"metadata", HT_METADATA_BYTES, 0x2A9D7C},
                                                   {"holes", HT_HOLE_BYTES, 0xEE8866},
                                                   {"spare", HT_SPARE_BYTES, 0xDDDDDD}};

static const ht_part program_parts[HT_PART_COUNT] = {{"in use", HT_IN_USE_BYTES, 0x77AADD},
                                                     {NULL, HT_PADDING_BYTES, 0},
                                                     {"metadata", HT_METADATA_BYTES, 0x2A9D7C},
                                                     {"holes", HT_HOLE_BYTES, 0xEE8866},
                                                     {"spare", HT_SPARE_BYTES, 0xDDDDDD}};

static bool is_ever_known(const ht_series *series, ht_column column) {
    for (size_t tick = 0; tick < series->length; tick++) {
        if (isfinite(ht_series_at(series, column, tick))) {
            return true;
        }
    }
    return false;
}

static void keep(size_t *ticks, size_t *count, size_t tick) {
    if (!*count || tick > ticks[*count - 1]) {
        ticks[(*count)++] = tick;
    }
}

/* Of the ticks where the column is known: the first, the last, and those of its least and greatest
 * in each stretch. Whole ticks keep the spikes, and their parts add up. */
static size_t pick_ticks(const ht_series *series, ht_column column, size_t stride, size_t *ticks) {
    const double *values = series->columns[column];
    size_t count = 0;
    size_t last = 0;
    for (size_t start = 0; values && start < series->length; start += stride) {
        size_t least = SIZE_MAX;
        size_t most = SIZE_MAX;
        for (size_t tick = start; tick < start + stride && tick < series->length; tick++) {
            if (isfinite(values[tick])) {
                keep(ticks, &count, count ? 0 : tick);
                least = least == SIZE_MAX || values[tick] < values[least] ? tick : least;
                most = most == SIZE_MAX || values[tick] >= values[most] ? tick : most;
                last = tick;
            }
        }
        if (least != SIZE_MAX) {
            keep(ticks, &count, least < most ? least : most);
            keep(ticks, &count, least < most ? most : least);
        }
    }
    if (count) {
        keep(ticks, &count, last);
    }
    return count;
}

/* Returns the curve's height. */
static double add_column(ht_chart *chart, ht_curve_kind kind, const char *label, uint32_t colour,
                         const ht_series *series, ht_column column, size_t stride) {
    size_t ticks[MOST_SLICES];
    const size_t count = pick_ticks(series, column, stride, ticks);
    ht_point *points = ht_allocate(count, sizeof *points);
    double highest = 0;
    for (size_t index = 0; index < count; index++) {
        const double bytes = ht_series_at(series, column, ticks[index]);
        points[index] = (ht_point){(double)ticks[index], bytes, bytes, bytes, (double)ticks[index]};
        highest = fmax(highest, bytes);
    }
    ht_chart_add_curve(chart, kind, label, (ht_line_style){colour, NULL}, points, count);
    return highest;
}

/* Without the backend's accounting, all that is known to be held is the RSS. */
static double add_parts(ht_chart *chart, const ht_part *parts, const ht_series *series,
                        size_t stride) {
    const ht_column whole = is_ever_known(series, HT_FOOTPRINT_BYTES) ? HT_FOOTPRINT_BYTES
                            : is_ever_known(series, HT_RSS_BYTES)     ? HT_RSS_BYTES
                                                                      : HT_LIVE_BYTES;
    const double peak_bytes = ht_peaks_inside_ticks(series, whole)
                                  ? add_column(chart, HT_LAYER, "peak inside the tick", 0xD9C2EC,
                                               series, ht_high_water_column(whole), stride)
                                  : 0;
    size_t ticks[MOST_SLICES];
    ht_slice slices[MOST_SLICES];
    const size_t count = pick_ticks(series, whole, stride, ticks);
    for (size_t index = 0; index < count; index++) {
        slices[index].x = (double)ticks[index];
        slices[index].whole = ht_series_at(series, whole, ticks[index]);
        for (size_t part = 0; part < HT_PART_COUNT; part++) {
            slices[index].parts[part] = ht_series_at(series, parts[part].column, ticks[index]);
        }
    }
    return fmax(peak_bytes, ht_add_stack(chart, parts, slices, count, NULL));
}

static double add_rss(ht_chart *chart, const char *name, const ht_series *series, size_t stride) {
    const ht_column column = series->columns[HT_PEAK_RSS_BYTES] ? HT_PEAK_RSS_BYTES : HT_RSS_BYTES;
    const double highest = add_column(chart, HT_LINE, name, 0, series, column, stride);
    if (ht_peaks_inside_ticks(series, HT_RSS_BYTES)) {
        add_column(chart, HT_THIN_LINE, "RSS at the tick's end", 0, series, HT_RSS_BYTES, stride);
        ht_texts_add(&chart->notes, "Thick line: the most inside each tick. Thin line: its end.");
    }
    ht_chart_assign(chart, 0, NULL);
    return highest;
}

ht_chart ht_memory_chart(const ht_scenario *scenario, const ht_case *measured,
                         const ht_series *series, ht_tick_range range) {
    const size_t stride = (range.last - range.first) / MOST_STRETCHES + 1;
    ht_chart chart = ht_start_tick_chart("Memory by use", scenario, measured, range,
                                         (ht_axis){"memory", HT_OPTION_BYTES, false, 0});
    ht_texts_add(&chart.notes, "Stacked by the backend's own accounting, at each tick's end.");
    ht_texts_add(&chart.notes,
                 "%sMetadata is the backend's own records, holes are dead room among live "
                 "objects, and spare is room that it holds for later.",
                 ht_traits_of(scenario).sees_objects ? "Padding is what sizes are rounded up by. "
                                                     : "");
    if (stride > 2) {
        ht_texts_add(&chart.notes, "Drawn through the least and greatest of every %s ticks.",
                     ht_show_count((double)stride).text);
    }
    const double stack_bytes = add_parts(
        &chart, ht_traits_of(scenario).sees_objects ? model_parts : program_parts, series, stride);
    chart.y.most = fmax(stack_bytes, add_rss(&chart, ht_rss_name(scenario), series, stride));
    if (!chart.curve_count) {
        ht_chart_free(&chart);
    }
    return chart;
}
