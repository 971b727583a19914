/* Google Benchmark's JSON. A timing pass is a repetition of one iteration. */
#include "base/formats/json.h"
#include "harness/report/export/exporter.h"
#include "harness/report/export/metric_values.h"
#include "harness/run/case_spread.h"

#include <math.h>
#include <stdlib.h>

/* compare.py needs a cpu_time. heaptick reads only the wall clock, so that stands for both. */
static json_t *add_row(json_t *rows, const ht_case *measured, const char *type, size_t repetitions,
                       double ns) {
    json_t *row =
        json_pack("{s:s, s:s, s:s, s:I, s:i, s:i, s:f, s:f, s:s}", "name", measured->id, "run_name",
                  measured->id, "run_type", type, "repetitions", (json_int_t)repetitions, "threads",
                  1, "iterations", 1, "real_time", ns, "cpu_time", ns, "time_unit", "ns");
    json_array_append_new(rows, row);
    return row;
}

static void add_counters(json_t *row, const ht_case *measured, size_t pass) {
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        const double value = metric->kind == HT_OF_TIME
                                 ? measured->passes[pass].metrics.at[metric->place]
                                 : ht_case_metric(measured, metric);
        if (!isnan(value)) {
            ht_json_set_number(row, metric->name, value);
        }
    }
}

static void add_aggregate(json_t *rows, const ht_case *measured, const char *name, size_t count,
                          double ns) {
    json_t *row = add_row(rows, measured, "aggregate", count, ns);
    json_object_set_new(row, "name", json_sprintf("%s_%s", measured->id, name));
    ht_json_set_number(row, "iterations", (double)count);
    ht_json_set_text(row, "aggregate_name", name);
    ht_json_set_text(row, "aggregate_unit", "time");
}

static void add_aggregates(json_t *rows, const ht_case *measured, double *times, size_t count) {
    double mean = 0;
    double squares = 0;
    for (size_t index = 0; index < count; index++) {
        mean += times[index] / (double)count;
    }
    for (size_t index = 0; index < count; index++) {
        squares += (times[index] - mean) * (times[index] - mean);
    }
    add_aggregate(rows, measured, "mean", count, mean);
    add_aggregate(rows, measured, "median", count, ht_median(times, count));
    add_aggregate(rows, measured, "stddev", count, sqrt(squares / (double)(count - 1)));
}

static void add_case(json_t *rows, const ht_case *measured) {
    size_t count = 0;
    double *times = ht_pass_values(measured, HT_METRIC(total_ns), &count);
    for (size_t pass = 0; pass < measured->summed_count; pass++) {
        const double ns = measured->passes[pass].metrics.total_ns;
        if (ns >= 0) {
            json_t *row = add_row(rows, measured, "iteration", count, ns);
            ht_json_set_number(row, "repetition_index", (double)pass);
            add_counters(row, measured, pass);
        }
    }
    if (count > 1) {
        add_aggregates(rows, measured, times, count);
    }
    free(times);
}

bool ht_write_gbench(const ht_run *run, FILE *stream, ht_error *error) {
    (void)error;
    json_t *document =
        json_pack("{s:{s:s, s:s, s:I}, s:[]}", "context", "date", run->started, "executable",
                  "heaptick", "num_cpus", (json_int_t)run->machine.cores, "benchmarks");
    for (size_t scenario = 0; scenario < run->scenario_count; scenario++) {
        for (size_t index = 0; index < run->scenarios[scenario].case_count; index++) {
            const ht_case *measured = &run->scenarios[scenario].cases[index];
            if (measured->is_ok) {
                add_case(json_object_get(document, "benchmarks"), measured);
            }
        }
    }
    ht_json_print(stream, document);
    json_decref(document);
    return true;
}
