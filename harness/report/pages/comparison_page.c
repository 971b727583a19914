#include "harness/report/pages/comparison_page.h"

#include "harness/report/charts/recording_overlay.h"
#include "harness/report/pages/about.h"
#include "harness/report/pages/page_charts.h"
#include "harness/report/tables/comparison.h"
#include "harness/run/store/fields.h"

#include <stdlib.h>

static bool add_figures(ht_chart_dir *charts, const ht_comparison *comparison, ht_error *error) {
    if (!comparison->next) {
        return ht_recording_figures(comparison->profiles, ht_chart_dir_take, charts, error);
    }
    for (size_t index = 0; index < comparison->next->scenario_count; index++) {
        charts->scenario = &comparison->next->scenarios[index];
        const ht_scenario *before = ht_run_find(comparison->base, charts->scenario->key);
        if (before && !ht_comparison_figures(comparison->base, before, comparison->next,
                                             charts->scenario, ht_chart_dir_take, charts, error)) {
            return false;
        }
    }
    return true;
}

/* The gravest cases come first. */
static void put_verdict(ht_document *document, const ht_comparison *comparison) {
    HT_PUT(document, comparison->judgement >= HT_NOT_COMPARABLE ? "bad-verdict" : "advice",
           ht_str96_format("%s.", ht_comparison_headline(comparison).text).text);
    ht_put_list(document, &comparison->obstacles);
    ht_put_list(document, &comparison->notes);
    for (size_t judgement = HT_JUDGEMENT_COUNT; judgement-- > 0;) {
        for (size_t index = 0; index < comparison->case_count; index++) {
            const ht_case_comparison *result = &comparison->cases[index];
            if (result->judgement == judgement && ht_comparison_has_details(result)) {
                HT_PUT(document, "case", result->id, ht_standing_name(result->judgement));
                ht_put_list(document, &result->findings);
                ht_put_table(document, ht_comparison_changes(result));
            }
        }
    }
    if (comparison->next) {
        ht_put_heading(document, "All cases");
        HT_PUT(document, "stored-times", NULL);
    } else {
        ht_put_heading(document, "Summary");
    }
    ht_put_table(document, ht_comparison_cases(comparison));
}

static bool save_page(const ht_chart_dir *charts, const ht_comparison *comparison, const char *path,
                      ht_error *error) {
    ht_document document;
    if (!ht_document_open(&document, charts, path, NULL, error)) {
        return false;
    }
    ht_put_start(&document, "heaptick compare");
    put_verdict(&document, comparison);
    if (!comparison->next) {
        HT_PUT(&document, "view", NULL);
        ht_put_charts(&document, NULL, HT_FIGURE_TIMELINE, HT_FIGURE_TIMELINE);
        HT_PUT(&document, "view-end", NULL);
        return ht_document_finish(&document, error);
    }
    for (size_t index = 0; index < comparison->next->scenario_count; index++) {
        const ht_scenario *scenario = &comparison->next->scenarios[index];
        if (ht_has_charts(&document, scenario, HT_FIGURE_TRADEOFF, HT_FIGURE_HEAP_MAP)) {
            HT_PUT(&document, "view", NULL);
            ht_put_heading(&document, scenario->key);
            ht_put_switches(&document, comparison->next, scenario, NULL);
            ht_put_charts(&document, scenario, HT_FIGURE_TRADEOFF, HT_FIGURE_HEAP_MAP);
            HT_PUT(&document, "view-end", NULL);
        }
    }
    ht_put_about(&document, comparison->base, "About the base run");
    ht_put_warnings(&document, comparison->base);
    ht_put_about(&document, comparison->next, "About the new run");
    ht_put_warnings(&document, comparison->next);
    return ht_document_finish(&document, error);
}

ht_report_outcome ht_comparison_page_write(const ht_comparison *comparison, const char *path,
                                           ht_error *error) {
    ht_run scratch = {.folder = ht_folder_make_temporary(error)};
    if (!scratch.folder) {
        return HT_REPORT_FAILED;
    }
    ht_chart_dir charts;
    ht_report_outcome outcome = HT_REPORT_FAILED;
    if (ht_chart_dir_open(&charts, &scratch, HT_FORMAT_SVG, error) &&
        add_figures(&charts, comparison, error)) {
        outcome = ht_chart_dir_try_to_draw(&charts, "run this again");
        *error = charts.why_undrawn;
        outcome = save_page(&charts, comparison, path, error) ? outcome : HT_REPORT_FAILED;
    }
    ht_chart_dir_close(&charts);
    ht_folder_remove(scratch.folder);
    ht_run_close(&scratch);
    return outcome;
}
