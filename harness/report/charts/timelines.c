#include "harness/report/charts/timelines.h"

#include "base/quantity.h"
#include "harness/report/description/downsample.h"
#include "harness/report/description/line_styles.h"
#include "harness/report/description/scale.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    const char *title;
    const char *note;
    ht_axis axis;
    ht_column column;
    size_t first_tick;
    size_t most_whole_ticks; /* up to this many are drawn one by one */
    size_t most_points;      /* of a longer series; few, where it is noisy */
} timeline_spec;

static const timeline_spec timeline_specs[HT_TIMELINE_COUNT] = {
    {"tick-time",
     "Time per tick",
     "Lower is better. Start-up, tick 0, is left out.",
     {"tick time", HT_OPTION_TIME, true, 0},
     HT_TICK_NS,
     1,
     100,
     100},
    {"rss",
     "Resident memory",
     "Lower is better. The grey floor is what the live objects asked for.",
     {"RSS growth", HT_OPTION_BYTES, false, 0},
     HT_RSS_BYTES,
     0,
     500,
     250},
    {"fragmentation",
     "Fragmentation",
     "Holes as a share of the heap in use, by each backend's own accounting.",
     {"fragmentation", HT_OPTION_SHARE, false, 0},
     HT_FRAGMENTATION,
     0,
     250,
     250},
    {"waste",
     "Waste",
     "The share of resident memory that is not live bytes.",
     {"waste", HT_OPTION_SHARE, false, 0},
     HT_WASTE,
     0,
     250,
     250},
};

const char *ht_timeline_name(ht_timeline_kind timeline) {
    return timeline_specs[timeline].name;
}

static size_t stride_for(const timeline_spec *kind, const ht_chart *chart) {
    const size_t span = (size_t)(chart->x.most - chart->first_x);
    return span <= kind->most_whole_ticks ? 1 : (span - 1) / kind->most_points + 1;
}

bool ht_timeline_applies(ht_timeline_kind timeline, const ht_scenario *scenario) {
    const ht_traits traits = ht_traits_of(scenario);
    return (timeline != HT_TIMELINE_WASTE || traits.sees_objects) &&
           (timeline != HT_TIMELINE_TIME || traits.times_ticks);
}

ht_column ht_timeline_column(ht_timeline_kind timeline) {
    return timeline_specs[timeline].column;
}

ht_chart ht_timeline_start(ht_timeline_kind timeline, const ht_scenario *scenario,
                           ht_tick_range range) {
    const timeline_spec *kind = &timeline_specs[timeline];
    const bool is_whole_rss =
        timeline == HT_TIMELINE_RSS && ht_traits_of(scenario).is_whole_process;
    ht_axis axis = kind->axis;
    axis.title = is_whole_rss ? ht_rss_name(scenario) : axis.title;
    ht_chart chart = ht_start_tick_chart(kind->title, scenario, NULL, range, axis);
    ht_texts_add(&chart.notes, "%s",
                 is_whole_rss ? "Lower is better. This is the whole process." : kind->note);
    if (timeline == HT_TIMELINE_TIME) {
        ht_note_shutdown(&chart, scenario);
    }
    if (range.last - range.first > HT_MOST_PAGE_TICKS) {
        ht_texts_add(&chart.notes,
                     "To point and zoom, choose at most %s ticks with \"heaptick report --ticks\".",
                     ht_show_count(HT_MOST_PAGE_TICKS).text);
    }
    if (stride_for(kind, &chart) > 1) {
        ht_texts_add(&chart.gnuplot_notes,
                     "Lines: medians of %s ticks. Bands and dots: their extremes.",
                     ht_show_count((double)stride_for(kind, &chart)).text);
    }
    return chart;
}

static ht_tick_values ticks_of(const ht_chart *chart, const timeline_spec *kind,
                               const ht_series *series, ht_column column) {
    const size_t first = (size_t)fmax((double)kind->first_tick, chart->first_x);
    return series->columns[column] && first < series->length
               ? (ht_tick_values){first, 1, series->length - first, series->columns[column] + first}
               : (ht_tick_values){0};
}

/* Returns false if the column has no figures. */
static bool add_column(ht_chart *chart, const timeline_spec *timeline, ht_curve_kind kind,
                       const char *label, ht_line_style style, const ht_series *series,
                       ht_column column) {
    const ht_tick_values ticks = ticks_of(chart, timeline, series, column);
    size_t count = 0;
    ht_point *points =
        ht_downsample(series->columns[column], ticks.first_tick, ticks.first_tick + ticks.count,
                      stride_for(timeline, chart), &count);
    ht_chart_add_curve(chart, kind, label, style, points, count);
    if (count) {
        ht_curve_keep_ticks(&chart->curves[chart->curve_count - 1], ticks);
    }
    return count > 0;
}

static bool ends_below_its_peaks(const ht_series *series, ht_column column) {
    for (size_t tick = 0; tick < series->length; tick++) {
        if (ht_series_at(series, column, tick) <
            ht_series_at(series, ht_high_water_column(column), tick)) {
            return true;
        }
    }
    return false;
}

void ht_timeline_add(ht_chart *chart, ht_timeline_kind timeline, ht_curve_kind kind,
                     const char *label, const ht_run *run, const ht_case *measured,
                     const ht_series *series) {
    static const char ends_note[] = "Thick lines: the most inside each tick. Thin lines: its end.";
    const timeline_spec *made = &timeline_specs[timeline];
    char *named =
        measured->is_ok ? ht_duplicate(label) : ht_format("%s (%s)", label, measured->status);
    const size_t first = chart->curve_count;
    const ht_line_style style = ht_style_for(run, measured->label);
    if (!add_column(chart, made, kind, named, style, series, ht_high_water_column(made->column))) {
        ht_texts_add(&chart->notes, "No figures for %s.", named);
    }
    if (ht_peaks_inside_ticks(series, made->column)) {
        add_column(chart, made, HT_THIN_LINE, named,
                   (ht_line_style){kind == HT_GUIDE ? ht_paler(style.colour) : style.colour, NULL},
                   series, made->column);
        if (!ht_texts_contain(&chart->notes, ends_note)) {
            ht_texts_add(&chart->notes, "%s", ends_note);
        }
    } else if (ends_below_its_peaks(series, made->column)) {
        ht_chart_add_page_curve(chart, HT_READING, named, measured->label, style,
                                ticks_of(chart, made, series, made->column));
    }
    ht_chart_assign(chart, first, measured->label);
    free(named);
}

void ht_timeline_add_work(ht_chart *chart, ht_timeline_kind timeline, const ht_series *series) {
    const timeline_spec *made = &timeline_specs[timeline];
    if (timeline == HT_TIMELINE_RSS) {
        if (ht_peaks_inside_ticks(series, HT_LIVE_BYTES)) {
            add_column(chart, made, HT_AREA, "live inside the tick", ht_peak_floor_style, series,
                       HT_PEAK_LIVE_BYTES);
        }
        add_column(chart, made, HT_AREA, "live bytes", ht_floor_style, series, HT_LIVE_BYTES);
    }
    ht_add_snapshots(chart, series);
}

void ht_timeline_finish(ht_chart *chart, ht_timeline_kind timeline, const ht_scenario *scenario) {
    if (timeline == HT_TIMELINE_RSS) {
        ht_contain_runaways(chart);
    }
    ht_add_budgets(chart, scenario, timeline_specs[timeline].column);
}
