#include "harness/measure/pass_runner.h"

#include "allocators/backends/registry.h"
#include "allocators/region.h"
#include "base/os/clock.h"
#include "base/os/machine.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_TIMEOUT_NS (1800 * HT_SECOND_NS)

/* The worker checks its own growth. heaptick watches from outside for a phase that runs away. */
static ht_command limits_for(const ht_bench *bench) {
    const ht_job *job = bench->worker.job;
    const uint64_t paced_ns = job->ticks * job->pace_ns;
    const bool is_model = job->kind == HT_JOB_MODEL;
    const uint64_t timeout_ns = bench->limits.timeout_ns;
    return (ht_command){.timeout_ns = paced_ns + (is_model && timeout_ns < DEFAULT_TIMEOUT_NS
                                                      ? DEFAULT_TIMEOUT_NS
                                                      : timeout_ns),
                        .most_bytes = job->most_bytes + HT_HARNESS_BYTES,
                        .counts_shared_bytes = true,
                        .on_wait = ht_progress_draw,
                        .context = bench->progress};
}

static bool run_model(ht_bench *bench, ht_error *error) {
    ht_job *job = bench->worker.job;
    job->kind = HT_JOB_MODEL;
    job->most_bytes = bench->limits.most_bytes;
    job->choice_count = 1;
    ht_text_copy(job->choices[0].source, sizeof job->choices[0].source, ht_model_backend.name);
    const ht_command limits = limits_for(bench);
    if (!ht_worker_run(&bench->worker, NULL, &limits, error)) {
        return false;
    }
    bench->model = job->result;
    bench->proofs = ht_allocate(job->result.sample_count, sizeof *bench->proofs);
    for (size_t tick = 0; tick < job->result.sample_count; tick++) {
        bench->proofs[tick] = (ht_proof){job->samples[tick].trail, job->samples[tick].audit};
        bench->peak_live_bytes = ht_max(bench->peak_live_bytes, job->samples[tick].live_bytes);
    }
    return true;
}

bool ht_bench_open(ht_bench *bench, const ht_lineup *lineup, ht_limits limits,
                   ht_progress *progress, ht_error *error) {
    memset(bench, 0, sizeof *bench);
    bench->lineup = lineup;
    bench->progress = progress;
    bench->limits.most_bytes = limits.most_bytes ? limits.most_bytes : ht_available_bytes() / 2;
    bench->limits.timeout_ns = limits.timeout_ns ? limits.timeout_ns : DEFAULT_TIMEOUT_NS;
    if (!ht_worker_open(&bench->worker, lineup->scenario->ticks, error)) {
        return false;
    }
    ht_lineup_fill_scenario(lineup, bench->worker.job);
    return run_model(bench, error);
}

void ht_bench_close(ht_bench *bench) {
    ht_worker_close(&bench->worker);
    free(bench->proofs);
    bench->proofs = NULL;
}

/* The whole job is written afresh, in case the last worker scribbled on it. */
ht_command ht_bench_prepare(ht_bench *bench, size_t backend, ht_job_kind kind) {
    ht_job *job = bench->worker.job;
    memset(job, 0, sizeof *job);
    job->layout_bytes = sizeof *job;
    job->kind = kind;
    job->ticks = bench->lineup->scenario->ticks;
    job->most_bytes = bench->limits.most_bytes;
    job->peak_live_bytes = bench->peak_live_bytes;
    memcpy(job->peaks, bench->model.peaks, sizeof job->peaks);
    ht_lineup_fill_scenario(bench->lineup, job);
    ht_lineup_fill_case(bench->lineup, backend, job);
    return limits_for(bench);
}

static void end_at(ht_result *result, size_t tick, ht_status status, const char *reason) {
    result->status = status;
    result->sample_count = tick;
    result->has_failed_tick = false;
    ht_error_set(&result->reason, "%s", reason);
}

static void end_as_model_did(const ht_bench *bench, ht_result *result, size_t tick) {
    end_at(result, tick, bench->model.status, bench->model.reason.text);
    ht_error_prefix(&result->reason, "the dry run on the plain model ended");
}

void ht_bench_judge(const ht_bench *bench) {
    ht_job *job = bench->worker.job;
    ht_result *result = &job->result;
    const ht_result *model = &bench->model;
    for (size_t tick = 0; tick < result->sample_count && tick < model->sample_count; tick++) {
        if (job->samples[tick].trail != bench->proofs[tick].trail) {
            end_at(result, tick, HT_STATUS_DIVERGED,
                   "its visits or lookups found something other than the plain model's");
        } else if (job->kind == HT_JOB_MEMORY &&
                   job->samples[tick].audit != bench->proofs[tick].audit) {
            end_at(result, tick, HT_STATUS_DIVERGED,
                   "the objects read back from it differ from the plain model's");
        }
    }
    if (model->status != HT_STATUS_OK &&
        (result->sample_count > model->sample_count || result->status == HT_STATUS_OK)) {
        end_as_model_did(bench, result, model->sample_count);
    } else if (result->status == HT_STATUS_OK && result->checksum != model->checksum) {
        end_at(result, bench->lineup->scenario->ticks, HT_STATUS_DIVERGED,
               "its checksum differs from the plain model's");
    }
}

bool ht_bench_pass(ht_bench *bench, size_t backend, ht_job_kind kind, const ht_texts *wrapper,
                   ht_error *error) {
    const ht_command limits = ht_bench_prepare(bench, backend, kind);
    if (!bench->model.is_finished) {
        end_as_model_did(bench, &bench->worker.job->result, 0);
        return true;
    }
    if (!ht_worker_run(&bench->worker, wrapper, &limits, error)) {
        return false;
    }
    ht_bench_judge(bench);
    return true;
}
