#include "base/random.h"
#include "base/statistics/growth.h"
#include "base/statistics/student.h"
#include "harness/measure/executors/samples.h"
#include "harness/measure/rounds.h"
#include "harness/run/case_spread.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static double *counting_down(double *values, size_t count) {
    for (size_t index = 0; index < count; index++) {
        values[index] = (double)(count - index);
    }
    return values;
}

static void quantiles_are_by_nearest_rank(void **state) {
    (void)state;
    double values[200];
    assert_true(ht_median(counting_down(values, 4), 4) == 2.5);
    assert_true(ht_quantile(counting_down(values, 200), 200, 0.99) == 198);
    assert_true(ht_quantile(counting_down(values, 3), 3, 0.99) == 3);
    assert_true(isnan(ht_median(values, 0)));
}

static void a_quantile_is_the_same_in_any_order_and_with_ties(void **state) {
    (void)state;
    ht_random random = ht_random_for(1, 0, 0);
    double values[100];
    for (size_t trial = 0; trial < 2000; trial++) {
        const size_t count = 2 * ht_random_below(&random, 50) + 1;
        const size_t rank = 1 + ht_random_below(&random, count);
        for (size_t index = 0; index < count; index++) {
            values[index] = (double)ht_random_below(&random, 1 + trial % 40);
        }
        const double found = ht_quantile(values, count, (double)rank / (double)count);
        size_t below = 0;
        size_t within = 0;
        for (size_t index = 0; index < count; index++) {
            below += values[index] < found;
            within += values[index] <= found;
        }
        assert_in_range(rank, below + 1, within);
    }
}

/* A mapping is read ever less often, as more of it is resident. */
static void a_steady_rise_keeps_its_rate_however_unevenly_it_is_read(void **state) {
    (void)state;
    enum { TICKS = 600 };
    ht_growth_log log = {0};
    for (size_t tick = 0; tick < TICKS; tick += 5 + tick / 10) {
        ht_growth_log_add(&log, TICKS, tick, 16384.0 * (double)tick);
    }
    const ht_growth growth = ht_growth_of_log(&log, TICKS);
    assert_int_equal(growth.trend, HT_TREND_GROWING);
    assert_float_equal(growth.bytes_per_tick, 16384, 200);
}

/* The lower ranks were computed from exact binomial coefficients, with big integers. */
static void sign_test_ranks_match_the_binomial(void **state) {
    (void)state;
    static const double known[][3] = {{6, 0.95, 1},    {7, 0.95, 1},     {9, 0.95, 2},
                                      {20, 0.95, 6},   {60, 0.95, 22},   {60, 0.99, 20},
                                      {160, 0.99, 64}, {2000, 0.95, 956}};
    static double values[2000];
    for (size_t row = 0; row < HT_LENGTH(known); row++) {
        const size_t count = (size_t)known[row][0];
        const ht_interval found =
            ht_median_interval(counting_down(values, count), count, known[row][1]);
        assert_int_equal(found.low, known[row][2]);
        assert_int_equal(found.high, known[row][0] + 1 - known[row][2]);
    }
    assert_true(isnan(ht_median_interval(values, 5, 0.95).low));
}

/* From printed tables of Student's distribution. */
static void student_bounds_match_the_tables(void **state) {
    (void)state;
    static const double known[][3] = {{1, 0.95, 12.706}, {2, 0.95, 4.303},  {3, 0.999, 12.924},
                                      {4, 0.99, 4.604},  {9, 0.999, 4.781}, {120, 0.95, 1.980}};
    for (size_t row = 0; row < HT_LENGTH(known); row++) {
        assert_float_equal(ht_student_bound((size_t)known[row][0], known[row][1]), known[row][2],
                           1e-3);
    }
}

/* Each pass has one spike, in a tick of its own. Tick 0 and the warm-up's tick 1 are slow in all.
 */
static void summaries_keep_spikes_that_the_series_drops(void **state) {
    (void)state;
    ht_series passes[3];
    ht_series series = ht_series_make(6);
    ht_pass listed[3];
    for (size_t pass = 0; pass < 3; pass++) {
        passes[pass] = ht_series_make(6);
        for (size_t tick = 0; tick < 6; tick++) {
            ht_series_column(&passes[pass], HT_TICK_NS)[tick] = tick < 2           ? 9000
                                                                : tick == 2 + pass ? 500
                                                                                   : 10;
            ht_series_column(&passes[pass], HT_UPDATE_NS)[tick] = 4;
        }
        listed[pass].metrics = ht_metrics_of(&passes[pass], 1, HT_TIME_KINDS);
    }
    ht_series_add_times(&series, passes, 3);
    ht_case entry = {
        .metrics = ht_metrics_of(&series, 0, HT_UNTIMED_KINDS), .pass_count = 3, .passes = listed};
    ht_take_median_times(&entry, SIZE_MAX);
    assert_int_equal(ht_series_at(&series, HT_TICK_NS, 3), 10);
    assert_int_equal(entry.metrics.tick_max_ns, 500);
    assert_int_equal(entry.metrics.total_ns, 530);
    assert_int_equal(entry.metrics.alloc_ns, 530 - 16);
    assert_true(isnan(entry.metrics.peak_rss_bytes));
    for (size_t pass = 0; pass < 3; pass++) {
        ht_series_free(&passes[pass]);
    }
    ht_series_free(&series);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_by_nearest_rank),
        cmocka_unit_test(a_quantile_is_the_same_in_any_order_and_with_ties),
        cmocka_unit_test(a_steady_rise_keeps_its_rate_however_unevenly_it_is_read),
        cmocka_unit_test(sign_test_ranks_match_the_binomial),
        cmocka_unit_test(student_bounds_match_the_tables),
        cmocka_unit_test(summaries_keep_spikes_that_the_series_drops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
