#include "harness/measure/timing_rounds.h"

#include "base/statistics/standing.h"
#include "harness/measure/checkpoint.h"
#include "harness/measure/executors/callgrind.h"
#include "harness/measure/executors/hyperfine.h"
#include "harness/measure/executors/samples.h"
#include "harness/measure/executors/turns.h"
#include "harness/measure/judged_times.h"
#include "harness/measure/rounds.h"
#include "harness/run/store/fields.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FULL_ROUNDS = 30 };

/* The added rounds fill this many steps of each case as they use up their time. */
enum { ADDED_STEPS = 3 };

static size_t first_rounds(const ht_procedure *procedure) {
    return procedure->repeats ? procedure->repeats : HT_USUAL_ROUNDS;
}

size_t ht_timing_steps(const ht_procedure *procedure) {
    return first_rounds(procedure) + (procedure->repeats ? 0 : ADDED_STEPS) +
           (procedure->with_hyperfine ? ht_hyperfine_executor.steps : 0) +
           (procedure->with_callgrind ? ht_callgrind_executor.steps : 0);
}

/* 0 to `count` - 1 in a random order, to free. */
static size_t *fresh_order(size_t count) {
    ht_random random = ht_random_for(ht_now_ns(), (uint64_t)getpid(), 0);
    size_t *order = ht_allocate(count, sizeof *order);
    for (size_t index = 0; index < count; index++) {
        const size_t other = ht_random_below(&random, index + 1);
        order[index] = order[other];
        order[other] = index;
    }
    return order;
}

static bool add_timing_pass(void *context, size_t index, const ht_job *job, ht_error *error) {
    const ht_round_group *group = context;
    const ht_group_case *measured = &group->cases[index];
    ht_case *entry = measured->entry;
    if (job->result.status != HT_STATUS_OK) {
        ht_record_ending(entry, &job->result);
        return true;
    }
    ht_series series = ht_series_of_pass(job);
    ht_timed_pass timed =
        ht_timed_pass_of(&series, HT_METRIC(total_ns), measured->scenario->warmup);
    ht_pass *pass = ht_case_add_pass(entry);
    ht_append(&pass->series, "passes/%.*s-%zu.csv", (int)(strlen(entry->series) - strlen(".csv")),
              entry->series, entry->pass_count);
    pass->rows = series.length;
    pass->pass_ns = (double)job->result.pass_ns;
    pass->metrics = ht_runner_time_metrics(measured->runner, &series);
    pass->calmest_gauge_ns = ht_calmest_gauge(&timed);
    const bool is_written = ht_run_write_series(group->run, pass->series, &series, error);
    ht_timed_pass_free(&timed);
    ht_series_free(&series);
    return is_written;
}

/* Only routes need turns, and only unpaced cases that fit in memory together can take them. */
static bool takes_turns(const ht_round_group *group) {
    const ht_pass_runner *runner = &group->scenarios->runner;
    double bytes = 0;
    for (size_t index = 0; index < group->case_count; index++) {
        bytes += fmax(group->cases[index].entry->metrics.peak_rss_bytes, 0) + HT_HARNESS_BYTES;
    }
    return group->scenario_count == 1 && group->scenarios->entry.route_count &&
           !runner->worker.job->pace_ns && bytes <= (double)runner->limits.most_bytes;
}

/* Adds the time that it takes to `spent_ns`. Each case is `steps` of progress. */
static bool take_round(ht_round_group *group, const bool *is_racing, size_t steps,
                       uint64_t *spent_ns, ht_error *error) {
    const uint64_t start_ns = ht_now_ns();
    size_t *order = fresh_order(group->case_count);
    size_t count = 0;
    for (size_t turn = 0; turn < group->case_count; turn++) {
        order[count] = order[turn];
        count += is_racing[order[turn]] && group->cases[order[turn]].entry->is_ok;
    }
    const bool has_turns = takes_turns(group);
    bool is_done = !has_turns || ht_take_turns(&group->scenarios->runner, order, count,
                                               add_timing_pass, group, error);
    for (size_t turn = 0; is_done && turn < count; turn++) {
        const ht_group_case *next = &group->cases[order[turn]];
        is_done =
            has_turns || (ht_runner_take_pass(next->runner, next->backend, HT_JOB_TIMING, error) &&
                          add_timing_pass(group, order[turn], next->runner->worker.job, error));
        ht_progress_step(group->progress, steps);
    }
    ht_progress_step(group->progress, steps * (group->case_count - count));
    free(order);
    group->round_count++;
    *spent_ns += ht_now_ns() - start_ns;
    return is_done && ht_checkpoint_save_if_due(group, error);
}

static bool drop_settled(ht_round_group *group, bool *is_racing, size_t *racing_count,
                         ht_error *error) {
    if (!ht_judge_passes(group, error)) {
        return false;
    }
    ht_scenario together = ht_group_view(group);
    *racing_count = ht_drop_settled(&together, group->procedure->race, is_racing);
    ht_scenario_view_free(&together);
    return true;
}

/* A round is started only if it should end in time, going by the one before it. */
static bool add_rounds(ht_round_group *group, bool *is_racing, ht_error *error) {
    const ht_procedure *procedure = group->procedure;
    size_t first_passes = 0;
    for (size_t index = 0; index < group->case_count; index++) {
        first_passes += ht_min(group->cases[index].entry->pass_count, HT_USUAL_ROUNDS);
    }
    uint64_t pass_ns = group->first_rounds_ns / ht_max(first_passes, 1);
    const uint64_t limit_ns = procedure->extra_time_ns
                                  ? procedure->extra_time_ns
                                  : ht_default_extra_time(pass_ns, group->group_count);
    for (size_t index = 0; index < group->scenario_count; index++) {
        group->scenarios[index].entry.extra_time_ns = limit_ns;
    }
    size_t racing_count = 0;
    for (size_t index = 0; index < group->case_count; index++) {
        racing_count += is_racing[index];
    }
    const size_t most_rounds =
        procedure->race == HT_RACE_OF_ROUTES ? MOST_FULL_ROUNDS : HT_MOST_ROUNDS;
    const size_t all_steps = ADDED_STEPS * group->case_count;
    size_t steps = 0;
    while (!group->has_all_rounds && group->round_count < most_rounds) {
        const size_t rounds = group->round_count;
        const bool is_look = ht_next_look(rounds - 1) == rounds;
        if (is_look && !drop_settled(group, is_racing, &racing_count, error)) {
            return false;
        }
        const uint64_t before_ns = group->added_rounds_ns;
        if (racing_count < 2 || before_ns + pass_ns * racing_count > limit_ns) {
            break;
        }
        if (is_look) {
            ht_progress_stage(group->progress,
                              "%s: timing round %zu, for the %zu that are still close", group->name,
                              rounds + 1, racing_count);
        }
        if (!take_round(group, is_racing, 0, &group->added_rounds_ns, error)) {
            return false;
        }
        pass_ns = (group->added_rounds_ns - before_ns) / racing_count;
        const size_t due = (size_t)((double)all_steps *
                                    fmin((double)group->added_rounds_ns / (double)limit_ns, 1));
        ht_progress_step(group->progress, due - steps);
        steps = due;
    }
    ht_progress_step(group->progress, all_steps - steps);
    return true;
}

static bool take_own_rounds(ht_round_group *group, ht_error *error) {
    const size_t rounds =
        group->scenarios->runner.traits.has_times ? first_rounds(group->procedure) : 0;
    bool *is_racing = ht_allocate(group->case_count, sizeof *is_racing);
    for (size_t index = 0; index < group->case_count; index++) {
        is_racing[index] = group->cases[index].entry->pass_count == group->round_count;
    }
    ht_progress_step(group->progress,
                     group->case_count *
                         (group->round_count < rounds ? group->round_count : rounds));
    bool is_going = true;
    while (is_going && !group->has_all_rounds && group->round_count < rounds) {
        ht_progress_stage(group->progress, "%s: timing round %zu of %zu", group->name,
                          group->round_count + 1, rounds);
        is_going = take_round(group, is_racing, 1, &group->first_rounds_ns, error);
        if (is_going && !group->procedure->repeats && group->round_count < rounds &&
            group->round_count >= ht_least_rounds(group->case_count)) {
            size_t racing_count = 0;
            is_going = drop_settled(group, is_racing, &racing_count, error);
            group->has_all_rounds = racing_count == 0;
        }
    }
    ht_progress_step(group->progress,
                     group->case_count * (rounds - ht_min(group->round_count, rounds)));
    is_going =
        is_going && (!rounds || group->procedure->repeats || add_rounds(group, is_racing, error));
    group->has_all_rounds = true;
    is_going = is_going &&
               (group->judged_round_count == group->round_count || ht_judge_passes(group, error));
    free(is_racing);
    return is_going;
}

static bool take_tool_round(ht_round_group *group, const ht_executor *tool, ht_error *error) {
    ht_progress_stage(group->progress, "%s: %s", group->name, tool->stage);
    size_t *order = fresh_order(group->case_count);
    bool is_going = true;
    for (size_t turn = 0; is_going && turn < group->case_count; turn++) {
        const ht_group_case *next = &group->cases[order[turn]];
        if (next->entry->is_ok && !tool->has_measured(next->entry)) {
            is_going =
                tool->take_pass(next->runner, next->backend, HT_JOB_TIMING, next->entry, error);
            if (is_going && !tool->has_measured(next->entry)) {
                ht_record_ending(next->entry, &next->runner->worker.job->result);
            }
            is_going = is_going && ht_checkpoint_save_if_due(group, error);
        }
        ht_progress_step(group->progress, tool->steps);
    }
    free(order);
    return is_going;
}

bool ht_take_timing_rounds(ht_round_group *group, ht_error *error) {
    const ht_procedure *procedure = group->procedure;
    return take_own_rounds(group, error) &&
           (!procedure->with_hyperfine || take_tool_round(group, &ht_hyperfine_executor, error)) &&
           (!procedure->with_callgrind || take_tool_round(group, &ht_callgrind_executor, error));
}
