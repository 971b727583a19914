#include "harness/report/pages/history_page.h"

#include "harness/report/charts/chart_dir.h"
#include "harness/report/gnuplot/line_styles.h"
#include "harness/report/pages/document.h"
#include "harness/report/tables/history.h"

#include <stdlib.h>

static ht_point point_of(const ht_track *track, size_t index) {
    const double x = (double)track->runs[index];
    const double y = track->values[index];
    return (ht_point){x, y, y, y, x};
}

/* The axis may have no room for every commit, so a step names its own. */
static void mark_run(ht_chart *chart, size_t run) {
    for (size_t index = 0; index < chart->mark_count; index++) {
        if (chart->marks[index].x == (double)run) {
            return;
        }
    }
    ht_chart_add_mark(chart, ht_short_format("step at %s", chart->x_names.items[run]).text,
                      (double)run);
}

static void add_track(ht_chart *chart, const ht_track *track, const char *label, ht_pen pen) {
    ht_point *points = ht_allocate(track->count, sizeof *points);
    ht_point *rings = ht_allocate(track->step_count, sizeof *rings);
    for (size_t index = 0; index < track->count; index++) {
        points[index] = point_of(track, index);
    }
    for (size_t index = 0; index < track->step_count; index++) {
        rings[index] = point_of(track, track->steps[index].at);
        mark_run(chart, track->runs[track->steps[index].at]);
    }
    ht_chart_add_curve(chart, HT_DOTTED_LINE, label, pen, points, track->count);
    ht_chart_add_curve(chart, HT_RINGS, label, ht_limit_pen, rings, track->step_count);
}

/* What keeps the chart's earlier runs from being set against this one, or NULL. */
static const char *what_changed(const ht_chronicle *history, size_t run,
                                const ht_scenario_run *scenario, const ht_metric *metric) {
    const char *changed = ht_chronicle_break(history, run, scenario->key).what;
    for (size_t index = 0; !changed && index < scenario->case_count; index++) {
        if (ht_chronicle_method_changed(history, run, scenario->key, scenario->cases[index].id,
                                        metric)) {
            changed = "method";
        }
    }
    return changed;
}

static ht_chart make_chart(const ht_chronicle *history, const ht_scenario_run *scenario,
                           const ht_metric *metric) {
    char *title = ht_format("%s: %s", metric->name, scenario->key);
    ht_chart chart = ht_chart_make(title, (ht_axis){.title = "commit, oldest run first"},
                                   (ht_axis){.title = metric->name, .unit = metric->unit});
    free(title);
    ht_texts_add(&chart.notes, "Each dot is a run. A red ring marks the first run after a step.");
    for (size_t run = 0; run < history->count; run++) {
        ht_texts_add(&chart.x_names, "%s", history->labels.items[run]);
        const char *changed = what_changed(history, run, scenario, metric);
        if (changed) {
            ht_chart_add_mark(&chart, ht_short_format("%s changed", changed).text,
                              (double)run - 0.5);
        }
    }
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        ht_track track = ht_chronicle_track(history, scenario->key, measured->id, metric);
        add_track(&chart, &track, measured->label, ht_pen_for(&history->all, measured->label));
        ht_track_free(&track);
    }
    return chart;
}

static bool add_charts(ht_gallery *gallery, const ht_chronicle *history, const ht_texts *metrics,
                       ht_error *error) {
    bool is_added = true;
    for (size_t place = 0; place < history->all.scenario_count; place++) {
        const ht_scenario_run *scenario = &history->all.scenarios[place];
        char *stem = ht_file_name_for(scenario->key);
        for (size_t index = 0; is_added && index < metrics->count; index++) {
            ht_chart chart = make_chart(history, scenario, ht_metric_named(metrics->items[index]));
            char *name = ht_format("%s-%s", stem, metrics->items[index]);
            is_added = ht_gallery_add(gallery, &chart, name, error);
            free(name);
            ht_chart_free(&chart);
        }
        free(stem);
    }
    return is_added;
}

static void put_table(ht_document *document, const char *heading, ht_grid grid) {
    HT_PUT(document, "heading", heading);
    if (!ht_grid_rows(&grid)) {
        HT_PUT(document, "note", "None.");
    }
    ht_put_grid(document, grid);
}

static bool save_page(const ht_gallery *gallery, const ht_chronicle *history,
                      const ht_texts *metrics, ht_error *error) {
    char *path = ht_run_path(gallery->run, "history.html", error);
    ht_document document;
    const bool is_open = path && ht_document_open(&document, gallery, path, NULL, error);
    free(path);
    if (!is_open) {
        return false;
    }
    ht_put_start(&document, "heaptick history");
    put_table(&document, "Steps", ht_steps_grid(history, metrics));
    put_table(&document, "Other changes", ht_events_grid(history));
    HT_PUT(&document, "heading", "Charts");
    ht_put_charts(&document, NULL, HT_FIGURE_TIMELINE, HT_FIGURE_TIMELINE);
    put_table(&document, "Runs", ht_runs_grid(history));
    return ht_document_finish(&document, error);
}

ht_report_outcome ht_trends_write(const ht_chronicle *history, const ht_texts *metrics,
                                  const char *folder, ht_error *error) {
    ht_run destination = {.folder = ht_duplicate(folder)};
    ht_gallery gallery;
    ht_report_outcome outcome = HT_REPORT_FAILED;
    if (ht_gallery_open(&gallery, &destination, HT_FORMAT_SVG | HT_FORMAT_PNG, error) &&
        add_charts(&gallery, history, metrics, error)) {
        outcome = ht_gallery_try_to_draw(&gallery, "run this again");
        *error = gallery.why_undrawn;
        if (!save_page(&gallery, history, metrics, error) || !ht_gallery_publish(&gallery, error)) {
            outcome = HT_REPORT_FAILED;
        }
    }
    ht_gallery_close(&gallery);
    ht_run_close(&destination);
    return outcome;
}
