#include "tests/unit/planted.h"

#include "base/formats/json.h"
#include "base/memory.h"
#include "base/os/files.h"
#include "harness/run/reduce.h"
#include "harness/run/store/folder.h"
#include "harness/run/store/run_json.h"

#include <stdlib.h>

static void require(bool is_done, const ht_error *error) {
    if (!is_done) {
        fprintf(stderr, "cannot plant a run: %s\n", error->text);
        abort();
    }
}

ht_run ht_plant_run(void) {
    ht_error error;
    char *folder = ht_folder_make_temporary(&error);
    require(folder, &error);
    ht_run run = ht_run_make(folder);
    run.is_complete = true;
    ht_texts_split(&run.command, "heaptick run", ' ');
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
    for (size_t index = 0; index < run->scenario_count; index++) {
        for (size_t fit = 0; fit < HT_MOST_FITS; fit++) {
            ht_round_fit_free(&run->scenarios[index].fits[fit]);
            run->scenarios[index].fits[fit] = (ht_round_fit){0};
        }
    }
    require(ht_run_save(run, &error), &error);
}

ht_scenario *ht_plant_scenario(ht_run *run, const char *key, const char *title, size_t ticks) {
    ht_scenario *scenario = ht_run_find(run, key);
    scenario = scenario ? scenario : ht_run_add(run, ht_scenario_make(key));
    ht_set_text(&scenario->name, key);
    ht_set_text(&scenario->title, title);
    scenario->ticks = ticks;
    return scenario;
}

static void write_series(const ht_run *run, char **relative, ht_series *series) {
    static size_t number;
    ht_error error;
    ht_append(relative, "series/%zu.csv", number++);
    require(ht_run_write_series(run, *relative, series, &error), &error);
    ht_series_free(series);
}

ht_case *ht_plant_case(ht_run *run, const char *key, const char *label, ht_series series) {
    return ht_plant_ended_case(run, key, label, "ok", series);
}

ht_case *ht_plant_ended_case(ht_run *run, const char *key, const char *label, const char *status,
                             ht_series series) {
    ht_case *planted = ht_scenario_add_case(ht_run_find(run, key));
    ht_append(&planted->id, "%s/%s", key, label);
    ht_set_text(&planted->backend, label);
    ht_set_text(&planted->label, label);
    ht_set_text(&planted->checksum, "0123456789abcdef");
    ht_case_set_status(planted, status);
    planted->tick = planted->is_ok ? planted->tick : 0;
    planted->length = series.length;
    planted->metrics = ht_metrics_of(&series, 0, HT_TIME_KINDS | HT_UNTIMED_KINDS);
    write_series(run, &planted->series, &series);
    ht_plant_save(run);
    return planted;
}

void ht_plant_pass(const ht_run *run, ht_case *planted, ht_series series) {
    ht_pass *pass = ht_case_add_pass(planted);
    pass->metrics = ht_metrics_of(&series, 0, HT_TIME_KINDS);
    planted->summed_count = planted->pass_count;
    write_series(run, &pass->series, &series);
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
