/* The processes of a recorded command. Each gets a trace, and one of those is kept: that of the
 * process with frames, or else the one with the most allocations. */
#pragma once

#include "harness/program/recording/process_trace.h"

typedef struct ht_recorded_process {
    ht_process_trace *trace;            /* NULL once it has ended and cannot be the one to keep */
    struct ht_recorded_process *parent; /* if it was forked, and has not called exec */
    pid_t id;                           /* 0 until it starts */
    char *path;
    char *own_malloc;     /* the library that comes before the recorder, or "" for the executable */
    uint64_t allocations; /* so far as it has ended, and without those that it inherited */
    uint64_t exec_count;
    uint64_t end_count; /* of events, when it was found gone; or 0 */
    bool has_ended;
    bool was_replaced;
} ht_recorded_process;

typedef struct ht_process_set {
    const ht_recording *recording;
    const char *file_stem; /* of the traces' files */
    ht_recorded_process **processes;
    size_t count;
    ht_recorded_process *best_ended;
    ht_ring *ring;
} ht_process_set;

bool ht_processes_take(ht_process_set *set, const ht_ring_event *events, size_t count,
                       ht_error *error);

/* Notes which have gone, and ends those whose events have all been read. */
void ht_processes_check(ht_process_set *set, const ht_ring *ring);

/* The one to keep as things stand, or NULL if none has allocated. */
ht_recorded_process *ht_processes_leader(const ht_process_set *set);

/* A running process that is the leader, or a fork of it that may take over; or NULL. */
const ht_recorded_process *ht_processes_candidate(const ht_process_set *set);

const char *ht_recorded_name(const ht_recorded_process *process);
uint64_t ht_recorded_allocations(const ht_recorded_process *process);

/* Whether it is a shell, or went on to run another program. */
bool ht_is_launcher(const ht_recorded_process *process);

void ht_processes_free(ht_process_set *set);
