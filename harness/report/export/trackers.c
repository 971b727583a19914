/* The formats of services that follow figures from commit to commit. A failed case is left out
 * whole: having stopped early, it would look like an improvement. */
#include "base/formats/json.h"
#include "harness/report/export/exporter.h"
#include "harness/report/export/metric_values.h"

#include <math.h>

typedef void figure_adder(json_t *document, const char *id, const ht_metric *metric,
                          ht_interval figure);

static void print_figures(const ht_run *run, json_t *document, figure_adder *add, FILE *stream) {
    for (size_t scenario = 0; scenario < run->scenario_count; scenario++) {
        for (size_t index = 0; index < run->scenarios[scenario].case_count; index++) {
            const ht_case *measured = &run->scenarios[scenario].cases[index];
            for (const ht_metric *metric = ht_metrics; measured->is_ok && metric->name; metric++) {
                const ht_interval figure = ht_figure_of(measured, metric);
                if (!isnan(figure.value)) {
                    add(document, measured->id, metric, figure);
                }
            }
        }
    }
    ht_json_print(stream, document);
    json_decref(document);
}

static void add_action_row(json_t *rows, const char *id, const ht_metric *metric,
                           ht_interval figure) {
    json_t *row = json_pack("{s:s++, s:s, s:o}", "name", id, " ", metric->name, "unit",
                            ht_unit_name(metric), "value", ht_json_from_number(figure.value));
    if (!isnan(figure.low)) {
        json_object_set_new(row, "range", json_sprintf("%.15g to %.15g", figure.low, figure.high));
    }
    json_array_append_new(rows, row);
}

static void add_bencher_measure(json_t *cases, const char *id, const ht_metric *metric,
                                ht_interval figure) {
    json_t *measure = ht_json_object_at(ht_json_object_at(cases, id), metric->name);
    ht_json_set_number(measure, "value", figure.value);
    if (!isnan(figure.low)) {
        ht_json_set_number(measure, "lower_value", figure.low);
        ht_json_set_number(measure, "upper_value", figure.high);
    }
}

bool ht_write_github_action(const ht_run *run, FILE *stream, ht_error *error) {
    (void)error;
    print_figures(run, json_array(), add_action_row, stream);
    return true;
}

bool ht_write_bencher(const ht_run *run, FILE *stream, ht_error *error) {
    (void)error;
    print_figures(run, json_object(), add_bencher_measure, stream);
    return true;
}
