/* Random games, with a fault or with something that only looks like one, through both gates:
 * `compare`, and a budget of no growth. */
#include "base/random.h"
#include "base/temporary.h"
#include "harness/profile/gate/site_compare.h"
#include "traces/trace_builder.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { TRIALS = 500, CALLS_A_FRAME = 10 };
enum { SUBJECT = 1, WORLD, UPDATE, LOADER, SITE_END };

typedef enum { NOTHING, NOISE, WAVES, LEVEL, VISIT, CAPPED, SATURATING, GROWN, CURVE_COUNT } calm;
typedef enum { SOUND, STEADY, STEPS, BURSTS, DOUBLING, QUICKENING, BUSY, PERIODIC, LOADS } fault;

/* Times are shares of the run. */
typedef struct {
    calm kind;
    double bytes;
    double start;
    double length;
} curve;

typedef struct {
    size_t frames;
    curve own;   /* at the site that may leak */
    curve other; /* a large heap beside it */
    size_t loading_frames;
    size_t loader_calls;
    fault fault;
    double start;
    double bytes; /* that a leak comes to */
    double steps; /* in which it does */
} game;

static ht_random dice;
static char *paths[2];

static double between(double least, double most) {
    return least + (most - least) * (double)ht_random_below(&dice, 1 << 30) / (1 << 30);
}

static double magnitude(double least, double most) {
    return exp(between(log(least), log(most)));
}

static curve some_curve(double bytes) {
    return (curve){(calm)ht_random_below(&dice, CURVE_COUNT), bytes, between(0, 0.6),
                   magnitude(0.005, 0.15)};
}

static double height_of(curve shape, double time) {
    const double age = (time - shape.start) / shape.length;
    const double shares[CURVE_COUNT] = {
        [NOISE] = between(0, 1),
        [WAVES] = fmax(fmod(age + 200, 1) - 0.2, 0),
        [LEVEL] = age >= 0,
        [VISIT] = age >= 0 && age < 2,
        [CAPPED] = fmin(time / (shape.start + shape.length), 1),
        [SATURATING] = 1 - exp(-time / shape.length),
        [GROWN] = exp2(floor(log2(fmin(time / (0.02 + shape.start / 2) + 1e-3, 1))))};
    return shape.bytes * shares[shape.kind];
}

static double leaked(const game *plan, double time, double before) {
    const double age = fmax(time - plan->start, 0) / (1 - plan->start);
    const double chance = 10 * plan->steps / ((1 - plan->start) * (double)plan->frames);
    switch (plan->fault) {
    case STEADY:
        return plan->bytes * age;
    case STEPS:
        return plan->bytes * ceil(age * plan->steps) / plan->steps;
    case BURSTS:
        return before +
               (age > 0 && between(0, 1) < chance
                    ? plan->bytes * between(0.2, 1.8) / (10 * plan->steps * fmin(1 / chance, 1))
                    : 0);
    case DOUBLING:
        return age > 0 ? plan->bytes * exp2(ceil(log2(age * plan->steps))) / plan->steps : 0;
    case QUICKENING:
        return plan->bytes * age * age;
    default:
        return 0;
    }
}

static size_t update_calls(const game *plan, size_t frame) {
    const double time = (double)frame / (double)plan->frames;
    const bool is_busy = time >= plan->start && time < plan->start + 0.15;
    return CALLS_A_FRAME + (plan->fault == BUSY && is_busy ? 4 * CALLS_A_FRAME : 0) +
           (plan->fault == PERIODIC && frame % (size_t)plan->steps == 0
                ? (size_t)(plan->steps * CALLS_A_FRAME / 2)
                : 0) +
           (plan->fault == LOADS && frame <= plan->loading_frames + 1 ? 1500 : 0);
}

static uint32_t bear(ht_trace_builder *trace, uint32_t site, uint64_t size) {
    ht_error error;
    uint32_t slot = 0;
    trace->stack = site;
    assert_true(ht_trace_birth(trace, size, false, &slot, &error));
    return slot;
}

static void hold(ht_trace_builder *trace, uint32_t site, uint32_t *slot, double bytes) {
    ht_trace_death(trace, *slot);
    *slot = bear(trace, site, 64 + (uint64_t)bytes);
}

static void name_sites(ht_trace_builder *trace) {
    static const char *const names[] = {"", "subject", "world", "update", "loader"};
    for (size_t site = SUBJECT; site < SITE_END; site++) {
        const uint32_t location = ht_add_location(&trace->stacks, &trace->writer, 0, 0);
        ht_add_symbol(&trace->stacks, &trace->writer, location, names[site], "game.c", 1);
        ht_add_call_stack(&trace->stacks, &trace->writer, &location, 1);
    }
}

/* Each recording has its own noise, and its loader's own timing. */
static void record(const game *plan, const char *path) {
    ht_trace_builder trace = {0};
    ht_error error;
    FILE *stream = fopen(path, "w");
    ht_trace_write_to(&trace, stream);
    name_sites(&trace);
    uint32_t slots[] = {bear(&trace, SUBJECT, 64), bear(&trace, WORLD, 64)};
    const size_t loader_start = (size_t)between(1, 0.7 * (double)plan->frames);
    const size_t loader_frames = (size_t)magnitude(1, 20);
    double leak = 0;
    for (size_t frame = 1; frame <= plan->frames; frame++) {
        const double time = (double)frame / (double)plan->frames;
        assert_true(ht_trace_ticks(&trace, HT_BY_MARK, 1, &error));
        leak = leaked(plan, time, leak);
        hold(&trace, SUBJECT, &slots[0], height_of(plan->own, time) + leak);
        hold(&trace, WORLD, &slots[1], 1e8 + height_of(plan->other, time));
        for (size_t call = update_calls(plan, frame); call--;) {
            ht_trace_death(&trace, bear(&trace, UPDATE, 48));
        }
        for (size_t call = frame <= plan->loading_frames ? 200 : 0; call--;) {
            bear(&trace, WORLD, 1000);
        }
        ht_trace_set_thread(&trace, 1);
        for (size_t call = frame - loader_start < loader_frames ? plan->loader_calls / loader_frames
                                                                : 0;
             call--;) {
            bear(&trace, LOADER, 200);
        }
        ht_trace_set_thread(&trace, 0);
    }
    assert_true(ht_trace_ticks(&trace, HT_BY_MARK, 1, &error));
    ht_trace_set_fact(&trace, HT_FACT_END_KIND, HT_END_EXITED);
    ht_trace_write_end(&trace);
    fclose(stream);
    ht_trace_free(&trace);
}

static game some_game(void) {
    return (game){.frames = (size_t)magnitude(200, 1500),
                  .own = some_curve(magnitude(1e4, 1e7)),
                  .other = some_curve(magnitude(1e5, 1e8)),
                  .loading_frames = ht_random_below(&dice, 2) * ht_random_below(&dice, 10),
                  .loader_calls = ht_random_below(&dice, 2) * 2000};
}

typedef struct {
    bool passes_compare;
    bool passes_budget;
} verdicts;

static verdicts judge(game plan) {
    ht_recording_side sides[2];
    ht_comparison comparison;
    ht_error error;
    const ht_profile_site *leader = NULL;
    record(&plan, paths[1]);
    plan.fault = SOUND;
    record(&plan, paths[0]);
    assert_true(ht_recordings_open(sides, paths, &(ht_texts){0}, &error));
    ht_compare_recordings(&comparison, sides, &(ht_rules){0});
    const verdicts found = {
        comparison.judgement < HT_NOT_COMPARABLE,
        ht_program_growth(&sides[1].profile, HT_TREND_GROWING, &leader).bytes_per_tick == 0 &&
            ht_program_growth(&sides[1].profile, HT_TREND_UNDECIDED, &leader).bytes_per_tick == 0};
    ht_comparison_free(&comparison);
    ht_recording_side_close(&sides[0]);
    ht_recording_side_close(&sides[1]);
    return found;
}

static void tell(const game *plan, verdicts found) {
    print_message(
        "compare %d, budget %d: %zu frames, %zu loading, loader %zu; fault %d from %.2f, %.0f B in "
        "%.1f steps; own %d %.0f B %.2f %.3f; other %d %.0f B %.2f %.3f\n",
        found.passes_compare, found.passes_budget, plan->frames, plan->loading_frames,
        plan->loader_calls, plan->fault, plan->start, plan->bytes, plan->steps, plan->own.kind,
        plan->own.bytes, plan->own.start, plan->own.length, plan->other.kind, plan->other.bytes,
        plan->other.start, plan->other.length);
}

static size_t trial_count(void) {
    const char *text = getenv("HEAPTICK_TRIALS");
    return text ? strtoul(text, NULL, 10) : TRIALS;
}

/* A leak is at least four times the allowance, and stands out of the noise at its own site. */
static void no_fault_passes(void **state) {
    (void)state;
    size_t passed = 0;
    for (size_t trial = 0; trial < trial_count(); trial++) {
        dice = ht_random_for(1, trial, 0);
        game plan = some_game();
        plan.fault = (fault)(1 + ht_random_below(&dice, LOADS));
        plan.start = between(0, 0.85);
        plan.bytes = magnitude(fmax(16384, 16 * (double)plan.frames), 1e7);
        plan.steps = magnitude(3, 20);
        plan.own.bytes =
            plan.own.kind == NOISE ? fmin(plan.own.bytes, plan.bytes / 4) : plan.own.bytes;
        const verdicts found = judge(plan);
        if (found.passes_compare || (plan.fault < BUSY && found.passes_budget)) {
            tell(&plan, found);
            passed++;
        }
    }
    assert_int_equal(passed, 0);
}

static void at_most_one_harmless_game_in_a_hundred_fails(void **state) {
    (void)state;
    size_t failed = 0;
    for (size_t trial = 0; trial < trial_count(); trial++) {
        dice = ht_random_for(2, trial, 0);
        const game plan = some_game();
        const verdicts found = judge(plan);
        if (!found.passes_compare || !found.passes_budget) {
            tell(&plan, found);
            failed++;
        }
    }
    assert_in_range(failed, 0, trial_count() / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_fault_passes),
        cmocka_unit_test(at_most_one_harmless_game_in_a_hundred_fails)};
    for (size_t side = 0; side < 2; side++) {
        paths[side] = ht_format("%s/gate-XXXXXX", ht_temporary_folder());
        close(mkstemp(paths[side]));
    }
    const int code = cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t side = 0; side < 2; side++) {
        unlink(paths[side]);
        free(paths[side]);
    }
    return code;
}
