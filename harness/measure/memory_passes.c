#include "harness/measure/memory_passes.h"

#include "allocators/internal/sizes.h"
#include "base/os/machine.h"
#include "harness/judge/relation.h"
#include "harness/measure/checkpoint.h"
#include "harness/measure/describe/describe.h"
#include "harness/measure/executors/samples.h"
#include "harness/measure/rounds.h"
#include "harness/run/reduce.h"
#include "harness/run/store/heap_map_csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LANES = 16 };

/* Takes one case at a time through all its passes. */
typedef struct {
    const ht_group_case *measured; /* NULL while it is idle */
    json_t *entry;                 /* a copy, so that no checkpoint holds half a case */
    json_t *passes;
    ht_series series[HT_MOST_MEMORY_PASSES];
    ht_worker worker;
    ht_command limits;
    ht_process process;
    bool is_running;
} lane;

/* The figures that can differ from one memory pass to the next. */
static json_t *describe_memory_pass(const ht_series *series) {
    json_t *metrics = json_object();
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        if (metric->kind == HT_OF_RSS || metric->kind == HT_OF_ACCOUNTING) {
            ht_json_set_number(metrics, metric->name, ht_metric_of(metric, series, 0));
        }
    }
    return json_pack("{s:o}", "metrics", metrics);
}

static size_t pass_nearest_median(const json_t *entry, const json_t *passes) {
    const char *name = ht_criteria[HT_BY_PEAK_RSS].metric;
    const double median = ht_json_number(json_object_get(entry, "metrics"), name);
    size_t nearest = 0;
    double least = INFINITY;
    for (size_t pass = 0; pass < json_array_size(passes); pass++) {
        const json_t *metrics = json_object_get(json_array_get(passes, pass), "metrics");
        const double distance = fabs(ht_json_number(metrics, name) - median);
        nearest = distance <= least ? pass : nearest;
        least = fmin(least, distance);
    }
    return nearest;
}

static bool record_pass(const ht_run *run, lane *current, ht_error *error) {
    const ht_result *result = &current->worker.job->result;
    json_t *entry = current->entry;
    ht_entry_record_ending(entry, result);
    ht_json_set_text(entry, "rss_source", *result->rss_source ? result->rss_source : NULL);
    ht_json_set_number(entry, "rows", (double)result->sample_count);
    ht_series *series = &current->series[json_array_size(current->passes)];
    *series = ht_series_of_pass(current->worker.job);
    json_array_append_new(current->passes, describe_memory_pass(series));
    return ht_case_write_heap_map(run, entry, &result->heap_map, error);
}

static void clear_lane(lane *current) {
    if (current->is_running) {
        ht_process_kill(&current->process);
    }
    for (size_t index = 0; index < HT_MOST_MEMORY_PASSES; index++) {
        ht_series_free(&current->series[index]);
    }
    json_decref(current->entry);
    json_decref(current->passes);
    ht_worker_close(&current->worker);
    *current = (lane){0};
}

/* The case keeps the series of the pass with the median peak, or of the one that failed. */
static bool finish_case(ht_round_group *group, lane *current, ht_error *error) {
    json_t *entry = current->entry;
    const size_t count = json_array_size(current->passes);
    size_t kept = count - 1;
    ht_describe_malloc(current->worker.job->result.malloc_path, entry);
    json_object_set_new(entry, "metrics",
                        ht_metrics_of_case(&current->series[kept],
                                           current->measured->runner->planned->scenario->warmup));
    if (ht_entry_is_ok(entry) && count > 1) {
        json_object_set(entry, "memory_passes", current->passes);
        ht_take_medians(entry, current->passes, count);
        kept = pass_nearest_median(entry, current->passes);
    }
    const bool is_written = ht_entry_write_series(group->run, entry, &current->series[kept], error);
    json_object_update(current->measured->entry, entry);
    clear_lane(current);
    ht_progress_step(group->progress, 1);
    return is_written && ht_checkpoint_save_if_due(group, error);
}

static bool start_pass(lane *current, ht_error *error) {
    ht_pass_runner *runner = current->measured->runner;
    const size_t backend = current->measured->backend;
    current->limits = ht_runner_prepare(runner, current->worker.job, backend, HT_JOB_MEMORY);
    current->worker.job->maps_heap = json_array_size(current->passes) == 0;
    if (!ht_runner_needs_worker(runner)) {
        return ht_runner_take_pass_here(runner, current->worker.job, backend, error);
    }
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
        if (!ht_entry_is_ok(current->entry) || group->procedure->takes_one_memory_pass ||
            !ht_needs_memory_pass(current->entry, current->passes, group->procedure->repeats)) {
            return finish_case(group, current, error);
        }
        if (!start_pass(current, error)) {
            return false;
        }
    }
    return true;
}

static bool start_case(ht_round_group *group, const ht_group_case *measured, lane *current,
                       ht_error *error) {
    *current = (lane){
        .measured = measured, .entry = json_deep_copy(measured->entry), .passes = json_array()};
    return ht_worker_open(&current->worker, ht_runner_ticks(measured->runner), error) &&
           start_pass(current, error) && advance(group, current, error);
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
 * no backend reuses any. Programs run alone, since two copies may share files and ports. */
static size_t count_lanes(const ht_round_group *group) {
    size_t count = MOST_LANES;
    for (size_t index = 0; index < group->scenario_count; index++) {
        const ht_pass_runner *runner = &group->scenarios[index].runner;
        const size_t threads = ht_max(runner->planned->scenario->workload_plan.thread_count, 1);
        const uint64_t bytes =
            ht_min(2 * runner->born_bytes, runner->limits.most_bytes) + HT_HARNESS_BYTES;
        count = ht_min(count, ht_runs_program(runner) ? 1 : ht_usable_cores() / threads);
        count = ht_min(count, ht_available_bytes() / 2 / bytes);
    }
    return ht_max(count, 1);
}

/* Those that need several passes come first, so that the lanes end together. */
static size_t list_due_cases(const ht_round_group *group, const ht_group_case **due) {
    size_t count = 0;
    for (int is_exact = 0; is_exact < 2; is_exact++) {
        for (size_t index = 0; index < group->case_count; index++) {
            const json_t *entry = group->cases[index].entry;
            if (!ht_entry_has_memory_passes(entry) &&
                json_is_true(json_object_get(entry, "exact")) == is_exact) {
                due[count++] = &group->cases[index];
            }
        }
    }
    return count;
}

bool ht_take_memory_passes(ht_round_group *group, ht_error *error) {
    const ht_group_case **due = ht_allocate(group->case_count, sizeof(ht_group_case *));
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
