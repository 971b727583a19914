/* One row for each case and metric, with a column for each swept key. */
#include "base/formats/escape.h"
#include "base/memory.h"
#include "harness/report/export/exporter.h"
#include "harness/report/export/metric_values.h"

#include <math.h>

static ht_texts swept_keys(const ht_run *run) {
    ht_texts keys = {0};
    for (size_t index = 0; index < run->scenario_count; index++) {
        const ht_pairs *params = &run->scenarios[index].params;
        for (size_t param = 0; param < params->count; param++) {
            ht_texts_add_once(&keys, params->items[param].key);
        }
    }
    return keys;
}

static void put_text(FILE *stream, const char *text) {
    fputc(',', stream);
    ht_put_csv(stream, text);
}

static void put_number(FILE *stream, double value) {
    fputc(',', stream);
    if (!isnan(value)) {
        fprintf(stream, "%.15g", value);
    }
}

static void put_row(FILE *stream, const ht_scenario *scenario, const ht_case *measured,
                    const ht_texts *keys, const ht_metric *metric) {
    const ht_interval figure = ht_figure_of(measured, metric);
    if (isnan(figure.value)) {
        return;
    }
    ht_put_csv(stream, measured->id);
    put_text(stream, scenario->name);
    put_text(stream, measured->label);
    put_text(stream, measured->status);
    put_text(stream, metric->name);
    put_text(stream, ht_unit_name(metric));
    put_number(stream, figure.value);
    put_number(stream, figure.low);
    put_number(stream, figure.high);
    for (size_t index = 0; index < keys->count; index++) {
        const ht_pair *value = ht_pairs_find(&scenario->params, keys->items[index]);
        if (value && value->text) {
            put_text(stream, value->text);
        } else {
            put_number(stream, value ? value->number : NAN);
        }
    }
    fputc('\n', stream);
}

bool ht_write_csv(const ht_run *run, FILE *stream, ht_error *error) {
    (void)error;
    ht_texts keys = swept_keys(run);
    fputs("id,scenario,backend,status,metric,unit,value,low,high", stream);
    for (size_t index = 0; index < keys.count; index++) {
        put_text(stream, keys.items[index]);
    }
    fputc('\n', stream);
    for (size_t place = 0; place < run->scenario_count; place++) {
        const ht_scenario *scenario = &run->scenarios[place];
        for (size_t index = 0; index < scenario->case_count; index++) {
            for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
                put_row(stream, scenario, &scenario->cases[index], &keys, metric);
            }
        }
    }
    ht_texts_free(&keys);
    return true;
}
