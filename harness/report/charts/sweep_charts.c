#include "harness/judge/sweep.h"
#include "harness/report/charts/figures.h"
#include "harness/report/charts/scenario_chart.h"
#include "harness/report/description/line_styles.h"
#include "harness/run/store/folder.h"

#include <stdlib.h>

static const int LOG_AXIS_RATIO = 8;

/* ---- Curves ---- */

static double value_at(const ht_sweep_axis *axis, size_t index) {
    return axis->values[index].number;
}

/* Values that rise from 1 or above get a true scale. Any others are spaced evenly, by name. */
static bool has_scale(const ht_sweep_axis *axis) {
    bool rises = axis->unit != HT_OPTION_TEXT && axis->count > 1 && value_at(axis, 0) >= 1;
    for (size_t index = 1; index < axis->count; index++) {
        rises = rises && value_at(axis, index) > value_at(axis, index - 1);
    }
    return rises;
}

static double place_of(const ht_sweep_axis *axis, size_t index) {
    return has_scale(axis) ? value_at(axis, index) : (double)index;
}

static void name_places(const ht_sweep_axis *axis, ht_texts *names) {
    for (size_t index = 0; index < axis->count; index++) {
        ht_texts_add(names, "%s", ht_sweep_label(axis, index));
    }
}

static void add_backend(ht_chart *chart, const ht_run *run, const ht_sweep *sweep,
                        const char *label, ht_criterion criterion) {
    ht_point *points = ht_allocate(sweep->axes[0].count, sizeof *points);
    size_t count = 0;
    for (size_t index = 0; index < sweep->axes[0].count; index++) {
        const ht_case *measured = ht_case_labelled(sweep->points[index], label);
        if (measured && ht_criterion_value(sweep->points[index], measured, criterion) >= 0) {
            points[count++] = ht_criterion_point(place_of(&sweep->axes[0], index),
                                                 sweep->points[index], measured, criterion);
        }
    }
    ht_chart_add_curve(chart, HT_INTERVALS, label, ht_style_for(run, label), points, count);
}

static void mark_changes(ht_chart *chart, const ht_sweep *sweep, ht_criterion criterion) {
    const ht_sweep_axis *axis = &sweep->axes[0];
    for (size_t start = 0, end = 0; start < axis->count; start = end) {
        char names[HT_SWEEP_NAMES_BYTES];
        end = ht_sweep_stretch(sweep, 0, start, criterion, names, sizeof names);
        if (start > 0 && *names) {
            char *label = ht_format("then %s", names);
            ht_chart_add_span(chart, label, place_of(axis, start - 1), place_of(axis, start));
            free(label);
        }
    }
}

static void draw_curves(ht_chart *chart, const ht_run *run, const ht_sweep *sweep,
                        ht_criterion criterion) {
    const ht_sweep_axis *axis = &sweep->axes[0];
    ht_texts labels = {0};
    chart->x.is_log =
        has_scale(axis) && value_at(axis, axis->count - 1) >= LOG_AXIS_RATIO * value_at(axis, 0);
    chart->y.is_log = true;
    if (has_scale(axis)) {
        chart->x.unit = axis->unit;
    } else {
        name_places(axis, &chart->x_names);
    }
    for (size_t index = 0; index < axis->count; index++) {
        ht_add_labels(&labels, sweep->points[index]);
    }
    for (size_t index = 0; index < labels.count; index++) {
        add_backend(chart, run, sweep, labels.items[index], criterion);
    }
    mark_changes(chart, sweep, criterion);
    ht_texts_add(&chart->notes, "Lower is better.%s",
                 chart->mark_count
                     ? " The winner changes somewhere in a grey span, where nothing was measured."
                     : "");
    ht_texts_free(&labels);
}

/* ---- The map of winners ---- */

static void add_winner(ht_chart *chart, const ht_run *run, const ht_scenario *point,
                       ht_criterion criterion, size_t column, size_t row) {
    const ht_case *best = ht_leader(point, criterion);
    if (!best) {
        return;
    }
    char text[HT_SWEEP_NAMES_BYTES] = "";
    const ht_metric *metric = ht_criteria[criterion].metric;
    ht_text_append(text, sizeof text, "%s\n%s", best->label,
                   ht_metric_show(metric, ht_criterion_value(point, best, criterion)).text);
    for (ht_standing standing = HT_UNDECIDED; standing <= HT_LEVEL; standing++) {
        const char *joint = standing == HT_LEVEL ? "\nlevel: " : "\nundecided: ";
        for (size_t index = 0; index < point->case_count; index++) {
            if (ht_standing_at(point, &point->cases[index], criterion) == standing) {
                ht_text_append(text, sizeof text, "%s%s", joint, point->cases[index].label);
                joint = ", ";
            }
        }
    }
    ht_chart_add_cell(chart, best->label, ht_style_for(run, best->label), column, row, text);
}

static void draw_winners(ht_chart *chart, const ht_run *run, const ht_sweep *sweep,
                         ht_criterion criterion) {
    chart->y = (ht_axis){.title = sweep->axes[1].key, .unit = HT_OPTION_COUNT};
    name_places(&sweep->axes[0], &chart->x_names);
    name_places(&sweep->axes[1], &chart->y_names);
    for (size_t row = 0; row < sweep->axes[1].count; row++) {
        for (size_t column = 0; column < sweep->axes[0].count; column++) {
            add_winner(chart, run, sweep->points[column + row * sweep->axes[0].count], criterion,
                       column, row);
        }
    }
    ht_texts_add(&chart->notes,
                 "Each cell names the winner, and any backend that it is not shown to beat.");
}

static bool add_figure(const ht_run *run, const ht_sweep *sweep, const ht_sweep_measure *shown,
                       const ht_texts *drawn, ht_figure_sink sink, void *context, ht_error *error) {
    const bool is_map = sweep->axes[1].key != NULL;
    char *title =
        is_map ? ht_format("%s: %s", shown->best, sweep->name)
               : ht_format("%s against %s: %s", shown->title, sweep->axes[0].key, sweep->name);
    char *stem = ht_file_name_for(sweep->name);
    char *name = ht_format("%s-sweep-%s", stem, shown->file_name);
    ht_chart chart = ht_chart_make(
        title, (ht_axis){.title = sweep->axes[0].key, .unit = HT_OPTION_COUNT},
        (ht_axis){.title = shown->title, .unit = ht_criteria[shown->criterion].metric->unit});
    (is_map ? draw_winners : draw_curves)(&chart, run, sweep, shown->criterion);
    ht_chart_draw_only(&chart, drawn);
    const bool is_taken =
        sink(&(ht_figure){HT_FIGURE_SWEEP, name, NULL, &chart, false}, context, error);
    ht_chart_free(&chart);
    free(name);
    free(stem);
    free(title);
    return is_taken;
}

bool ht_sweep_figures(const ht_run *run, const ht_view *view, ht_figure_sink sink, void *context,
                      ht_error *error) {
    size_t count = 0;
    ht_sweep *sweeps = ht_sweeps_of(run, &count);
    ht_texts drawn = count ? ht_drawn_backends(view, run, NULL) : (ht_texts){0};
    bool is_going = true;
    for (size_t index = 0; index < count; index++) {
        for (size_t shown = 0; is_going && shown < HT_SWEEP_MEASURE_COUNT; shown++) {
            is_going = add_figure(run, &sweeps[index], &ht_sweep_measures[shown], &drawn, sink,
                                  context, error);
        }
    }
    ht_texts_free(&drawn);
    ht_sweeps_free(sweeps, count);
    return is_going;
}
