#include "harness/report/charts/scenario_chart.h"

#include "allocators/internal/sizes.h"
#include "base/quantity.h"
#include "harness/report/description/scale.h"
#include "harness/run/case_spread.h"

#include <math.h>
#include <stdlib.h>

/* Two curves that are closer than this share of their height are drawn as one. */
#define VISIBLE_SHARE 0.02

const ht_case *ht_fullest_case(const ht_scenario *scenario) {
    const ht_case *fullest = ht_first_ok(scenario);
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (!fullest || scenario->cases[index].length > fullest->length) {
            fullest = &scenario->cases[index];
        }
    }
    return fullest;
}

size_t ht_last_tick(const ht_scenario *scenario) {
    const ht_case *fullest = ht_fullest_case(scenario);
    return fullest && fullest->length > 1 ? fullest->length - 1 : 1;
}

ht_chart ht_start_chart(const char *subject, const ht_scenario *scenario, const ht_case *measured,
                        ht_axis x, ht_axis y) {
    char *title = measured ? ht_format("%s: %s in %s", subject, measured->label, scenario->key)
                  : ht_text_equal(scenario->title, scenario->name)
                      ? ht_format("%s: %s", subject, scenario->key)
                      : ht_format("%s: %s (%s)", subject, scenario->title, scenario->key);
    ht_chart chart = ht_chart_make(title, x, y);
    free(title);
    if (measured && !measured->is_ok) {
        ht_texts_add(&chart.notes, "It failed at tick %s (%s).",
                     ht_show_count((double)measured->tick).text, measured->status);
    }
    return chart;
}

ht_chart ht_start_tick_chart(const char *subject, const ht_scenario *scenario,
                             const ht_case *measured, ht_tick_range range, ht_axis y) {
    const ht_axis ticks = {ht_traits_of(scenario).times_ticks ? "tick" : "tick (10 ms each)",
                           HT_OPTION_COUNT, false, (double)range.last};
    ht_chart chart = ht_start_chart(subject, scenario, measured, ticks, y);
    chart.first_x = (double)range.first;
    for (size_t index = 0; index < scenario->mark_count; index++) {
        ht_chart_add_mark(&chart, scenario->marks[index].label,
                          (double)scenario->marks[index].tick);
    }
    return chart;
}

ht_point ht_criterion_point(double x, const ht_scenario *scenario, const ht_case *measured,
                            ht_criterion criterion) {
    const double y = ht_criterion_value(scenario, measured, criterion);
    const ht_case *best = ht_best_case(scenario, criterion);
    const ht_interval ratio = best && ht_criteria[criterion].is_time
                                  ? ht_relate(scenario, measured, best, criterion).ratio
                                  : (ht_interval){1, 1, 1};
    return (ht_point){x, y, fmin(y * ratio.low / ratio.value, y),
                      fmax(y * ratio.high / ratio.value, y), x};
}

size_t ht_frames_end(const ht_scenario *scenario, size_t length) {
    const size_t end = scenario->shutdown_tick ? ht_min(scenario->shutdown_tick, length) : length;
    return scenario->last_timed_tick ? ht_min(scenario->last_timed_tick + 1, end) : end;
}

void ht_note_shutdown(ht_chart *chart, const ht_scenario *scenario) {
    const size_t tick = ht_frames_end(scenario, SIZE_MAX);
    if (scenario->last_timed_tick) {
        ht_texts_add(&chart->notes, "Ticks from %s on are not timed.",
                     ht_show_count((double)tick).text);
    } else if (tick != SIZE_MAX) {
        ht_texts_add(&chart->notes, "The shutdown, from tick %s, is left out.",
                     ht_show_count((double)tick).text);
    }
}

bool ht_is_metric_of(const ht_metric *metric, ht_column column) {
    return metric->column == column || metric->column == ht_high_water_column(column);
}

bool ht_peaks_inside_ticks(const ht_series *series, ht_column column) {
    double highest = 0;
    double widest_gap = 0;
    for (size_t tick = 0; tick < series->length; tick++) {
        const double peak = ht_series_at(series, ht_high_water_column(column), tick);
        highest = fmax(highest, peak);
        widest_gap = fmax(widest_gap, peak - ht_series_at(series, column, tick));
    }
    return widest_gap > VISIBLE_SHARE * highest;
}

void ht_add_snapshots(ht_chart *chart, const ht_series *series) {
    static const int MOST_POINTERS = 50;
    const double least_gap = (double)series->length / MOST_POINTERS;
    ht_point *points = ht_allocate(MOST_POINTERS + 1, sizeof *points);
    size_t count = 0;
    bool is_thinned = false;
    for (size_t tick = 0; tick < series->length; tick++) {
        if (ht_series_at(series, HT_SNAPSHOTS, tick) > 0) {
            if (!count || (double)tick >= points[count - 1].x + least_gap) {
                points[count++].x = (double)tick;
            } else {
                is_thinned = true;
            }
        }
    }
    ht_chart_add_curve(chart, HT_EVENTS, is_thinned ? "snapshots (thinned)" : "snapshot",
                       (ht_line_style){0x555555, NULL}, points, count);
}

/* NULL for a sum, which is no level. */
static const char *level_name(ht_reduction reduction) {
    static const char *const names[HT_NOT_IN_SERIES + 1] = {[HT_PEAK] = "peak",
                                                            [HT_FINAL] = "final",
                                                            [HT_MEAN] = "mean",
                                                            [HT_P50] = "median",
                                                            [HT_P99] = "p99"};
    return names[reduction];
}

void ht_add_budgets(ht_chart *chart, const ht_scenario *scenario, ht_column column) {
    double needed = chart->y.most;
    for (size_t index = 0; !(chart->y.most > 0) && index < chart->curve_count; index++) {
        needed = fmax(needed, ht_curve_peak(&chart->curves[index]));
    }
    const double reach = needed * (chart->y.is_log ? HT_LOG_FLATTENING_RATIO : HT_FLATTENING_RATIO);
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        const double limit = ht_limit_of(scenario, metric);
        if (ht_is_metric_of(metric, column) && level_name(metric->reduction) && limit >= 0) {
            const ht_str96 label = ht_str96_format("%s budget", level_name(metric->reduction));
            ht_chart_add_limit(chart, label.text, limit);
            chart->y.most =
                fmax(fmax(chart->y.most, needed), limit <= reach || !(needed > 0) ? limit : 0);
        }
    }
}

static bool suits(double most, const ht_chart *chart) {
    return chart->y.most <= most && chart->y.most * HT_FLATTENING_RATIO >= most;
}

void ht_share_scale(ht_chart *charts, size_t count) {
    double shared = 0;
    size_t most_suited = 1;
    for (size_t candidate = 0; candidate < count; candidate++) {
        size_t suited = 0;
        for (size_t index = 0; index < count; index++) {
            suited += suits(charts[candidate].y.most, &charts[index]);
        }
        if (charts[candidate].y.most > 0 && suited > most_suited) {
            most_suited = suited;
            shared = charts[candidate].y.most;
        }
    }
    for (size_t index = 0; count > 1 && index < count; index++) {
        if (suits(shared, &charts[index])) {
            charts[index].y.most = shared;
        } else if (charts[index].y.most > 0) {
            ht_texts_add(&charts[index].notes, "The scale differs from the other backends'.");
        }
    }
}

const char *ht_rss_name(const ht_scenario *scenario) {
    return ht_traits_of(scenario).is_whole_process ? "RSS" : "RSS growth";
}
