#include "harness/measure/executors/pass_runner.h"

#include "allocators/backends/registry.h"
#include "allocators/internal/sizes.h"
#include "base/formats/json.h"
#include "base/os/clock.h"
#include "base/os/machine.h"
#include "base/temporary.h"
#include "harness/measure/executors/samples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_NS (1800 * HT_SECOND_NS)

/* The worker checks its own growth. heaptick watches from outside for a phase that runs away. */
static ht_command limits_for(const ht_pass_runner *runner, const ht_job *job) {
    const uint64_t paced_ns = job->ticks * job->pace_ns;
    const bool is_model = job->kind == HT_JOB_MODEL;
    const uint64_t timeout_ns = runner->limits.timeout_ns;
    return (ht_command){.timeout_ns = paced_ns + (is_model && timeout_ns < DEFAULT_TIMEOUT_NS
                                                      ? DEFAULT_TIMEOUT_NS
                                                      : timeout_ns),
                        .most_bytes = job->most_bytes + HT_HARNESS_BYTES,
                        .counts_shared_bytes = true,
                        .on_wait = ht_progress_draw,
                        .context = runner->progress};
}

void ht_runner_drop_schedule(ht_pass_runner *runner) {
    if (runner->schedule_file > 0) {
        close(runner->schedule_file);
    }
    runner->schedule_file = 0;
}

uint64_t ht_runner_schedule_bytes(const ht_pass_runner *runner) {
    struct stat status;
    return runner->schedule_file && fstat(runner->schedule_file, &status) == 0
               ? (uint64_t)status.st_size
               : 0;
}

/* A plug-in or a program may fail in any way when it cannot write a temporary file. */
static bool is_machine_sound(const ht_result *result, ht_error *error) {
    if (result->is_machine_fault) {
        return HT_FAIL(error, "%s", result->reason.text);
    }
    return result->status != HT_STATUS_CRASHED || !ht_is_temporary_folder_full() ||
           HT_FAIL(error, "a pass failed while %s (TMPDIR) was full: %.600s", ht_temporary_folder(),
                   result->reason.text);
}

static bool run_model(ht_pass_runner *runner, ht_error *error) {
    ht_job *job = runner->worker.job;
    job->kind = HT_JOB_MODEL;
    job->most_bytes = runner->limits.most_bytes;
    job->choice_count = 1;
    runner->schedule_file = memfd_create("heaptick-schedule", MFD_CLOEXEC);
    job->schedule_file = runner->schedule_file > 0 ? runner->schedule_file : 0;
    ht_text_copy(job->choices[0].source, sizeof job->choices[0].source, ht_model_backend.name);
    const ht_command limits = limits_for(runner, job);
    if (!ht_worker_run(&runner->worker, NULL, &limits, error) ||
        !is_machine_sound(&job->result, error)) {
        return false;
    }
    runner->model = job->result;
    if (job->result.status != HT_STATUS_OK || !job->result.has_schedule) {
        ht_runner_drop_schedule(runner);
    }
    runner->hashes = ht_allocate(job->result.sample_count, sizeof *runner->hashes);
    for (size_t tick = 0; tick < job->result.sample_count; tick++) {
        runner->hashes[tick] =
            (ht_tick_hashes){job->samples[tick].read_hash, job->samples[tick].content_hash};
        runner->born_bytes += job->samples[tick].counts.born_bytes;
        if (job->samples[tick].live_bytes > runner->peak_live_bytes) {
            runner->peak_live_bytes = job->samples[tick].live_bytes;
            runner->peak_tick = tick;
        }
    }
    return true;
}

bool ht_runner_open(ht_pass_runner *runner, const ht_scenario_plan *planned, ht_limits limits,
                    ht_progress *progress, ht_error *error) {
    memset(runner, 0, sizeof *runner);
    runner->planned = planned;
    runner->progress = progress;
    runner->limits.most_bytes = limits.most_bytes ? limits.most_bytes : ht_available_bytes() / 2;
    runner->limits.timeout_ns = limits.timeout_ns ? limits.timeout_ns : DEFAULT_TIMEOUT_NS;
    if (ht_runs_program(runner)) {
        const ht_command watch = {.timeout_ns = runner->limits.timeout_ns,
                                  .most_bytes = runner->limits.most_bytes,
                                  .on_wait = ht_progress_draw,
                                  .context = progress};
        return ht_program_open(&runner->program, planned, watch, error) &&
               ht_worker_open(&runner->worker, runner->program.ticks, error);
    }
    if (!ht_worker_open(&runner->worker, planned->scenario->ticks, error)) {
        return false;
    }
    ht_scenario_plan_fill_scenario(planned, runner->worker.job);
    return run_model(runner, error);
}

void ht_runner_close(ht_pass_runner *runner) {
    ht_worker_close(&runner->worker);
    ht_program_close(&runner->program);
    ht_runner_drop_schedule(runner);
    free(runner->hashes);
    runner->hashes = NULL;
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

/* The whole job is written afresh, in case the last worker scribbled on it. */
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
    job->ticks = ht_runner_ticks(runner);
    if (kind == HT_JOB_TIMING && job->workload_plan.thread_count > 1 &&
        ht_is_replay(&job->workload_plan)) {
        const ht_trace_summary *kept = &job->workload_plan.replay.file.kept;
        for (size_t table = 0; table < job->workload_plan.table_count; table++) {
            allow_for_threads(&job->peaks[table], job->workload_plan.tables[table].min_size,
                              ht_min(HT_THREADED_BATCH_STEPS,
                                     table ? kept->allocations + kept->reallocs : SIZE_MAX));
        }
    }
    return limits_for(runner, job);
}

static void end_at(ht_result *result, size_t tick, ht_status status, const char *reason) {
    result->status = status;
    result->sample_count = tick;
    result->has_failed_tick = false;
    ht_error_set(&result->reason, "%s", reason);
}

static void end_as_model_did(const ht_pass_runner *runner, ht_result *result, size_t tick) {
    end_at(result, tick, runner->model.status, runner->model.reason.text);
    ht_error_prefix(&result->reason, "the dry run on the plain model ended");
}

bool ht_runner_judge(const ht_pass_runner *runner, ht_job *job, ht_error *error) {
    ht_result *result = &job->result;
    const ht_result *model = &runner->model;
    if (!is_machine_sound(result, error)) {
        return false;
    }
    for (size_t tick = 0; tick < result->sample_count && tick < model->sample_count; tick++) {
        if (job->samples[tick].read_hash != runner->hashes[tick].read_hash) {
            end_at(result, tick, HT_STATUS_DIVERGED,
                   "its visits or lookups found something other than the plain model's");
        } else if (job->kind == HT_JOB_MEMORY &&
                   job->samples[tick].content_hash != runner->hashes[tick].content_hash) {
            end_at(result, tick, HT_STATUS_DIVERGED,
                   "the objects read back from it differ from the plain model's");
        }
    }
    if (model->status != HT_STATUS_OK &&
        (result->sample_count > model->sample_count || result->status == HT_STATUS_OK)) {
        end_as_model_did(runner, result, model->sample_count);
    } else if (result->status == HT_STATUS_OK && result->checksum != model->checksum) {
        end_at(result, runner->planned->scenario->ticks, HT_STATUS_DIVERGED,
               "its checksum differs from the plain model's");
    }
    return true;
}

bool ht_runner_take_pass_here(ht_pass_runner *runner, ht_job *job, size_t backend,
                              ht_error *error) {
    if (ht_runs_program(runner)) {
        return ht_program_take_pass(&runner->program, backend, job, error) &&
               is_machine_sound(&job->result, error);
    }
    end_as_model_did(runner, &job->result, 0);
    return true;
}

bool ht_runner_take_pass(ht_pass_runner *runner, size_t backend, ht_job_kind kind,
                         const ht_texts *wrapper, ht_error *error) {
    const ht_command limits = ht_runner_prepare(runner, runner->worker.job, backend, kind);
    if (!ht_runner_needs_worker(runner)) {
        return ht_runner_take_pass_here(runner, runner->worker.job, backend, error);
    }
    return ht_worker_run(&runner->worker, wrapper, &limits, error) &&
           ht_runner_judge(runner, runner->worker.job, error);
}

bool ht_runner_times_ticks(const ht_pass_runner *runner) {
    return !ht_runs_program(runner) || runner->program.survey.choice.source != HT_NO_FRAMES;
}

json_t *ht_runner_time_metrics(const ht_pass_runner *runner, const ht_series *pass) {
    json_t *metrics = ht_metrics_of_pass(pass, runner->planned->scenario->warmup);
    for (const ht_metric *metric = ht_metrics; !ht_runner_times_ticks(runner) && metric->name;
         metric++) {
        if (metric->kind == HT_OF_TIME && metric->column != HT_CPU_NS &&
            !(metric->column == HT_TICK_NS && metric->reduction == HT_TOTAL)) {
            json_object_set_new(metrics, metric->name, json_null());
        }
    }
    return metrics;
}
