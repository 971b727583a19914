#include "harness/report/pages/report_page.h"

#include "base/quantity.h"
#include "harness/judge/choice.h"
#include "harness/profile/sites/run_profile.h"
#include "harness/report/pages/about.h"
#include "harness/report/pages/detail_tables.h"
#include "harness/report/pages/page_charts.h"
#include "harness/report/pages/profile_section.h"
#include "harness/report/pages/scenario_section.h"
#include "harness/report/tables/finding.h"
#include "harness/report/tables/summary.h"
#include "harness/report/tables/sweep_notes.h"

#include <stdlib.h>

/* The chosen backends, to free. */
static char *name_choice(const ht_scenario *scenario) {
    ht_case_set eligible = ht_eligible_cases(scenario);
    ht_selection choice = ht_choose(&eligible);
    char *names = ht_duplicate("");
    for (size_t index = 0; index < choice.chosen.count; index++) {
        ht_append(&names, "%s%s", index ? ", " : "", choice.chosen.cases[index]->label);
    }
    ht_selection_free(&choice);
    ht_case_set_free(&eligible);
    return names;
}

static void put_scenario_heading(ht_document *document, const ht_scenario *scenario) {
    const bool has_title = !ht_text_equal(scenario->title, scenario->name);
    char *detail =
        ht_format("%s%s%s tick%s", has_title ? scenario->title : "", has_title ? ", " : "",
                  ht_show_count((double)scenario->ticks).text, scenario->ticks == 1 ? "" : "s");
    char *choice = name_choice(scenario);
    ht_put_detailed_heading(document, scenario->key, detail, choice);
    free(choice);
    free(detail);
}

static bool put_scenarios(ht_document *document, const ht_run *run, const ht_view *view,
                          ht_error *error) {
    ht_text_table designs = ht_designs_table(run);
    if (ht_text_table_rows(&designs)) {
        HT_PUT(document, "designs", ht_designs_note(run));
    }
    ht_put_table(document, designs);
    bool is_read = true;
    for (size_t index = 0; is_read && index < run->scenario_count; index++) {
        const ht_scenario *scenario = &run->scenarios[index];
        ht_texts drawn = ht_drawn_backends(view, run, scenario);
        ht_finding finding;
        is_read = ht_finding_make(&finding, run, scenario, error);
        HT_PUT(document, "view", NULL);
        put_scenario_heading(document, scenario);
        HT_PUT(document, "advice", finding.advice);
        is_read = is_read && ht_put_breaches(document, run, scenario, error);
        ht_put_switches(document, run, scenario, &drawn);
        is_read =
            is_read && ht_put_scenario(document, run, scenario, &drawn, &finding.grounds, error);
        HT_PUT(document, "view-end", NULL);
        ht_finding_free(&finding);
        ht_texts_free(&drawn);
    }
    return is_read;
}

static bool put_sweep(ht_document *document, const ht_run *run, const ht_view *view,
                      ht_error *error) {
    ht_texts drawn = ht_drawn_backends(view, run, NULL);
    ht_texts notes = {0};
    ht_sweep_notes(run, &notes);
    HT_PUT(document, "view", NULL);
    if (notes.count) {
        ht_put_heading(document, "Across the sweep");
        HT_PUT(document, "verdicts", NULL);
        ht_put_list(document, &notes);
        HT_PUT(document, "verdicts-end", NULL);
    }
    ht_texts_free(&notes);
    ht_put_switches(document, run, NULL, &drawn);
    if (run->scenario_count) {
        ht_put_backends(document, run, run->scenarios);
    }
    ht_put_charts(document, NULL, HT_FIGURE_SWEEP, HT_FIGURE_SWEEP);
    ht_put_heading(document, "Point by point");
    bool is_read = true;
    for (size_t index = 0; is_read && index < run->scenario_count; index++) {
        const ht_scenario *scenario = &run->scenarios[index];
        ht_finding finding;
        is_read = ht_finding_make(&finding, run, scenario, error);
        document->is_brief = index > 0;
        HT_PUT(document, "point", scenario->key, finding.advice);
        is_read = is_read && ht_put_breaches(document, run, scenario, error);
        is_read =
            is_read && ht_put_scenario(document, run, scenario, &drawn, &finding.grounds, error);
        HT_PUT(document, "point-end", NULL);
        ht_finding_free(&finding);
    }
    document->is_brief = false;
    HT_PUT(document, "view-end", NULL);
    ht_texts_free(&drawn);
    return is_read;
}

/* The advice takes the place of the scenarios' verdicts. */
static bool put_measurements(ht_document *document, const ht_run *run, const ht_view *view,
                             ht_error *error) {
    ht_put_heading(document, "The measurements");
    bool is_read = true;
    for (size_t index = 0; is_read && index < run->scenario_count; index++) {
        const ht_scenario *scenario = &run->scenarios[index];
        ht_texts drawn = ht_drawn_backends(view, run, scenario);
        HT_PUT(document, "fold",
               !ht_is_profiled(scenario)
                   ? "The program itself, on each malloc"
                   : "The replay of the trace, with each change that was tried");
        HT_PUT(document, "view", NULL);
        ht_put_switches(document, run, scenario, &drawn);
        is_read = ht_put_scenario(document, run, scenario, &drawn, &(ht_texts){0}, error);
        HT_PUT(document, "view-end", NULL);
        HT_PUT(document, "fold-end", NULL);
        ht_texts_free(&drawn);
    }
    return is_read;
}

static void put_method(ht_document *document) {
    char *method = ht_format(
        "The choice goes by the time of all ticks and the peak RSS, and then by the mean RSS and "
        "the worst frames. Two backends are level in those within %g%%, %g%%, %g%% and %g%%.",
        100 * ht_criteria[HT_BY_TIME].margin, 100 * ht_criteria[HT_BY_PEAK_RSS].margin,
        100 * ht_criteria[HT_BY_MEAN_RSS].margin, 100 * ht_criteria[HT_BY_P99].margin);
    HT_PUT(document, "note", method);
    free(method);
}

bool ht_page_write(ht_document *document, const ht_run *run, const ht_view *view, ht_error *error) {
    const ht_scenario *profiled = ht_profiled_scenario(run);
    char *title =
        profiled ? ht_format("Heap profile of %s", profiled->key) : ht_duplicate("heaptick report");
    ht_put_start(document, title);
    free(title);
    ht_put_warnings(document, run);
    if (view->first_tick || view->last_tick) {
        HT_PUT(document, "tick-range", NULL);
    }
    const bool is_read = profiled ? ht_put_profile(document, run, profiled, error) &&
                                        put_measurements(document, run, view, error)
                         : run->swept_count ? put_sweep(document, run, view, error)
                                            : put_scenarios(document, run, view, error);
    ht_put_operations(document, run);
    ht_put_about(document, run, "About this run");
    if (!profiled) {
        put_method(document);
    }
    ht_put_terms(document);
    return is_read;
}
