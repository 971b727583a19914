#include "harness/measure/round_group.h"

#include "base/os/machine.h"
#include "base/quantity.h"
#include "base/statistics/steady_time.h"
#include "harness/measure/describe/describe.h"
#include "harness/measure/executors/worker_executor.h"
#include "harness/run/store/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void ht_record_ending(ht_case *measured, const ht_result *result) {
    ht_case_set_status(measured, ht_status_name(result->status));
    ht_set_text(&measured->checksum, ht_spell_checksum(result->checksum).text);
    if (!measured->is_ok) {
        measured->tick = result->sample_count - result->has_failed_tick;
        ht_set_text(&measured->reason, result->reason.text);
    }
}

static bool add_scenario(ht_round_group *group, const ht_scenario_plan *planned, ht_error *error) {
    const ht_procedure *procedure = group->procedure;
    ht_pass_runner *runner = &group->scenarios[group->scenario_count].runner;
    ht_scenario *scenario = &group->scenarios[group->scenario_count++].entry;
    *scenario = ht_describe_planned(planned);
    ht_describe_cases(planned, scenario);
    if (procedure->annotate) {
        procedure->annotate(procedure->context, planned->scenario, scenario);
    }
    ht_note_crowded_cores(planned, scenario);
    ht_append(&group->name, "%s%s", group->name ? ", " : "", planned->key);
    group->cases = ht_reallocate(group->cases, group->case_count + planned->backend_count,
                                 sizeof *group->cases);
    for (size_t backend = 0; backend < planned->backend_count; backend++) {
        group->cases[group->case_count++] =
            (ht_group_case){runner, backend, scenario, &scenario->cases[backend], false};
    }
    ht_progress_stage(group->progress, "%s: %s", planned->key, ht_executor_for(planned)->stage);
    const bool is_open = ht_runner_open(runner, planned, procedure->limits, group->progress, error);
    ht_progress_step(group->progress, 1);
    runner->executor->describe(runner, scenario);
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
        ht_scenario_free(&group->scenarios[index].entry);
    }
    free(group->scenarios);
    free(group->cases);
    free(group->name);
}

/* Each part of a tick is timed apart, and each reading may be off by a step. */
static void note_coarse_clock(ht_scenario *scenario) {
    static const int LEAST_STEPS = 20;
    const double step_ns = (double)ht_clock_resolution_ns();
    bool is_coarse = false;
    for (size_t index = 0; step_ns > 1 && index < scenario->case_count; index++) {
        is_coarse |= scenario->cases[index].metrics.tick_p50_ns < LEAST_STEPS * step_ns;
    }
    if (is_coarse) {
        ht_texts_add(&scenario->caveats,
                     "The clock moves in steps of %s, which is coarse for ticks this short.",
                     ht_show_ns(step_ns).text);
    }
}

void ht_group_join_run(ht_round_group *group) {
    for (size_t index = 0; index < group->scenario_count; index++) {
        const ht_pass_runner *runner = &group->scenarios[index].runner;
        ht_scenario *scenario = ht_run_add(group->run, group->scenarios[index].entry);
        group->scenarios[index].entry = (ht_scenario){0};
        runner->executor->describe(runner, scenario);
        if (group->scenario_count > 1) {
            ht_set_text(&scenario->round_group, group->scenarios->runner.planned->key);
        }
        note_coarse_clock(scenario);
        if (group->has_unrepeated_ticks) {
            ht_texts_add(&scenario->notes, "%s", HT_UNREPEATED_TICKS);
        }
    }
}

/* One design's budget says nothing of another's. */
ht_scenario ht_group_view(const ht_round_group *group) {
    ht_scenario view = ht_scenario_view(&group->scenarios->entry, group->case_count);
    view.budget = group->scenario_count > 1 ? ht_unknown_metrics() : view.budget;
    for (size_t index = 0; index < group->case_count; index++) {
        view.cases[index] = *group->cases[index].entry;
    }
    return view;
}
