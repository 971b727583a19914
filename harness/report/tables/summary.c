#include "harness/report/tables/summary.h"

#include "base/formats/terminal.h"
#include "base/quantity.h"
#include "harness/judge/budget.h"
#include "harness/judge/gaps.h"
#include "harness/judge/verdict.h"
#include "harness/profile/advice/advice.h"
#include "harness/profile/gate/culprit.h"
#include "harness/run/case_spread.h"

#include <math.h>
#include <stdlib.h>

static const char legend[] =
    "Times leave out what the machine added. A ratio is of all ticks, with its 95% interval.\n"
    "level: within 5%. undecided: this run could not tell. frag: the mean share of holes.";

void ht_add_metric(ht_text_table *table, const ht_case *measured, const ht_metric *metric) {
    ht_text_table_add(table, "%s", ht_metric_show(metric, ht_case_metric(measured, metric)).text);
}

void ht_add_criterion(ht_text_table *table, const ht_scenario *scenario, const ht_case *measured,
                      ht_criterion criterion) {
    ht_text_table_add(table, "%s", ht_show_criterion(scenario, measured, criterion).text);
}

static int decimals_of(double ratio) {
    return ratio < 0.0995 ? 3 : ratio < 9.995 ? 2 : 1;
}

ht_str96 ht_show_ratio(double ratio) {
    return isnan(ratio) ? ht_str96_format("-")
                        : ht_str96_format("%.*fx", decimals_of(ratio), ratio);
}

void ht_add_time_ratio(ht_text_table *table, const ht_scenario *scenario, const ht_case *measured,
                       const ht_case *base) {
    if (!measured->is_ok || !base) {
        ht_text_table_add(table, "%s", measured->status);
        ht_text_table_add(table, "%s", "");
        return;
    }
    static const char *const words[] = {[HT_UNDECIDED] = "undecided",
                                        [HT_LEVEL] = "level",
                                        [HT_BETTER] = "faster",
                                        [HT_WORSE] = "slower"};
    const ht_relation relation = ht_relate(scenario, measured, base, HT_BY_TIME);
    const ht_interval ratio = relation.ratio;
    if (measured == base || isnan(ratio.low)) {
        ht_text_table_add_pair(table, ht_show_ratio(ratio.value).text, "");
        return;
    }
    ht_text_table_add(table, "%s (%.*f-%.*f)", ht_show_ratio(ratio.value).text,
                      decimals_of(ratio.value), ratio.low, decimals_of(ratio.value), ratio.high);
    ht_text_table_add(table, "%s", words[relation.standing]);
}

static ht_text_table summary_table(const ht_scenario *scenario) {
    const ht_case *base = ht_best_case(scenario, HT_BY_TIME);
    const bool is_whole = !ht_traits_of(scenario).times_ticks;
    ht_text_table table =
        ht_text_table_make("lrllrrrrrr", is_whole ? "backend|whole run" : "backend|all ticks");
    ht_text_table_add(&table, "time%s%s", base ? " / " : "", base ? base->label : "");
    ht_texts_split(&table.cells,
                   is_whole ? "standing|CPU time|page faults" : "standing|p99|worst frame", '|');
    ht_texts_split(&table.cells, "peak RSS|mean RSS|final RSS|frag", '|');
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        ht_text_table_add(&table, "%s", measured->label);
        ht_add_criterion(&table, scenario, measured, HT_BY_TIME);
        ht_add_time_ratio(&table, scenario, measured, base);
        if (is_whole) {
            ht_add_metric(&table, measured, HT_METRIC(cpu_ns));
            ht_add_metric(&table, measured, HT_METRIC(page_faults));
        } else {
            ht_add_criterion(&table, scenario, measured, HT_BY_P99);
            ht_add_criterion(&table, scenario, measured, HT_BY_WORST_TICK);
        }
        ht_add_metric(&table, measured, HT_METRIC(peak_rss_bytes));
        ht_add_metric(&table, measured, HT_METRIC(mean_rss_bytes));
        ht_add_metric(&table, measured, HT_METRIC(final_rss_bytes));
        ht_add_metric(&table, measured, HT_METRIC(mean_fragmentation));
    }
    return table;
}

static void note_losses(const ht_case *first, ht_texts *notes) {
    const struct {
        double count;
        const char *words;
    } losses[] = {{first->metrics.dropped, "births dropped"},
                  {first->metrics.evicted, "objects evicted"},
                  {first->metrics.history_misses, "history misses"}};
    char text[256] = "";
    for (size_t index = 0; index < HT_LENGTH(losses); index++) {
        const double count = losses[index].count;
        if (count > 0) {
            ht_text_append(text, sizeof text, "%s%s %s", *text ? ", " : "",
                           ht_show_count(count).text, losses[index].words);
        }
    }
    if (*text) {
        ht_texts_add(notes, "Full tables: %s.", text);
    }
}

static void note_budget(const ht_run *run, const ht_scenario *scenario, ht_texts *notes) {
    char fitting[4096] = "";
    bool has_budget = false;
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        ht_budget_verdict verdict;
        ht_error error;
        if (!ht_judge_budget_by_site(run, scenario, measured, &verdict, &error)) {
            ht_texts_add(notes, "%s breaks the budget: %s.", measured->label, error.text);
        } else if (verdict.fit == HT_FITS) {
            ht_text_append(fitting, sizeof fitting, "%s%s", *fitting ? ", " : "", measured->label);
        } else {
            ht_note_budget_verdict(measured, &verdict, notes);
        }
        has_budget = verdict.fit != HT_NO_BUDGET;
    }
    if (has_budget) {
        ht_texts_add(notes, "Within the budget: %s.", *fitting ? fitting : "none");
    }
    ht_note_frames_left_out(scenario, notes);
    ht_add_gaps_of_work(notes, run, scenario);
}

static void note_demands(const ht_scenario *scenario, ht_texts *notes) {
    char *moving = NULL;
    char *locked = NULL;
    char *in_rows = NULL;
    for (const ht_case *measured = scenario->cases;
         measured < scenario->cases + scenario->case_count; measured++) {
        if (measured->needs_handles) {
            ht_append(&moving, "%s%s", moving ? ", " : "", measured->label);
        }
        if (measured->has_kept_rows) {
            ht_append(&in_rows, "%s%s", in_rows ? ", " : "", measured->label);
        }
        if (measured->is_behind_lock) {
            ht_append(&locked, "%s%s", locked ? ", " : "", measured->label);
        }
    }
    if (moving) {
        ht_texts_add(
            notes,
            "These may move objects, so the program would need handles in place of pointers: %s.",
            moving);
    }
    if (locked) {
        ht_texts_add(
            notes, "These, or their handle tables, are not thread-safe, and ran behind a lock: %s.",
            locked);
    }
    if (in_rows) {
        ht_texts_add(notes, "These cannot store columns, and kept whole rows: %s.", in_rows);
    }
    free(in_rows);
    free(moving);
    free(locked);
}

void ht_work_notes(const ht_scenario *scenario, ht_texts *notes) {
    const ht_case *first = ht_first_ok(scenario);
    if (!first) {
        return;
    }
    size_t ok_count = 0;
    size_t least_rounds = first->pass_count;
    size_t most_rounds = 0;
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        ok_count += measured->is_ok;
        if (measured->is_ok && measured->pass_count < least_rounds) {
            least_rounds = measured->pass_count;
        }
        most_rounds = measured->pass_count > most_rounds ? measured->pass_count : most_rounds;
    }
    if (least_rounds < most_rounds) {
        ht_texts_add(notes,
                     "Rounds, in each of which a backend runs once: %zu for every backend, and up "
                     "to %zu for the ratios between close ones.",
                     least_rounds, most_rounds);
    }
    if (ht_was_crowded(scenario)) {
        ht_texts_add(notes, HT_CROWDED_NOTE);
    }
    note_losses(first, notes);
    note_demands(scenario, notes);
    if (ok_count > 1 && ht_traits_of(scenario).has_times && !ht_is_ranked(scenario, first)) {
        ht_texts_add(notes, "Intervals and standings need --repeats %zu or more.",
                     ht_least_rounds(scenario->case_count));
    }
    if (ht_traits_of(scenario).has_checksum) {
        ht_texts_add(notes, "Same work: %zu of %zu match the plain model's checksum, %s.", ok_count,
                     scenario->case_count, first->checksum);
    }
    ht_texts_add_all(notes, &scenario->notes);
}

void ht_note_troubles(const ht_run *run, const ht_scenario *scenario, ht_texts *notes) {
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        if (!measured->is_ok) {
            ht_texts_add(notes, "%s: %s at tick %zu: %s.", measured->label, measured->status,
                         measured->tick, measured->reason);
        }
    }
    note_budget(run, scenario, notes);
}

static void add_notes(const ht_run *run, const ht_scenario *scenario, ht_texts *notes) {
    ht_note_troubles(run, scenario, notes);
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (scenario->cases[index].is_ok && scenario->cases[index].is_sized_from_dry_run) {
            ht_texts_add(notes,
                         "%s was sized from the dry run's peaks, which a real program must guess.",
                         scenario->cases[index].label);
        }
    }
    ht_work_notes(scenario, notes);
}

ht_text_table ht_hyperfine_table(const ht_scenario *scenario) {
    ht_text_table table =
        ht_text_table_make("lrrrr", "backend|timed ticks|whole pass|hyperfine|hyperfine / pass");
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        const double outside_ns = measured->hyperfine.median_ns;
        const double inside_ns = measured->hyperfine.pass_ns;
        if (outside_ns > 0 && inside_ns > 0) {
            ht_text_table_add(&table, "%s", measured->label);
            ht_add_metric(&table, measured, HT_METRIC(total_ns));
            ht_text_table_add(&table, "%s", ht_show_ns(inside_ns).text);
            ht_text_table_add(&table, "%s", ht_show_ns(outside_ns).text);
            ht_text_table_add(&table, "%.2fx", outside_ns / inside_ns);
        }
    }
    return table;
}

ht_text_table ht_program_table(const ht_scenario *scenario) {
    static const ht_metric *const metrics[] = {HT_METRIC(startup_ns), HT_METRIC(total_ns),
                                               HT_METRIC(wait_ns),    HT_METRIC(shutdown_ns),
                                               HT_METRIC(cpu_ns),     HT_METRIC(page_faults)};
    ht_text_table table = ht_text_table_make(
        "lrrrrrr", "backend|start-up|frames|waiting|shutdown|frames' CPU|page faults");
    for (size_t index = 0; scenario->has_frames && index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        if (ht_traits_of(scenario).is_whole_process && measured->is_ok) {
            ht_text_table_add(&table, "%s", measured->label);
            for (size_t metric = 0; metric < HT_LENGTH(metrics); metric++) {
                ht_add_metric(&table, measured, metrics[metric]);
            }
        }
    }
    return table;
}

static bool shared_rounds(const ht_run *run) {
    bool have_shared = true;
    for (size_t index = 0; index < run->scenario_count; index++) {
        have_shared =
            have_shared && ht_text_equal(run->scenarios[index].round_group, run->scenarios->key);
    }
    return have_shared;
}

ht_text_table ht_designs_table(const ht_run *run) {
    static const ht_metric *const metrics[] = {
        HT_METRIC(peak_rss_bytes), HT_METRIC(final_hole_bytes), HT_METRIC(history_misses)};
    const bool has_ratios = run->scenario_count && shared_rounds(run);
    ht_text_table table =
        ht_text_table_make(has_ratios ? "lrrrrll" : "lrrrr",
                           "side by side|all ticks|peak RSS|final holes|history misses");
    if (has_ratios) {
        ht_text_table_add(&table, "time / %s", run->scenarios->key);
        ht_text_table_add(&table, "standing");
    }
    for (size_t index = 0; index < run->scenario_count; index++) {
        if (run->scenario_count < 2 || run->scenarios[index].case_count != 1 ||
            ht_is_profiled(&run->scenarios[index])) {
            return table;
        }
    }
    if (!run->scenario_count) {
        return table;
    }
    ht_scenario all = ht_designs_view(run);
    for (const ht_case *design = all.cases; design < all.cases + all.case_count; design++) {
        ht_text_table_add(&table, "%s", design->label);
        const ht_scenario *own = &run->scenarios[design - all.cases];
        ht_add_criterion(&table, has_ratios ? &all : own, has_ratios ? design : own->cases,
                         HT_BY_TIME);
        for (size_t metric = 0; metric < HT_LENGTH(metrics); metric++) {
            ht_add_metric(&table, design, metrics[metric]);
        }
        if (has_ratios) {
            ht_add_time_ratio(&table, &all, design, all.cases);
        }
    }
    ht_scenario_view_free(&all);
    return table;
}

const char *ht_designs_note(const ht_run *run) {
    return shared_rounds(run)
               ? "These ran by turns, so their times compare."
               : "These ran one after another, so small differences in time mean nothing.";
}

static void print_scenario(const ht_run *run, const ht_scenario *scenario, FILE *stream) {
    const bool has_title = !ht_text_equal(scenario->title, scenario->name);
    fprintf(stream, "%s%s%s%s%s (%s tick%s)\n", ht_ansi_code(stream, HT_BOLD), scenario->key,
            ht_ansi_code(stream, HT_PLAIN), has_title ? ": " : "", has_title ? scenario->title : "",
            ht_show_count((double)scenario->ticks).text, scenario->ticks == 1 ? "" : "s");
    ht_text_table summary = summary_table(scenario);
    ht_text_table details = ht_traits_of(scenario).is_whole_process ? ht_program_table(scenario)
                                                                    : ht_hyperfine_table(scenario);
    ht_texts notes = {0};
    add_notes(run, scenario, &notes);
    ht_text_table_print(&summary, stream);
    for (size_t index = 0; index < notes.count; index++) {
        fprintf(stream, "  %s\n", notes.items[index]);
    }
    if (ht_text_table_rows(&details)) {
        fputc('\n', stream);
        ht_text_table_print(&details, stream);
    }
    fputc('\n', stream);
    ht_texts_free(&notes);
    ht_text_table_free(&details);
    ht_text_table_free(&summary);
}

bool ht_designs_print(const ht_run *run, FILE *stream) {
    ht_text_table designs = ht_designs_table(run);
    const bool has_rows = ht_text_table_rows(&designs) > 0;
    if (has_rows) {
        ht_text_table_print(&designs, stream);
        fprintf(stream, "  %s\n", ht_designs_note(run));
    }
    ht_text_table_free(&designs);
    return has_rows;
}

void ht_summary_print(const ht_run *run, FILE *stream) {
    for (size_t index = 0; index < run->scenario_count; index++) {
        print_scenario(run, &run->scenarios[index], stream);
    }
    ht_designs_print(run, stream);
    if (run->scenario_count) {
        fprintf(stream, "%s%s\n%s", ht_ansi_code(stream, HT_DIM), legend,
                ht_ansi_code(stream, HT_PLAIN));
    }
}
