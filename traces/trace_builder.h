/* The operations of a trace, whatever its format. A builder numbers the live objects, sums them up,
 * and may write them out in the native format, or pass some of them on to another builder.
 *
 * A newborn takes the slot that was freed last, or else the next new one. Memory follows the peak
 * of the live objects. Calls fail only past a limit. */
#pragma once

#include "base/error.h"
#include "traces/call_stacks.h"
#include "traces/ledger.h"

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

typedef enum {
    HT_TRACE_BIRTH, /* the first three are operations */
    HT_TRACE_RESIZE,
    HT_TRACE_DEATH,
    HT_TRACE_WORK,
    HT_TRACE_MAPPING,
    HT_TRACE_HOLDING, /* a mapping or a host holds another amount, though nobody called for that */
    HT_TRACE_TOUCH,
    HT_TRACE_LEDGER,
    HT_TRACE_RETENTION,
    HT_TRACE_COSTS
} ht_trace_event_kind;

/* What the builder has just taken. A host's sizes leave out the objects that are marked in it. */
typedef struct ht_trace_event {
    ht_trace_event_kind kind;
    uint32_t slot;   /* HT_NO_SLOT for a mapping */
    uint32_t thread; /* by its serial number */
    bool is_pooled;
    uint64_t old_size; /* 0 for a birth */
    uint64_t size;     /* 0 for a death */
    uint64_t bytes;    /* asked for: a birth's size, or the growth of a block or a mapping */
    uint64_t work_ns;
    uint32_t stack;         /* of a mapping, a holding or a touch */
    uint64_t lent_change;   /* by a host to its objects, modulo 2^64; its death takes all back */
    uint64_t touched_bytes; /* for the first time */
    union {
        const ht_ledger *ledger;
        const ht_retention *retention;
        const ht_frame_costs *costs;
    };
} ht_trace_event;

/* A block or a mapping in which an engine has marked objects, or 0 for none. */
typedef uint64_t ht_host;

static inline ht_host ht_block_as_host(uint32_t slot) {
    return 2 * (uint64_t)slot + 1;
}

static inline ht_host ht_mapping_as_host(uint32_t number) {
    return 2 * (uint64_t)number + 2;
}

/* Mappings are numbered from 0 as objects are given slots, but apart from them. */
typedef struct ht_trace_mapping {
    uint64_t resident_bytes;
    uint64_t lent_bytes; /* to the objects that are marked in it */
    uint64_t born_operation;
    uint32_t stack;
    uint32_t next_free;
    bool is_live;
} ht_trace_mapping;

typedef struct ht_trace_mappings {
    ht_trace_mapping *items;
    size_t room;
    uint32_t count;
    uint32_t live_count;
    uint32_t last_freed;
} ht_trace_mappings;

/* All zeros is an empty builder. */
typedef struct ht_trace_builder {
    ht_trace_summary summary;
    ht_record_writer writer;
    ht_call_stacks stacks; /* they do not go on to `next`, nor do times and resets */
    uint32_t stack;        /* yours to set: that of the births and resizes from now on */
    unsigned traits;       /* yours to set: HT_ZEROED and so on, of the next birth or resize only */
    ht_host host;          /* yours to set: that of the next birth only, which must be in a pool */
    bool omits_mappings;   /* yours to set: a reader passes over them, and over the ledger */
    bool wants_symbols;    /* yours to set: a reader may name addresses from the program's files */
    bool passes_stacks; /* yours to set: `next` writes each operation's stack, by its number here */
    void (*observe)(void *observer, const ht_trace_event *event); /* yours to set, or NULL */
    void *observer;
    uint32_t written_stack;
    uint32_t passed_stack;
    ht_trace_threads threads;
    uint64_t large_bytes;
    uint64_t malloc_bytes; /* live, in whole blocks */
    ht_trace_mappings mappings;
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

bool ht_trace_is_host(const ht_trace_builder *trace, ht_host host);

/* These need a live slot. */
uint32_t ht_trace_stack_of(const ht_trace_builder *trace, uint32_t slot);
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

bool ht_trace_is_mapped(const ht_trace_builder *trace, uint64_t number);

/* For the calls below. It writes nothing. */
void ht_trace_change_mapping(ht_trace_builder *trace, uint32_t number, uint64_t resident,
                             uint64_t lent);

/* ---- trace_mappings.c. None of this goes on to `next`. ---- */

/* A mapping has the current stack, and starts with nothing resident. Returns its number. */
uint32_t ht_trace_map(ht_trace_builder *trace);

/* These two need a live mapping. */
void ht_trace_set_resident(ht_trace_builder *trace, uint32_t number, uint64_t bytes);
void ht_trace_unmap(ht_trace_builder *trace, uint32_t number);

void ht_trace_add_ledger(ht_trace_builder *trace, const ht_ledger *ledger);
void ht_trace_add_retention(ht_trace_builder *trace, const ht_retention *retention);

/* Give it just before the tick's end. */
void ht_trace_tick_costs(ht_trace_builder *trace, const ht_frame_costs *costs);
