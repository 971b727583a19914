#include "harness/report/charts/profile_charts.h"
#include "harness/report/description/scale.h"
#include "harness/report/tables/short_name.h"
#include "harness/report/tables/site_tables.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SITES = 10000, FRAMES = 100000, BIN = 100, BINS = FRAMES / BIN + 1, SLOW_FRAME = 5000 };
enum { START_UP = 50000000, DRAW = 0, LOAD = 1, MAIN = SITES, LOOP, WRAPPER, PLACES };

static ht_profile profile;
static ht_site_palette palette;

static ht_place place_of(size_t index) {
    static const char *const others[] = {"main", "loop", "wrapper"};
    return (ht_place){index < SITES ? ht_format("site%zu", index)
                                    : ht_duplicate(others[index - SITES]),
                      ht_duplicate("game.c"), index + 1, ht_duplicate("game")};
}

static void plant_sites(void) {
    profile.places = ht_allocate(profile.place_count = PLACES, sizeof *profile.places);
    profile.sites = ht_allocate(profile.site_count = SITES, sizeof *profile.sites);
    profile.stacks = ht_allocate(profile.stack_count = SITES, sizeof *profile.stacks);
    for (size_t index = 0; index < PLACES; index++) {
        profile.places[index] = place_of(index);
    }
    for (size_t site = 0; site < SITES; site++) {
        const uint64_t allocations = site == DRAW ? 60 * FRAMES : site == LOAD ? 30 * FRAMES : 100;
        const uint64_t bytes = site == LOAD ? 900 : site == DRAW ? 100 : 0;
        profile.sites[site] = (ht_profile_site){.place = place_of(site),
                                                .is_own = true,
                                                .allocations = allocations,
                                                .total_allocations = allocations,
                                                .bytes_at_peak = bytes};
        size_t *places = ht_allocate(4, sizeof *places);
        memcpy(places, (size_t[]){WRAPPER, site, site == LOAD ? MAIN : LOOP, MAIN},
               4 * sizeof *places);
        profile.stacks[site] =
            (ht_profile_stack){site, places, 4, .allocations = allocations, .bytes_at_peak = bytes};
        profile.allocations += allocations;
    }
}

static void plant_frames(void) {
    profile.ticks = ht_allocate(profile.tick_count = FRAMES + 1, sizeof *profile.ticks);
    for (size_t tick = 0; tick <= FRAMES; tick++) {
        profile.ticks[tick] = (ht_profile_tick){.allocations = tick ? 100 : START_UP,
                                                .live_bytes = 1000,
                                                .peak_bytes = 1000,
                                                .work_ns = !tick                ? 9e9
                                                           : tick == SLOW_FRAME ? 5e6
                                                                                : 1e6};
    }
    profile.series = ht_allocate(profile.series_count = 2, sizeof *profile.series);
    for (size_t site = DRAW; site <= LOAD; site++) {
        profile.series[site] = (ht_site_series){site, ht_allocate(BINS, sizeof(ht_site_bin)), BINS};
        for (size_t bin = 0; bin < BINS; bin++) {
            const uint64_t frames = bin + 1 < BINS ? BIN : 1;
            profile.series[site].bins[bin] = (ht_site_bin){frames * (site == DRAW ? 60 : 30),
                                                           profile.sites[site].bytes_at_peak, 0};
        }
    }
}

static int plant(void **state) {
    (void)state;
    profile = (ht_profile){.has_frames = true,
                           .has_stacks = true,
                           .last_tick = FRAMES,
                           .first_play = 1,
                           .last_play = FRAMES,
                           .bin_ticks = BIN,
                           .peak_bytes = 1000,
                           .allocations_per_tick = {100, 100, 100},
                           .work_ns = {1e6, 1e6, 5e6}};
    plant_sites();
    plant_frames();
    profile.total_allocations = profile.allocations + START_UP;
    palette = ht_site_palette_make(&profile);
    return 0;
}

static int clear(void **state) {
    (void)state;
    ht_profile_free(&profile);
    return 0;
}

static void assert_layer(const ht_curve *curve, const char *label, double top) {
    assert_string_equal(curve->label, label);
    assert_in_range(curve->count, 2, BINS);
    for (size_t index = 0; index < curve->count; index++) {
        assert_true(curve->points[index].y == top);
    }
}

static void layers_add_up_to_play_and_leave_start_up_out(void **state) {
    (void)state;
    ht_chart chart = ht_site_allocations_chart(&profile, &palette);
    assert_int_equal(chart.curve_count, 3);
    assert_layer(&chart.curves[0], "other sites", 100);
    assert_layer(&chart.curves[1], "site1 (game.c:2)", 90);
    assert_layer(&chart.curves[2], "site0 (game.c:1)", 60);
    assert_true(ht_scale_up(&chart).high < 110 && ht_scale_across(&chart).high == FRAMES);
    ht_chart_free(&chart);
}

static void a_window_inside_one_bin_shows_its_own_frames(void **state) {
    (void)state;
    profile.has_window = true;
    profile.first_play = 510;
    profile.last_play = 520;
    ht_chart chart = ht_site_allocations_chart(&profile, &palette);
    assert_int_equal(chart.curve_count, 1);
    assert_layer(&chart.curves[0], "all sites", 100);
    assert_true(ht_scale_across(&chart).low == 509 && ht_scale_across(&chart).high == 520);
    ht_chart_free(&chart);
}

static void a_site_keeps_its_colour(void **state) {
    (void)state;
    ht_chart busy = ht_site_allocations_chart(&profile, &palette);
    ht_chart live = ht_site_live_bytes_chart(&profile, &palette);
    ht_chart flames = ht_peak_flame_graph(&profile, &palette);
    assert_layer(&live.curves[0], "site0 (game.c:1)", 1000);
    assert_layer(&live.curves[1], "site1 (game.c:2)", 900);
    assert_int_equal(live.curves[0].style.colour, busy.curves[2].style.colour);
    assert_int_not_equal(live.curves[0].style.colour, live.curves[1].style.colour);
    assert_string_equal(flames.boxes[flames.box_count - 1].name, "site0 (game.c:1)");
    assert_int_equal(flames.boxes[flames.box_count - 1].colour, busy.curves[2].style.colour);
    ht_chart_free(&busy);
    ht_chart_free(&live);
    ht_chart_free(&flames);
}

static void flames_merge_callers_and_end_at_the_site(void **state) {
    (void)state;
    static const ht_box expected[] = {{0, 9999800, 0, 0, "main"},
                                      {0, 6999800, 1, 0, "loop"},
                                      {6999800, 9999800, 1, 0, "site1 (game.c:2)"},
                                      {0, 6000000, 2, 0, "site0 (game.c:1)"}};
    ht_chart chart = ht_allocations_flame_graph(&profile, &palette);
    assert_int_equal(chart.box_count, HT_LENGTH(expected));
    for (size_t index = 0; index < HT_LENGTH(expected); index++) {
        const ht_box *box = &chart.boxes[index];
        assert_string_equal(box->name, expected[index].name);
        assert_int_equal(box->row, expected[index].row);
        assert_true(box->from == expected[index].from && box->to == expected[index].to);
    }
    ht_chart_free(&chart);
}

static void a_spike_names_a_site_only_if_the_profile_blames_it(void **state) {
    (void)state;
    ht_chart chart = ht_frame_time_chart(&profile, &palette);
    assert_int_equal(chart.curve_count, 2);
    assert_string_equal(chart.curves[1].label, "frame 5,000: 5.00 ms, with the usual allocations");
    assert_true(ht_scale_up(&chart).high < 6e6);
    ht_chart_free(&chart);
    profile.habits = ht_allocate(profile.habit_count = 1, sizeof *profile.habits);
    *profile.habits = (ht_habit){HT_HABIT_SPIKE, ht_allocate(1, sizeof(size_t)), 1,
                                 .tick = SLOW_FRAME, .is_slow = true};
    chart = ht_frame_time_chart(&profile, &palette);
    assert_int_equal(chart.curve_count, 2);
    assert_string_equal(chart.curves[1].label, "frame 5,000: 5.00 ms, site0 (game.c:1)");
    ht_chart_free(&chart);
}

static void slices_are_not_called_frames(void **state) {
    (void)state;
    profile.has_frames = false;
    assert_null(ht_frame_time_chart(&profile, &palette).title);
    ht_chart chart = ht_site_allocations_chart(&profile, &palette);
    assert_string_equal(chart.title, "Allocations a slice, by site");
    assert_non_null(strstr(chart.notes.items[0], "no frames"));
    ht_chart_free(&chart);
}

static void the_table_sums_up_the_sites_that_it_leaves_out(void **state) {
    (void)state;
    ht_text_table table = ht_play_sites_table(&profile);
    const size_t columns = strlen(table.alignments);
    assert_int_equal(ht_text_table_rows(&table), 11);
    assert_string_equal(table.cells.items[11 * columns], "9,990 more");
    assert_string_equal(table.cells.items[11 * columns + 1], "10");
    assert_string_equal(table.cells.items[columns + 6], "-");
    ht_text_table_free(&table);
}

static void a_long_name_keeps_what_tells_most(void **state) {
    (void)state;
    static const struct {
        size_t columns;
        const char *text;
    } cases[] = {{80, "game::Pool<std::pair<int, int> >::take_one (pool.h:12)"},
                 {40, "game::Pool::take_one (pool.h:12)"},
                 {28, "Pool::take_one (pool.h:12)"},
                 {12, "take_one"},
                 {6, "take.."}};
    for (size_t index = 0; index < HT_LENGTH(cases); index++) {
        char *name = ht_shorten_name(cases[0].text, cases[index].columns);
        assert_string_equal(name, cases[index].text);
        free(name);
    }
    char *wide = ht_shorten_name("日本語の関数の名前", 7);
    assert_string_equal(wide, "日本..");
    free(wide);
}

#define PLANTED(test) cmocka_unit_test_setup_teardown(test, plant, clear)

int main(void) {
    const struct CMUnitTest tests[] = {
        PLANTED(layers_add_up_to_play_and_leave_start_up_out),
        PLANTED(a_window_inside_one_bin_shows_its_own_frames),
        PLANTED(a_site_keeps_its_colour),
        PLANTED(flames_merge_callers_and_end_at_the_site),
        PLANTED(a_spike_names_a_site_only_if_the_profile_blames_it),
        PLANTED(slices_are_not_called_frames),
        PLANTED(the_table_sums_up_the_sites_that_it_leaves_out),
        cmocka_unit_test(a_long_name_keeps_what_tells_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
