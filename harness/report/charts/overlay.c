#include "harness/judge/compare/rules.h"
#include "harness/report/charts/figures.h"
#include "harness/report/charts/scenario_chart.h"
#include "harness/report/charts/timelines.h"
#include "harness/run/case_spread.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

/* Times of separate runs drift, so only this much is singled out. */
#define NOTABLE_TIME_SHARE 0.1

typedef struct {
    const ht_run *base;
    const ht_scenario *before;
    const ht_run *run;
    const ht_scenario *after;
    ht_chart charts[HT_TIMELINE_COUNT];
    bool shows_all[HT_TIMELINE_COUNT];
} overlay;

static bool has_time_moved(const ht_case *before, const ht_case *after) {
    const ht_interval earlier = ht_case_interval(before, HT_METRIC(total_ns));
    const ht_interval later = ht_case_interval(after, HT_METRIC(total_ns));
    const bool overlaps = earlier.low <= later.high && later.low <= earlier.high;
    return !overlaps && fabs(later.value - earlier.value) > NOTABLE_TIME_SHARE * earlier.value;
}

static bool has_changed(const ht_case *before, const ht_case *after, ht_timeline_kind kind) {
    if (!before || !after || !ht_text_equal(before->status, after->status)) {
        return true;
    }
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        if (ht_is_metric_of(metric, ht_timeline_column(kind)) &&
            ht_is_beyond(ht_default_tolerance(metric, before, after),
                         ht_case_metric(before, metric), ht_case_metric(after, metric))) {
            return true;
        }
    }
    return kind == HT_TIMELINE_TIME && has_time_moved(before, after);
}

static void start(overlay *both, ht_timeline_kind kind, const ht_texts *labels) {
    const size_t before_ticks = ht_last_tick(both->before);
    const size_t after_ticks = ht_last_tick(both->after);
    size_t changed = 0;
    for (size_t index = 0; index < labels->count; index++) {
        changed += has_changed(ht_case_labelled(both->before, labels->items[index]),
                               ht_case_labelled(both->after, labels->items[index]), kind);
    }
    both->shows_all[kind] = !changed;
    both->charts[kind] = ht_timeline_start(
        kind, both->after,
        (ht_tick_range){0, before_ticks > after_ticks ? before_ticks : after_ticks});
    ht_texts_add(&both->charts[kind].notes, "Broad, pale lines: before.");
    if (changed && changed < labels->count) {
        ht_texts_add(&both->charts[kind].notes,
                     "Only the backends that moved are shown: %zu of %zu.", changed, labels->count);
    }
}

static bool add_side(overlay *both, const char *label, bool is_before, ht_error *error) {
    const ht_case *before = ht_case_labelled(both->before, label);
    const ht_case *after = ht_case_labelled(both->after, label);
    const ht_case *measured = is_before ? before : after;
    ht_series series;
    if (!measured ||
        !ht_case_read_series(is_before ? both->base : both->run, measured, &series, error)) {
        return !measured;
    }
    char *named = ht_format("%s, %s", label, is_before ? "before" : "after");
    for (ht_timeline_kind kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
        if (both->shows_all[kind] || has_changed(before, after, kind)) {
            ht_timeline_add(&both->charts[kind], kind, is_before ? HT_GUIDE : HT_LINE, named,
                            both->run, measured, &series);
        }
        if (!is_before && measured == ht_fullest_case(both->after)) {
            ht_timeline_add_work(&both->charts[kind], kind, &series);
        }
    }
    free(named);
    ht_series_free(&series);
    return true;
}

bool ht_comparison_figures(const ht_run *base, const ht_scenario *before, const ht_run *run,
                           const ht_scenario *scenario, ht_figure_sink sink, void *context,
                           ht_error *error) {
    static const ht_scenario absent = {0};
    overlay both = {
        .base = base, .before = before ? before : &absent, .run = run, .after = scenario};
    ht_texts labels = {0};
    ht_add_labels(&labels, both.after);
    ht_add_labels(&labels, both.before);
    for (ht_timeline_kind kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
        start(&both, kind, &labels);
    }
    bool is_going = true;
    for (size_t index = 0; is_going && index < labels.count; index++) {
        is_going = add_side(&both, labels.items[index], true, error) &&
                   add_side(&both, labels.items[index], false, error);
    }
    char *stem = ht_file_name_for(scenario->key);
    for (ht_timeline_kind kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
        char *name = ht_format("%s-%s-compared", stem, ht_timeline_name(kind));
        ht_timeline_finish(&both.charts[kind], kind, scenario);
        is_going = is_going &&
                   (!ht_timeline_applies(kind, scenario) ||
                    sink(&(ht_figure){HT_FIGURE_TIMELINE, name, NULL, &both.charts[kind], false},
                         context, error));
        ht_chart_free(&both.charts[kind]);
        free(name);
    }
    free(stem);
    ht_texts_free(&labels);
    return is_going;
}
