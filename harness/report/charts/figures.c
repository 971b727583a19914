#include "harness/report/charts/figures.h"

#include "harness/judge/contenders.h"
#include "harness/report/charts/chart_makers.h"
#include "harness/report/charts/profile_charts.h"
#include "harness/report/charts/scenario_chart.h"
#include "harness/report/charts/timelines.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_DRAWN = 4 };

enum { PHASES, MEMORY, HEAP_MAP, DETAIL_COUNT };

static const struct {
    ht_figure_kind kind;
    const char *name;
} detail_kinds[DETAIL_COUNT] = {
    {HT_FIGURE_PHASES, "phases"}, {HT_FIGURE_MEMORY, "memory"}, {HT_FIGURE_HEAP_MAP, "heap-map"}};

/* All are made before any is handed over, so that they can share scales and each series is read
 * once. */
typedef struct {
    const ht_run *run;
    const ht_scenario *scenario;
    ht_texts drawn;
    ht_tick_range range;
    ht_figure_sink sink;
    void *context;
    ht_chart tradeoff;
    ht_chart timelines[HT_TIMELINE_COUNT];
    ht_chart tail;
    const ht_chart *lead;
    ht_chart *details[DETAIL_COUNT]; /* by case */
} chart_set;

ht_texts ht_drawn_backends(const ht_view *view, const ht_run *run, const ht_scenario *scenario) {
    ht_texts labels = {0};
    ht_texts_add_all(&labels, &view->backends);
    if (!labels.count && run->scenario_count) {
        const bool is_whole = !scenario || run->swept_count;
        for (size_t index = 0; index < (is_whole ? run->scenario_count : 1); index++) {
            ht_add_contenders(&labels, is_whole ? &run->scenarios[index] : scenario);
        }
        ht_add_runners_up(&labels, is_whole ? run->scenarios : scenario, FEWEST_DRAWN);
    }
    return labels;
}

/* A scenario that ends before the view starts is shown whole. */
static ht_tick_range range_within(const ht_view *view, size_t first, size_t last) {
    const ht_tick_range both = {view->first_tick > first ? view->first_tick : first,
                                view->last_tick && view->last_tick < last ? view->last_tick : last};
    return both.first < both.last ? both : (ht_tick_range){first, last};
}

static void keep_range(ht_series *series, ht_tick_range range) {
    series->length = series->length > range.last ? range.last + 1 : series->length;
    for (ht_column column = 0; column < HT_COLUMN_COUNT; column++) {
        for (size_t tick = 0;
             series->columns[column] && tick < range.first && tick < series->length; tick++) {
            series->columns[column][tick] = NAN;
        }
    }
}

static bool add_details(chart_set *made, size_t index, const ht_series *series, ht_error *error) {
    const ht_case *measured = &made->scenario->cases[index];
    ht_heap_map map;
    if (!ht_case_read_heap_map(made->run, measured, &map, error)) {
        return false;
    }
    made->details[PHASES][index] = ht_phases_chart(made->scenario, measured, series, made->range);
    made->details[MEMORY][index] = ht_memory_chart(made->scenario, measured, series, made->range);
    made->details[HEAP_MAP][index] = ht_heap_map_chart(made->scenario, measured, &map, made->range);
    return true;
}

static bool add_case(chart_set *made, size_t index, bool is_detailed, ht_error *error) {
    const ht_case *measured = &made->scenario->cases[index];
    ht_series series;
    if (!ht_case_read_series(made->run, measured, &series, error)) {
        return false;
    }
    keep_range(&series, made->range);
    for (ht_timeline_kind kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
        ht_timeline_add(&made->timelines[kind], kind, HT_LINE, measured->label, made->run, measured,
                        &series);
        if (measured == ht_fullest_case(made->scenario)) {
            ht_timeline_add_work(&made->timelines[kind], kind, &series);
        }
    }
    const bool is_added = !is_detailed || !ht_texts_contain(&made->drawn, measured->label) ||
                          add_details(made, index, &series, error);
    ht_series_free(&series);
    return is_added;
}

static bool fill(chart_set *made, bool is_detailed, ht_error *error) {
    const ht_scenario *scenario = made->scenario;
    for (ht_timeline_kind kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
        made->timelines[kind] = ht_timeline_start(kind, scenario, made->range);
    }
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (!add_case(made, index, is_detailed, error)) {
            return false;
        }
    }
    for (ht_timeline_kind kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
        ht_chart_draw_only(&made->timelines[kind], &made->drawn);
        ht_timeline_finish(&made->timelines[kind], kind, scenario);
    }
    for (size_t detail = 0; detail < DETAIL_COUNT; detail++) {
        ht_share_scale(made->details[detail], scenario->case_count);
    }
    const bool is_read = !ht_timeline_applies(HT_TIMELINE_TIME, scenario) ||
                         ht_tail_chart(made->run, scenario, &made->tail, error);
    ht_chart_draw_only(&made->tail, &made->drawn);
    return is_read;
}

static const ht_chart *lead_of(const chart_set *made) {
    const ht_column column = ht_deciding_column(made->scenario);
    for (ht_timeline_kind kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
        if (ht_timeline_column(kind) == column && ht_timeline_applies(kind, made->scenario)) {
            return &made->timelines[kind];
        }
    }
    return &made->tradeoff;
}

/* No stem holds a full stop, so one parts the scenario from the backend. */
static bool emit(const chart_set *made, ht_figure_kind kind, const char *ending,
                 const char *backend, const ht_chart *chart, ht_error *error) {
    char *stem = ht_file_name_for(made->scenario->key);
    char *backend_stem = backend ? ht_file_name_for(backend) : NULL;
    char *name = backend ? ht_format("%s.%s-%s", stem, backend_stem, ending)
                         : ht_format("%s-%s", stem, ending);
    const bool is_taken = made->sink(&(ht_figure){kind, name, backend, chart, chart == made->lead},
                                     made->context, error);
    free(name);
    free(backend_stem);
    free(stem);
    return is_taken;
}

static bool emit_all(const chart_set *made, ht_error *error) {
    bool is_going = emit(made, HT_FIGURE_TRADEOFF, "tradeoff", NULL, &made->tradeoff, error);
    for (ht_timeline_kind kind = 0; is_going && kind < HT_TIMELINE_COUNT; kind++) {
        is_going = !ht_timeline_applies(kind, made->scenario) ||
                   emit(made, HT_FIGURE_TIMELINE, ht_timeline_name(kind), NULL,
                        &made->timelines[kind], error);
    }
    is_going = is_going &&
               (!made->tail.title || emit(made, HT_FIGURE_TAIL, "tail", NULL, &made->tail, error));
    for (size_t detail = 0; detail < DETAIL_COUNT; detail++) {
        for (size_t index = 0; is_going && index < made->scenario->case_count; index++) {
            const ht_chart *chart = &made->details[detail][index];
            is_going =
                !chart->title || emit(made, detail_kinds[detail].kind, detail_kinds[detail].name,
                                      made->scenario->cases[index].label, chart, error);
        }
    }
    return is_going;
}

static void free_charts(ht_chart *charts, size_t count) {
    for (size_t index = 0; index < count; index++) {
        ht_chart_free(&charts[index]);
    }
}

bool ht_scenario_figures(const ht_run *run, const ht_scenario *scenario, const ht_view *view,
                         bool is_detailed, ht_figure_sink sink, void *context, ht_error *error) {
    chart_set made = {.run = run,
                      .scenario = scenario,
                      .drawn = ht_drawn_backends(view, run, scenario),
                      .range = range_within(view, 0, ht_last_tick(scenario)),
                      .sink = sink,
                      .context = context};
    made.lead = lead_of(&made);
    made.tradeoff = ht_tradeoff_chart(run, scenario, view->backends.count ? &made.drawn : NULL);
    for (size_t detail = 0; detail < DETAIL_COUNT; detail++) {
        made.details[detail] = ht_allocate(scenario->case_count, sizeof(ht_chart));
    }
    const bool is_done = fill(&made, is_detailed, error) && emit_all(&made, error);
    for (size_t detail = 0; detail < DETAIL_COUNT; detail++) {
        free_charts(made.details[detail], scenario->case_count);
        free(made.details[detail]);
    }
    free_charts(made.timelines, HT_TIMELINE_COUNT);
    ht_chart_free(&made.tradeoff);
    ht_chart_free(&made.tail);
    ht_texts_free(&made.drawn);
    return is_done;
}

bool ht_profile_figures(const ht_profile *profile, const char *key, const ht_view *view,
                        ht_figure_sink sink, void *context, ht_error *error) {
    static const struct {
        ht_figure_kind kind;
        const char *ending;
        ht_profile_chart_maker *make;
    } charts[] = {{HT_FIGURE_LEDGER, "ledger", ht_ledger_chart},
                  {HT_FIGURE_SITES, "allocations", ht_site_allocations_chart},
                  {HT_FIGURE_SITES, "live-bytes", ht_site_live_bytes_chart},
                  {HT_FIGURE_SITES, "frame-time", ht_frame_time_chart},
                  {HT_FIGURE_LIFETIMES, "lifetimes", ht_lifetime_chart},
                  {HT_FIGURE_FLAMES, "flames-allocations", ht_allocations_flame_graph},
                  {HT_FIGURE_FLAMES, "flames-peak", ht_peak_flame_graph}};
    const ht_site_palette palette = ht_site_palette_make(profile);
    ht_profile narrowed = *profile;
    if (view->first_tick || view->last_tick) {
        const ht_tick_range range = range_within(view, profile->first_play, profile->last_play);
        narrowed.first_play = range.first;
        narrowed.last_play = range.last;
        narrowed.has_window = true;
    }
    char *stem = ht_file_name_for(key);
    bool is_going = true;
    for (size_t index = 0; is_going && index < HT_LENGTH(charts); index++) {
        ht_chart chart = charts[index].make(
            charts[index].kind <= HT_FIGURE_SITES ? &narrowed : profile, &palette);
        char *name = ht_format("%s.profile.%s", stem, charts[index].ending);
        is_going = !chart.title || sink(&(ht_figure){charts[index].kind, name, NULL, &chart, false},
                                        context, error);
        free(name);
        ht_chart_free(&chart);
    }
    free(stem);
    return is_going;
}
