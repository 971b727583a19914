#include "harness/measure/memory_passes.h"

#include "allocators/internal/sizes.h"
#include "base/os/machine.h"
#include "harness/judge/relation.h"
#include "harness/measure/checkpoint.h"
#include "harness/measure/describe/describe.h"
#include "harness/measure/executors/samples.h"
#include "harness/measure/executors/worker_executor.h"
#include "harness/measure/rounds.h"
#include "harness/run/reduce.h"
#include "harness/run/store/folder.h"
#include "harness/run/store/heap_map_csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LANES = 16 };

/* Takes one case at a time through all its passes. */
typedef struct {
    ht_group_case *measured; /* NULL while it is idle */
    const ht_job *job;       /* of its last pass */
    ht_series series[HT_MOST_MEMORY_PASSES];
    ht_worker worker;
    ht_command limits;
    ht_process process;
    bool is_running;
} lane;

static size_t pass_nearest_median(const ht_case *entry) {
    size_t nearest = 0;
    double least = INFINITY;
    for (size_t pass = 0; pass < entry->memory_pass_count; pass++) {
        const double distance =
            fabs(entry->memory_passes[pass].metrics.peak_rss_bytes - entry->metrics.peak_rss_bytes);
        nearest = distance <= least ? pass : nearest;
        least = fmin(least, distance);
    }
    return nearest;
}

static bool record_pass(const ht_run *run, lane *current, ht_error *error) {
    const ht_result *result = &current->job->result;
    ht_case *entry = current->measured->entry;
    ht_record_ending(entry, result);
    ht_set_text(&entry->rss_source, result->rss_source);
    entry->length = result->sample_count;
    ht_series *series = &current->series[entry->memory_pass_count];
    *series = ht_series_of_pass(current->job);
    entry->memory_passes =
        ht_reallocate(entry->memory_passes, HT_MOST_MEMORY_PASSES, sizeof *entry->memory_passes);
    entry->memory_passes[entry->memory_pass_count++].metrics =
        ht_metrics_of(series, 0, HT_MEMORY_KINDS);
    return ht_case_write_heap_map(run, entry, &result->heap_map, error);
}

static void clear_lane(lane *current) {
    if (current->is_running) {
        ht_process_kill(&current->process);
    }
    for (size_t index = 0; index < HT_MOST_MEMORY_PASSES; index++) {
        ht_series_free(&current->series[index]);
    }
    ht_worker_close(&current->worker);
    *current = (lane){0};
}

/* The case keeps the series of the pass with the median peak, or of the one that failed. */
static bool finish_case(ht_round_group *group, lane *current, ht_error *error) {
    ht_case *entry = current->measured->entry;
    size_t kept = entry->memory_pass_count - 1;
    ht_describe_malloc(current->job->result.malloc_path, entry);
    entry->metrics = ht_metrics_of(&current->series[kept], current->measured->scenario->warmup,
                                   HT_UNTIMED_KINDS);
    if (entry->is_ok && kept) {
        ht_take_median_sizes(entry);
        kept = pass_nearest_median(entry);
        entry->length = current->series[kept].length;
    } else {
        entry->memory_pass_count = 0;
    }
    const bool is_written =
        ht_run_write_series(group->run, entry->series, &current->series[kept], error);
    current->measured->has_memory_passes = true;
    clear_lane(current);
    ht_progress_step(group->progress, 1);
    return is_written && ht_checkpoint_save_if_due(group, error);
}

static bool start_pass(lane *current, ht_error *error) {
    ht_pass_runner *runner = current->measured->runner;
    const size_t backend = current->measured->backend;
    if (!ht_has_workers(runner)) {
        current->job = runner->worker.job;
        return ht_runner_take_pass(runner, backend, HT_JOB_MEMORY, error);
    }
    if (!current->worker.job && !ht_worker_open(&current->worker, runner->ticks, error)) {
        return false;
    }
    current->job = current->worker.job;
    current->limits = ht_runner_prepare(runner, current->worker.job, backend, HT_JOB_MEMORY);
    current->worker.job->maps_heap = current->measured->entry->memory_pass_count == 0;
    current->is_running =
        ht_worker_start(&current->worker, &current->limits, &current->process, error);
    return current->is_running;
}

/* Records the pass that has ended, and goes on until a worker runs or the case is done. */
static bool advance(ht_round_group *group, lane *current, ht_error *error) {
    while (!current->is_running) {
        if (!record_pass(group->run, current, error)) {
            return false;
        }
        if (!current->measured->entry->is_ok || group->procedure->takes_one_memory_pass ||
            !ht_needs_memory_pass(current->measured->entry, group->procedure->repeats)) {
            return finish_case(group, current, error);
        }
        if (!start_pass(current, error)) {
            return false;
        }
    }
    return true;
}

static bool start_case(ht_round_group *group, ht_group_case *measured, lane *current,
                       ht_error *error) {
    *current = (lane){.measured = measured};
    return start_pass(current, error) && advance(group, current, error);
}

/* Sets `has_waited` if any lane was busy. */
static bool await_pass(ht_round_group *group, lane *lanes, bool *has_waited, ht_error *error) {
    ht_watched watched[MOST_LANES];
    lane *busy[MOST_LANES];
    size_t count = 0;
    for (lane *next = lanes; next < lanes + MOST_LANES; next++) {
        if (next->is_running) {
            watched[count] = (ht_watched){&next->process, &next->limits};
            busy[count++] = next;
        }
    }
    *has_waited = count > 0;
    if (!count) {
        return true;
    }
    ht_ending ending;
    lane *ended = busy[ht_process_wait_any(watched, count, &ending)];
    ended->is_running = false;
    ht_worker_settle(&ended->worker, &ended->limits, &ending);
    return (!ht_is_interrupted() || HT_FAIL(error, "interrupted")) &&
           ht_runner_judge(ended->measured->runner, ended->worker.job, error) &&
           advance(group, ended, error);
}

/* Each thread gets a core, and all lanes together stay within half of the available memory even if
 * no backend reuses any. */
static size_t count_lanes(const ht_round_group *group) {
    size_t count = MOST_LANES;
    for (size_t index = 0; index < group->scenario_count; index++) {
        const ht_pass_runner *runner = &group->scenarios[index].runner;
        const size_t threads = ht_max(runner->planned->scenario->workload_plan.thread_count, 1);
        const uint64_t bytes =
            ht_min(2 * runner->born_bytes, runner->limits.most_bytes) + HT_HARNESS_BYTES;
        count = ht_min(count, runner->executor->runs_alone ? 1 : ht_usable_cores() / threads);
        count = ht_min(count, ht_available_bytes() / 2 / bytes);
    }
    return ht_max(count, 1);
}

/* Those that need several passes come first, so that the lanes end together. */
static size_t list_due_cases(const ht_round_group *group, ht_group_case **due) {
    size_t count = 0;
    for (int is_exact = 0; is_exact < 2; is_exact++) {
        for (size_t index = 0; index < group->case_count; index++) {
            if (!group->cases[index].has_memory_passes &&
                group->cases[index].entry->is_exact == is_exact) {
                due[count++] = &group->cases[index];
            }
        }
    }
    return count;
}

bool ht_take_memory_passes(ht_round_group *group, ht_error *error) {
    ht_group_case **due = ht_allocate(group->case_count, sizeof(ht_group_case *));
    const size_t due_count = list_due_cases(group, due);
    const size_t lane_count = count_lanes(group);
    lane lanes[MOST_LANES] = {0};
    ht_progress_step(group->progress, group->case_count - due_count);
    if (due_count) {
        ht_progress_stage(group->progress, "%s: memory pass", group->name);
    }
    size_t started = 0;
    bool is_going = true;
    for (bool has_waited = true; is_going && has_waited;) {
        for (lane *next = lanes; next < lanes + lane_count; next++) {
            while (is_going && !next->measured && started < due_count) {
                is_going = start_case(group, due[started++], next, error);
            }
        }
        is_going = is_going && await_pass(group, lanes, &has_waited, error);
    }
    for (size_t index = 0; index < lane_count; index++) {
        clear_lane(&lanes[index]);
    }
    free(due);
    return is_going;
}
