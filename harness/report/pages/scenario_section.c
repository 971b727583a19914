#include "harness/report/pages/scenario_section.h"

#include "harness/judge/contenders.h"
#include "harness/report/description/line_styles.h"
#include "harness/report/pages/about.h"
#include "harness/report/pages/detail_tables.h"
#include "harness/report/pages/html.h"
#include "harness/report/pages/page_charts.h"
#include "harness/report/tables/breaches.h"
#include "harness/report/tables/decision_tables.h"
#include "harness/report/tables/finding.h"
#include "harness/report/tables/scenario_facts.h"
#include "harness/report/tables/summary.h"

#include <stdlib.h>

void ht_put_backends(ht_document *document, const ht_run *run, const ht_scenario *scenario) {
    HT_PUT(document, "backends", NULL);
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        const char *typed = measured->backend;
        const bool is_baseline = scenario->case_count > 1 && measured == ht_baseline_case(scenario);
        char *summary = ht_duplicate(ht_backend_summary(measured));
        if (!ht_text_starts_with(measured->label, typed)) {
            ht_append(&summary, "%s(%s)", *summary ? " " : "", typed);
        }
        ht_append(&summary, "%s", is_baseline ? "; the baseline" : "");
        HT_PUT(document, "backend", measured->label, summary,
               ht_str96_format("%06x", ht_style_for(run, measured->label).colour).text);
        free(summary);
    }
    HT_PUT(document, "backends-end", NULL);
}

bool ht_put_breaches(ht_document *document, const ht_run *run, const ht_scenario *scenario,
                     ht_error *error) {
    ht_text_table table;
    const bool is_read = ht_breaches_table(&table, run, scenario, error);
    if (!is_read || !ht_text_table_rows(&table)) {
        ht_text_table_free(&table);
        return is_read;
    }
    HT_PUT(document, "breaches", "Over the budget, the worst first");
    ht_put_table(document, table);
    HT_PUT(document, "breaches-end", NULL);
    return true;
}

static void put_folded_charts(ht_document *document, const ht_scenario *scenario,
                              const char *summary, ht_figure_kind first, ht_figure_kind last,
                              bool is_open) {
    if (ht_has_charts(document, scenario, first, last)) {
        HT_PUT(document, is_open ? "open-fold" : "fold", summary);
        ht_put_charts(document, scenario, first, last);
        HT_PUT(document, "fold-end", NULL);
    }
}

static void put_single_backends(ht_document *document, const ht_scenario *scenario,
                                const ht_texts *drawn) {
    put_folded_charts(document, scenario, "Where each backend's time and memory go",
                      HT_FIGURE_PHASES, HT_FIGURE_MEMORY, false);
    put_folded_charts(document, scenario, "Heap maps", HT_FIGURE_HEAP_MAP, HT_FIGURE_HEAP_MAP,
                      false);
    if (drawn->count < scenario->case_count &&
        ht_has_charts(document, scenario, HT_FIGURE_PHASES, HT_FIGURE_HEAP_MAP)) {
        char *list = ht_texts_join(drawn, ", ");
        HT_PUT(document, "only-drawn", list);
        free(list);
    }
}

static void put_details(ht_document *document, const ht_run *run, const ht_scenario *scenario,
                        const ht_texts *drawn) {
    put_folded_charts(document, scenario, "Tick by tick", HT_FIGURE_TIMELINE, HT_FIGURE_TIMELINE,
                      run->scenario_count == 1);
    put_folded_charts(document, scenario, "Time against memory", HT_FIGURE_TRADEOFF,
                      HT_FIGURE_TRADEOFF, false);
    put_folded_charts(document, scenario, "The tail of tick times", HT_FIGURE_TAIL, HT_FIGURE_TAIL,
                      false);
    ht_put_folded_table(document, "Whole-process times, by hyperfine",
                        ht_hyperfine_table(scenario));
    ht_put_hottest(document, scenario);
    if (!document->is_brief) {
        ht_put_folded_table(document, "The scenario's keys", ht_settings_table(scenario));
    }
    ht_put_machine(document, scenario);
    put_single_backends(document, scenario, drawn);
}

static void put_grounds(ht_document *document, const ht_scenario *scenario, const ht_texts *grounds,
                        ht_text_table further) {
    ht_texts notes = {0};
    ht_texts_add_all(&notes, grounds);
    ht_work_notes(scenario, &notes);
    HT_PUT(document, "grounds", NULL);
    ht_put_list(document, &notes);
    json_t *rankings = ht_rankings_json(scenario);
    ht_put_html_data(document->body, rankings);
    json_decref(rankings);
    ht_put_table(document, further);
    ht_put_table(document, ht_program_table(scenario));
    HT_PUT(document, "fold-end", NULL);
    ht_texts_free(&notes);
}

bool ht_put_scenario(ht_document *document, const ht_run *run, const ht_scenario *scenario,
                     const ht_texts *drawn, const ht_texts *grounds, ht_error *error) {
    ht_decision_tables tables;
    ht_texts facts = {0};
    if (!ht_decision_tables_make(&tables, run, scenario, drawn, error) ||
        !ht_add_scenario_facts(&facts, run, scenario, error)) {
        ht_text_table_free(&tables.deciding);
        ht_text_table_free(&tables.further);
        return false;
    }
    char *sentences = ht_texts_join(&facts, " ");
    HT_PUT(document, "decision", NULL);
    ht_put_lead_chart(document, scenario);
    HT_PUT(document, "facts", sentences);
    if (!document->is_brief) {
        ht_put_backends(document, run, scenario);
    }
    HT_PUT(document, "decision-end", NULL);
    free(sentences);
    ht_texts_free(&facts);
    ht_put_table(document, tables.deciding);
    put_grounds(document, scenario, grounds, tables.further);
    put_details(document, run, scenario, drawn);
    return true;
}
