#include "traces/trace_builder.h"

#include "base/memory.h"
#include "base/quantity.h"
#include "traces/format.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_LIVE_BYTES ((uint64_t)1 << 53)

typedef struct ht_trace_object {
    uint64_t size;
    uint64_t born_operation;
    uint32_t born_ticks[HT_BY_OPERATION];
    uint32_t link; /* its slot in the next builder; or, once freed, the slot freed before it */
    bool is_live;
    bool is_pooled;
} object;

static void put_varint(FILE *stream, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        putc_unlocked((unsigned char)(value | 0x80), stream);
    }
    putc_unlocked((unsigned char)value, stream);
}

static inline void put(ht_trace_builder *trace, ht_record_kind kind, uint64_t value,
                       uint64_t extra) {
    if (!trace->stream) {
        return;
    }
    put_varint(trace->stream, value << 3 | kind);
    if (ht_record_has_extra(kind)) {
        put_varint(trace->stream, extra);
    }
    trace->summary.digest =
        ht_record_digest(trace->summary.digest, (ht_record){kind, value, extra});
}

void ht_trace_write_to(ht_trace_builder *trace, FILE *stream) {
    trace->stream = stream;
    fputs(HT_TRACE_MAGIC, stream);
    fputc(HT_TRACE_FORMAT, stream);
}

void ht_trace_write_end(ht_trace_builder *trace) {
    put(trace, HT_RECORD_END, 0, trace->summary.digest);
}

void ht_trace_free(ht_trace_builder *trace) {
    free(trace->objects);
    trace->objects = NULL;
}

static size_t bucket_of(uint64_t value) {
    return value ? 64 - (size_t)__builtin_clzll(value) : 0;
}

/* Counts an operation that changes an object's size, from 0 if it is being born. */
static inline bool count_size(ht_trace_summary *summary, uint64_t old_size, uint64_t size,
                              ht_error *error) {
    if (size > HT_TRACE_MOST_SIZE || summary->live_bytes - old_size + size > MOST_LIVE_BYTES) {
        return HT_FAIL(error, "an object of %" PRIu64 " bytes is past what any machine holds",
                       size);
    }
    summary->min_size =
        size < summary->min_size || !summary->allocations ? size : summary->min_size;
    summary->max_size = size > summary->max_size ? size : summary->max_size;
    summary->live_bytes = summary->live_bytes - old_size + size;
    summary->elapsed[HT_BY_OPERATION]++;
    if (summary->live_bytes > summary->peak_live_bytes) {
        summary->peak_live_bytes = summary->live_bytes;
        summary->peak_operation = summary->elapsed[HT_BY_OPERATION];
    }
    return true;
}

static uint32_t take_slot(ht_trace_builder *trace) {
    if (trace->summary.live_objects < trace->slot_count) {
        const uint32_t slot = trace->last_freed;
        trace->last_freed = trace->objects[slot].link;
        return slot;
    }
    trace->objects =
        ht_make_room(trace->objects, &trace->slot_room, trace->slot_count, sizeof(object));
    return trace->slot_count++;
}

/* An object that a resize takes into or out of the filter is born or dies there. */
static bool pass_on(ht_trace_builder *trace, object *changed, ht_error *error) {
    const ht_trace_filter *filter = &trace->filter;
    const bool is_kept = changed->size >= filter->min_size && changed->size <= filter->max_size &&
                         (changed->is_pooled ? filter->keeps_pools : filter->keeps_malloc);
    if (is_kept) {
        return changed->link == HT_NO_SLOT
                   ? ht_trace_birth(trace->next, changed->size, changed->is_pooled, &changed->link,
                                    error)
                   : ht_trace_resize(trace->next, changed->link, changed->size, error);
    }
    if (changed->link != HT_NO_SLOT) {
        ht_trace_death(trace->next, changed->link);
        changed->link = HT_NO_SLOT;
    }
    return true;
}

bool ht_trace_birth(ht_trace_builder *trace, uint64_t size, bool is_pooled, uint32_t *slot,
                    ht_error *error) {
    ht_trace_summary *summary = &trace->summary;
    if (summary->live_objects == HT_TRACE_MOST_OBJECTS) {
        return HT_FAIL(error, "more objects are live than the limit of %s",
                       ht_show_count(HT_TRACE_MOST_OBJECTS).text);
    }
    if (!count_size(summary, 0, size, error)) {
        return false;
    }
    *slot = take_slot(trace);
    trace->objects[*slot] = (object){.size = size,
                                     .born_operation = summary->elapsed[HT_BY_OPERATION],
                                     .born_ticks = {(uint32_t)summary->elapsed[HT_BY_MARK],
                                                    (uint32_t)summary->elapsed[HT_BY_CLOCK]},
                                     .link = HT_NO_SLOT,
                                     .is_live = true,
                                     .is_pooled = is_pooled};
    summary->allocations++;
    summary->pool_allocations += is_pooled;
    summary->oddities[HT_ODD_ZERO_SIZE] += size == 0;
    summary->sizes[bucket_of(size)]++;
    if (++summary->live_objects > summary->peak_live_objects) {
        summary->peak_live_objects = summary->live_objects;
    }
    put(trace, is_pooled ? HT_RECORD_POOL_BIRTH : HT_RECORD_BIRTH, size, 0);
    return !trace->next || pass_on(trace, &trace->objects[*slot], error);
}

bool ht_trace_is_live(const ht_trace_builder *trace, uint64_t slot) {
    return slot < trace->slot_count && trace->objects[slot].is_live;
}

void ht_trace_death(ht_trace_builder *trace, uint32_t slot) {
    ht_trace_summary *summary = &trace->summary;
    object *freed = &trace->objects[slot];
    for (size_t measure = 0; measure < HT_BY_OPERATION; measure++) {
        summary->lifetimes[measure]
                          [bucket_of(summary->elapsed[measure] - freed->born_ticks[measure])]++;
    }
    summary->lifetimes[HT_BY_OPERATION]
                      [bucket_of(++summary->elapsed[HT_BY_OPERATION] - freed->born_operation)]++;
    summary->frees++;
    summary->live_objects--;
    summary->live_bytes -= freed->size;
    put(trace, HT_RECORD_DEATH, slot, 0);
    if (freed->link != HT_NO_SLOT) {
        ht_trace_death(trace->next, freed->link);
    }
    freed->is_live = false;
    freed->link = trace->last_freed;
    trace->last_freed = slot;
}

bool ht_trace_resize(ht_trace_builder *trace, uint32_t slot, uint64_t size, ht_error *error) {
    if (!count_size(&trace->summary, trace->objects[slot].size, size, error)) {
        return false;
    }
    trace->objects[slot].size = size;
    trace->summary.reallocs++;
    put(trace, HT_RECORD_RESIZE, slot, size);
    return !trace->next || pass_on(trace, &trace->objects[slot], error);
}

bool ht_trace_ticks(ht_trace_builder *trace, ht_trace_measure measure, uint64_t count,
                    ht_error *error) {
    if (count > UINT32_MAX - trace->summary.elapsed[measure]) {
        return HT_FAIL(error, "there are more ticks than the limit of %s",
                       ht_show_count(UINT32_MAX).text);
    }
    if (count) {
        trace->summary.elapsed[measure] += count;
        trace->summary.live_objects_at_tick[measure] = trace->summary.live_objects;
        put(trace, measure == HT_BY_MARK ? HT_RECORD_MARKS : HT_RECORD_CLOCK, count, 0);
    }
    return !trace->next || ht_trace_ticks(trace->next, measure, count, error);
}

void ht_trace_note_found_frames(ht_trace_builder *trace) {
    for (; trace && !trace->summary.has_found_frames; trace = trace->next) {
        trace->summary.has_found_frames = true;
        put(trace, HT_RECORD_CLOCK, 0, 0);
    }
}

void ht_trace_oddity(ht_trace_builder *trace, ht_oddity oddity, uint64_t count) {
    if (count) {
        trace->summary.oddities[oddity] += count;
        put(trace, HT_RECORD_ODDITY, oddity, count);
    }
}
