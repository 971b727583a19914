#include "harness/judge/budget.h"
#include "harness/measure/executors/callgrind.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static size_t breaking_tick(const char *name, size_t warmup, double limit) {
    static const double values[] = {9, 1, 5, 1, 1, 6, 7, 8};
    const ht_metric *metric = ht_metric_named(name);
    ht_series series = ht_series_make(HT_LENGTH(values));
    for (size_t tick = 0; tick < series.length; tick++) {
        ht_series_column(&series, metric->column)[tick] = values[tick];
    }
    const size_t tick = ht_breaking_tick(metric, &series, warmup, limit);
    ht_series_free(&series);
    return tick;
}

static void each_kind_of_limit_breaks_at_its_own_tick(void **state) {
    (void)state;
    assert_int_equal(breaking_tick("peak_rss_bytes", 0, 4), 0);
    assert_int_equal(breaking_tick("tick_max_ns", 0, 4), 2); /* start-up is not timed */
    assert_int_equal(breaking_tick("tick_max_ns", 2, 4), 5);
    assert_int_equal(breaking_tick("final_rss_bytes", 0, 4), 5);
    assert_int_equal(breaking_tick("dropped", 0, 16), 4);
    assert_int_equal(breaking_tick("tick_p50_ns", 0, 4), 7); /* the fourth of seven above it */
    assert_int_equal(breaking_tick("mean_waste", 0, 4), 6);  /* 23/6 and then 30/7 */
}

static void a_profile_gives_each_function_its_own_cost(void **state) {
    (void)state;
    char text[] =
        "events: Ir\nfn=outer\n1 10\ncfn=inner\ncalls=2 5\n2 500\n3 5\n\nfn=inner\n5 300\n"
        "fn=inner'2\n5 200\ntotals: 515\n";
    ht_case measured = {0};
    ht_callgrind_parse(text, &measured);
    assert_int_equal(measured.metrics.instructions, 515);
    assert_string_equal(measured.hottest->function, "inner");
    assert_int_equal(measured.hottest->instructions, 500);
    ht_case_free(&measured);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_limit_breaks_at_its_own_tick),
        cmocka_unit_test(a_profile_gives_each_function_its_own_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
