#include "tests/unit/planted.h"

#include "base/memory.h"
#include "base/os/files.h"
#include "harness/run/reduce.h"

#include <stdlib.h>

static void require(bool is_done, const ht_error *error) {
    if (!is_done) {
        fprintf(stderr, "cannot plant a run: %s\n", error->text);
        abort();
    }
}

ht_run ht_plant_run(void) {
    ht_error error;
    ht_run run;
    char *folder = ht_folder_make_temporary(&error);
    require(folder, &error);
    json_t *json = json_pack("{s:i, s:b, s:[s,s], s:{}, s:[]}", "format", HT_RUN_FORMAT, "complete",
                             true, "command", "heaptick", "run", "scenarios", "cases");
    require(ht_run_adopt(&run, folder, json, &error), &error);
    free(folder);
    ht_plant_save(&run);
    return run;
}

void ht_plant_remove(ht_run *run) {
    ht_folder_remove(run->folder);
    ht_run_close(run);
}

void ht_plant_save(ht_run *run) {
    ht_error error;
    require(ht_run_refresh(run, &error) && ht_run_save(run, &error), &error);
}

json_t *ht_plant_scenario(ht_run *run, const char *key, const char *title, size_t ticks) {
    json_t *scenario = json_pack("{s:s, s:s, s:I, s:i}", "name", key, "title", title, "ticks",
                                 (json_int_t)ticks, "warmup", 0);
    json_object_set_new(json_object_get(run->json, "scenarios"), key, scenario);
    return scenario;
}

json_t *ht_plant_case(ht_run *run, const char *key, const char *label, ht_series series) {
    return ht_plant_ended_case(run, key, label, "ok", series);
}

json_t *ht_plant_ended_case(ht_run *run, const char *key, const char *label, const char *status,
                            ht_series series) {
    ht_error error;
    json_t *cases = json_object_get(run->json, "cases");
    const ht_str96 relative = ht_str96_format("series/%zu.csv", json_array_size(cases));
    char *path = ht_run_path(run, relative.text, &error);
    require(path && ht_series_write(&series, path, &error), &error);
    free(path);
    json_t *planted = json_pack("{s:s++, s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:I}", "id", key, "/",
                                label, "scenario", key, "scenario_key", key, "backend", label,
                                "label", label, "status", status, "checksum", "0123456789abcdef",
                                "series", relative.text, "rows", (json_int_t)series.length);
    json_t *metrics = ht_json_object_at(planted, "metrics");
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        ht_json_set_number(metrics, metric->name, ht_metric_of(metric, &series, 0));
    }
    json_array_append_new(cases, planted);
    ht_series_free(&series);
    ht_plant_save(run);
    return planted;
}

ht_series ht_plant_flat_series(size_t ticks, double tick_ns, double live_bytes, double rss_bytes) {
    ht_series series = ht_series_make(ticks + 1);
    for (size_t tick = 0; tick <= ticks; tick++) {
        ht_series_column(&series, HT_TICK_NS)[tick] = tick_ns;
        ht_series_column(&series, HT_LIVE_BYTES)[tick] = live_bytes;
        ht_series_column(&series, HT_RSS_BYTES)[tick] = rss_bytes;
        ht_series_column(&series, HT_PEAK_LIVE_BYTES)[tick] = live_bytes;
        ht_series_column(&series, HT_PEAK_RSS_BYTES)[tick] = rss_bytes;
        ht_series_column(&series, HT_FRAGMENTATION)[tick] = 0;
        ht_series_column(&series, HT_WASTE)[tick] =
            rss_bytes > live_bytes ? 1 - live_bytes / rss_bytes : 0;
    }
    return series;
}
