#include "harness/judge/pareto.h"
#include "harness/report/charts/chart_makers.h"
#include "harness/report/charts/figures.h"
#include "harness/report/charts/scenario_chart.h"
#include "harness/report/charts/timelines.h"
#include "harness/report/gnuplot/script.h"
#include "harness/run/store/folder.h"
#include "tests/unit/planted.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { TICKS = 1000 };

static const ht_tick_range whole = {0, TICKS};

static int plant(void **state) {
    ht_run *run = ht_allocate(1, sizeof *run);
    *run = ht_plant_run();
    ht_plant_scenario(run, "a", "a", TICKS);
    *state = run;
    return 0;
}

static int uproot(void **state) {
    ht_plant_remove(*state);
    free(*state);
    return 0;
}

static ht_case *plant_flat(ht_run *run, const char *label, double tick_ns, double rss_bytes) {
    return ht_plant_case(run, "a", label, ht_plant_flat_series(TICKS, tick_ns, 100, rss_bytes));
}

static const ht_curve *curve_named(const ht_chart *chart, const char *label) {
    for (size_t index = 0; index < chart->curve_count; index++) {
        if (ht_text_equal(chart->curves[index].label, label)) {
            return &chart->curves[index];
        }
    }
    return NULL;
}

static void the_front_holds_those_that_nothing_beats(void **state) {
    ht_run *run = *state;
    static const struct {
        const char *label;
        double tick_ns;
        double rss_bytes;
        bool is_on_front;
    } planted[] = {
        {"fast", 10, 9000, true},      {"as fast", 10, 9001, false}, {"small", 90, 1000, true},
        {"as small", 91, 1000, false}, {"middle", 50, 5000, true},   {"twin", 50, 5000, true},
        {"beaten", 60, 6000, false},   {"unknown", 1, NAN, false},   {"failed", 1, 1, false}};
    ht_case *last = NULL;
    for (size_t index = 0; index < HT_LENGTH(planted); index++) {
        last =
            plant_flat(run, planted[index].label, planted[index].tick_ns, planted[index].rss_bytes);
    }
    ht_case_set_status(last, "full");
    ht_plant_save(run);
    for (size_t index = 0; index < HT_LENGTH(planted); index++) {
        assert_int_equal(ht_is_on_front(run->scenarios, &run->scenarios->cases[index], NULL),
                         planted[index].is_on_front);
    }
    ht_chart chart = ht_tradeoff_chart(run, run->scenarios, NULL);
    const ht_curve *front = curve_named(&chart, "Pareto front");
    assert_int_equal(front->count, 4);
    assert_true(front->points[0].x == 1000 && front->points[0].y == 90 * TICKS);
    assert_true(front->points[3].x == 9000 && front->points[3].y == 10 * TICKS);
    assert_non_null(curve_named(&chart, "beaten"));
    assert_null(curve_named(&chart, "failed"));
    ht_chart_free(&chart);
}

static double share_at(const ht_raster *raster, double tick, double address) {
    const size_t row = (size_t)(address / raster->row_height);
    return raster->shares[row * raster->column_count + (size_t)lround(tick / raster->column_width)];
}

static void a_heap_map_puts_holes_at_their_ticks_and_addresses(void **state) {
    ht_run *run = *state;
    plant_flat(run, "b", 1, 1);
    const ht_heap_map map = {
        .frame_count = 4,
        .cell_count = 3,
        .cell_bytes = 4096,
        .ticks = {0, 100, 200, TICKS},
        .percents = {{100, 100, 100}, {100, 10, 100}, {100, 100, 0}, {100, 100, HT_NOT_HELD}}};
    ht_chart chart = ht_heap_map_chart(run->scenarios, run->scenarios->cases, &map, whole);
    assert_true(share_at(&chart.raster, 100, 4096) == 0.1);
    assert_true(share_at(&chart.raster, 100, 4095) == 1 && share_at(&chart.raster, 100, 8192) == 1);
    assert_true(share_at(&chart.raster, 40, 4096) == 1 && share_at(&chart.raster, 160, 4096) == 1);
    assert_true(share_at(&chart.raster, 590, 8192) == 0);
    assert_true(isnan(share_at(&chart.raster, 610, 8192)));
    ht_chart_free(&chart);
}

static void a_stack_keeps_a_spike_and_does_not_take_unknown_for_zero(void **state) {
    ht_run *run = *state;
    plant_flat(run, "b", 1, 1);
    ht_series series = ht_plant_flat_series(TICKS, 1, 100, 150);
    for (size_t tick = 0; tick <= TICKS; tick += 3) {
        ht_series_column(&series, HT_HOLE_BYTES)[tick] = tick == 501 ? 720 : 20;
        ht_series_column(&series, HT_FOOTPRINT_BYTES)[tick] = tick == 501 ? 900 : 200;
    }
    ht_chart chart = ht_memory_chart(run->scenarios, run->scenarios->cases, &series, whole);
    const ht_curve *holes = curve_named(&chart, "holes");
    assert_true(holes->count > 0);
    for (size_t index = 0; index < holes->count; index++) {
        assert_true(holes->points[index].y == (holes->points[index].x == 501 ? 820 : 120));
    }
    assert_true(ht_curve_peak(curve_named(&chart, "unknown")) == 900);
    assert_null(curve_named(&chart, "padding"));
    assert_true(ht_texts_contain(&chart.notes, "Unknown: spare, metadata, padding."));
    ht_chart_free(&chart);
    ht_series_free(&series);
}

static void the_tail_comes_from_the_passes(void **state) {
    ht_run *run = *state;
    ht_case *planted = plant_flat(run, "b", 1, 1);
    ht_series series = ht_plant_flat_series(TICKS, 1e9, 0, 0);
    for (size_t tick = 1; tick <= TICKS; tick++) {
        series.columns[HT_TICK_NS][tick] = (double)(tick * 7 % TICKS + 1);
    }
    ht_error error;
    ht_plant_pass(run, planted, series);
    ht_chart chart;
    assert_true(ht_tail_chart(run, run->scenarios, &chart, &error));
    const ht_curve *tail = curve_named(&chart, "b");
    assert_true(tail->points[0].y == 500 && tail->points[tail->count - 1].y == 1000);
    const ht_point *point = tail->points;
    while (point->x < 2) {
        point++;
    }
    assert_true(point->x == 2 && point->y == 990);
    ht_chart_free(&chart);
}

static void a_scale_is_shared_unless_it_flattens(void **state) {
    (void)state;
    ht_chart charts[] = {{.y.most = 10}, {.y.most = 500}, {.y.most = 25}, {.y.most = 1}};
    ht_share_scale(charts, HT_LENGTH(charts));
    assert_true(charts[0].y.most == 25 && charts[2].y.most == 25 && !charts[0].notes.count);
    assert_true(charts[1].y.most == 500 && charts[3].y.most == 1 && charts[1].notes.count);
    for (size_t index = 0; index < HT_LENGTH(charts); index++) {
        ht_chart_free(&charts[index]);
    }
}

/* Lists each curve as "FIGURE: LABEL at X,Y", and each plot's owner as "FIGURE: of BACKEND". */
static bool list_curves(const ht_figure *figure, void *context, ht_error *error) {
    (void)error;
    for (size_t index = 0; index < figure->chart->curve_count; index++) {
        const ht_curve *curve = &figure->chart->curves[index];
        ht_texts_add(context, "%s: %s at %g,%g", figure->name, curve->label, curve->points->x,
                     curve->points->y);
    }
    FILE *script = tmpfile();
    assert_non_null(script);
    ht_texts backends =
        ht_chart_write_script(figure->chart, figure->name, "svg", script).plot_backends;
    fclose(script);
    for (size_t index = 0; index < backends.count; index++) {
        ht_texts_add(context, "%s: of %s", figure->name, backends.items[index]);
    }
    ht_texts_free(&backends);
    return true;
}

static void timelines_show_their_own_budgets_and_the_snapshots(void **state) {
    ht_run *run = *state;
    run->scenarios->budget.peak_rss_bytes = 300;
    run->scenarios->budget.tick_p99_ns = 7;
    ht_series series = ht_plant_flat_series(TICKS, 5, 100, 200);
    ht_series_column(&series, HT_SNAPSHOTS)[77] = 1;
    ht_plant_case(run, "a", "b", series);
    ht_texts seen = {0};
    ht_error error;
    assert_true(
        ht_scenario_figures(run, run->scenarios, &(ht_view){0}, true, list_curves, &seen, &error));
    assert_true(ht_texts_contain(&seen, "a-rss: peak budget at 0,300"));
    assert_true(ht_texts_contain(&seen, "a-tick-time: p99 budget at 0,7"));
    assert_false(ht_texts_contain(&seen, "a-rss: p99 budget at 0,7"));
    assert_true(ht_texts_contain(&seen, "a-waste: snapshot at 77,0"));
    assert_true(ht_texts_contain(&seen, "a.b-memory: RSS growth at 0,200"));
    ht_texts_free(&seen);
}

static void a_comparison_shows_what_moved_or_else_all(void **state) {
    ht_run *base = *state;
    ht_run run = ht_plant_run();
    ht_plant_scenario(&run, "a", "a", TICKS);
    plant_flat(base, "same", 5, 1e7);
    plant_flat(base, "grown", 5, 1e7);
    plant_flat(&run, "same", 5, 1e7);
    plant_flat(&run, "grown", 5, 2e7);
    ht_texts seen = {0};
    ht_error error;
    assert_true(ht_comparison_figures(base, base->scenarios, &run, run.scenarios, list_curves,
                                      &seen, &error));
    assert_true(ht_texts_contain(&seen, "a-rss-compared: grown, before at 0,1e+07"));
    assert_true(ht_texts_contain(&seen, "a-rss-compared: grown, after at 0,2e+07"));
    assert_false(ht_texts_contain(&seen, "a-rss-compared: of same"));
    assert_true(ht_texts_contain(&seen, "a-tick-time-compared: of same"));
    ht_texts_free(&seen);
    ht_plant_remove(&run);
}

static ht_series series_with_scratch(void) {
    ht_series series = ht_plant_flat_series(TICKS, 5, 100, 200);
    for (size_t tick = 0; tick <= TICKS; tick++) {
        ht_series_column(&series, HT_FOOTPRINT_BYTES)[tick] = 150;
        ht_series_column(&series, HT_PEAK_LIVE_BYTES)[tick] = tick == 333 ? 7000 : 100;
        ht_series_column(&series, HT_PEAK_FOOTPRINT_BYTES)[tick] = tick == 333 ? 8000 : 150;
        ht_series_column(&series, HT_PEAK_RSS_BYTES)[tick] = tick == 333 ? 9000 : 200;
    }
    return series;
}

static void memory_charts_reach_a_peak_inside_one_tick_and_keep_the_ends(void **state) {
    ht_run *run = *state;
    ht_plant_case(run, "a", "b", series_with_scratch());
    ht_series series = series_with_scratch();
    ht_chart chart = ht_memory_chart(run->scenarios, run->scenarios->cases, &series, whole);
    assert_true(chart.y.most == 9000);
    assert_true(ht_curve_peak(curve_named(&chart, "peak inside the tick")) == 8000);
    assert_true(ht_curve_peak(curve_named(&chart, "RSS at the tick's end")) == 200);
    ht_chart_free(&chart);

    chart = ht_timeline_start(HT_TIMELINE_RSS, run->scenarios, whole);
    ht_timeline_add(&chart, HT_TIMELINE_RSS, HT_LINE, "b", run, run->scenarios->cases, &series);
    ht_timeline_add_work(&chart, HT_TIMELINE_RSS, &series);
    assert_true(chart.curves[0].kind == HT_LINE && ht_curve_peak(&chart.curves[0]) == 9000);
    assert_true(chart.curves[1].kind == HT_THIN_LINE && ht_curve_peak(&chart.curves[1]) == 200);
    assert_true(ht_curve_peak(curve_named(&chart, "live inside the tick")) == 7000);
    ht_chart_free(&chart);
    ht_series_free(&series);
}

static void the_frames_next_to_a_shutdown_are_drawn(void **state) {
    ht_run *run = *state;
    run->scenarios->shutdown_tick = TICKS;
    plant_flat(run, "b", 1, 1);
    ht_series series = ht_plant_flat_series(TICKS, 5, 100, 200);
    series.columns[HT_TICK_NS][TICKS - 1] = 12;
    series.columns[HT_TICK_NS][TICKS] = NAN;
    ht_chart chart = ht_phases_chart(run->scenarios, run->scenarios->cases, &series, whole);
    /* The last slice has seven frames. */
    assert_true(ht_curve_peak(curve_named(&chart, "births and deaths")) == 6);
    ht_chart_free(&chart);
    ht_series_free(&series);
}

#define PLANTED(test) cmocka_unit_test_setup_teardown(test, plant, uproot)

int main(void) {
    const struct CMUnitTest tests[] = {
        PLANTED(the_front_holds_those_that_nothing_beats),
        PLANTED(a_heap_map_puts_holes_at_their_ticks_and_addresses),
        PLANTED(a_stack_keeps_a_spike_and_does_not_take_unknown_for_zero),
        PLANTED(memory_charts_reach_a_peak_inside_one_tick_and_keep_the_ends),
        PLANTED(the_frames_next_to_a_shutdown_are_drawn),
        PLANTED(the_tail_comes_from_the_passes),
        cmocka_unit_test(a_scale_is_shared_unless_it_flattens),
        PLANTED(timelines_show_their_own_budgets_and_the_snapshots),
        PLANTED(a_comparison_shows_what_moved_or_else_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
