#include "base/formats/json.h"
#include "base/random.h"
#include "base/statistics/quantile.h"
#include "harness/report/charts/chart_json.h"
#include "harness/report/charts/figures.h"
#include "harness/report/charts/timelines.h"
#include "harness/report/description/downsample.h"
#include "harness/report/description/line_styles.h"
#include "harness/report/description/scale.h"
#include "harness/report/gnuplot/fonts.h"
#include "tests/unit/planted.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MIB 1048576.0

static void thinning_keeps_each_buckets_median_and_extremes(void **state) {
    (void)state;
    enum { LENGTH = 1000 };
    ht_random random = {1};
    for (size_t stride = 1; stride < 200; stride += 14) {
        double values[LENGTH];
        for (size_t tick = 0; tick < LENGTH; tick++) {
            values[tick] = (double)ht_random_below(&random, stride * 2);
        }
        size_t count = 0;
        ht_point *points = ht_downsample(values, 1, LENGTH, stride, &count);
        assert_int_equal(count, (LENGTH + stride - 2) / stride);
        for (size_t index = 0; index < count; index++) {
            double *bucket = values + 1 + index * stride;
            const size_t size = index + 1 < count ? stride : LENGTH - 1 - index * stride;
            assert_true(values[(size_t)points[index].high_x] == points[index].high);
            assert_true(points[index].low == ht_quantile(bucket, size, 0));
            assert_true(points[index].y == ht_select(bucket, size, size / 2));
            assert_true(points[index].high == ht_quantile(bucket, size, 1));
        }
        free(points);
    }
}

static void gaps_are_joined(void **state) {
    (void)state;
    size_t count = 0;
    ht_point *points = ht_downsample((double[]){5, NAN, NAN, 7, NAN}, 0, 5, 2, &count);
    assert_int_equal(count, 2);
    assert_true(points[1].x == 3 && points[1].y == 7);
    free(points);
}

static void every_scale_holds_its_data_and_has_steps(void **state) {
    (void)state;
    static const uint32_t units[] = {HT_OPTION_COUNT, HT_OPTION_BYTES, HT_OPTION_TIME};
    ht_random random = {2};
    for (size_t round = 0; round < 3000; round++) {
        const ht_axis axis = {"y", units[round % 3], round % 2, 0};
        const double low = (double)(ht_random_next(&random) >> (16 + round % 48));
        const double high = low + (double)(ht_random_next(&random) >> (16 + round % 47));
        ht_chart chart = ht_chart_make("title", axis, axis);
        ht_chart_add_limit(&chart, "low", low);
        ht_chart_add_limit(&chart, "high", high);
        const ht_scale scale = ht_scale_up(&chart);
        assert_true(scale.low < scale.high && scale.high >= high);
        assert_true(scale.low <= fmax(low, 1) || low == 0);
        assert_true(scale.step_count >= 2);
        assert_true(scale.steps[0] >= scale.low);
        assert_true(scale.steps[scale.step_count - 1] <= scale.high * 1.000001);
        ht_chart_free(&chart);
    }
}

static void steps_are_round_in_their_unit(void **state) {
    (void)state;
    const ht_axis axis = {"y", HT_OPTION_BYTES, false, 0};
    ht_chart chart = ht_chart_make("title", axis, axis);
    ht_chart_add_limit(&chart, "limit", 11 * MIB);
    const ht_scale scale = ht_scale_up(&chart);
    assert_string_equal(scale.labels[1].text, "2 MiB");
    assert_true(scale.steps[1] == 2 * MIB);
    ht_chart_free(&chart);
}

static void add_flat_line(ht_chart *chart, const char *backend, double last_x, double y) {
    ht_point *points = ht_allocate(2, sizeof *points);
    points[0] = (ht_point){1, y, y, y, 1};
    points[1] = (ht_point){last_x, y, y, y, last_x};
    ht_chart_add_curve(chart, HT_INTERVALS, backend, ht_floor_style, points, 2);
}

static double end_on_page(const json_t *page, const char *axis) {
    return ht_json_number(json_object_get(json_object_get(page, axis), "scale"), "high");
}

static void a_page_gets_the_scales_that_gnuplot_draws(void **state) {
    (void)state;
    const ht_axis axis = {"n", HT_OPTION_COUNT, false, 0};
    ht_chart chart = ht_chart_make("title", axis, axis);
    add_flat_line(&chart, "drawn", 10, 5);
    add_flat_line(&chart, "left out", 20, 500);
    ht_chart_draw_only(&chart, &(ht_texts){(char *[]){"drawn"}, 1});
    json_t *page = ht_chart_json(&chart);
    assert_true(end_on_page(page, "x") == ht_scale_across(&chart).high);
    assert_true(end_on_page(page, "y") == ht_scale_up(&chart).high);
    assert_true(end_on_page(page, "x") >= 20 && end_on_page(page, "y") < 10);
    assert_int_equal(json_array_size(json_object_get(page, "curves")), 2);
    assert_int_equal(json_array_size(json_object_get(page, "backends")), 1);
    json_decref(page);
    ht_chart_free(&chart);
}

static bool look_alike(ht_line_style left, ht_line_style right) {
    return left.colour == right.colour && left.dashes == right.dashes;
}

static void every_backend_has_a_style_of_its_own(void **state) {
    (void)state;
    ht_texts labels = {0};
    ht_texts_split(
        &labels, "x,malloc,jemalloc,mimalloc,tcmalloc,fixed,pool,dense,append,zone,evac,arena,tlsf",
        ',');
    for (int budget = 1; budget <= 12; budget++) {
        ht_texts_add(&labels, "zone:budget=%dMiB", budget);
    }
    ht_run run = ht_plant_run();
    const ht_line_style zone_alone = ht_style_for(&run, "zone");
    ht_plant_scenario(&run, "a", "a", 1);
    for (size_t index = 0; index < labels.count; index++) {
        ht_plant_case(&run, "a", labels.items[index], ht_series_make(2));
        for (size_t other = 0; other < index; other++) {
            assert_false(look_alike(ht_style_for(&run, labels.items[index]),
                                    ht_style_for(&run, labels.items[other])));
        }
    }
    assert_true(look_alike(zone_alone, ht_style_for(&run, "zone")));
    ht_plant_remove(&run);
    ht_texts_free(&labels);
}

typedef struct {
    ht_timeline_kind kind;
    ht_scale scale;
    bool is_log;
} sought_scale;

static bool note_scale(const ht_figure *figure, void *context, ht_error *error) {
    (void)error;
    sought_scale *sought = context;
    if (ht_text_ends_with(figure->name, ht_timeline_name(sought->kind))) {
        sought->scale = ht_scale_up(figure->chart);
        sought->is_log = figure->chart->y.is_log;
    }
    return true;
}

/* The scale of one chart of backends with these RSS figures, each with a very slow founding. */
static ht_scale scale_of(ht_timeline_kind kind, const double *rss_mib, size_t count, bool *is_log) {
    ht_run run = ht_plant_run();
    ht_plant_scenario(&run, "a", "a", 10);
    for (size_t index = 0; index < count; index++) {
        ht_series series = ht_plant_flat_series(10, 1000, MIB, rss_mib[index] * MIB);
        series.columns[HT_TICK_NS][0] = 1e9;
        ht_plant_case(&run, "a", ht_str96_format("b%zu", index).text, series);
    }
    sought_scale sought = {.kind = kind};
    ht_error error;
    assert_true(ht_scenario_figures(&run, run.scenarios, &(ht_view){0}, false, note_scale, &sought,
                                    &error));
    *is_log = sought.is_log;
    ht_plant_remove(&run);
    return sought.scale;
}

static void a_runaway_does_not_flatten_the_rest(void **state) {
    (void)state;
    bool is_log = false;
    ht_scale scale = scale_of(HT_TIMELINE_RSS, (double[]){2, 900, 3}, 3, &is_log);
    assert_true(!is_log && scale.high > 3 * MIB && scale.high < 4 * MIB);
    scale = scale_of(HT_TIMELINE_RSS, (double[]){9, 5, 2}, 3, &is_log);
    assert_true(!is_log && scale.high > 9 * MIB);
    scale = scale_of(HT_TIMELINE_RSS, (double[]){2, 900}, 2, &is_log);
    assert_true(is_log && scale.high > 900 * MIB);
}

static void the_founding_is_left_out_of_times(void **state) {
    (void)state;
    bool is_log = false;
    const ht_scale scale = scale_of(HT_TIMELINE_TIME, (double[]){2}, 1, &is_log);
    assert_true(is_log && scale.high <= 2000);
}

static void only_letters_without_a_font_are_replaced(void **state) {
    (void)state;
    char *text = ht_fonts_replace_missing("aЖ\U000E0FFFz");
    assert_string_equal(text, "aЖ\uFFFDz");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thinning_keeps_each_buckets_median_and_extremes),
        cmocka_unit_test(gaps_are_joined),
        cmocka_unit_test(every_scale_holds_its_data_and_has_steps),
        cmocka_unit_test(steps_are_round_in_their_unit),
        cmocka_unit_test(a_page_gets_the_scales_that_gnuplot_draws),
        cmocka_unit_test(every_backend_has_a_style_of_its_own),
        cmocka_unit_test(a_runaway_does_not_flatten_the_rest),
        cmocka_unit_test(the_founding_is_left_out_of_times),
        cmocka_unit_test(only_letters_without_a_font_are_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
