/* Turns the events of one process, from a fork or an exec to its end, into a trace of its own. */
#pragma once

#include "base/os/clock.h"
#include "base/os/files.h"
#include "harness/program/protocol/ring.h"
#include "harness/program/recording/address_space.h"
#include "harness/program/recording/recorded_stacks.h"
#include "harness/program/recording/recording.h"

/* The last ledger that was read from the pages, and what else was so at that moment. */
typedef struct ht_last_census {
    ht_ledger ledger;
    uint64_t anonymous_bytes; /* these two by the kernel's counters */
    uint64_t file_bytes;
    uint64_t malloc_bytes;
    uint64_t resident_bytes; /* in the program's mappings */
} ht_last_census;

typedef struct ht_process_trace {
    const ht_recording *recording;
    char *file_path;
    ht_output output; /* it is opened when there is something to write */
    ht_trace_builder trace;
    ht_address_map heap;
    ht_address_map pools;
    ht_address_map own_blocks;    /* the recorder's, which stay out of the trace */
    ht_address_map *script_heaps; /* by state, or NULL: objects that are not the malloc's */
    ht_address_space space;
    ht_last_census census;
    ht_throttle examinations;
    uint64_t examined_bytes; /* that the malloc held when it was last asked why */
    ht_recorded_stacks stacks;
    struct ht_attachment *attachments;
    size_t attachment_count;
    struct ht_inherited_block *inherited; /* what was live at the fork */
    size_t inherited_count;
    uint64_t inherited_births;
    uint64_t next_tick_operation;
    uint64_t frame_end_ns[HT_FRAME_SOURCE_COUNT];
    uint64_t peak_rss_bytes;
    uint64_t peak_in_use_bytes; /* by the malloc's own count */
    uint64_t peak_heap_bytes;   /* the recorded blocks, without the pools' */
    bool has_glibc_malloc;
    bool sees_touches;
    bool has_called_function;
} ht_process_trace;

/* Takes over `file_path`. */
void ht_process_trace_init(ht_process_trace *process, const ht_recording *recording,
                           char *file_path);

/* A forked child starts with its parent's live blocks, as births. */
void ht_process_trace_inherit(ht_process_trace *child, const ht_process_trace *parent);

/* Takes every kind of event; of HT_EVENT_START and those after it, it leaves the attachment. */
bool ht_process_trace_take(ht_process_trace *process, const ht_ring_event *event, ht_error *error);

/* The text that is attached to a thread's event, which lasts until the next event. */
const char *ht_process_trace_text(ht_process_trace *process, uint32_t thread);

bool ht_process_trace_has_frames(const ht_process_trace *process);

/* What its malloc held beyond what the recorded blocks explain; 0 unless that is a lot. */
uint64_t ht_process_trace_unseen_bytes(const ht_process_trace *process);

/* Brings what there is so far to the file. Returns false if any write has failed. */
bool ht_process_trace_flush(const ht_process_trace *process);

/* Writes all that is left. The output is then to be committed. */
void ht_process_trace_finish(ht_process_trace *process);

/* Discards the output, unless it is committed. */
void ht_process_trace_free(ht_process_trace *process);
