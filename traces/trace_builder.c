#include "traces/trace_builder.h"

#include "allocators/internal/sizes.h"
#include "base/memory.h"
#include "base/quantity.h"
#include "traces/format.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_LIVE_BYTES ((uint64_t)1 << 53)
#define SERIAL_BITS 0x1FFFFFFFU

typedef struct ht_trace_object {
    uint64_t size;
    uint64_t born_operation;
    union {
        ht_host host;        /* of an object in a pool */
        uint64_t lent_bytes; /* of a block: to the objects that are marked in it */
    };
    uint32_t born_ticks[HT_BY_OPERATION];
    uint32_t link; /* its slot in the next builder; or, once freed, the slot freed before it */
    uint32_t born_stack;
    uint32_t stack;       /* of its birth or its last resize */
    unsigned thread : 29; /* by its serial number */
    bool is_live : 1;
    bool is_pooled : 1;
    bool was_host : 1;
} object;

static inline void put(ht_trace_builder *trace, ht_record_kind kind, uint64_t value,
                       uint64_t extra) {
    ht_write_record(&trace->writer, kind, value, extra);
}

void ht_trace_write_to(ht_trace_builder *trace, FILE *stream) {
    ht_write_header(&trace->writer, stream);
}

void ht_trace_write_end(ht_trace_builder *trace) {
    put(trace, HT_RECORD_TAGGED, HT_TAG_END, trace->writer.digest);
    trace->summary.digest = trace->writer.digest;
}

void ht_trace_free(ht_trace_builder *trace) {
    ht_birth_order_free(&trace->writer.births);
    free(trace->objects);
    trace->objects = NULL;
    free(trace->mappings.items);
    trace->mappings = (ht_trace_mappings){0};
    ht_call_stacks_free(&trace->stacks);
}

/* ---- Threads ---- */

static uint32_t find_thread(const ht_trace_threads *threads, uint64_t key) {
    uint32_t number = 0;
    while (number < threads->used && !(threads->serials[number] && threads->keys[number] == key)) {
        number++;
    }
    return number;
}

static uint32_t add_thread(ht_trace_builder *trace) {
    ht_trace_threads *threads = &trace->threads;
    uint32_t number = 0;
    while (number < HT_TRACE_MOST_THREADS && threads->serials[number]) {
        number++;
    }
    if (number == HT_TRACE_MOST_THREADS) {
        number = 1 + (uint32_t)(threads->wanted_key % (HT_TRACE_MOST_THREADS - 1));
        ht_trace_oddity(trace, HT_ODD_MERGED_THREAD,
                        !trace->summary.oddities[HT_ODD_MERGED_THREAD]);
    } else {
        threads->serials[number] = (uint32_t)++trace->summary.threads;
    }
    threads->keys[number] = threads->wanted_key;
    threads->used += number == threads->used;
    trace->summary.peak_threads = threads->used;
    return number;
}

/* Returns its serial number. */
static inline uint32_t enter_thread(ht_trace_builder *trace) {
    ht_trace_threads *threads = &trace->threads;
    if (!threads->serials[threads->current] ||
        threads->keys[threads->current] != threads->wanted_key) {
        uint32_t number = find_thread(threads, threads->wanted_key);
        number = number < threads->used ? number : add_thread(trace);
        if (number != threads->current) {
            put(trace, HT_RECORD_TAGGED, HT_TAG_THREAD, number);
        }
        threads->current = number;
    }
    return threads->serials[threads->current];
}

void ht_trace_set_thread(ht_trace_builder *trace, uint64_t key) {
    for (; trace; trace = trace->next) {
        trace->threads.wanted_key = key;
    }
}

void ht_trace_set_frame_thread(ht_trace_builder *trace) {
    const uint32_t number = find_thread(&trace->threads, trace->threads.wanted_key);
    ht_trace_set_fact(trace, HT_FACT_FRAME_THREAD,
                      (number < trace->threads.used ? number : HT_TRACE_MOST_THREADS) + 1);
}

bool ht_trace_is_on_frame_thread(const ht_trace_builder *trace, const ht_trace_summary *whole) {
    const uint64_t fact = whole->facts[HT_FACT_FRAME_THREAD];
    return trace->threads.current == (fact ? fact - 1 : 0);
}

void ht_trace_end_thread(ht_trace_builder *trace, uint64_t key) {
    for (; trace; trace = trace->next) {
        const uint32_t number = find_thread(&trace->threads, key);
        if (number && number < trace->threads.used) {
            trace->threads.serials[number] = 0;
            put(trace, HT_RECORD_TAGGED, HT_TAG_THREAD_END, number);
        }
    }
}

/* ---- Operations ---- */

static uint64_t if_large(uint64_t size) {
    return size >= HT_LARGE_OBJECT_BYTES ? size : 0;
}

/* Counts an operation that changes an object's size, from 0 if it is being born. */
static inline bool count_size(ht_trace_builder *trace, uint64_t old_size, uint64_t size,
                              ht_error *error) {
    ht_trace_summary *summary = &trace->summary;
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
        summary->peak_large_bytes = trace->large_bytes;
        summary->peak_operation = summary->elapsed[HT_BY_OPERATION];
    }
    return true;
}

static inline ht_call_stack *stack_at(ht_trace_builder *trace, uint32_t number) {
    return number ? &trace->stacks.stacks[number] : &trace->stacks.none;
}

static inline uint64_t growth_of(uint64_t old_size, uint64_t size) {
    return size > old_size ? size - old_size : 0;
}

/* Counts a birth or a resize for the current stack. */
static inline void count_call(ht_trace_builder *trace, bool is_birth, uint64_t old_size,
                              uint64_t size) {
    ht_call_stack *stack = stack_at(trace, trace->stack);
    stack->min_size = size < stack->min_size || !ht_stack_calls(stack) ? size : stack->min_size;
    stack->max_size = size > stack->max_size ? size : stack->max_size;
    stack->allocations += is_birth;
    stack->reallocs += !is_birth;
    stack->bytes += growth_of(old_size, size);
    stack->live_bytes += size;
}

/* Gives an object the current thread and stack, and writes what its record does not hold. Returns
 * its traits. */
static inline unsigned take_context(ht_trace_builder *trace, object *changed) {
    const unsigned traits = trace->traits;
    const uint64_t alignment =
        traits & HT_ALIGNMENT_BITS ? (uint64_t)1 << (traits & HT_ALIGNMENT_BITS) : 0;
    changed->thread = enter_thread(trace) & SERIAL_BITS;
    changed->stack = trace->stack;
    if (trace->stack != trace->written_stack) {
        put(trace, HT_RECORD_TAGGED, HT_TAG_STACK, trace->stack);
        trace->written_stack = trace->stack;
    }
    if (traits) {
        put(trace, HT_RECORD_TAGGED, HT_TAG_TRAITS, traits);
        trace->summary.max_alignment =
            alignment > trace->summary.max_alignment ? alignment : trace->summary.max_alignment;
        trace->traits = 0;
    }
    return traits;
}

/* What an object would hold at that size, so that marked objects in it are counted once. */
static inline uint64_t own_bytes(const object *held, uint64_t size) {
    return held->is_pooled ? size : size - ht_min(held->lent_bytes, size);
}

static inline void tell(const ht_trace_builder *trace, ht_trace_event_kind kind, uint32_t slot,
                        uint64_t old_size) {
    if (trace->observe) {
        const object *changed = &trace->objects[slot];
        const uint64_t size = kind == HT_TRACE_DEATH ? 0 : changed->size;
        trace->observe(trace->observer, &(ht_trace_event){.kind = kind,
                                                          .slot = slot,
                                                          .thread = changed->thread,
                                                          .is_pooled = changed->is_pooled,
                                                          .old_size = own_bytes(changed, old_size),
                                                          .size = own_bytes(changed, size),
                                                          .bytes = growth_of(old_size, size),
                                                          .lent_change = kind == HT_TRACE_DEATH &&
                                                                                 !changed->is_pooled
                                                                             ? -changed->lent_bytes
                                                                             : 0});
    }
}

bool ht_trace_is_mapped(const ht_trace_builder *trace, uint64_t number) {
    return number < trace->mappings.count && trace->mappings.items[number].is_live;
}

static uint64_t unlent_bytes(const ht_trace_mapping *mapping) {
    return mapping->resident_bytes - ht_min(mapping->lent_bytes, mapping->resident_bytes);
}

void ht_trace_change_mapping(ht_trace_builder *trace, uint32_t number, uint64_t resident,
                             uint64_t lent) {
    ht_trace_mapping *mapping = &trace->mappings.items[number];
    const ht_trace_mapping old = *mapping;
    const uint64_t touched = resident - ht_min(resident, old.resident_bytes);
    mapping->resident_bytes = resident;
    mapping->lent_bytes = lent;
    stack_at(trace, old.stack)->makes_hosts |= lent > 0;
    if (trace->observe) {
        trace->observe(trace->observer, &(ht_trace_event){.kind = HT_TRACE_HOLDING,
                                                          .slot = HT_NO_SLOT,
                                                          .lent_change = lent - old.lent_bytes,
                                                          .old_size = unlent_bytes(&old),
                                                          .size = unlent_bytes(mapping),
                                                          .bytes = lent ? 0 : touched,
                                                          .stack = old.stack,
                                                          .touched_bytes = touched});
    }
}

bool ht_trace_is_host(const ht_trace_builder *trace, ht_host host) {
    return host % 2 ? ht_trace_is_live(trace, host / 2) && !trace->objects[host / 2].is_pooled
                    : host && ht_trace_is_mapped(trace, host / 2 - 1);
}

/* A replay takes the objects in the block's place, and so does not hold their bytes twice. */
static void lend_block(ht_trace_builder *trace, uint32_t slot, uint64_t lent_bytes) {
    object *block = &trace->objects[slot];
    const uint64_t old_size = own_bytes(block, block->size);
    const uint64_t change = lent_bytes - block->lent_bytes;
    block->lent_bytes = lent_bytes;
    block->was_host = true;
    stack_at(trace, block->stack)->makes_hosts = true;
    const uint64_t size = own_bytes(block, block->size);
    trace->summary.live_bytes += size - old_size;
    stack_at(trace, block->stack)->live_bytes += size - old_size;
    if (block->link != HT_NO_SLOT && trace->filter.keeps_pools) {
        ht_trace_death(trace->next, block->link);
        block->link = HT_NO_SLOT;
    }
    if (trace->observe) {
        trace->observe(trace->observer, &(ht_trace_event){.kind = HT_TRACE_HOLDING,
                                                          .slot = slot,
                                                          .lent_change = change,
                                                          .old_size = old_size,
                                                          .size = size,
                                                          .stack = block->stack});
    }
}

/* An object takes more of its host, or less. The host may have gone, and a younger one have its
 * number. */
static void lend(ht_trace_builder *trace, ht_host host, uint64_t born_operation, uint64_t old_size,
                 uint64_t size) {
    if (!ht_trace_is_host(trace, host)) {
        return;
    }
    const uint32_t number = (uint32_t)((host - 1) / 2);
    if (host % 2 && trace->objects[number].born_operation < born_operation) {
        lend_block(trace, number, trace->objects[number].lent_bytes + size - old_size);
    } else if (host % 2 == 0 && trace->mappings.items[number].born_operation < born_operation) {
        ht_trace_change_mapping(trace, number, trace->mappings.items[number].resident_bytes,
                                trace->mappings.items[number].lent_bytes + size - old_size);
    }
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
static bool pass_on(ht_trace_builder *trace, object *changed, unsigned traits, ht_error *error) {
    const ht_trace_filter *filter = &trace->filter;
    const bool is_kept = changed->size >= filter->min_size && changed->size <= filter->max_size &&
                         (changed->is_pooled ? filter->keeps_pools : filter->keeps_malloc) &&
                         !(changed->was_host && filter->keeps_pools);
    if (is_kept && trace->passes_stacks && trace->stack != trace->passed_stack) {
        put(trace->next, HT_RECORD_TAGGED, HT_TAG_STACK, trace->stack);
        trace->passed_stack = trace->stack;
    }
    if (is_kept) {
        trace->next->traits = traits;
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
    const ht_host host = is_pooled ? trace->host : 0;
    trace->host = 0;
    trace->large_bytes += if_large(size);
    if (host) {
        put(trace, HT_RECORD_TAGGED, HT_TAG_HOST, host);
        lend(trace, host, UINT64_MAX, 0, size);
    }
    if (!count_size(trace, 0, size, error)) {
        return false;
    }
    *slot = take_slot(trace);
    trace->objects[*slot] = (object){.size = size,
                                     .born_operation = summary->elapsed[HT_BY_OPERATION],
                                     .born_ticks = {(uint32_t)summary->elapsed[HT_BY_MARK],
                                                    (uint32_t)summary->elapsed[HT_BY_CLOCK]},
                                     .host = host,
                                     .link = HT_NO_SLOT,
                                     .born_stack = trace->stack,
                                     .is_live = true,
                                     .is_pooled = is_pooled};
    summary->allocations++;
    summary->pool_allocations += is_pooled;
    stack_at(trace, trace->stack)->pool_allocations += is_pooled;
    trace->malloc_bytes += is_pooled ? 0 : size;
    summary->oddities[HT_ODD_ZERO_SIZE] += size == 0;
    summary->sizes[ht_bucket_of(size)]++;
    if (++summary->live_objects > summary->peak_live_objects) {
        summary->peak_live_objects = summary->live_objects;
    }
    count_call(trace, true, 0, size);
    const unsigned traits = take_context(trace, &trace->objects[*slot]);
    put(trace, is_pooled ? HT_RECORD_POOL_BIRTH : HT_RECORD_BIRTH, size, 0);
    if (trace->writer.names_by_birth) {
        ht_note_written_birth(&trace->writer.births, *slot);
    }
    tell(trace, HT_TRACE_BIRTH, *slot, 0);
    return !trace->next || pass_on(trace, &trace->objects[*slot], traits, error);
}

bool ht_trace_is_live(const ht_trace_builder *trace, uint64_t slot) {
    return slot < trace->slot_count && trace->objects[slot].is_live;
}

uint32_t ht_trace_stack_of(const ht_trace_builder *trace, uint32_t slot) {
    return trace->objects[slot].stack;
}

uint64_t ht_trace_size_of(const ht_trace_builder *trace, uint32_t slot) {
    return trace->objects[slot].size;
}

void ht_trace_death(ht_trace_builder *trace, uint32_t slot) {
    ht_trace_summary *summary = &trace->summary;
    object *freed = &trace->objects[slot];
    for (size_t measure = 0; measure < HT_BY_OPERATION; measure++) {
        summary->lifetimes[measure]
                          [ht_bucket_of(summary->elapsed[measure] - freed->born_ticks[measure])]++;
    }
    summary->lifetimes[HT_BY_OPERATION]
                      [ht_bucket_of(++summary->elapsed[HT_BY_OPERATION] - freed->born_operation)]++;
    stack_at(trace, freed->stack)->live_bytes -= own_bytes(freed, freed->size);
    for (size_t measure = 0; measure < HT_BY_OPERATION; measure++) {
        stack_at(trace, freed->born_stack)->same_tick_frees[measure] +=
            summary->elapsed[measure] == freed->born_ticks[measure];
    }
    summary->cross_thread_frees += (enter_thread(trace) & SERIAL_BITS) != freed->thread;
    trace->large_bytes -= if_large(freed->size);
    summary->frees++;
    summary->live_objects--;
    summary->live_bytes -= own_bytes(freed, freed->size);
    trace->malloc_bytes -= freed->is_pooled ? 0 : freed->size;
    put(trace, HT_RECORD_DEATH, slot, 0);
    tell(trace, HT_TRACE_DEATH, slot, freed->size);
    if (freed->is_pooled && freed->host) {
        lend(trace, freed->host, freed->born_operation, freed->size, 0);
    }
    if (freed->link != HT_NO_SLOT) {
        ht_trace_death(trace->next, freed->link);
    }
    freed->is_live = false;
    freed->link = trace->last_freed;
    trace->last_freed = slot;
}

bool ht_trace_resize(ht_trace_builder *trace, uint32_t slot, uint64_t size, ht_error *error) {
    object *changed = &trace->objects[slot];
    const uint64_t old_size = changed->size;
    trace->large_bytes += if_large(size) - if_large(old_size);
    if (changed->is_pooled && changed->host) {
        lend(trace, changed->host, changed->born_operation, old_size, size);
    }
    if (!count_size(trace, own_bytes(changed, old_size), own_bytes(changed, size), error)) {
        return false;
    }
    trace->malloc_bytes += changed->is_pooled ? 0 : size - old_size;
    stack_at(trace, changed->stack)->live_bytes -= own_bytes(changed, old_size);
    count_call(trace, false, old_size, size);
    stack_at(trace, trace->stack)->live_bytes -= size - own_bytes(changed, size);
    changed->size = size;
    const unsigned traits = take_context(trace, changed);
    trace->summary.reallocs++;
    put(trace, HT_RECORD_RESIZE, slot, size);
    tell(trace, HT_TRACE_RESIZE, slot, old_size);
    return !trace->next || pass_on(trace, changed, traits, error);
}

void ht_trace_touch(ht_trace_builder *trace, uint32_t slot, uint64_t offset, uint64_t bytes) {
    for (; slot != HT_NO_SLOT && bytes && offset < trace->objects[slot].size;
         slot = trace->objects[slot].link, trace = trace->next) {
        const uint64_t room = trace->objects[slot].size - offset;
        enter_thread(trace);
        if (trace->observe) {
            trace->observe(trace->observer,
                           &(ht_trace_event){.kind = HT_TRACE_TOUCH,
                                             .slot = slot,
                                             .stack = trace->objects[slot].stack,
                                             .touched_bytes = ht_min(bytes, room)});
        }
        ht_write_payload(&trace->writer, HT_TAG_TOUCH,
                         (uint64_t[]){slot, offset, bytes < room ? bytes : room}, 3, NULL);
    }
}

/* ---- Ticks, and all else ---- */

bool ht_trace_ticks(ht_trace_builder *trace, ht_trace_measure measure, uint64_t count,
                    ht_error *error) {
    if (count > UINT32_MAX - trace->summary.elapsed[measure]) {
        return HT_FAIL(error, "there are more ticks than the limit of %s",
                       ht_show_count(UINT32_MAX).text);
    }
    if (count && measure == HT_BY_MARK && !trace->summary.elapsed[HT_BY_MARK]) {
        /* Marks win, so the frames that were timed so far belong to start-up. */
        trace->summary.timed_ticks = trace->summary.work_ns = trace->summary.wait_ns = 0;
    }
    if (count) {
        trace->summary.elapsed[measure] += count;
        trace->summary.live_objects_at_tick[measure] = trace->summary.live_objects;
        put(trace, measure == HT_BY_MARK ? HT_RECORD_MARKS : HT_RECORD_CLOCK, count, 0);
    }
    return !trace->next || ht_trace_ticks(trace->next, measure, count, error);
}

static bool is_past_start_up(const ht_trace_summary *summary) {
    return summary->elapsed[HT_BY_MARK] || summary->elapsed[HT_BY_CLOCK];
}

void ht_trace_tick_work(ht_trace_builder *trace, uint64_t ns) {
    trace->summary.timed_ticks += is_past_start_up(&trace->summary);
    trace->summary.work_ns += is_past_start_up(&trace->summary) ? ns : 0;
    put(trace, HT_RECORD_TAGGED, HT_TAG_WORK_NS, ns);
    if (trace->observe) {
        trace->observe(trace->observer, &(ht_trace_event){.kind = HT_TRACE_WORK, .work_ns = ns});
    }
}

void ht_trace_tick_wait(ht_trace_builder *trace, uint64_t ns) {
    trace->summary.wait_ns += is_past_start_up(&trace->summary) ? ns : 0;
    if (ns) {
        put(trace, HT_RECORD_TAGGED, HT_TAG_WAIT_NS, ns);
    }
}

void ht_trace_arena_reset(ht_trace_builder *trace, uint64_t death_count) {
    trace->summary.arena_resets++;
    put(trace, HT_RECORD_TAGGED, HT_TAG_ARENA_RESET, death_count);
}

void ht_trace_start_phase(ht_trace_builder *trace, const char *name) {
    ht_write_payload(&trace->writer, HT_TAG_PHASE, NULL, 0, (const char *[]){name, NULL});
    for (; trace && trace->summary.phase_count < HT_TRACE_MOST_PHASES; trace = trace->next) {
        ht_trace_phase *phase = &trace->summary.phases[trace->summary.phase_count++];
        memcpy(phase->elapsed, trace->summary.elapsed, sizeof phase->elapsed);
        ht_text_copy(phase->name.text, sizeof phase->name.text, name);
        ht_text_make_printable(phase->name.text);
    }
}

void ht_trace_set_fact(ht_trace_builder *trace, ht_trace_fact fact, uint64_t value) {
    if (trace->summary.facts[fact] != value) {
        trace->summary.facts[fact] = value;
        put(trace, HT_RECORD_TAGGED, HT_TAG_FIRST_FACT + 2 * (uint64_t)fact, value);
    }
}

void ht_trace_oddity(ht_trace_builder *trace, ht_oddity oddity, uint64_t count) {
    if (count) {
        trace->summary.oddities[oddity] += count;
        put(trace, HT_RECORD_ODDITY, oddity, count);
    }
}
