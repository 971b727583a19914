#include "harness/measure/executors/worker_executor.h"

#include "allocators/backends/registry.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool run_model(ht_pass_runner *runner, ht_error *error) {
    ht_job *job = runner->worker.job;
    job->kind = HT_JOB_MODEL;
    job->most_bytes = runner->limits.most_bytes;
    job->choice_count = 1;
    runner->schedule_file = memfd_create("heaptick-schedule", MFD_CLOEXEC);
    job->schedule_file = runner->schedule_file > 0 ? runner->schedule_file : 0;
    ht_text_copy(job->choices[0].source, sizeof job->choices[0].source, ht_model_backend.name);
    const ht_command limits = ht_limits_for(runner, job);
    if (!ht_worker_run(&runner->worker, NULL, &limits, error) ||
        !ht_check_machine(&job->result, error)) {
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

static bool open_worker(ht_pass_runner *runner, ht_error *error) {
    runner->traits = ht_worker_traits();
    runner->ticks = runner->planned->scenario->ticks;
    if (!ht_worker_open(&runner->worker, runner->ticks, error)) {
        return false;
    }
    ht_scenario_plan_fill_scenario(runner->planned, runner->worker.job);
    return run_model(runner, error);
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
    if (!ht_check_machine(result, error)) {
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

static bool take_pass(ht_pass_runner *runner, size_t backend, ht_job_kind kind, ht_case *measured,
                      ht_error *error) {
    (void)measured;
    const ht_command limits = ht_runner_prepare(runner, runner->worker.job, backend, kind);
    if (!ht_has_workers(runner)) {
        end_as_model_did(runner, &runner->worker.job->result, 0);
        return true;
    }
    return ht_worker_run(&runner->worker, NULL, &limits, error) &&
           ht_runner_judge(runner, runner->worker.job, error);
}

ht_str96 ht_spell_checksum(uint64_t checksum) {
    return checksum ? ht_str96_format("%016" PRIx64, checksum) : (ht_str96){""};
}

static void describe(const ht_pass_runner *runner, ht_scenario *scenario) {
    const bool is_whole = runner->model.is_finished && runner->model.status == HT_STATUS_OK;
    ht_set_text(&scenario->checksum, ht_spell_checksum(is_whole ? runner->model.checksum : 0).text);
}

const ht_executor ht_worker_executor = {
    .stage = "dry run", .take_pass = take_pass, .open = open_worker, .describe = describe};
