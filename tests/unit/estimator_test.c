/* The estimator on a simulated machine, where the true ratios are known. */
#include "base/memory.h"
#include "base/random.h"
#include "base/statistics/standing.h"
#include "base/statistics/steady_time.h"
#include "base/text.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { TICKS = 200, MOST_ROUNDS = 12, CALM_GAUGE_NS = 1000 };

typedef struct {
    double slowdown;
    size_t stall_period; /* in ticks; a stall takes a quarter of the time between two */
    bool has_spells;     /* of 25 ticks at half speed, once in 100 */
    bool is_erratic;     /* a tick's work differs in every pass */
} subject;

static double uniform(ht_random *random) {
    return (double)ht_random_below(random, 1000000) / 1e6;
}

static double normal(ht_random *random) {
    return sqrt(-2 * log(1 - uniform(random))) * cos(2 * M_PI * uniform(random));
}

/* A process has 2% of luck. One in three has a crowded core, and every pass loses its caches a few
 * times. */
static ht_timed_pass simulate(subject kind, double drift, ht_random *random) {
    ht_timed_pass pass = ht_timed_pass_make(TICKS);
    const bool is_crowded = !ht_random_below(random, 3);
    const double pace = (1 + kind.slowdown) * drift * exp(0.02 * normal(random));
    const size_t offset = ht_random_below(random, 100);
    for (size_t tick = 0, cold = 0; tick < TICKS; tick++) {
        cold = ht_random_below(random, 100) ? cold - (cold > 0) : 12;
        double ns = (tick % 2 ? 1500 : 500) * (1 + 0.04 * uniform(random)) * (cold ? 1.6 : 1);
        ns *= kind.has_spells && (tick + offset) % 100 < 25 ? 2 : 1;
        ns *= kind.is_erratic ? 0.2 + 1.6 * uniform(random) : 1;
        ns += kind.stall_period && (tick + offset) % kind.stall_period == 0
                  ? 255.0 * (double)kind.stall_period
                  : 0;
        pass.ns[tick] = ns * pace * (is_crowded ? 1.5 : 1);
        pass.gauge_ns[tick] = CALM_GAUGE_NS * (is_crowded ? 2 : 1);
    }
    return pass;
}

/* Subject 1 is of that kind, and all the others are plain. */
static ht_interval race(subject kind, size_t count, size_t rounds, uint64_t seed, bool *repeats) {
    ht_random random = ht_random_for(seed, 0, 0);
    ht_pass_times times = ht_pass_times_make(count, rounds);
    for (size_t index = 0; index < count; index++) {
        ht_timed_pass passes[MOST_ROUNDS];
        for (size_t round = 0; round < rounds; round++) {
            passes[round] =
                simulate(index == 1 ? kind : (subject){0}, 1 + 0.03 * (double)round, &random);
        }
        ht_pass_times_add(&times, index, passes, rounds, CALM_GAUGE_NS);
        for (size_t round = 0; round < rounds; round++) {
            ht_timed_pass_free(&passes[round]);
        }
    }
    ht_round_fit fit = ht_fit_rounds(ht_times_to_compare(&times), HT_CONFIDENCE);
    const ht_interval ratio = ht_fitted_ratio(&fit, 1, 0);
    if (repeats) {
        *repeats = !times.has_unrepeated_ticks;
    }
    ht_round_fit_free(&fit);
    ht_pass_times_free(&times);
    return ratio;
}

static void intervals_are_narrow_and_cover_the_truth(void **state) {
    (void)state;
    static const size_t shapes[][2] = {{2, 6}, {2, 12}, {8, 6}};
    for (size_t shape = 0; shape < HT_LENGTH(shapes); shape++) {
        double reaches[100];
        size_t covered = 0;
        for (size_t seed = 0; seed < HT_LENGTH(reaches); seed++) {
            const ht_interval ratio =
                race((subject){.slowdown = 0.1}, shapes[shape][0], shapes[shape][1], seed, NULL);
            covered += ratio.low <= 1.1 && 1.1 <= ratio.high;
            reaches[seed] = ratio.high / ratio.value - 1;
        }
        assert_in_range(covered, 90, 100);
        assert_true(ht_median(reaches, HT_LENGTH(reaches)) < 0.075);
    }
}

static void fewer_rounds_of_more_subjects_cover_it_too(void **state) {
    (void)state;
    for (size_t count = 3; count <= 12; count += count / 2) {
        size_t covered = 0;
        for (size_t seed = 0; seed < 100; seed++) {
            const ht_interval ratio =
                race((subject){.slowdown = 0.1}, count, ht_least_rounds(count), seed, NULL);
            covered += ratio.low <= 1.1 && 1.1 <= ratio.high;
        }
        assert_in_range(covered, 90, 100);
    }
    assert_int_equal(ht_least_rounds(4), 3);
    assert_true(isnan(race((subject){0}, 2, HT_USUAL_ROUNDS - 1, 1, NULL).low));
}

static double usual_ratio(subject kind) {
    double ratios[15];
    for (size_t seed = 0; seed < HT_LENGTH(ratios); seed++) {
        const ht_interval ratio = race(kind, 3, MOST_ROUNDS, seed, NULL);
        assert_int_equal(ht_standing_of(ratio, 0.05), HT_WORSE);
        ratios[seed] = ratio.value;
    }
    return ht_median(ratios, HT_LENGTH(ratios));
}

static void a_stall_by_the_clock_counts_in_full(void **state) {
    (void)state;
    static const size_t periods[] = {2, 3, 10, 50, 100};
    for (size_t index = 0; index < HT_LENGTH(periods); index++) {
        assert_float_equal(usual_ratio((subject){.stall_period = periods[index]}), 1.25, 0.035);
    }
}

static void slow_spells_that_only_one_has_count_too(void **state) {
    (void)state;
    assert_float_equal(usual_ratio((subject){.has_spells = true}), 1.25, 0.035);
}

static void ticks_that_do_not_repeat_are_told(void **state) {
    (void)state;
    bool repeats = false;
    race((subject){0}, 2, HT_USUAL_ROUNDS, 1, &repeats);
    assert_true(repeats);
    race((subject){.is_erratic = true}, 2, HT_USUAL_ROUNDS, 1, &repeats);
    assert_false(repeats);
}

/* The machine's speed halves in every round, one pass is wild, and the third subject stops early.
 */
static void drift_a_wild_pass_and_missed_rounds_move_nothing(void **state) {
    (void)state;
    ht_round_times times = ht_round_times_make(4, MOST_ROUNDS);
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        const double ns = ldexp(1000, (int)round);
        ht_times_of(&times, 0)[round].ns = ns;
        ht_times_of(&times, 1)[round].ns = ns * (round == 4 ? 3 : 1.1);
        ht_times_of(&times, 2)[round].ns = round < 2 ? 2 * ns : 0;
    }
    ht_round_fit fit = ht_fit_rounds(&times, HT_CONFIDENCE);
    assert_float_equal(ht_fitted_ratio(&fit, 1, 0).value, 1.1, 0.005);
    assert_int_equal(ht_standing_of(ht_fitted_ratio(&fit, 1, 0), 0.05), HT_WORSE);
    assert_float_equal(ht_fitted_ratio(&fit, 2, 0).value, 2, 0.005);
    assert_true(isnan(ht_fitted_ratio(&fit, 2, 0).low) && isnan(fit.ns[3]));
    ht_round_fit_free(&fit);
    ht_round_times_free(&times);
}

static void a_standing_needs_both_size_and_certainty(void **state) {
    (void)state;
    assert_int_equal(ht_standing_of((ht_interval){1.10, 1.04, 1.2}, 0.05), HT_WORSE);
    assert_int_equal(ht_standing_of((ht_interval){1.10, 1.01, 1.2}, 0.05), HT_UNDECIDED);
    assert_int_equal(ht_standing_of((ht_interval){0.90, 0.8, 0.96}, 0.05), HT_BETTER);
    assert_int_equal(ht_standing_of((ht_interval){1.03, 1.02, 1.04}, 0.05), HT_LEVEL);
    assert_int_equal(ht_standing_of((ht_interval){1.03, 1.02, 1.04}, 0.015), HT_WORSE);
    assert_int_equal(ht_standing_of((ht_interval){2, NAN, NAN}, 0.05), HT_UNDECIDED);
    assert_true(ht_is_settled((ht_interval){5, 4.6, 5.4}, 0.05));
    assert_false(ht_is_settled((ht_interval){5, 2, 12}, 0.05));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_are_narrow_and_cover_the_truth),
        cmocka_unit_test(fewer_rounds_of_more_subjects_cover_it_too),
        cmocka_unit_test(a_stall_by_the_clock_counts_in_full),
        cmocka_unit_test(slow_spells_that_only_one_has_count_too),
        cmocka_unit_test(ticks_that_do_not_repeat_are_told),
        cmocka_unit_test(drift_a_wild_pass_and_missed_rounds_move_nothing),
        cmocka_unit_test(a_standing_needs_both_size_and_certainty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
