#include "harness/report/pages/report_page.h"

#include "base/quantity.h"
#include "harness/analysis/choice.h"
#include "harness/analysis/finding.h"
#include "harness/report/pages/about.h"
#include "harness/report/pages/detail_tables.h"
#include "harness/report/pages/profile_section.h"
#include "harness/report/tables/summary.h"
#include "harness/report/tables/sweep_notes.h"
#include "harness/store/run_profile.h"

#include <stdlib.h>

static ht_str96 anchor_of(size_t index) {
    return ht_str96_format("scenario-%zu", index + 1);
}

static void put_overview(ht_document *document, const ht_run *run, const ht_finding *findings) {
    HT_PUT(document, "overview", NULL);
    for (size_t index = 0; index < run->scenario_count; index++) {
        HT_PUT(document, "overview-entry", run->scenarios[index].key, findings[index].advice,
               anchor_of(index).text);
    }
    HT_PUT(document, "overview-end", NULL);
    ht_put_table_under(document, "designs", ht_designs_table(run));
}

static void put_figures(ht_document *document, const ht_scenario_run *scenario) {
    ht_put_table(document, ht_summary_table(scenario));
    ht_texts notes = {0};
    ht_work_notes(scenario, &notes);
    for (size_t index = 0; index < notes.count; index++) {
        HT_PUT(document, "note", notes.items[index]);
    }
    ht_texts_free(&notes);
    ht_put_table(document, ht_program_table(scenario));
}

/* A folded section has its heading as the fold's summary. */
static void put_section(ht_document *document, const ht_scenario_run *scenario, const char *heading,
                        ht_figure_kind first, ht_figure_kind last) {
    const bool is_folded = first >= HT_FIGURE_PHASES;
    if (!ht_has_charts(document, scenario, first, last)) {
        return;
    }
    HT_PUT(document, is_folded ? "fold" : "subheading", heading);
    ht_put_charts(document, scenario, first, last);
    if (is_folded) {
        HT_PUT(document, "fold-end", NULL);
    }
}

static bool put_scenario(ht_document *document, const ht_run *run, size_t index,
                         const ht_finding *finding, ht_error *error) {
    const ht_scenario_run *scenario = &run->scenarios[index];
    const bool has_title = !ht_text_equal(scenario->title, scenario->name);
    char *detail =
        ht_format("%s%s%s tick%s", has_title ? scenario->title : "", has_title ? ", " : "",
                  ht_show_count((double)scenario->ticks).text, scenario->ticks == 1 ? "" : "s");
    HT_PUT(document, "scenario", scenario->key, detail, anchor_of(index).text);
    free(detail);
    HT_PUT(document, "advice", finding->advice);
    ht_put_list(document, &finding->grounds);
    put_figures(document, scenario);
    put_section(document, scenario, "Time against memory", HT_FIGURE_TRADEOFF, HT_FIGURE_TRADEOFF);
    put_section(document, scenario, "Tick by tick", HT_FIGURE_TIMELINE, HT_FIGURE_TIMELINE);
    put_section(document, scenario, "The tail of tick times", HT_FIGURE_TAIL, HT_FIGURE_TAIL);
    if (!ht_put_worst_ticks(document, run, scenario, error)) {
        return false;
    }
    put_section(document, scenario, "Where each backend's time and memory go", HT_FIGURE_PHASES,
                HT_FIGURE_MEMORY);
    put_section(document, scenario, "Heap maps", HT_FIGURE_HEAP_MAP, HT_FIGURE_HEAP_MAP);
    ht_put_table_under(document, "hyperfine", ht_hyperfine_table(scenario));
    ht_put_hottest(document, scenario);
    ht_put_machine(document, scenario);
    return true;
}

static bool put_scenarios(ht_document *document, const ht_run *run, const ht_finding *findings,
                          ht_error *error) {
    if (run->scenario_count > 1) {
        put_overview(document, run, findings);
    }
    ht_put_switches(document, run);
    for (size_t index = 0; index < run->scenario_count; index++) {
        if (!put_scenario(document, run, index, &findings[index], error)) {
            return false;
        }
    }
    return true;
}

static void put_sweep(ht_document *document, const ht_run *run, const ht_finding *findings) {
    ht_texts notes = {0};
    ht_sweep_notes(run, &notes);
    if (notes.count) {
        HT_PUT(document, "heading", "Across the sweep");
    }
    ht_put_list(document, &notes);
    ht_texts_free(&notes);
    ht_put_switches(document, run);
    ht_put_charts(document, NULL, HT_FIGURE_SWEEP, HT_FIGURE_SWEEP);
    HT_PUT(document, "heading", "Point by point");
    for (size_t index = 0; index < run->scenario_count; index++) {
        const ht_scenario_run *scenario = &run->scenarios[index];
        HT_PUT(document, "point", scenario->key, findings[index].advice);
        ht_put_list(document, &findings[index].grounds);
        put_figures(document, scenario);
        ht_put_charts(document, scenario, HT_FIGURE_TRADEOFF, HT_FIGURE_TAIL);
        ht_put_table_under(document, "hyperfine", ht_hyperfine_table(scenario));
        ht_put_hottest(document, scenario);
        ht_put_machine(document, scenario);
        HT_PUT(document, "point-end", NULL);
    }
}

/* The advice takes the place of the scenarios' verdicts. */
static void put_measurements(ht_document *document, const ht_run *run) {
    HT_PUT(document, "heading", "The measurements");
    for (size_t index = 0; index < run->scenario_count; index++) {
        const ht_scenario_run *scenario = &run->scenarios[index];
        HT_PUT(document, "fold",
               ht_is_program_run(scenario)
                   ? "The program itself, on each malloc"
                   : "The replay of the trace, with each change that was tried");
        put_figures(document, scenario);
        ht_put_charts(document, scenario, HT_FIGURE_TRADEOFF, HT_FIGURE_TAIL);
        ht_put_machine(document, scenario);
        HT_PUT(document, "fold-end", NULL);
    }
    ht_texts legend = {0};
    ht_texts_split(&legend, ht_summary_legend, '\n');
    HT_PUT(document, "fold", "How to read those tables");
    ht_put_list(document, &legend);
    HT_PUT(document, "fold-end", NULL);
    ht_texts_free(&legend);
    HT_PUT(document, "fold", "The command, the machine and the build");
    ht_put_about(document, run, "About this run");
    HT_PUT(document, "fold-end", NULL);
}

static bool write_profile_page(ht_document *document, const ht_run *run,
                               const ht_scenario_run *profiled, ht_error *error) {
    char *title = ht_format("Heap profile of %s", profiled->key);
    ht_put_start(document, title);
    free(title);
    ht_put_warnings(document, run);
    if (!ht_put_profile(document, run, profiled, error)) {
        return false;
    }
    put_measurements(document, run);
    return true;
}

static void put_legend(ht_document *document) {
    ht_texts legend = {0};
    ht_texts_add(&legend,
                 "The choice goes by the time of all ticks and the peak RSS, and then by the mean "
                 "RSS and the worst frames. Two backends are level in those within %g%%, %g%%, "
                 "%g%% and %g%%.",
                 100 * ht_criteria[HT_BY_TIME].margin, 100 * ht_criteria[HT_BY_PEAK_RSS].margin,
                 100 * ht_criteria[HT_BY_MEAN_RSS].margin, 100 * ht_criteria[HT_BY_P99].margin);
    ht_texts_split(&legend, ht_summary_legend, '\n');
    HT_PUT(document, "heading", "Reading this report");
    ht_put_list(document, &legend);
    ht_texts_free(&legend);
}

bool ht_page_write(ht_document *document, const ht_run *run, ht_error *error) {
    if (ht_profiled_scenario(run)) {
        return write_profile_page(document, run, ht_profiled_scenario(run), error);
    }
    ht_finding *findings = ht_allocate(run->scenario_count, sizeof *findings);
    bool is_read = true;
    for (size_t index = 0; is_read && index < run->scenario_count; index++) {
        is_read = ht_finding_make(&findings[index], run, &run->scenarios[index], error);
    }
    ht_put_start(document, "heaptick report");
    ht_put_warnings(document, run);
    if (is_read && json_object_get(run->json, "sweep")) {
        put_sweep(document, run, findings);
    } else if (is_read) {
        is_read = put_scenarios(document, run, findings, error);
    }
    ht_put_operations(document, run);
    put_legend(document);
    ht_put_about(document, run, "About this run");
    for (size_t index = 0; index < run->scenario_count; index++) {
        ht_finding_free(&findings[index]);
    }
    free(findings);
    return is_read;
}
