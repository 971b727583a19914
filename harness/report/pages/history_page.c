#include "harness/report/pages/history_page.h"

#include "harness/report/charts/chart_dir.h"
#include "harness/report/description/line_styles.h"
#include "harness/report/pages/page_charts.h"
#include "harness/report/tables/history.h"
#include "harness/run/store/fields.h"
#include "harness/run/store/folder.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static ht_point point_of(const ht_track *track, size_t index) {
    const double x = (double)track->runs[index];
    const double y = track->values[index];
    return (ht_point){x, y, y, y, x};
}

/* The axis may have no room for every commit, so a step names its own. */
static void mark_run(ht_chart *chart, size_t run) {
    for (size_t index = 0; index < chart->mark_count; index++) {
        if (chart->marks[index].x == (double)run && !(chart->marks[index].to > 0)) {
            return;
        }
    }
    ht_chart_add_mark(chart, ht_str96_format("step at %s", chart->x_names.items[run]).text,
                      (double)run);
}

static void add_track(ht_chart *chart, const ht_track *track, const char *label,
                      ht_line_style style) {
    ht_point *points = ht_allocate(track->count, sizeof *points);
    ht_point *rings = ht_allocate(track->step_count, sizeof *rings);
    for (size_t index = 0; index < track->count; index++) {
        points[index] = point_of(track, index);
    }
    for (size_t index = 0; index < track->step_count; index++) {
        rings[index] = point_of(track, track->steps[index].at);
        mark_run(chart, track->runs[track->steps[index].at]);
    }
    ht_chart_add_curve(chart, HT_DOTTED_LINE, label, style, points, track->count);
    if (track->count) {
        const ht_tick_values by_run = {0, 1, chart->x_names.count,
                                       ht_allocate(chart->x_names.count, sizeof(double))};
        for (size_t run = 0, index = 0; run < by_run.count; run++) {
            by_run.values[run] =
                index < track->count && track->runs[index] == run ? track->values[index++] : NAN;
        }
        ht_curve_keep_ticks(&chart->curves[chart->curve_count - 1], by_run);
        free(by_run.values);
    }
    ht_chart_add_curve(chart, HT_RINGS, label, ht_limit_style, rings, track->step_count);
}

/* What keeps the chart's earlier runs from being set against this one, or NULL. */
static const char *what_changed(const ht_run_history *history, size_t run,
                                const ht_scenario *scenario) {
    const char *changed = ht_history_break(history, run, scenario->key).what;
    for (size_t index = 0; !changed && index < scenario->case_count; index++) {
        char *options =
            ht_history_option_changes(history, run, scenario->key, scenario->cases[index].id);
        changed = options ? "options" : changed;
        free(options);
    }
    return changed;
}

static ht_chart make_chart(const ht_run_history *history, const ht_scenario *scenario,
                           const ht_metric *metric) {
    char *title = ht_format("%s: %s", metric->words, scenario->key);
    ht_chart chart = ht_chart_make(title, (ht_axis){.title = "commit, oldest run first"},
                                   (ht_axis){.title = metric->words, .unit = metric->unit});
    chart.title[0] = (char)toupper((unsigned char)chart.title[0]);
    free(title);
    ht_texts_add(&chart.notes, "Each dot is a run. A red ring marks the first run after a step.");
    for (size_t run = 0; run < history->count; run++) {
        ht_texts_add(&chart.x_names, "%s", history->labels.items[run]);
        const char *changed = what_changed(history, run, scenario);
        if (changed) {
            ht_chart_add_mark(&chart, ht_str96_format("%s changed", changed).text,
                              (double)run - 0.5);
        }
        if (metric->kind == HT_OF_TIME && ht_ran_on_busy_machine(&history->runs[run])) {
            ht_chart_add_span(&chart, "busy machine", (double)run - 0.4, (double)run + 0.4);
        }
    }
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        ht_track track = ht_history_track(history, scenario->key, measured->id, metric);
        add_track(&chart, &track, measured->label, ht_style_for(&history->all, measured->label));
        ht_track_free(&track);
    }
    return chart;
}

static bool add_charts(ht_chart_dir *charts, const ht_run_history *history, const ht_texts *metrics,
                       ht_error *error) {
    bool is_added = true;
    for (size_t place = 0; place < history->all.scenario_count; place++) {
        const ht_scenario *scenario = &history->all.scenarios[place];
        char *stem = ht_file_name_for(scenario->key);
        for (size_t index = 0; is_added && index < metrics->count; index++) {
            ht_chart chart = make_chart(history, scenario, ht_metric_named(metrics->items[index]));
            char *name = ht_format("%s-%s", stem, metrics->items[index]);
            is_added = ht_chart_dir_take(
                &(ht_figure){HT_FIGURE_TIMELINE, name, NULL, &chart, false}, charts, error);
            free(name);
            ht_chart_free(&chart);
        }
        free(stem);
    }
    return is_added;
}

static void put_table(ht_document *document, const char *heading, ht_text_table table) {
    ht_put_heading(document, heading);
    if (!ht_text_table_rows(&table)) {
        HT_PUT(document, "note", "None.");
    }
    ht_put_table(document, table);
}

static bool save_page(const ht_chart_dir *charts, const ht_run_history *history,
                      const ht_texts *metrics, ht_error *error) {
    char *path = ht_run_path(charts->run, "history.html", error);
    ht_document document;
    const bool is_open = path && ht_document_open(&document, charts, path, NULL, error);
    free(path);
    if (!is_open) {
        return false;
    }
    ht_put_start(&document, "heaptick history");
    put_table(&document, "Steps", ht_steps_table(history, metrics));
    put_table(&document, "Other changes", ht_events_table(history));
    ht_put_heading(&document, "Charts");
    HT_PUT(&document, "view", NULL);
    ht_put_charts(&document, NULL, HT_FIGURE_TIMELINE, HT_FIGURE_TIMELINE);
    HT_PUT(&document, "view-end", NULL);
    put_table(&document, "Runs", ht_runs_table(history));
    return ht_document_finish(&document, error);
}

ht_report_outcome ht_history_page_write(const ht_run_history *history, const ht_texts *metrics,
                                        const char *folder, ht_error *error) {
    ht_run destination = {.folder = ht_duplicate(folder)};
    ht_chart_dir charts;
    ht_report_outcome outcome = HT_REPORT_FAILED;
    if (ht_chart_dir_open(&charts, &destination, HT_FORMAT_SVG | HT_FORMAT_PNG, error) &&
        add_charts(&charts, history, metrics, error)) {
        outcome = ht_chart_dir_try_to_draw(&charts, "run this again");
        *error = charts.why_undrawn;
        if (!save_page(&charts, history, metrics, error) || !ht_chart_dir_publish(&charts, error)) {
            outcome = HT_REPORT_FAILED;
        }
    }
    ht_chart_dir_close(&charts);
    ht_run_close(&destination);
    return outcome;
}
