#include "harness/measure/scheduler.h"

#include "harness/measure/case_times.h"
#include "harness/measure/checkpoint.h"
#include "harness/measure/memory_passes.h"
#include "harness/measure/timing_rounds.h"
#include "harness/run/store/run_json.h"

enum { MOST_DESIGNS = 16 };

size_t ht_measure_steps(const ht_scenario_plan *planned, const ht_procedure *procedure) {
    return 1 + planned->backend_count * (1 + ht_timing_steps(procedure));
}

/* Designs have one case each, so they compare only with each other, and only over the same ticks.
 */
static bool are_designs(const ht_scenario_plan *const *planned, size_t count) {
    bool are_so = count > 1 && count <= MOST_DESIGNS;
    for (size_t index = 0; are_so && index < count; index++) {
        const ht_scenario_source *scenario = planned[index]->scenario;
        are_so = planned[index]->backend_count == 1 &&
                 !ht_executor_for(planned[index])->runs_alone &&
                 scenario->ticks == planned[0]->scenario->ticks &&
                 scenario->warmup == planned[0]->scenario->warmup;
    }
    return are_so;
}

static bool measure_group(ht_round_group *group, const ht_scenario_plan *const *planned,
                          size_t count, ht_error *error) {
    bool is_done = ht_group_open(group, planned, count, error);
    if (is_done) {
        ht_checkpoint_restore(group);
    }
    is_done = is_done && ht_take_memory_passes(group, error) &&
              ht_take_timing_rounds(group, error) && ht_checkpoint_save(group, error);
    for (size_t index = 0; is_done && index < group->case_count; index++) {
        is_done = ht_sum_up_case(group, &group->cases[index], error);
    }
    if (is_done) {
        ht_group_join_run(group);
    }
    ht_group_close(group);
    return is_done;
}

static bool save_run(ht_run *run, ht_throttle *saves, ht_error *error) {
    const uint64_t start_ns = ht_now_ns();
    const bool is_saved = ht_run_save(run, error);
    ht_throttle_note(saves, start_ns);
    return is_saved;
}

/* run.json grows with every point of a sweep, so it is saved ever less often. */
bool ht_measure(ht_run *run, const ht_scenario_plan *const *planned, size_t count,
                const ht_procedure *procedure, ht_progress *progress, ht_error *error) {
    const size_t group_size = are_designs(planned, count) ? count : 1;
    ht_throttle saves = {0};
    for (size_t first = 0; first < count; first += group_size) {
        ht_round_group group = {.run = run,
                                .procedure = procedure,
                                .progress = progress,
                                .group_count = count / group_size};
        if (!measure_group(&group, planned + first, group_size, error)) {
            ht_error lesser;
            save_run(run, &saves, &lesser);
            return false;
        }
        if ((first + group_size == count || ht_throttle_is_due(&saves)) &&
            !save_run(run, &saves, error)) {
            return false;
        }
    }
    ht_checkpoints_remove(run);
    return true;
}
