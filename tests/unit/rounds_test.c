/* The scheduler and the verdict together, on seeded times whose true ratios are known. */
#include "base/random.h"
#include "harness/judge/choice.h"
#include "harness/measure/rounds.h"
#include "harness/run/case_spread.h"
#include "harness/run/store/fields.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST_CASES = 10, MOST_ROUNDS = 22, TRIALS = 20 };

typedef struct {
    ht_case *cases;
    ht_scenario scenario;
} race;

/* Times stray by up to 10%, and one pass in twenty is disturbed. */
static double noisy(double ns, ht_random *random) {
    const double stray = 0.9 + 0.001 * (double)ht_random_below(random, 201);
    return round(ns * stray * (ht_random_below(random, 20) ? 1 : 3));
}

static void run_race(race *raced, const double *true_ns, size_t count, uint64_t seed) {
    ht_random random = ht_random_for(seed, 0, 0);
    bool is_racing[MOST_CASES];
    raced->scenario = ht_scenario_make("a");
    for (size_t index = 0; index < count; index++) {
        ht_case *racer = ht_scenario_add_case(&raced->scenario);
        racer->is_exact = is_racing[index] = true;
        racer->metrics.peak_rss_bytes = 4096;
    }
    raced->cases = raced->scenario.cases;
    size_t racing_count = count;
    for (size_t rounds = 1; rounds <= MOST_ROUNDS && racing_count > 1; rounds++) {
        for (size_t index = 0; index < count; index++) {
            if (is_racing[index]) {
                ht_case_add_pass(&raced->cases[index])->metrics.total_ns =
                    noisy(true_ns[index], &random);
            }
        }
        if (ht_next_look(rounds - 1) == rounds) {
            racing_count = ht_drop_settled(&raced->scenario, HT_RACE_FOR_CHOICE, is_racing);
        }
    }
}

static void end_race(race *raced) {
    ht_scenario_free(&raced->scenario);
}

static void ten_copies_are_not_ranked_apart(void **state) {
    (void)state;
    static const double true_ns[] = {1e6, 1e6, 1e6, 1e6, 1e6, 1e6, 1e6, 1e6, 1e6, 1e6};
    size_t apart_count = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        race raced;
        run_race(&raced, true_ns, MOST_CASES, seed);
        ht_case_set all = ht_finished_cases(&raced.scenario);
        ht_case_set fastest = ht_case_set_leaders(&all, HT_BY_TIME);
        apart_count += fastest.count < MOST_CASES;
        ht_case_set_free(&fastest);
        ht_case_set_free(&all);
        end_race(&raced);
    }
    assert_in_range(apart_count, 0, 1);
}

static void a_quarter_slower_is_never_level_and_mostly_caught(void **state) {
    (void)state;
    size_t counts[HT_WORSE + 1] = {0};
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        race raced;
        run_race(&raced, (double[]){1e6, 1.25e6}, 2, seed);
        counts[ht_relate(&raced.scenario, &raced.cases[1], raced.cases, HT_BY_TIME).standing]++;
        end_race(&raced);
    }
    assert_int_equal(counts[HT_LEVEL] + counts[HT_BETTER], 0);
    assert_in_range(counts[HT_WORSE], TRIALS - 2, TRIALS);
}

static void rounds_go_to_the_close_ones(void **state) {
    (void)state;
    race raced;
    run_race(&raced, (double[]){1e6, 1e9, 1.04e6}, 3, 1);
    assert_int_equal(raced.cases[0].pass_count, MOST_ROUNDS);
    assert_in_range(raced.cases[1].pass_count, ht_least_rounds(3), MOST_ROUNDS - 1);
    assert_int_equal(raced.cases[2].pass_count, MOST_ROUNDS);
    assert_false(ht_was_crowded(&raced.scenario));
    end_race(&raced);
}

/* Here the machine doubles its speed once the slow case has left the race. */
static void times_come_from_the_rounds_that_all_ran(void **state) {
    (void)state;
    ht_scenario scenario = ht_scenario_make("a");
    ht_scenario_add_case(&scenario);
    ht_scenario_add_case(&scenario);
    ht_case_set_status(ht_scenario_add_case(&scenario), "full");
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        for (size_t index = 0; index < (round < HT_USUAL_ROUNDS ? 2 : 1); index++) {
            ht_case_add_pass(&scenario.cases[index])->metrics.total_ns =
                round < HT_USUAL_ROUNDS ? 1000 : 500;
        }
    }
    ht_take_median_times(scenario.cases, ht_count_summed_rounds(&scenario));
    assert_int_equal(scenario.cases->metrics.total_ns, 1000);
    ht_scenario_free(&scenario);
}

static void one_that_never_met_a_calm_core_races_on(void **state) {
    (void)state;
    static const double true_ns[] = {1e6, 1.04e6, 1.6e6, 1.6e6};
    bool is_racing[] = {true, true, true, true};
    ht_random random = ht_random_for(1, 0, 0);
    ht_scenario scenario = ht_scenario_make("a");
    for (size_t index = 0; index < HT_LENGTH(true_ns); index++) {
        ht_case *racer = ht_scenario_add_case(&scenario);
        racer->metrics.peak_rss_bytes = 4096;
        for (size_t round = 0; round < HT_USUAL_ROUNDS; round++) {
            const double stray = 1 + 0.001 * (double)ht_random_below(&random, 30);
            ht_set_judged_time(ht_case_add_pass(racer), HT_METRIC(total_ns),
                               (ht_pass_time){true_ns[index] * stray, index == 3 || round > 0});
        }
    }
    assert_int_equal(ht_drop_settled(&scenario, HT_RACE_FOR_CHOICE, is_racing), 3);
    assert_false(is_racing[2]);
    assert_true(ht_was_crowded(&scenario));
    ht_scenario_free(&scenario);
}

/* Four cases after three rounds, each far slower than the one before. */
static ht_scenario far_apart(void) {
    ht_scenario scenario = ht_scenario_make("a");
    for (size_t index = 0; index < 4; index++) {
        ht_case *racer = ht_scenario_add_case(&scenario);
        racer->metrics.peak_rss_bytes = 4096;
        for (size_t round = 0; round < 3; round++) {
            ht_case_add_pass(racer)->metrics.total_ns =
                (double)((1000000 + 999 * (round ^ index)) << 2 * index);
        }
    }
    return scenario;
}

/* Frees the scenario, and returns a bit for each case that races on. */
static unsigned racers_of(ht_scenario scenario, ht_race race) {
    bool is_racing[] = {true, true, true, true};
    unsigned bits = 0;
    ht_drop_settled(&scenario, race, is_racing);
    for (unsigned index = 0; index < HT_LENGTH(is_racing); index++) {
        bits |= (unsigned)is_racing[index] << index;
    }
    ht_scenario_free(&scenario);
    return bits;
}

static void only_a_plain_loser_leaves_before_the_usual_rounds(void **state) {
    (void)state;
    assert_int_equal(racers_of(far_apart(), HT_RACE_FOR_CHOICE), 1);
    assert_int_equal(racers_of(far_apart(), HT_RACE_AGAINST_FIRST), 0);

    ht_scenario scenario = far_apart();
    scenario.cases[2].was_asked_for = true;
    assert_int_equal(racers_of(scenario, HT_RACE_FOR_CHOICE), 1 | 4);

    scenario = far_apart();
    for (size_t pass = 0; pass < 3; pass++) {
        scenario.cases[1].passes[pass].metrics.total_ns /= 2.5;
    }
    assert_int_equal(racers_of(scenario, HT_RACE_FOR_CHOICE), 1 | 2);

    scenario = far_apart();
    scenario.budget.tick_p99_ns = 1e12;
    assert_int_equal(racers_of(scenario, HT_RACE_AGAINST_FIRST), 15);

    scenario = far_apart();
    scenario.cases[3].passes[0].metrics.total_ns *= 1.07;
    scenario.cases[3].passes[1].metrics.total_ns *= 1.08;
    assert_int_equal(racers_of(scenario, HT_RACE_FOR_CHOICE), 1 | 8);
}

static void two_memory_passes_do_only_if_they_are_the_same(void **state) {
    (void)state;
    ht_scenario scenario = ht_scenario_make("a");
    ht_case *measured = ht_scenario_add_case(&scenario);
    measured->memory_passes =
        ht_reallocate(measured->memory_passes, 2, sizeof *measured->memory_passes);
    for (size_t pass = 0; pass < 2; pass++) {
        assert_true(ht_needs_memory_pass(measured, 0));
        measured->memory_passes[pass].metrics.peak_rss_bytes = 1 << 30;
        measured->memory_passes[pass].metrics.mean_rss_bytes = 1 << 29;
        measured->memory_pass_count++;
    }
    assert_false(ht_needs_memory_pass(measured, 0));
    measured->memory_passes[1].metrics.mean_rss_bytes++;
    assert_true(ht_needs_memory_pass(measured, 0));
    ht_scenario_free(&scenario);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_copies_are_not_ranked_apart),
        cmocka_unit_test(a_quarter_slower_is_never_level_and_mostly_caught),
        cmocka_unit_test(only_a_plain_loser_leaves_before_the_usual_rounds),
        cmocka_unit_test(two_memory_passes_do_only_if_they_are_the_same),
        cmocka_unit_test(rounds_go_to_the_close_ones),
        cmocka_unit_test(one_that_never_met_a_calm_core_races_on),
        cmocka_unit_test(times_come_from_the_rounds_that_all_ran),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
