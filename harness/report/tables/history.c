#include "harness/report/tables/history.h"

#include <stdlib.h>

static void start_row(ht_text_table *table, const ht_run_history *history, size_t run,
                      const char *subject) {
    ht_text_table_add(table, "%zu", run + 1);
    ht_text_table_add(table, "%s", history->labels.items[run]);
    ht_text_table_add(table, "%s", subject);
}

static void add_steps(ht_text_table *table, const ht_run_history *history, const char *key,
                      const char *id, const ht_metric *metric) {
    ht_track track = ht_history_track(history, key, id, metric);
    for (const ht_step *step = track.steps; step < track.steps + track.step_count; step++) {
        start_row(table, history, track.runs[step->at], id);
        ht_text_table_add(table, "%s", metric->name);
        ht_text_table_add(table, "%s", ht_metric_show(metric, step->before).text);
        ht_text_table_add(table, "%s", ht_metric_show(metric, step->after).text);
        if (step->before > 0) {
            const double percent = (step->after / step->before - 1) * 100;
            ht_text_table_add(table, percent < 100 ? "%+.3g%%%s" : "%+.0f%%%s", percent,
                              step->is_too_new ? ", too new to be sure" : "");
        } else {
            ht_text_table_add(table, "from zero");
        }
    }
    ht_track_free(&track);
}

ht_text_table ht_steps_table(const ht_run_history *history, const ht_texts *metrics) {
    ht_text_table table = ht_text_table_make("rlllrrr", "run|commit|case|metric|before|after|step");
    for (size_t place = 0; place < history->all.scenario_count; place++) {
        const ht_scenario *scenario = &history->all.scenarios[place];
        for (size_t index = 0; index < scenario->case_count; index++) {
            for (size_t metric = 0; metric < metrics->count; metric++) {
                add_steps(&table, history, scenario->key, scenario->cases[index].id,
                          ht_metric_named(metrics->items[metric]));
            }
        }
    }
    return table;
}

static void add_case_event(ht_text_table *table, const ht_run_history *history, size_t run,
                           const char *key, const char *id) {
    const ht_case *then = ht_history_case(history, run - 1, key, id);
    const ht_case *now = ht_history_case(history, run, key, id);
    const char *before = then ? then->status : "absent";
    const char *after = now ? now->status : "absent";
    if (!ht_text_equal(before, after)) {
        start_row(table, history, run, id);
        ht_text_table_add(table, "was %s, now %s", before, after);
    }
    char *options = ht_history_option_changes(history, run, key, id);
    if (options) {
        start_row(table, history, run, id);
        ht_text_table_add(table, "options changed: %s", options);
    }
    free(options);
}

static void add_warnings(ht_text_table *table, const ht_run_history *history, size_t run) {
    if (ht_ran_on_busy_machine(&history->runs[run])) {
        start_row(table, history, run, "machine");
        ht_text_table_add(table, "it was busy, so no step in time is judged by this run");
    }
}

ht_text_table ht_events_table(const ht_run_history *history) {
    ht_text_table table = ht_text_table_make("rlll", "run|commit|where|what happened");
    for (size_t run = 0; run < history->count; run++) {
        add_warnings(&table, history, run);
        if (!run) {
            continue;
        }
        for (size_t place = 0; place < history->all.scenario_count; place++) {
            const ht_scenario *scenario = &history->all.scenarios[place];
            const ht_break change = ht_history_break(history, run, scenario->key);
            if (change.what) {
                start_row(&table, history, run, scenario->key);
                ht_text_table_add(&table, "%s changed: %s", change.what, change.key);
                ht_text_make_printable(table.cells.items[table.cells.count - 1]);
            }
            for (size_t index = 0; index < scenario->case_count; index++) {
                add_case_event(&table, history, run, scenario->key, scenario->cases[index].id);
            }
        }
    }
    return table;
}

ht_text_table ht_runs_table(const ht_run_history *history) {
    ht_text_table table = ht_text_table_make("rllll", "run|commit|started|folder|warnings");
    for (size_t index = 0; index < history->count; index++) {
        const ht_run *run = &history->runs[index];
        start_row(&table, history, index, run->started);
        ht_text_table_add(&table, "%s%s", run->folder, run->is_complete ? "" : " (incomplete)");
        char *text = ht_texts_join(&run->warnings, " ");
        ht_text_table_add(&table, "%s", text);
        free(text);
    }
    return table;
}
