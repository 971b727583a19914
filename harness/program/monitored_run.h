/* One run of a user's command under the monitor, until nothing of it is left running. */
#pragma once

#include "harness/program/command.h"
#include "harness/program/protocol/monitor_job.h"
#include "harness/program/supervisor.h"

typedef struct ht_monitored_run {
    ht_monitor_job *job;
    size_t job_bytes;
    int job_file;

    ht_supervisor supervisor; /* as it ended */
    ht_ending captured;       /* only its output is set */
    uint64_t output_hash;
} ht_monitored_run;

/* The job starts as zeros, but for its ticks. Close the run even if this fails. */
bool ht_monitored_open(ht_monitored_run *run, size_t ticks, ht_error *error);
void ht_monitored_close(ht_monitored_run *run);

/* `limits` is as for a worker. `duration_ns` may be 0. Fails only if nothing could be started, or
 * heaptick was interrupted. */
bool ht_monitored_execute(ht_monitored_run *run, const ht_program *program,
                          const ht_heap_choice *heap, ht_command limits, uint64_t duration_ns,
                          ht_error *error);

/* NULL if no process has become the subject. */
const ht_process_entry *ht_monitored_subject(const ht_monitored_run *run);
