#include "harness/report/pages/report.h"

#include "harness/profile/sites/run_profile.h"
#include "harness/report/pages/report_page.h"
#include "harness/run/store/folder.h"

#include <stdlib.h>

/* A sweep may have hundreds of points, and its own charts tell their story. */
enum { MOST_CHARTED_POINTS = 3 };

static bool add_profile_figures(ht_chart_dir *charts, const ht_scenario *profiled,
                                const ht_view *view, ht_error *error) {
    charts->scenario = profiled;
    ht_profile profile;
    if (!ht_scenario_read_shown_profile(charts->run, profiled, &profile, error)) {
        return false;
    }
    const bool is_added =
        ht_profile_figures(&profile, profiled->key, view, ht_chart_dir_take, charts, error);
    ht_profile_free(&profile);
    return is_added;
}

static bool add_figures(ht_chart_dir *charts, const ht_run *run, const ht_view *view,
                        ht_error *error) {
    const ht_scenario *profiled = ht_profiled_scenario(run);
    const bool is_sweep = run->swept_count > 0;
    if (!ht_sweep_figures(run, view, ht_chart_dir_take, charts, error) ||
        (profiled && !add_profile_figures(charts, profiled, view, error))) {
        return false;
    }
    for (size_t index = 0; index < run->scenario_count; index++) {
        charts->scenario = &run->scenarios[index];
        if ((!is_sweep || index < MOST_CHARTED_POINTS) &&
            !ht_scenario_figures(run, charts->scenario, view, !is_sweep && !profiled,
                                 ht_chart_dir_take, charts, error)) {
            return false;
        }
    }
    return true;
}

static ht_report_outcome save_documents(const ht_chart_dir *charts, const ht_view *view,
                                        ht_error *error) {
    char *page_path = ht_run_path(charts->run, "report.html", error);
    char *markdown_path = page_path ? ht_run_path(charts->run, "report.md", error) : NULL;
    ht_document document;
    const bool is_open =
        markdown_path && ht_document_open(&document, charts, page_path, markdown_path, error);
    free(markdown_path);
    free(page_path);
    if (!is_open) {
        return HT_REPORT_FAILED;
    }
    if (!ht_page_write(&document, charts->run, view, error)) {
        ht_document_discard(&document);
        return HT_REPORT_BAD_RUN;
    }
    return ht_document_finish(&document, error) ? HT_REPORT_WRITTEN : HT_REPORT_FAILED;
}

static ht_report_outcome fill(ht_chart_dir *charts, const ht_view *view, ht_error *error) {
    if (!add_figures(charts, charts->run, view, error)) {
        return charts->has_failed_write ? HT_REPORT_FAILED : HT_REPORT_BAD_RUN;
    }
    char *remedy = ht_format("run \"heaptick report %s\"", charts->run->folder);
    const ht_report_outcome drawing = ht_chart_dir_try_to_draw(charts, remedy);
    free(remedy);
    const ht_report_outcome saving = save_documents(charts, view, error);
    if (saving != HT_REPORT_WRITTEN) {
        return saving;
    }
    *error = charts->why_undrawn;
    return ht_chart_dir_publish(charts, error) ? drawing : HT_REPORT_FAILED;
}

ht_report_outcome ht_report_write(const ht_run *run, unsigned formats, const ht_view *view,
                                  ht_error *error) {
    ht_chart_dir charts;
    const ht_report_outcome outcome = ht_chart_dir_open(&charts, run, formats, error)
                                          ? fill(&charts, view, error)
                                          : HT_REPORT_FAILED;
    ht_chart_dir_close(&charts);
    return outcome;
}
