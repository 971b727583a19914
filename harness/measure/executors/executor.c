#include "harness/measure/executors/executor.h"

#include "allocators/internal/sizes.h"
#include "base/os/clock.h"
#include "base/temporary.h"
#include "harness/measure/executors/samples.h"

#include <math.h>
#include <string.h>

/* The worker checks its own growth. heaptick watches from outside for a phase that runs away. */
ht_command ht_limits_for(const ht_pass_runner *runner, const ht_job *job) {
    const uint64_t paced_ns = job->ticks * job->pace_ns;
    const bool is_model = job->kind == HT_JOB_MODEL;
    const uint64_t timeout_ns = runner->limits.timeout_ns;
    return (ht_command){.timeout_ns = paced_ns + (is_model && timeout_ns < HT_DEFAULT_TIMEOUT_NS
                                                      ? HT_DEFAULT_TIMEOUT_NS
                                                      : timeout_ns),
                        .most_bytes = job->most_bytes + HT_HARNESS_BYTES,
                        .counts_shared_bytes = true,
                        .on_wait = ht_progress_draw,
                        .context = runner->progress};
}

/* A plug-in or a program may fail in any way when it cannot write a temporary file. */
bool ht_check_machine(const ht_result *result, ht_error *error) {
    if (result->is_machine_fault) {
        return HT_FAIL(error, "%s", result->reason.text);
    }
    return result->status != HT_STATUS_CRASHED || !ht_is_temporary_folder_full() ||
           HT_FAIL(error, "a pass failed while %s (TMPDIR) was full: %.600s", ht_temporary_folder(),
                   result->reason.text);
}

static size_t most_born_at_once(size_t size, size_t most_births) {
    return ht_min(most_births, HT_THREADED_BATCH_BYTES / ht_max(size, 1) + 1);
}

/* Threads that run freely may allocate before others have freed, and so pass the dry run's peaks.
 * That must not fail a backend that is sized from them. Its memory pass gets no such room. */
static void allow_for_threads(ht_table_peaks *peaks, size_t min_size, size_t most_births) {
    peaks->count += most_born_at_once(min_size, most_births);
    for (size_t size_class = 0; size_class < HT_OVERSIZE_CLASS; size_class++) {
        peaks->by_class[size_class] +=
            peaks->by_class[size_class]
                ? most_born_at_once(size_class ? ht_class_bytes(size_class - 1) : 0, most_births)
                : 0;
    }
}

/* The last worker may have scribbled on the job. */
ht_command ht_runner_prepare(const ht_pass_runner *runner, ht_job *job, size_t backend,
                             ht_job_kind kind) {
    memset(job, 0, sizeof *job);
    job->layout_bytes = sizeof *job;
    job->kind = kind;
    job->maps_heap = kind == HT_JOB_MEMORY;
    job->most_bytes = runner->limits.most_bytes;
    job->peak_live_bytes = runner->peak_live_bytes;
    job->peak_tick = runner->peak_tick;
    job->schedule_file = runner->schedule_file;
    memcpy(job->peaks, runner->model.peaks, sizeof job->peaks);
    ht_scenario_plan_fill_scenario(runner->planned, job);
    ht_scenario_plan_fill_case(runner->planned, backend, job);
    job->ticks = runner->ticks;
    if (kind == HT_JOB_TIMING && job->workload_plan.thread_count > 1 &&
        ht_is_replay(&job->workload_plan)) {
        const ht_trace_summary *kept = &job->workload_plan.replay.file.kept;
        for (size_t table = 0; table < job->workload_plan.table_count; table++) {
            allow_for_threads(&job->peaks[table], job->workload_plan.tables[table].min_size,
                              ht_min(HT_THREADED_BATCH_STEPS,
                                     table ? kept->allocations + kept->reallocs : SIZE_MAX));
        }
    }
    return ht_limits_for(runner, job);
}

ht_metric_values ht_runner_time_metrics(const ht_pass_runner *runner, const ht_series *pass) {
    ht_metric_values metrics =
        ht_metrics_of(pass, runner->planned->scenario->warmup, HT_TIME_KINDS);
    if (runner->traits.times_ticks) {
        return metrics;
    }
    ht_metric_values whole = ht_unknown_metrics();
    whole.total_ns = metrics.total_ns;
    whole.cpu_ns = metrics.cpu_ns;
    return whole;
}
