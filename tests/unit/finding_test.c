#include "base/os/files.h"
#include "harness/judge/relation.h"
#include "harness/judge/worst_frame.h"
#include "harness/report/pages/report.h"
#include "harness/report/tables/finding.h"
#include "harness/run/reduce.h"
#include "harness/run/store/fields.h"
#include "harness/run/store/folder.h"
#include "tests/unit/planted.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MIB 1048576.0

enum { TICKS = 100, PASSES = 7 };

static ht_run run;
static ht_error error;
static ht_finding finding;
static ht_scenario *scenario;

static int plant(void **state) {
    (void)state;
    run = ht_plant_run();
    scenario = ht_plant_scenario(&run, "boss", "Boss fight", TICKS);
    return 0;
}

static int clear(void **state) {
    (void)state;
    ht_finding_free(&finding);
    ht_plant_remove(&run);
    return 0;
}

static void spend(ht_series *series, size_t tick, ht_column phase, double ns) {
    ht_series_column(series, phase)[tick] += ns;
    ht_series_column(series, HT_TICK_NS)[tick] += ns;
}

static ht_series steady(double update_ns, double birth_ns, double rss_bytes) {
    ht_series series = ht_plant_flat_series(TICKS, 0, MIB / 2, rss_bytes);
    for (size_t tick = 0; tick <= TICKS; tick++) {
        for (ht_column phase = HT_UPDATE_NS; phase <= HT_MAINTAIN_NS; phase++) {
            ht_series_column(&series, phase)[tick] = 0;
        }
        spend(&series, tick, HT_UPDATE_NS, update_ns);
        spend(&series, tick, HT_BIRTH_NS, birth_ns);
    }
    return series;
}

/* Its passes stray by up to 0.6% from the given times, in an order of its own. */
static ht_case *add_case(const char *label, double update_ns, double birth_ns, double rss_bytes) {
    const size_t shift = run.scenarios[0].case_count;
    ht_case *planted = ht_plant_case(&run, "boss", label, steady(update_ns, birth_ns, rss_bytes));
    planted->is_exact = true;
    for (size_t pass = 0; pass < PASSES; pass++) {
        const double drift = 0.994 + 0.002 * (double)((pass + shift) % PASSES);
        ht_plant_pass(&run, planted, steady(update_ns * drift, birth_ns * drift, rss_bytes));
    }
    return planted;
}

static const char *advice(void) {
    ht_finding_free(&finding);
    ht_plant_save(&run);
    assert_true(ht_finding_make(&finding, &run, run.scenarios, &error));
    return finding.advice;
}

static void assert_ground(const char *start) {
    for (size_t index = 0; index < finding.grounds.count; index++) {
        if (ht_text_starts_with(finding.grounds.items[index], start)) {
            return;
        }
    }
    fail_msg("no sentence starts with \"%s\"", start);
}

static void a_clear_winner_is_named(void **state) {
    (void)state;
    add_case("malloc", 2000, 4000, 3 * MIB);
    add_case("pool", 1000, 1000, MIB);
    assert_string_equal(advice(), "Choose pool: it is the fastest and has the lowest peak.");
    assert_ground("Fastest over all ticks: pool, at 200 us. Next is malloc, which takes 3.0 times");
    assert_ground(
        "Smallest peak RSS: pool, at 1.00 MiB. Next is malloc, which needs 2.00 MiB more");
}

static void level_backends_are_both_chosen(void **state) {
    (void)state;
    add_case("pool", 1000, 1000, MIB);
    add_case("dense", 1020, 1020, 1.02 * MIB);
    add_case("zone", 1500, 1500, 1.05 * MIB);
    assert_string_equal(advice(), "Choose pool: no other is faster or has a lower peak. dense is "
                                  "level with it in time and peak memory.");
    assert_ground("Fastest over all ticks: pool, at 200 us. Level with it: dense.");
    assert_ground("Smallest peak RSS: pool, at 1.00 MiB. Level with it: dense.");
}

static void add_rounds_of(const char *label, const double *shares) {
    ht_case *planted = add_case(label, 1000, 1000, MIB);
    ht_case_drop_passes(planted);
    for (size_t pass = 0; pass < PASSES; pass++) {
        ht_plant_pass(&run, planted, steady(1000 * shares[pass], 1000 * shares[pass], MIB));
    }
}

static void one_noisy_round_changes_nothing(void **state) {
    (void)state;
    add_case("pool", 1000, 1000, MIB);
    add_rounds_of("zone", (double[]){1.18, 1.38, 1.22, 0.3, 1.31, 1.25, 1.35});
    assert_string_equal(advice(), "Choose pool: it is the fastest, and its peak is as low as any.");
}

static void a_wide_interval_is_undecided_and_not_level(void **state) {
    (void)state;
    add_rounds_of("zone", (double[]){0.8, 1.5, 1.1, 0.9, 1.3, 1.0, 1.2});
    add_case("pool", 1000, 1000, MIB);
    assert_true(ht_text_starts_with(advice(),
                                    "Choose pool: its peak is as low as any, and no other was "
                                    "shown to be faster. zone is too close to call, at 0.8"));
}

static void memory_over_time_counts(void **state) {
    (void)state;
    add_case("malloc", 1000, 1000, 8 * MIB);
    add_case("zone", 1500, 1500, 9 * MIB)->metrics.mean_rss_bytes = 3 * MIB;
    assert_string_equal(
        advice(), "Choose malloc: it is the fastest and has the lowest peak. zone needs 5.00 MiB "
                  "(62%) less memory on average, but takes 50% longer and peaks 12% higher.");
}

static void set_worst_tick(ht_case *planted, double ns) {
    planted->metrics.worst_repeating_tick_ns = ns;
    for (size_t pass = 0; pass < PASSES; pass++) {
        planted->passes[pass].metrics.worst_repeating_tick_ns = ns;
    }
}

static void worst_frames_count_where_ticks_are_frames(void **state) {
    (void)state;
    set_worst_tick(add_case("evac", 1000, 1000, MIB), 9e6);
    set_worst_tick(add_case("tlsf", 1200, 1200, MIB), 1.2e5);
    set_worst_tick(add_case("zone", 1500, 1500, MIB), 1e5);
    assert_non_null(
        strstr(advice(), "tlsf cuts the worst frame from 9.00 ms to 120 us, but takes "));
    assert_null(strstr(advice(), "zone")); /* it is level with tlsf there, and slower */
    scenario->has_frames = false;
    assert_null(strstr(advice(), "tlsf"));
}

static void add_memory_pass(ht_case *planted, double peak_bytes) {
    const size_t pass = planted->memory_pass_count++;
    planted->memory_passes =
        ht_reallocate(planted->memory_passes, pass + 1, sizeof(ht_memory_pass));
    planted->memory_passes[pass].metrics = ht_unknown_metrics();
    planted->memory_passes[pass].metrics.peak_rss_bytes = peak_bytes;
}

static void memory_that_varies_is_judged_with_its_spread(void **state) {
    (void)state;
    add_case("pool", 1000, 1000, 10.4 * MIB);
    ht_case *varying = add_case("jemalloc", 1000, 1000, 10 * MIB);
    varying->is_exact = false;
    assert_non_null(strstr(advice(), "is too close to call in peak memory."));
    add_memory_pass(varying, 10 * MIB);
    add_memory_pass(varying, 10 * MIB);
    assert_string_equal(advice(),
                        "Choose jemalloc: it has the lowest peak, and is as fast as any.");
    add_memory_pass(varying, 12 * MIB);
    assert_non_null(strstr(advice(), "too close to call"));
    scenario->budget.peak_rss_bytes = 11 * MIB;
    assert_string_equal(advice(), "Choose pool: it alone fits the budget.");
    assert_ground("jemalloc breaks the budget in some passes: peak_rss_bytes is 12.0 MiB at worst");
}

static void an_unknown_peak_neither_wins_nor_fits(void **state) {
    (void)state;
    add_case("odd", 1000, 1000, MIB)->metrics.peak_rss_bytes = NAN;
    add_case("pool", 1000, 1000, 2 * MIB);
    assert_true(ht_text_starts_with(advice(), "Choose pool: "));
    scenario->budget.peak_rss_bytes = 4 * MIB;
    assert_string_equal(advice(), "Choose pool: it alone fits the budget.");
}

static void with_no_peak_known_time_alone_decides(void **state) {
    (void)state;
    add_case("zone", 2000, 2000, MIB)->metrics.peak_rss_bytes = NAN;
    add_case("pool", 1000, 1000, MIB)->metrics.peak_rss_bytes = NAN;
    assert_string_equal(advice(), "Choose pool: it is the fastest.");
}

static void every_broken_limit_is_named(void **state) {
    (void)state;
    add_case("pool", 1000, 1000, 2 * MIB);
    scenario->budget.peak_rss_bytes = scenario->budget.final_rss_bytes = MIB;
    advice();
    assert_ground("pool breaks the budget at tick 0: peak_rss_bytes is 2.00 MiB, over 1.00 MiB; "
                  "final_rss_bytes is 2.00 MiB, over 1.00 MiB.");
}

static void whole_ticks_decide_a_trade(void **state) {
    (void)state;
    add_case("append", 5000, 1000, MIB);
    add_case("dense", 500, 1500, 1.5 * MIB);
    add_case("fixed", 495, 1500, 4 * MIB);
    assert_string_equal(advice(), "Choose dense: it is as fast as any. append needs 512 KiB (33%) "
                                  "less memory at its peak, but takes 3.0 times as long.");
    assert_ground("Fastest allocator (births, deaths, maintenance): append, at");
}

static void too_few_passes_rank_no_times(void **state) {
    (void)state;
    add_case("pool", 100, 100, 2 * MIB);
    add_case("zone", 900, 900, MIB);
    for (size_t index = 0; index < 4; index++) {
        ht_case *planted = &scenario->cases[index % 2];
        planted->summed_count = --planted->pass_count;
        free(planted->passes[planted->pass_count].series);
    }
    assert_string_equal(
        advice(),
        "Choose zone: it has the lowest peak, and there are too few passes to choose on time.");
    assert_int_equal(finding.grounds.count, 3);
    assert_ground("Times are not ranked");
    assert_ground("Smallest peak RSS: zone");
}

static void the_budget_comes_before_speed(void **state) {
    (void)state;
    ht_series growing = steady(10, 10, MIB);
    ht_series_column(&growing, HT_PEAK_RSS_BYTES)[40] = 9 * MIB;
    ht_plant_case(&run, "boss", "append", growing);
    add_case("zone", 900, 900, 2 * MIB);
    scenario->budget.peak_rss_bytes = 4 * MIB;
    assert_string_equal(advice(), "Choose zone: it alone fits the budget.");
    assert_ground(
        "append breaks the budget at tick 40: peak_rss_bytes is 9.00 MiB, over 4.00 MiB.");
    add_case("pool", 100, 100, 2 * MIB);
    assert_true(ht_text_starts_with(advice(), "Within the budget, choose pool:"));
    assert_ground("zone and pool fit the budget.");
    scenario->budget.peak_rss_bytes = MIB;
    assert_string_equal(advice(), "No backend is known to fit the budget.");
}

static void a_failed_case_is_never_chosen(void **state) {
    (void)state;
    ht_case *planted = add_case("fixed", 10, 10, MIB);
    ht_case_set_status(planted, "full");
    planted->tick = 7;
    ht_set_text(&planted->reason, "no room");
    assert_string_equal(advice(), "No backend ran to the end.");
    add_case("zone", 900, 900, 2 * MIB);
    assert_string_equal(advice(), "Choose zone: it alone ran to the end.");
    assert_ground("fixed fails at tick 7 (full): no room.");
}

static void foresight_is_chosen_only_if_it_was_asked_for(void **state) {
    (void)state;
    add_case("fixed", 100, 100, MIB)->is_sized_from_dry_run = true;
    add_case("zone", 900, 900, 3 * MIB);
    add_case("pool", 200, 200, 2 * MIB);
    assert_string_equal(advice(),
                        "Choose pool: fixed aside, it is the fastest and has the lowest peak. "
                        "fixed takes 50% less time, but must be told its peak in advance.");
    scenario->cases->was_asked_for = true;
    assert_string_equal(advice(), "Choose fixed: it is the fastest and has the lowest peak, but it "
                                  "must be told its peak in advance.");
}

/* Tick 2 is in the warm-up, and tick 80 is slow in one pass only. The update is the longest phase
 * of the spike that is left, and not its cause. */
static ht_series spiky(size_t pass) {
    ht_series series = steady(5000, 1000, MIB);
    spend(&series, 2, HT_BIRTH_NS, 8000);
    spend(&series, 30, HT_MAINTAIN_NS, pass < 5 ? 4000 : 0);
    spend(&series, 60, HT_DEATH_NS, 3000);
    spend(&series, 80, HT_LOOKUP_NS, pass == 3 ? 90000 : 0);
    return series;
}

static void the_worst_frame_has_a_cause_and_a_count(void **state) {
    (void)state;
    ht_case *planted = ht_plant_case(&run, "boss", "zone", spiky(0));
    for (size_t pass = 0; pass < PASSES; pass++) {
        ht_plant_pass(&run, planted, spiky(pass));
    }
    scenario->warmup = 5;
    ht_plant_save(&run);
    ht_worst_frame worst;
    assert_true(ht_find_worst_frame(&run, run.scenarios, run.scenarios[0].cases, &worst, &error));
    assert_int_equal(worst.tick, 30);
    assert_true(worst.tick_ns == 10000 && worst.phase_ns == 4000);
    assert_string_equal(worst.phase, "maintenance");
    assert_int_equal(worst.repeat_count, 5);
}

static void assert_holds(const char *name, const char *part) {
    char *path = ht_run_path(&run, name, &error);
    char *text = ht_file_read(path, 1 << 24, NULL, &error);
    const bool is_found = text && strstr(text, part);
    free(text);
    free(path);
    if (!is_found) {
        fail_msg("%s lacks: %s", name, part);
    }
}

static void both_reports_show_text_as_typed(void **state) {
    (void)state;
    const char *typed = "=\"a\" `b` _c_ <script>|{1} Ж日";
    ht_set_text(&scenario->title, typed);
    ht_case *planted = add_case(typed, 100, 100, MIB);
    planted->hottest = ht_reallocate(planted->hottest, 1, sizeof *planted->hottest);
    planted->hottest[planted->hottest_count++] = (ht_hot_function){ht_duplicate("f<T>"), 1234};
    add_case("zone", 900, 900, 2 * MIB);
    ht_plant_save(&run);
    assert_int_equal(ht_report_write(&run, HT_FORMAT_SVG, &(ht_view){0}, &error),
                     HT_REPORT_WRITTEN);
#define IN_HTML "=&quot;a&quot; `b` _c_ &lt;script&gt;|{1} Ж日"
#define IN_MARKDOWN "=\"a\" \\`b\\` \\_c\\_ &lt;script&gt;\\|{1} Ж日"
    assert_holds("report.html", "<small>" IN_HTML ", 100 ticks");
    assert_holds("report.html", ">Choose " IN_HTML ": it is");
    assert_holds("report.html", "<td>" IN_HTML "</td><td>f&lt;T&gt;</td>");
    assert_holds("report.md", "## boss (\\" IN_MARKDOWN ", 100 ticks)");
    assert_holds("report.md", "**Choose " IN_MARKDOWN ": it is");
    assert_holds("report.md", "| \\" IN_MARKDOWN " | f&lt;T&gt; | 1,234 |");
}

#define ON_A_RUN(test) cmocka_unit_test_setup_teardown(test, plant, clear)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_RUN(a_clear_winner_is_named),
        ON_A_RUN(level_backends_are_both_chosen),
        ON_A_RUN(one_noisy_round_changes_nothing),
        ON_A_RUN(a_wide_interval_is_undecided_and_not_level),
        ON_A_RUN(memory_over_time_counts),
        ON_A_RUN(worst_frames_count_where_ticks_are_frames),
        ON_A_RUN(memory_that_varies_is_judged_with_its_spread),
        ON_A_RUN(an_unknown_peak_neither_wins_nor_fits),
        ON_A_RUN(with_no_peak_known_time_alone_decides),
        ON_A_RUN(every_broken_limit_is_named),
        ON_A_RUN(whole_ticks_decide_a_trade),
        ON_A_RUN(too_few_passes_rank_no_times),
        ON_A_RUN(the_budget_comes_before_speed),
        ON_A_RUN(a_failed_case_is_never_chosen),
        ON_A_RUN(foresight_is_chosen_only_if_it_was_asked_for),
        ON_A_RUN(the_worst_frame_has_a_cause_and_a_count),
        ON_A_RUN(both_reports_show_text_as_typed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
