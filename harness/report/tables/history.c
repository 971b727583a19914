#include "harness/report/tables/history.h"

#include "harness/store/methods.h"

static void start_row(ht_grid *grid, const ht_chronicle *history, size_t run, const char *subject) {
    ht_grid_add(grid, "%zu", run + 1);
    ht_grid_add(grid, "%s", history->labels.items[run]);
    ht_grid_add(grid, "%s", subject);
}

static void add_steps(ht_grid *grid, const ht_chronicle *history, const char *key, const char *id,
                      const ht_metric *metric) {
    ht_track track = ht_chronicle_track(history, key, id, metric);
    for (const ht_step *step = track.steps; step < track.steps + track.step_count; step++) {
        start_row(grid, history, track.runs[step->at], id);
        ht_grid_add(grid, "%s", metric->name);
        ht_grid_add(grid, "%s", ht_metric_show(metric, step->before).text);
        ht_grid_add(grid, "%s", ht_metric_show(metric, step->after).text);
        if (step->before > 0) {
            const double percent = (step->after / step->before - 1) * 100;
            ht_grid_add(grid, percent < 100 ? "%+.3g%%" : "%+.0f%%", percent);
        } else {
            ht_grid_add(grid, "from zero");
        }
    }
    ht_track_free(&track);
}

ht_grid ht_steps_grid(const ht_chronicle *history, const ht_texts *metrics) {
    ht_grid grid = ht_grid_make("rlllrrr", "run|commit|case|metric|before|after|step");
    for (size_t place = 0; place < history->all.scenario_count; place++) {
        const ht_scenario_run *scenario = &history->all.scenarios[place];
        for (size_t index = 0; index < scenario->case_count; index++) {
            for (size_t metric = 0; metric < metrics->count; metric++) {
                add_steps(&grid, history, scenario->key, scenario->cases[index].id,
                          ht_metric_named(metrics->items[metric]));
            }
        }
    }
    return grid;
}

static void add_case_event(ht_grid *grid, const ht_chronicle *history, size_t run, const char *key,
                           const char *id) {
    const ht_case *then = ht_chronicle_case(history, run - 1, key, id);
    const ht_case *now = ht_chronicle_case(history, run, key, id);
    const char *before = then ? then->status : "absent";
    const char *after = now ? now->status : "absent";
    if (!ht_text_equal(before, after)) {
        start_row(grid, history, run, id);
        ht_grid_add(grid, "was %s, now %s", before, after);
    }
}

static void add_method_events(ht_grid *grid, const ht_chronicle *history, size_t run) {
    for (const ht_method_change *change = ht_method_changes; change->method; change++) {
        const bool has_it = ht_run_has_change(&history->runs[run], change);
        if (has_it != ht_run_has_change(&history->runs[run - 1], change)) {
            start_row(grid, history, run, change->method);
            ht_grid_add(grid, "method changed%s: %s", has_it ? "" : " back from", change->summary);
        }
    }
}

ht_grid ht_events_grid(const ht_chronicle *history) {
    ht_grid grid = ht_grid_make("rlll", "run|commit|where|what happened");
    for (size_t run = 1; run < history->count; run++) {
        add_method_events(&grid, history, run);
        for (size_t place = 0; place < history->all.scenario_count; place++) {
            const ht_scenario_run *scenario = &history->all.scenarios[place];
            const ht_break change = ht_chronicle_break(history, run, scenario->key);
            if (change.what) {
                start_row(&grid, history, run, scenario->key);
                ht_grid_add(&grid, "%s changed: %s", change.what, change.key);
                ht_text_make_printable(grid.cells.items[grid.cells.count - 1]);
            }
            for (size_t index = 0; index < scenario->case_count; index++) {
                add_case_event(&grid, history, run, scenario->key, scenario->cases[index].id);
            }
        }
    }
    return grid;
}

ht_grid ht_runs_grid(const ht_chronicle *history) {
    ht_grid grid = ht_grid_make("rlll", "run|commit|started|folder");
    for (size_t index = 0; index < history->count; index++) {
        const ht_run *run = &history->runs[index];
        start_row(&grid, history, index, ht_json_text(run->json, "started"));
        ht_grid_add(&grid, "%s%s", run->folder, run->is_complete ? "" : " (incomplete)");
    }
    return grid;
}
