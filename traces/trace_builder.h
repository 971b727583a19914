/* The operations of a trace, whatever its format. A builder numbers the live objects, sums them up,
 * and may write them out in the native format, or pass some of them on to another builder.
 *
 * A newborn takes the slot that was freed last, or else the next new one. Memory follows the peak
 * of the live objects. Calls fail only past a limit. */
#pragma once

#include "base/error.h"
#include "traces/call_stacks.h"

#include <stdio.h>

#define HT_NO_SLOT UINT32_MAX

typedef struct ht_trace_filter {
    uint64_t min_size;
    uint64_t max_size;
    bool keeps_malloc;
    bool keeps_pools;
} ht_trace_filter;

/* A thread gets the lowest free number at its first operation. */
typedef struct ht_trace_threads {
    uint64_t wanted_key;
    uint32_t current;
    uint32_t used; /* numbers, ever */
    uint64_t keys[HT_TRACE_MOST_THREADS];
    uint32_t serials[HT_TRACE_MOST_THREADS]; /* from 1, never reused; 0 where the number is free */
} ht_trace_threads;

typedef enum { HT_TRACE_BIRTH, HT_TRACE_RESIZE, HT_TRACE_DEATH, HT_TRACE_WORK } ht_trace_event_kind;

/* An operation that the summary has just counted, or the real time of the tick that is ending. */
typedef struct ht_trace_event {
    ht_trace_event_kind kind;
    uint32_t slot;
    uint32_t thread; /* by its serial number */
    bool is_pooled;
    uint64_t old_size; /* 0 for a birth */
    uint64_t size;     /* 0 for a death */
    uint64_t bytes;    /* asked for: a birth's size, or a resize's growth */
    uint64_t work_ns;
} ht_trace_event;

/* All zeros is an empty builder. */
typedef struct ht_trace_builder {
    ht_trace_summary summary;
    ht_record_writer writer;
    ht_call_stacks stacks; /* they do not go on to `next`, nor do times and resets */
    uint32_t stack;        /* yours to set: that of the births and resizes from now on */
    unsigned traits;       /* yours to set: HT_ZEROED and so on, of the next birth or resize only */
    bool wants_symbols;    /* yours to set: a reader may name addresses from the program's files */
    bool passes_stacks; /* yours to set: `next` writes each operation's stack, by its number here */
    void (*observe)(void *observer, const ht_trace_event *event); /* yours to set, or NULL */
    void *observer;
    uint32_t written_stack;
    uint32_t passed_stack;
    ht_trace_threads threads;
    uint64_t large_bytes;
    struct ht_trace_builder *next;
    ht_trace_filter filter; /* of what goes on to `next` */
    struct ht_trace_object *objects;
    size_t slot_room;
    uint32_t slot_count;
    uint32_t last_freed;
} ht_trace_builder;

/* Both leave the stream's errors for its owner to find. */
void ht_trace_write_to(ht_trace_builder *trace, FILE *stream);
void ht_trace_write_end(ht_trace_builder *trace);
void ht_trace_free(ht_trace_builder *trace);

bool ht_trace_birth(ht_trace_builder *trace, uint64_t size, bool is_pooled, uint32_t *slot,
                    ht_error *error);
bool ht_trace_is_live(const ht_trace_builder *trace, uint64_t slot);

/* These three need a live slot. */
uint64_t ht_trace_size_of(const ht_trace_builder *trace, uint32_t slot);
void ht_trace_death(ht_trace_builder *trace, uint32_t slot);
bool ht_trace_resize(ht_trace_builder *trace, uint32_t slot, uint64_t size, ht_error *error);

bool ht_trace_ticks(ht_trace_builder *trace, ht_trace_measure measure, uint64_t count,
                    ht_error *error);
void ht_trace_oddity(ht_trace_builder *trace, ht_oddity oddity, uint64_t count);

/* Says that the program wrote to these bytes of a sparse object. What lies past its end is ignored.
 */
void ht_trace_touch(ht_trace_builder *trace, uint32_t slot, uint64_t offset, uint64_t bytes);

/* `key` is any number that no other live thread has. The first to operate stands for the main one.
 */
void ht_trace_set_thread(ht_trace_builder *trace, uint64_t key);
void ht_trace_end_thread(ht_trace_builder *trace, uint64_t key);

/* Give these just before the tick's end. */
void ht_trace_tick_work(ht_trace_builder *trace, uint64_t ns);
void ht_trace_tick_wait(ht_trace_builder *trace, uint64_t ns);

/* Give it just before the deaths. */
void ht_trace_arena_reset(ht_trace_builder *trace, uint64_t death_count);

void ht_trace_start_phase(ht_trace_builder *trace, const char *name);
void ht_trace_set_fact(ht_trace_builder *trace, ht_trace_fact fact, uint64_t value);

/* Says that the current thread is the one that ends frames. Where none was, it is the first. */
void ht_trace_set_frame_thread(ht_trace_builder *trace);
bool ht_trace_is_on_frame_thread(const ht_trace_builder *trace, const ht_trace_summary *whole);
