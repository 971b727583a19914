#include "harness/report/report.h"

#include "harness/os/files.h"
#include "harness/report/page.h"
#include "harness/report/timelines.h"

#include <stdlib.h>

static ht_report_outcome add_timelines(ht_gallery *gallery, const ht_scenario_run *scenario,
                                       ht_error *error) {
    ht_chart charts[HT_TIMELINE_COUNT];
    ht_report_outcome outcome = ht_timelines_make(gallery->run, scenario, charts, error)
                                    ? HT_REPORT_WRITTEN
                                    : HT_REPORT_BAD_RUN;
    char *stem = ht_file_name_for(scenario->key);
    for (ht_timeline kind = 0; kind < HT_TIMELINE_COUNT; kind++) {
        char *name = ht_format("%s-%s", stem, ht_timeline_name(kind));
        if (outcome == HT_REPORT_WRITTEN && !ht_gallery_add(gallery, &charts[kind], name, error)) {
            outcome = HT_REPORT_FAILED;
        }
        free(name);
        ht_chart_free(&charts[kind]);
    }
    free(stem);
    return outcome;
}

static ht_report_outcome draw(ht_gallery *gallery, ht_error *error) {
    char *gnuplot_path = ht_program_path("gnuplot");
    if (!gnuplot_path) {
        ht_error_set(error,
                     "gnuplot is not installed; install it (gnuplot-nox on Debian), then run "
                     "\"heaptick report %s\"",
                     gallery->run->folder);
        return HT_REPORT_WITHOUT_CHARTS;
    }
    const bool is_drawn = ht_gallery_draw(gallery, gnuplot_path, error);
    free(gnuplot_path);
    return is_drawn ? HT_REPORT_WRITTEN : HT_REPORT_FAILED;
}

/* On entry, `error` says why the gallery is not drawn, if it is not. Success leaves it so. */
static bool save_page(const ht_gallery *gallery, const size_t *chart_starts, ht_error *error) {
    char *path = ht_run_path(gallery->run, "report.html", error);
    ht_output output;
    const bool is_open = path && ht_output_open(&output, path, error);
    free(path);
    if (!is_open) {
        return false;
    }
    if (!ht_page_write(output.stream, gallery, chart_starts, error->text, error)) {
        ht_output_discard(&output);
        return false;
    }
    return ht_output_commit(&output, error);
}

static ht_report_outcome fill(ht_gallery *gallery, size_t *chart_starts, ht_error *error) {
    for (size_t index = 0; index < gallery->run->scenario_count; index++) {
        const ht_report_outcome outcome =
            add_timelines(gallery, &gallery->run->scenarios[index], error);
        if (outcome != HT_REPORT_WRITTEN) {
            return outcome;
        }
        chart_starts[index + 1] = gallery->names.count;
    }
    /* The tables are worth having even if the charts cannot be drawn. */
    const ht_report_outcome outcome = draw(gallery, error);
    const bool is_saved =
        save_page(gallery, chart_starts, error) && ht_gallery_publish(gallery, error);
    return is_saved ? outcome : HT_REPORT_FAILED;
}

ht_report_outcome ht_report_write(const ht_run *run, unsigned formats, ht_error *error) {
    ht_gallery gallery;
    size_t *chart_starts = ht_allocate(run->scenario_count + 1, sizeof *chart_starts);
    const ht_report_outcome outcome = ht_gallery_open(&gallery, run, formats, error)
                                          ? fill(&gallery, chart_starts, error)
                                          : HT_REPORT_FAILED;
    ht_gallery_close(&gallery);
    free(chart_starts);
    return outcome;
}
