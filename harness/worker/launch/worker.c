#include "harness/worker/launch/worker.h"

#include "base/os/files.h"
#include "base/quantity.h"
#include "base/temporary.h"
#include "harness/worker/launch/heap_environment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool ht_worker_open(ht_worker *worker, size_t ticks, ht_error *error) {
    *worker = (ht_worker){.job_bytes = sizeof(ht_job) + (ticks + 1) * sizeof(ht_sample),
                          .program = ht_helper_path("heaptick-worker", error)};
    if (!worker->program) {
        return false;
    }
    worker->job = ht_shared_memory("heaptick-job", worker->job_bytes, &worker->job_file);
    if (!worker->job) {
        ht_error_set(error, "cannot share %s with a worker: %s",
                     ht_show_bytes((double)worker->job_bytes).text, strerror(errno));
        ht_worker_close(worker);
        return false;
    }
    worker->job->layout_bytes = sizeof(ht_job);
    worker->job->ticks = ticks;
    return true;
}

void ht_worker_close(ht_worker *worker) {
    if (worker->job) {
        munmap(worker->job, worker->job_bytes);
    }
    if (worker->job_file > 0) {
        close(worker->job_file);
    }
    free(worker->program);
    *worker = (ht_worker){0};
}

void ht_launch_prepare(ht_launch *launch, const ht_worker *worker, const ht_texts *wrapper,
                       const ht_command *limits) {
    *launch = (ht_launch){.command = *limits};
    memset(&worker->job->result, 0, sizeof worker->job->result);
    for (size_t index = 0; wrapper && index < wrapper->count; index++) {
        ht_texts_add(&launch->arguments, "%s", wrapper->items[index]);
    }
    ht_texts_add(&launch->arguments, "%s", worker->program);
    ht_texts_add(&launch->arguments, "%d", worker->job_file);
    launch->library_file = ht_environment_add_heap(&launch->heap_variables, &worker->job->heap);
    ht_environment_add_plain(&launch->environment);
    for (size_t index = 0; index < launch->heap_variables.count; index++) {
        ht_texts_add(&launch->environment, "%s", launch->heap_variables.items[index]);
    }
    /* One touch of a huge page would count as 2 MiB, and a malloc may touch one before main. */
    launch->command.forbids_huge_pages = !worker->job->has_huge_pages;
    /* tcmalloc takes 2 MiB more whenever its heap happens to cross a multiple of 2 GiB. Timing
     * passes stay random, so that no one layout decides them. */
    launch->command.has_fixed_addresses = worker->job->kind == HT_JOB_MEMORY;
    launch->command.arguments = launch->arguments.items;
    launch->command.environment = launch->environment.items;
    launch->command.shared_files[0] = worker->job_file;
    launch->command.shared_files[1] = launch->library_file;
    launch->command.shared_files[2] = worker->job->socket;
    launch->command.shared_files[3] = worker->job->schedule_file;
}

void ht_launch_free(ht_launch *launch) {
    if (launch->library_file > 0) {
        close(launch->library_file);
    }
    ht_texts_free(&launch->arguments);
    ht_texts_free(&launch->environment);
    ht_texts_free(&launch->heap_variables);
}

bool ht_worker_start(const ht_worker *worker, const ht_command *limits, ht_process *process,
                     ht_error *error) {
    ht_launch launch;
    ht_launch_prepare(&launch, worker, NULL, limits);
    const bool has_started = ht_process_start(process, &launch.command, error);
    ht_launch_free(&launch);
    return has_started;
}

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

/* A backend with a wild pointer may have written anywhere in the job. */
static void distrust(ht_result *result, size_t most_samples) {
    END_TEXT(result->reason.text);
    END_TEXT(result->note.text);
    END_TEXT(result->malloc_path);
    END_TEXT(result->malloc_version);
    END_TEXT(result->rss_source);
    END_TEXT(result->conformance.steps_text);
    END_TEXT(result->conformance.breach.rule);
    END_TEXT(result->conformance.breach.setting);
    END_TEXT(result->conformance.breach.steps);
    ht_text_make_printable(result->reason.text);
    if (result->sample_count > most_samples || result->status > HT_STATUS_CRASHED) {
        result->is_finished = false;
        result->sample_count = 0;
    }
    result->is_machine_fault = result->is_finished && result->is_machine_fault;
}

void ht_worker_settle(const ht_worker *worker, const ht_command *limits, const ht_ending *ending) {
    ht_result *result = &worker->job->result;
    distrust(result, (worker->job_bytes - sizeof(ht_job)) / sizeof(ht_sample));
    if (result->is_finished && (result->status != HT_STATUS_OK || ht_ended_well(ending))) {
        return;
    }
    result->is_finished = false;
    if (ending->kind == HT_TIMED_OUT) {
        result->status = HT_STATUS_TIMEOUT;
        ht_error_set(&result->reason, "a pass ran longer than the limit of %s",
                     ht_show_ns((double)limits->timeout_ns).text);
    } else if (ending->kind == HT_OUTGREW) {
        result->status = HT_STATUS_OVER_MEMORY;
        ht_error_set(&result->reason, "its RSS passed the limit of %s within one tick",
                     ht_show_bytes((double)worker->job->most_bytes).text);
    } else {
        result->status = HT_STATUS_CRASHED;
        ht_ending_explain(ending, &result->reason);
    }
}

bool ht_worker_run(const ht_worker *worker, const ht_texts *wrapper, const ht_command *limits,
                   ht_error *error) {
    ht_launch launch;
    ht_ending ending;
    ht_launch_prepare(&launch, worker, wrapper, limits);
    const bool has_run = ht_process_run(&launch.command, &ending, error);
    ht_launch_free(&launch);
    if (has_run) {
        ht_worker_settle(worker, limits, &ending);
    }
    return has_run && (!ht_is_interrupted() || HT_FAIL(error, "interrupted"));
}

const char *ht_status_name(ht_status status) {
    static const char *const names[] = HT_STATUS_NAMES;
    return names[status];
}
