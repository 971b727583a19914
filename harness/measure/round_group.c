#include "harness/measure/round_group.h"

#include "base/os/machine.h"
#include "base/quantity.h"
#include "base/statistics/steady_time.h"
#include "harness/measure/describe/describe.h"
#include "harness/measure/executors/program_notes.h"
#include "harness/profile/growth_facts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool ht_entry_is_ok(const json_t *entry) {
    return ht_text_equal(ht_json_text(entry, "status"), "ok");
}

bool ht_entry_has_memory_passes(const json_t *entry) {
    return json_object_size(json_object_get(entry, "metrics")) > 0;
}

static ht_str96 spell_checksum(uint64_t checksum) {
    return ht_str96_format("%016" PRIx64, checksum);
}

void ht_entry_record_ending(json_t *entry, const ht_result *result) {
    ht_json_set_text(entry, "status", ht_status_name(result->status));
    ht_json_set_text(entry, "checksum",
                     result->checksum ? spell_checksum(result->checksum).text : NULL);
    if (result->status != HT_STATUS_OK) {
        ht_json_set_number(entry, "tick", (double)(result->sample_count - result->has_failed_tick));
        ht_json_set_text(entry, "reason", result->reason.text);
    }
}

bool ht_entry_write_series(const ht_run *run, const json_t *owner, const ht_series *series,
                           ht_error *error) {
    char *path = ht_run_path(run, ht_json_text(owner, "series"), error);
    const bool is_written = path && ht_series_write(series, path, error);
    free(path);
    return is_written;
}

bool ht_entry_read_series(const ht_run *run, const json_t *owner, ht_series *series,
                          ht_error *error) {
    char *path = ht_run_path(run, ht_json_text(owner, "series"), error);
    const bool is_read = path && ht_series_read(series, path, error);
    free(path);
    return is_read;
}

/* A program's length is that of its longest series, so it is known only at the end. */
static void describe_program(const ht_round_group *group, const ht_group_scenario *scenario) {
    if (ht_runs_program(&scenario->runner)) {
        double ticks = (double)scenario->runner.planned->scenario->warmup + 1;
        for (size_t index = 0; index < group->case_count; index++) {
            ticks = fmax(ticks, ht_json_number(group->cases[index].entry, "rows") - 1);
        }
        ht_json_set_number(scenario->entry, "ticks", ticks);
        ht_describe_program(&scenario->runner.program, scenario->entry);
    }
}

static bool add_scenario(ht_round_group *group, const ht_scenario_plan *planned, ht_error *error) {
    ht_group_scenario *scenario = &group->scenarios[group->scenario_count++];
    scenario->entry = ht_describe_planned(planned);
    json_object_update(scenario->entry, group->procedure->annotations);
    ht_describe_replay_growth(planned->scenario, scenario->entry);
    ht_note_crowded_cores(planned, scenario->entry);
    ht_append(&group->name, "%s%s", group->name ? ", " : "", planned->key);
    group->cases = ht_reallocate(group->cases, group->case_count + planned->backend_count,
                                 sizeof *group->cases);
    for (size_t backend = 0; backend < planned->backend_count; backend++) {
        json_t *entry = ht_describe_case(planned, backend);
        json_array_append_new(group->entries, entry);
        group->cases[group->case_count++] = (ht_group_case){&scenario->runner, backend, entry};
    }
    ht_progress_stage(
        group->progress, "%s: %s", planned->key,
        planned->scenario->program.path
            ? "first run, which is discarded (--ticks or --duration stops one that never ends)"
            : "dry run");
    const bool is_open = ht_runner_open(&scenario->runner, planned, group->procedure->limits,
                                        group->progress, error);
    ht_progress_step(group->progress, 1);
    describe_program(group, scenario);
    return is_open;
}

/* Deciding leaves the caches in another state than playing back does, so either all play or none.
 * Together the schedules get the room of one. */
static void share_schedule_room(const ht_round_group *group) {
    uint64_t total_bytes = 0;
    bool have_all = true;
    for (size_t index = 0; index < group->scenario_count; index++) {
        const uint64_t bytes = ht_runner_schedule_bytes(&group->scenarios[index].runner);
        total_bytes += bytes;
        have_all = have_all && bytes;
    }
    for (size_t index = 0; index < group->scenario_count; index++) {
        ht_pass_runner *runner = &group->scenarios[index].runner;
        if (!have_all || total_bytes > ht_schedule_room(runner->limits.most_bytes)) {
            ht_runner_drop_schedule(runner);
        }
    }
}

bool ht_group_open(ht_round_group *group, const ht_scenario_plan *const *planned, size_t count,
                   ht_error *error) {
    group->scenarios = ht_allocate(count, sizeof *group->scenarios);
    group->entries = json_array();
    for (size_t index = 0; index < count; index++) {
        if (!add_scenario(group, planned[index], error)) {
            return false;
        }
        share_schedule_room(group);
    }
    return true;
}

void ht_group_close(ht_round_group *group) {
    for (size_t index = 0; index < group->scenario_count; index++) {
        ht_runner_close(&group->scenarios[index].runner);
        json_decref(group->scenarios[index].entry);
    }
    json_decref(group->entries);
    free(group->scenarios);
    free(group->cases);
    free(group->name);
}

/* Each part of a tick is timed apart, and each reading may be off by a step. */
static void note_coarse_clock(const ht_round_group *group, const ht_group_scenario *scenario) {
    static const int LEAST_STEPS = 20;
    const double step_ns = (double)ht_clock_resolution_ns();
    bool is_coarse = false;
    for (const ht_group_case *next = group->cases; next < group->cases + group->case_count;
         next++) {
        is_coarse |= next->runner == &scenario->runner && step_ns > 1 &&
                     ht_json_number(json_object_get(next->entry, "metrics"), "tick_p50_ns") <
                         LEAST_STEPS * step_ns;
    }
    if (is_coarse) {
        json_array_append_new(
            ht_json_array_at(scenario->entry, "caveats"),
            json_sprintf("The clock moves in steps of %s, which is coarse for ticks this short.",
                         ht_show_ns(step_ns).text));
    }
}

void ht_group_join_run(const ht_round_group *group) {
    for (size_t index = 0; index < group->scenario_count; index++) {
        const ht_group_scenario *scenario = &group->scenarios[index];
        const ht_result *model = &scenario->runner.model;
        ht_json_set_text(scenario->entry, "checksum",
                         model->is_finished && model->status == HT_STATUS_OK
                             ? spell_checksum(model->checksum).text
                             : NULL);
        if (group->scenario_count > 1) {
            ht_json_set_text(scenario->entry, "round_group", group->scenarios->runner.planned->key);
        }
        describe_program(group, scenario);
        note_coarse_clock(group, scenario);
        if (group->has_unrepeated_ticks) {
            json_array_append_new(ht_json_array_at(scenario->entry, "notes"),
                                  json_string(HT_UNREPEATED_TICKS));
        }
        json_object_set(ht_json_object_at(group->run->json, "scenarios"),
                        scenario->runner.planned->key, scenario->entry);
    }
    json_array_extend(ht_json_array_at(group->run->json, "cases"), group->entries);
}
