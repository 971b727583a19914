/* heaptick's side of a worker: makes the job, starts the process, and says how it ended. */
#pragma once

#include "base/os/process.h"
#include "harness/worker/protocol/job.h"

/* One job, which any number of worker processes may do in turn. */
typedef struct ht_worker {
    ht_job *job;
    size_t job_bytes;
    int job_file;
    char *program;
} ht_worker;

/* The job starts as zeros, with room for the samples of `ticks`. */
bool ht_worker_open(ht_worker *worker, size_t ticks, ht_error *error);
void ht_worker_close(ht_worker *worker);

/* How to start a worker on its job. */
typedef struct ht_launch {
    ht_command command; /* points into the lists below */
    ht_texts arguments;
    ht_texts environment;
    ht_texts heap_variables; /* the part of the environment that picks and tunes the malloc */
    int library_file;
} ht_launch;

/* Clears the job's result. `wrapper` is a program and its arguments to run the worker under, or
 * NULL. `limits` gives the command's limits and its `on_wait`. */
void ht_launch_prepare(ht_launch *launch, const ht_worker *worker, const ht_texts *wrapper,
                       const ht_command *limits);
void ht_launch_free(ht_launch *launch);

/* Prepares the launch and starts it. */
bool ht_worker_start(const ht_worker *worker, const ht_command *limits, ht_process *process,
                     ht_error *error);

/* If the worker did not finish, says why in the job's result. */
void ht_worker_settle(const ht_worker *worker, const ht_command *limits, const ht_ending *ending);

/* All of the above. Fails only if no worker could be started, or heaptick was interrupted. */
bool ht_worker_run(const ht_worker *worker, const ht_texts *wrapper, const ht_command *limits,
                   ht_error *error);

const char *ht_status_name(ht_status status);
