/* Starts, watches and stops a user's command, and says how its program ended. Every command of
 * heaptick that runs one does so through here. */
#pragma once

#include "base/os/descendants.h"
#include "base/os/process.h"
#include "harness/program/protocol/process_log.h"
#include "harness/program/signal_relay.h"
#include "traces/program_end.h"

/* What the library inside the command has told its reader. */
typedef struct ht_sighting {
    pid_t program; /* a running process that is the one that matters, or may yet be; or 0 */
    bool is_known; /* no process that has not shown itself yet could take its place */
    bool has_had_enough;
    uint64_t wait_ns; /* until the next look */
} ht_sighting;

/* Set the fields of the first group, and zero the rest. */
typedef struct ht_supervisor {
    ht_command command; /* if it shares the terminal, it is also passed heaptick's signals */
    ht_process_log *log;
    bool owns_processes;  /* none outlives the run, or heaptick */
    bool is_attended;     /* a player may pause it for any time */
    uint64_t duration_ns; /* or 0 */
    uint64_t grace_ns;    /* between the steps of stopping it */
    ht_sighting (*look)(void *context, const struct ht_supervisor *supervisor);
    void *context;

    ht_process process;
    ht_descendants descendants;
    ht_signal_relay relay;
    ht_end_kind stop_reason; /* HT_END_UNKNOWN until it is told to stop */
    uint64_t stop_ns;
    int signal_number; /* the last by which heaptick was asked to stop, or 0 */
    uint64_t signal_ns;
    uint64_t command_end_ns;
    int command_status;
    uint64_t check_ns;
    uint64_t busy_ns; /* when the program was last seen to do anything */
    uint64_t busy_cpu_ns;
    uint64_t cpu_ns;    /* of all that were reaped */
    bool has_left_some; /* running, of which one may have been the program */
} ht_supervisor;

/* Returns when the program has ended, and fails only if the command could not be started. Close the
 * supervisor even then. */
bool ht_supervise(ht_supervisor *supervisor, ht_error *error);
void ht_supervisor_close(ht_supervisor *supervisor);

/* `program` is the entry of the process that matters, or NULL if there is none. */
ht_program_end ht_end_of(const ht_supervisor *supervisor, const ht_process_entry *program);

/* The command's exit code, as a shell would give it. */
int ht_command_code(const ht_supervisor *supervisor);
