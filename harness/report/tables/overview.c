#include "harness/report/tables/overview.h"

#include "harness/judge/verdict.h"
#include "harness/report/tables/summary.h"
#include "harness/report/tables/sweep_notes.h"
#include "harness/run/case_spread.h"

#include <math.h>
#include <string.h>

enum { MOST_SIDE_BY_SIDE = 3, MOST_ROWS = 16 };

static void add_time(ht_text_table *table, const ht_scenario *scenario, const ht_case *measured) {
    static const char *const marks[] = {
        [HT_UNDECIDED] = " ?", [HT_LEVEL] = " =", [HT_BETTER] = "", [HT_WORSE] = ""};
    const ht_case *fastest = ht_best_case(scenario, HT_BY_TIME);
    if (!measured->is_ok || !fastest) {
        ht_text_table_add(table, "%s", measured->is_ok ? "-" : measured->status);
        return;
    }
    const ht_relation relation = ht_relate(scenario, measured, fastest, HT_BY_TIME);
    const ht_interval ratio = relation.ratio;
    if (measured == fastest || isnan(ratio.low)) {
        ht_text_table_add(table, "%s", ht_show_ratio(ratio.value).text);
    } else {
        ht_text_table_add(table, "%s ±%.0f%%%s", ht_show_ratio(ratio.value).text,
                          ceil(100 * (ratio.high / ratio.value - 1)), marks[relation.standing]);
    }
}

static void print_side_by_side(const ht_run *run, FILE *stream) {
    char alignments[2 * MOST_SIDE_BY_SIDE + 2] = "l";
    ht_text_table table = ht_text_table_make(alignments, "backend");
    ht_texts labels = {0};
    for (size_t index = 0; index < run->scenario_count; index++) {
        ht_text_append(alignments, sizeof alignments, "lr");
        ht_text_table_add_pair(&table, run->scenarios[index].key, "peak RSS");
        ht_add_labels(&labels, &run->scenarios[index]);
    }
    for (size_t row = 0; row < labels.count; row++) {
        ht_text_table_add(&table, "%s", labels.items[row]);
        for (size_t index = 0; index < run->scenario_count; index++) {
            const ht_case *measured = ht_case_labelled(&run->scenarios[index], labels.items[row]);
            if (measured) {
                add_time(&table, &run->scenarios[index], measured);
                ht_add_metric(&table, measured, HT_METRIC(peak_rss_bytes));
            } else {
                ht_text_table_add_pair(&table, "", "");
            }
        }
    }
    ht_text_table_flush(&table, stream);
    fputs("  Time against the fastest, with its 95% interval. = is level, and ? is undecided.\n",
          stream);
    ht_texts_free(&labels);
}

static void print_leaders(const ht_run *run, FILE *stream) {
    static const ht_criterion criteria[] = {HT_BY_TIME, HT_BY_PEAK_RSS};
    ht_text_table table =
        ht_text_table_make("llrlr", "scenario|least time|all ticks|lowest peak|peak RSS");
    for (size_t index = 0; index < run->scenario_count; index++) {
        const ht_scenario *scenario = &run->scenarios[index];
        ht_text_table_add(&table, "%s", scenario->key);
        for (size_t each = 0; each < HT_LENGTH(criteria); each++) {
            const ht_case *best = ht_best_case(scenario, criteria[each]);
            ht_text_table_add_pair(&table, best ? best->label : "-",
                                   best ? ht_show_criterion(scenario, best, criteria[each]).text
                                        : "-");
        }
    }
    ht_text_table_flush(&table, stream);
}

void ht_overview_print(const ht_run *run, FILE *stream) {
    if (run->scenario_count < 2) {
        ht_summary_print(run, stream);
        return;
    }
    if (!ht_designs_print(run, stream) && run->scenario_count <= MOST_ROWS) {
        (run->scenario_count <= MOST_SIDE_BY_SIDE ? print_side_by_side : print_leaders)(run,
                                                                                        stream);
    }
    bool was_crowded = false;
    for (size_t index = 0; index < run->scenario_count; index++) {
        was_crowded |= ht_was_crowded(&run->scenarios[index]);
    }
    fputs(was_crowded ? "  " HT_CROWDED_NOTE "\n" : "", stream);
    for (size_t index = 0; index < run->scenario_count; index++) {
        ht_texts troubles = {0};
        ht_note_troubles(run, &run->scenarios[index], &troubles);
        for (size_t each = 0; each < troubles.count; each++) {
            fprintf(stream, "  %s: %s\n", run->scenarios[index].key, troubles.items[each]);
        }
        ht_texts_free(&troubles);
    }
}

void ht_verdicts_print(const ht_run *run, FILE *stream) {
    ht_texts notes = {0};
    ht_sweep_notes(run, &notes);
    fputc('\n', stream);
    for (size_t index = 0; index < notes.count; index++) {
        fprintf(stream, "%s\n", notes.items[index]);
    }
    for (size_t index = 0; !notes.count && index < run->scenario_count; index++) {
        ht_texts lines = {0};
        ht_add_verdict(&lines, &run->scenarios[index]);
        fprintf(stream, "%s: %s\n", run->scenarios[index].key, lines.items[0]);
        for (size_t each = 1; each < lines.count; each++) {
            fprintf(stream, "  %s\n", lines.items[each]);
        }
        ht_texts_free(&lines);
    }
    ht_texts_free(&notes);
}
