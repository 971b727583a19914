#include "base/random.h"
#include "harness/judge/compare/steps.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { RUNS = 30, TRIALS = 500 };

/* Around 100, bell-shaped, with a standard deviation of `spread`. */
static void plant_noise(double *values, uint64_t seed, double spread) {
    for (size_t index = 0; index < RUNS; index++) {
        double sum = 0;
        for (uint64_t part = 0; part < 12; part++) {
            sum += (double)(ht_fold(ht_fold(seed, index), part) >> 11) * 0x1p-53;
        }
        values[index] = 100 + (sum - 6) * spread;
    }
}

static void any_change_of_an_exact_value_is_a_step(void **state) {
    (void)state;
    ht_step steps[4];
    assert_int_equal(ht_find_steps((const double[]){1e9, 1e9, 1e9 + 1, 1e9}, 4, 0, steps), 2);
    assert_int_equal(steps[0].at, 2);
    assert_true(steps[0].before == 1e9 && steps[0].after == 1e9 + 1);
}

static void outliers_and_small_shifts_are_not_steps(void **state) {
    (void)state;
    ht_step steps[9];
    assert_int_equal(ht_find_steps((const double[]){5, 5, 5, 9, 9, 5, 5, 5, 5}, 9, 0.1, steps), 0);
    assert_int_equal(ht_find_steps((const double[]){50, 50, 50, 54, 54, 54}, 6, 0.1, steps), 0);
    assert_int_equal(ht_find_steps((const double[]){5, 5, 5, 9, 9, 9, 5, 5, 5}, 9, 0.1, steps), 2);
}

static void the_newest_run_can_be_a_step(void **state) {
    (void)state;
    ht_step steps[6];
    assert_int_equal(ht_find_steps((const double[]){5, 5, 5, 5, 5, 9}, 6, 0.1, steps), 1);
    assert_int_equal(steps[0].at, 5);
}

static void noise_is_seldom_a_step(void **state) {
    (void)state;
    size_t alarms = 0;
    for (uint64_t seed = 1; seed <= TRIALS; seed++) {
        double values[RUNS];
        ht_step steps[RUNS];
        plant_noise(values, seed, 15);
        alarms += ht_find_steps(values, RUNS, 0.1, steps) > 0;
    }
    assert_in_range(alarms, 0, TRIALS / 50);
}

static void a_planted_shift_is_found_where_it_is(void **state) {
    (void)state;
    size_t found = 0;
    for (uint64_t seed = 1; seed <= TRIALS; seed++) {
        double values[RUNS];
        ht_step steps[RUNS];
        const size_t at = 5 + seed % 20;
        plant_noise(values, seed, 3);
        for (size_t index = at; index < RUNS; index++) {
            values[index] += seed % 2 ? 30 : -30;
        }
        found += ht_find_steps(values, RUNS, 0.1, steps) == 1 && steps[0].at == at;
    }
    assert_in_range(found, TRIALS * 95 / 100, TRIALS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_change_of_an_exact_value_is_a_step),
        cmocka_unit_test(outliers_and_small_shifts_are_not_steps),
        cmocka_unit_test(the_newest_run_can_be_a_step),
        cmocka_unit_test(noise_is_seldom_a_step),
        cmocka_unit_test(a_planted_shift_is_found_where_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
