#include "harness/judge/pareto.h"
#include "harness/report/charts/chart_makers.h"
#include "harness/report/charts/scenario_chart.h"
#include "harness/report/description/line_styles.h"
#include "harness/run/case_spread.h"

#include <stdlib.h>

static ht_point place_of(const ht_scenario *scenario, const ht_case *measured) {
    return ht_criterion_point(measured->metrics.peak_rss_bytes, scenario, measured, HT_BY_TIME);
}

static void add_place(ht_chart *chart, const ht_run *run, const ht_scenario *scenario,
                      const ht_case *measured) {
    ht_point *point = ht_allocate(1, sizeof *point);
    *point = place_of(scenario, measured);
    /* A log axis has no place for zero. */
    chart->x.is_log = chart->x.is_log && point->x > 0;
    chart->y.is_log = chart->y.is_log && point->low > 0;
    ht_chart_add_curve(chart, HT_PLACE, measured->label, ht_style_for(run, measured->label), point,
                       1);
}

static void add_front(ht_chart *chart, const ht_scenario *scenario, const ht_texts *drawn) {
    ht_point *points = ht_allocate(scenario->case_count, sizeof *points);
    size_t count = 0;
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (ht_is_on_front(scenario, &scenario->cases[index], drawn)) {
            const ht_point point = place_of(scenario, &scenario->cases[index]);
            size_t place = count++;
            for (; place && points[place - 1].x > point.x; place--) {
                points[place] = points[place - 1];
            }
            points[place] = point;
        }
    }
    ht_chart_add_curve(chart, HT_GUIDE, "Pareto front", (ht_line_style){0x777777, NULL}, points,
                       count);
}

ht_chart ht_tradeoff_chart(const ht_run *run, const ht_scenario *scenario, const ht_texts *drawn) {
    ht_chart chart = ht_start_chart(
        "Time against memory", scenario, NULL,
        (ht_axis){ht_traits_of(scenario).is_whole_process ? "peak RSS" : "peak RSS growth",
                  HT_OPTION_BYTES, true, 0},
        (ht_axis){"time of all ticks", HT_OPTION_TIME, true, 0});
    ht_texts_add(&chart.notes, "Lower left is better. The grey front joins those that no other "
                               "beats in both.");
    add_front(&chart, scenario, drawn);
    bool has_bars = false;
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        if (ht_has_tradeoff(measured)) {
            add_place(&chart, run, scenario, measured);
            has_bars = has_bars || ht_is_ranked(scenario, measured);
        } else {
            ht_texts_add(&chart.notes, "Left out: %s (%s).", measured->label,
                         measured->is_ok ? "no figures" : measured->status);
        }
    }
    if (!chart.curve_count) {
        return chart;
    }
    ht_texts_add(&chart.notes, "%s",
                 has_bars ? "Bars: 95% intervals against the fastest."
                          : "Too few passes for intervals.");
    if (scenario->budget.peak_rss_bytes >= 0) {
        ht_chart_add_upright(&chart, "RSS budget", scenario->budget.peak_rss_bytes);
    }
    if (scenario->budget.total_ns >= 0) {
        ht_chart_add_limit(&chart, "time budget", scenario->budget.total_ns);
    }
    if (drawn) {
        ht_chart_draw_only(&chart, drawn);
    }
    return chart;
}
