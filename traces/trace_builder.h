/* The operations of a trace, whatever its format. A builder numbers the live objects, sums them up,
 * and may write them out in the native format, or pass some of them on to another builder.
 *
 * A newborn takes the slot that was freed last, or else the next new one. Memory follows the peak
 * of the live objects. Calls fail only past a limit. */
#pragma once

#include "base/error.h"
#include "traces/format.h"
#include "traces/summary.h"

#include <stdio.h>

#define HT_NO_SLOT UINT32_MAX

typedef struct ht_trace_filter {
    uint64_t min_size;
    uint64_t max_size;
    bool keeps_malloc;
    bool keeps_pools;
} ht_trace_filter;

/* All zeros is an empty builder. */
typedef struct ht_trace_builder {
    ht_trace_summary summary;
    FILE *stream;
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

/* These two need a live slot. */
void ht_trace_death(ht_trace_builder *trace, uint32_t slot);
bool ht_trace_resize(ht_trace_builder *trace, uint32_t slot, uint64_t size, ht_error *error);

bool ht_trace_ticks(ht_trace_builder *trace, ht_trace_measure measure, uint64_t count,
                    ht_error *error);
void ht_trace_note_found_frames(ht_trace_builder *trace);
void ht_trace_oddity(ht_trace_builder *trace, ht_oddity oddity, uint64_t count);
