#include "harness/report/timelines.h"

#include "base/quantity.h"
#include "harness/judge/ranking.h"
#include "harness/report/chart/pens.h"
#include "harness/report/chart/thin.h"

#include <math.h>
#include <stdlib.h>

/* A backend whose RSS peaks at this many times the next lower one's would flatten the rest. */
#define RUNAWAY_RATIO 2.5

typedef struct {
    const char *name;
    const char *title;
    const char *note;
    ht_axis axis;
    ht_column column;
    size_t first_tick;
    size_t most_whole_ticks; /* up to this many are drawn one by one */
    size_t most_points;      /* of a longer series; few, where it is noisy */
} recipe;

static const recipe recipes[HT_TIMELINE_COUNT] = {
    {"tick-time",
     "Time per tick",
     "Lower is better. The founding, tick 0, is left out.",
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

const char *ht_timeline_name(ht_timeline timeline) {
    return recipes[timeline].name;
}

/* The case that got furthest. NULL if there are no cases. */
static const ht_case *fullest_case(const ht_scenario_run *scenario) {
    const ht_case *fullest = ht_first_ok(scenario);
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (!fullest || scenario->cases[index].length > fullest->length) {
            fullest = &scenario->cases[index];
        }
    }
    return fullest;
}

static size_t stride_for(const recipe *kind, size_t last_tick) {
    return last_tick <= kind->most_whole_ticks ? 1 : (last_tick - 1) / kind->most_points + 1;
}

static ht_chart start_chart(const recipe *kind, const ht_scenario_run *scenario, size_t last_tick) {
    const bool has_title = !ht_text_equal(scenario->title, scenario->name);
    char *title = has_title ? ht_format("%s: %s (%s)", kind->title, scenario->title, scenario->key)
                            : ht_format("%s: %s", kind->title, scenario->key);
    const ht_axis ticks = {"tick", HT_OPTION_COUNT, false, (double)last_tick};
    ht_chart chart = ht_chart_make(title, ticks, kind->axis);
    free(title);
    ht_texts_add(&chart.notes, "%s", kind->note);
    if (stride_for(kind, last_tick) > 1) {
        ht_texts_add(&chart.notes, "Lines: medians of %s ticks. Bands and dots: their extremes.",
                     ht_show_count((double)stride_for(kind, last_tick)).text);
    }
    size_t index = 0;
    const json_t *mark = NULL;
    json_array_foreach(json_object_get(scenario->json, "marks"), index, mark) {
        ht_chart_add_mark(&chart, ht_json_text(mark, "label"), ht_json_number(mark, "tick"));
    }
    return chart;
}

static void add_case(ht_chart *chart, const recipe *kind, const ht_case *measured, ht_pen pen,
                     const ht_series *series, size_t stride) {
    size_t count = 0;
    ht_point *points =
        ht_thin(series->columns[kind->column], kind->first_tick, series->length, stride, &count);
    char *label = measured->is_ok ? ht_duplicate(measured->label)
                                  : ht_format("%s (%s)", measured->label, measured->status);
    if (!count) {
        ht_texts_add(&chart->notes, "No figures for %s.", label);
    }
    ht_chart_add_curve(chart, HT_LINE, label, pen, points, count);
    free(label);
}

static void add_floor(ht_chart *chart, const ht_series *series, size_t stride) {
    size_t count = 0;
    ht_point *points = ht_thin(series->columns[HT_LIVE_BYTES], 0, series->length, stride, &count);
    ht_chart_add_curve(chart, HT_AREA, "live bytes", ht_floor_pen, points, count);
}

/* A few runaways go off the top, which keeps the rest in proportion. Many call for a log axis. */
static void contain_runaways(ht_chart *chart) {
    double floor_peak = 0;
    double leanest = INFINITY;
    size_t line_count = 0;
    for (size_t index = 0; index < chart->curve_count; index++) {
        const double peak = ht_curve_peak(&chart->curves[index]);
        if (chart->curves[index].kind == HT_AREA) {
            floor_peak = peak;
        } else {
            leanest = peak > 0 ? fmin(leanest, peak) : leanest;
            line_count++;
        }
    }
    double highest_kept = fmax(isfinite(leanest) ? leanest : 0, floor_peak);
    size_t runaway_count = 0;
    /* Each curve that is kept may bring another within reach. */
    for (size_t round = 0; round < chart->curve_count; round++) {
        runaway_count = 0;
        for (size_t index = 0; index < chart->curve_count; index++) {
            const double peak = ht_curve_peak(&chart->curves[index]);
            const bool is_runaway = peak > RUNAWAY_RATIO * highest_kept;
            runaway_count += is_runaway;
            highest_kept = is_runaway ? highest_kept : fmax(highest_kept, peak);
        }
    }
    chart->y.is_log = runaway_count * 3 > line_count;
    chart->y.most = runaway_count && !chart->y.is_log ? highest_kept * 1.15 : 0;
}

bool ht_timelines_make(const ht_run *run, const ht_scenario_run *scenario,
                       ht_chart charts[HT_TIMELINE_COUNT], ht_error *error) {
    const ht_case *fullest = fullest_case(scenario);
    const size_t last_tick = fullest && fullest->length > 1 ? fullest->length - 1 : 1;
    for (size_t kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
        charts[kind] = start_chart(&recipes[kind], scenario, last_tick);
    }
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        ht_series series;
        if (!ht_case_read_series(run, measured, &series, error)) {
            return false;
        }
        for (size_t kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
            add_case(&charts[kind], &recipes[kind], measured, ht_pen_for(run, measured->label),
                     &series, stride_for(&recipes[kind], last_tick));
        }
        if (measured == fullest) {
            add_floor(&charts[HT_TIMELINE_RSS], &series,
                      stride_for(&recipes[HT_TIMELINE_RSS], last_tick));
        }
        ht_series_free(&series);
    }
    contain_runaways(&charts[HT_TIMELINE_RSS]);
    return true;
}
