#include "harness/program/recording/process_trace.h"

#include "allocators/internal/sizes.h"
#include "base/formats/zstd_stream.h"
#include "base/os/page_fault.h"
#include "traces/sites/broken_stacks.h"
#include "traces/sites/symbols.h"

#include <stdlib.h>

typedef struct ht_attachment {
    uint32_t thread;
    size_t length; /* 0 if it is free for any thread */
    union {
        char text[HT_MOST_ATTACHED_BYTES + 2];
        uint64_t addresses[HT_RECORDED_DEPTH];
    };
} attachment;

typedef struct ht_inherited_block {
    uint64_t address;
    uint64_t size;
    ht_address_map *map;
} inherited_block;

void ht_process_trace_init(ht_process_trace *process, const ht_recording *recording,
                           char *file_path) {
    *process = (ht_process_trace){.recording = recording,
                                  .heap = {.trace = &process->trace},
                                  .pools = {.trace = &process->trace, .is_pooled = true},
                                  .space = {.trace = &process->trace, .heap = &process->heap}};
    process->file_path = file_path;
}

static void end_compression(ht_process_trace *process) {
    if (process->trace.writer.stream) {
        fclose(process->trace.writer.stream);
    }
    process->trace.writer.stream = NULL;
}

bool ht_process_trace_flush(const ht_process_trace *process) {
    if (process->trace.writer.stream) {
        fflush(process->trace.writer.stream);
    }
    return !ferror(process->output.stream) && fflush(process->output.stream) == 0;
}

void ht_process_trace_free(ht_process_trace *process) {
    end_compression(process);
    if (process->output.stream) {
        ht_output_discard(&process->output);
    }
    ht_addresses_free(&process->heap);
    ht_addresses_free(&process->pools);
    ht_addresses_free(&process->own_blocks);
    for (size_t state = 0; process->script_heaps && state < HT_MOST_SCRIPT_STATES; state++) {
        ht_addresses_free(&process->script_heaps[state]);
    }
    free(process->script_heaps);
    ht_space_free(&process->space);
    ht_recorded_stacks_free(&process->stacks);
    ht_trace_free(&process->trace);
    free(process->attachments);
    free(process->inherited);
    free(process->file_path);
}

/* ---- The start ---- */

static void inherit_blocks(ht_process_trace *child, ht_address_map *to,
                           const ht_address_map *from) {
    size_t count = 0;
    uint64_t *addresses = ht_addresses_list(from, 0, HT_ADDRESS_END, &count);
    child->inherited = ht_reallocate(child->inherited, child->inherited_count + count + 1,
                                     sizeof(inherited_block));
    for (size_t index = 0; index < count; index++) {
        const uint32_t slot = ht_addresses_find(from, addresses[index]);
        child->inherited[child->inherited_count++] = (inherited_block){
            addresses[index], from->trace ? ht_trace_size_of(from->trace, slot) : 0, to};
    }
    free(addresses);
}

static ht_address_map *same_map(ht_process_trace *child, const ht_process_trace *parent,
                                const ht_address_map *map) {
    return map == &parent->heap    ? &child->heap
           : map == &parent->pools ? &child->pools
                                   : &child->own_blocks;
}

void ht_process_trace_inherit(ht_process_trace *child, const ht_process_trace *parent) {
    ht_recorded_modules_copy(&child->stacks, &parent->stacks);
    if (parent->inherited) {
        child->inherited = ht_allocate(parent->inherited_count + 1, sizeof(inherited_block));
        for (size_t index = 0; index < parent->inherited_count; index++) {
            inherited_block block = parent->inherited[index];
            block.map = same_map(child, parent, block.map);
            child->inherited[child->inherited_count++] = block;
        }
    }
    inherit_blocks(child, &child->heap, &parent->heap);
    inherit_blocks(child, &child->pools, &parent->pools);
    inherit_blocks(child, &child->own_blocks, &parent->own_blocks);
}

static void add_own_block(ht_process_trace *process, uint64_t address) {
    if (address && !ht_addresses_hold(&process->own_blocks, address)) {
        ht_addresses_put(&process->own_blocks, address, 0);
    }
}

/* Nothing is known of an inherited block's pages. */
static bool bear_inherited(ht_process_trace *process, ht_error *error) {
    bool is_sound = true;
    for (size_t index = 0; is_sound && index < process->inherited_count; index++) {
        const inherited_block *block = &process->inherited[index];
        if (block->map == &process->own_blocks) {
            add_own_block(process, block->address);
        } else {
            is_sound = ht_addresses_birth(block->map, block->address, block->size, error);
            ht_space_add_block(&process->space, block->address);
            process->sees_touches &= block->size < HT_LARGE_OBJECT_BYTES;
        }
    }
    process->peak_heap_bytes = process->trace.malloc_bytes;
    process->inherited_births = process->trace.summary.allocations;
    free(process->inherited);
    process->inherited = NULL;
    return is_sound;
}

static bool begin_trace(ht_process_trace *process, ht_error *error) {
    ht_trace_builder *trace = &process->trace;
    const ht_texts *wrappers = process->recording->wrappers;
    if (!ht_output_open(&process->output, process->file_path, error)) {
        return false;
    }
    trace->writer.names_by_birth = true;
    ht_trace_write_to(trace, ht_zstd_stream_open(process->output.stream));
    for (size_t index = 0; wrappers && index < wrappers->count; index++) {
        ht_add_wrapper(&trace->stacks, &trace->writer, wrappers->items[index]);
    }
    const bool is_sound = bear_inherited(process, error);
    ht_trace_set_fact(trace, HT_FACT_KNOWS_THREADS, 1);
    ht_trace_set_fact(trace, HT_FACT_KNOWS_MAPPINGS, 1);
    ht_trace_set_fact(trace, HT_FACT_KNOWS_TOUCHES, process->sees_touches);
    return is_sound;
}

/* ---- Attachments ---- */

static attachment *attachment_of(ht_process_trace *process, uint32_t thread) {
    attachment *unused = NULL;
    for (size_t index = 0; index < process->attachment_count; index++) {
        attachment *each = &process->attachments[index];
        if (each->length && each->thread == thread) {
            return each;
        }
        unused = each->length ? unused : each;
    }
    if (!unused) {
        process->attachments =
            ht_reallocate(process->attachments, ++process->attachment_count, sizeof(attachment));
        unused = &process->attachments[process->attachment_count - 1];
    }
    unused->thread = thread;
    unused->length = 0;
    return unused;
}

static void attach(ht_process_trace *process, const ht_ring_event *event) {
    attachment *growing = attachment_of(process, event->header.thread);
    const size_t length = event->header.traits;
    if (length <= sizeof event->values && growing->length + length <= HT_MOST_ATTACHED_BYTES) {
        memcpy(growing->text + growing->length, event->values, length);
        growing->length += length;
    }
}

/* It holds at least two texts, whatever came. */
const char *ht_process_trace_text(ht_process_trace *process, uint32_t thread) {
    attachment *whole = attachment_of(process, thread);
    memset(whole->text + whole->length, 0, 2);
    whole->length = 0;
    return whole->text;
}

static void take_stack(ht_process_trace *process, const ht_ring_event *event) {
    attachment *whole = attachment_of(process, event->header.thread);
    ht_recorded_stack(&process->stacks, &process->trace, event->values[0], whole->addresses,
                      whole->length / sizeof *whole->addresses);
    whole->length = 0;
}

static void take_script_stack(ht_process_trace *process, const ht_ring_event *event) {
    const size_t length = attachment_of(process, event->header.thread)->length;
    const char *texts = ht_process_trace_text(process, event->header.thread);
    ht_recorded_script_stack(&process->stacks, &process->trace, event->values, texts,
                             texts + length);
}

/* ---- Operations ---- */

static bool take_own_block(ht_process_trace *process, uint64_t address) {
    return ht_addresses_take(&process->own_blocks, address) != HT_NO_SLOT;
}

static void take_death(ht_process_trace *process, uint64_t address) {
    if (!take_own_block(process, address)) {
        ht_addresses_death(&process->heap, address);
    }
}

static void rename_block(ht_process_trace *process, uint64_t from, uint64_t to) {
    const uint32_t slot = ht_addresses_take(&process->heap, from);
    if (slot != HT_NO_SLOT) {
        ht_addresses_put(&process->heap, to, slot);
    } else if (take_own_block(process, from)) {
        add_own_block(process, to);
    }
}

static void set_context(ht_process_trace *process, const ht_ring_event *event) {
    process->trace.traits = event->header.traits;
    process->trace.stack = ht_recorded_stack_number(&process->stacks, event->values[2]);
}

static void keep_stack(ht_process_trace *process, const ht_address_map *map, uint64_t address) {
    const uint32_t slot = ht_addresses_find(map, address);
    process->trace.stack = slot == HT_NO_SLOT ? 0 : ht_trace_stack_of(&process->trace, slot);
}

static bool change_heap(ht_process_trace *process, const ht_ring_event *event, ht_error *error) {
    const ht_event_kind kind = event->header.kind;
    const uint64_t address = event->values[0];
    const uint64_t size = event->values[1];
    const uint64_t resizing = HT_ADDRESS_END | event->header.thread;
    if (kind == HT_EVENT_BIRTH && address) {
        set_context(process, event);
        return ht_addresses_birth(&process->heap, address, size, error);
    }
    if (kind == HT_EVENT_RESIZE && !ht_addresses_hold(&process->own_blocks, resizing)) {
        set_context(process, event);
        if (event->values[2] == HT_SAME_STACK) {
            keep_stack(process, &process->heap, resizing);
        }
        return ht_addresses_resize(&process->heap, resizing, address, size, error);
    }
    if (kind == HT_EVENT_DEATH) {
        ht_addresses_death(&process->heap, address);
    } else if (kind == HT_EVENT_NO_RESIZE && !size) {
        take_death(process, resizing);
    } else if (kind == HT_EVENT_RESIZE_START) {
        rename_block(process, address, resizing);
    } else {
        rename_block(process, resizing, address);
        ht_trace_oddity(&process->trace, HT_ODD_FAILED_CALL, kind != HT_EVENT_RESIZE);
    }
    return true;
}

static bool take_heap_event(ht_process_trace *process, const ht_ring_event *event,
                            ht_error *error) {
    const ht_event_kind kind = event->header.kind;
    const bool is_release = kind == HT_EVENT_DEATH || kind == HT_EVENT_RESIZE_START;
    if (is_release) {
        ht_space_remove_block(&process->space, event->values[0]);
    }
    const bool is_sound = change_heap(process, event, error);
    if (is_sound && !is_release) {
        ht_space_add_block(&process->space, event->values[0]);
    }
    process->peak_heap_bytes = ht_max(process->peak_heap_bytes, process->trace.malloc_bytes);
    return is_sound;
}

/* What a state made before it was followed is unknown, and that is no oddity. */
static bool take_script_event(ht_process_trace *process, const ht_ring_event *event,
                              ht_error *error) {
    const uint64_t *values = event->values;
    if (!process->script_heaps) {
        process->script_heaps = ht_allocate(HT_MOST_SCRIPT_STATES, sizeof(ht_address_map));
    }
    ht_address_map *heap = &process->script_heaps[event->header.traits];
    heap->trace = &process->trace;
    heap->is_pooled = true;
    const bool is_known = ht_addresses_hold(heap, values[0]);
    if (event->header.kind == HT_EVENT_SCRIPT_BIRTH) {
        process->trace.stack = ht_recorded_stack_number(&process->stacks, values[2]);
        process->trace.host = ht_space_host_of(&process->space, values[0], values[1]);
        return ht_addresses_birth(heap, values[0], values[1], error);
    }
    if (event->header.kind == HT_EVENT_SCRIPT_RESIZE) {
        keep_stack(process, heap, values[0]);
        return !is_known || ht_addresses_resize(heap, values[0], values[1], values[2], error);
    }
    if (is_known) {
        ht_addresses_death(heap, values[0]);
    } else if (!values[0]) {
        ht_addresses_kill_all(heap);
    }
    return true;
}

/* ---- Ticks ---- */

static void take_costs(ht_trace_builder *trace, const uint64_t *values) {
    ht_trace_tick_costs(trace, &(ht_frame_costs){.allocation_ns = 1000 * (values[0] >> 32),
                                                 .free_ns = 1000 * (values[0] & UINT32_MAX),
                                                 .stall_ns = 1000 * (values[1] >> 32),
                                                 .collector_ns = 1000 * (values[1] & UINT32_MAX),
                                                 .page_faults = values[2] & UINT32_MAX});
}

/* A period or a function that the user named comes before presents. Once there are marks, only
 * they are timed. */
static bool take_frame(ht_process_trace *process, const uint64_t *values, ht_error *error) {
    const ht_recording *recording = process->recording;
    ht_trace_builder *trace = &process->trace;
    const bool is_mark = values[0] == HT_FROM_MARKS;
    const ht_frame_source wanted = *recording->tick_function ? HT_FROM_FUNCTION : HT_FROM_PRESENTS;
    process->has_called_function |= values[0] == HT_FROM_FUNCTION;
    if (!is_mark && (recording->tick_operations || recording->tick_ns || values[0] != wanted)) {
        return true;
    }
    uint64_t *last_ns = &process->frame_end_ns[values[0]];
    const uint64_t whole_ns = values[1] > *last_ns ? values[1] - *last_ns : 0;
    const uint64_t wait_ns = values[2] < whole_ns ? values[2] : whole_ns;
    *last_ns += whole_ns;
    if (is_mark || !trace->summary.elapsed[HT_BY_MARK]) {
        ht_trace_tick_work(trace, whole_ns - wait_ns);
        ht_trace_tick_wait(trace, wait_ns);
        ht_trace_set_frame_thread(trace);
    }
    if (!is_mark) {
        ht_trace_set_fact(trace, HT_FACT_FOUND_FRAMES, 1);
    }
    return ht_trace_ticks(trace, is_mark ? HT_BY_MARK : HT_BY_CLOCK, 1, error);
}

static bool count_tick(ht_process_trace *process, ht_error *error) {
    const uint64_t operations = process->trace.summary.elapsed[HT_BY_OPERATION];
    if (!process->recording->tick_operations || operations < process->next_tick_operation) {
        return true;
    }
    process->next_tick_operation = operations + process->recording->tick_operations;
    return ht_trace_ticks(&process->trace, HT_BY_CLOCK, 1, error);
}

bool ht_process_trace_has_frames(const ht_process_trace *process) {
    const ht_trace_summary *summary = &process->trace.summary;
    return summary->elapsed[HT_BY_MARK] >= HT_LEAST_FRAMES ||
           (summary->facts[HT_FACT_FOUND_FRAMES] &&
            summary->elapsed[HT_BY_CLOCK] >= HT_LEAST_FRAMES);
}

/* ---- All events ---- */

static bool take_for_trace(ht_process_trace *process, const ht_ring_event *event, ht_error *error) {
    ht_trace_builder *trace = &process->trace;
    const uint64_t *values = event->values;
    switch (event->header.kind) {
    case HT_EVENT_TOUCH:
        ht_addresses_touch(&process->heap, values[0], values[1], values[2]);
        return true;
    case HT_EVENT_POOL_BIRTH:
        set_context(process, event);
        trace->host = ht_space_host_of(&process->space, values[0], values[1]);
        return ht_addresses_birth(&process->pools, values[0], values[1], error);
    case HT_EVENT_POOL_DEATH:
        ht_addresses_death(&process->pools, values[0]);
        return true;
    case HT_EVENT_POOL_RESET:
        ht_addresses_reset(&process->pools, values[0], values[1]);
        return true;
    case HT_EVENT_SCRIPT_BIRTH:
    case HT_EVENT_SCRIPT_RESIZE:
    case HT_EVENT_SCRIPT_DEATH:
        return take_script_event(process, event, error);
    case HT_EVENT_SCRIPT_STACK:
        take_script_stack(process, event);
        return true;
    case HT_EVENT_COSTS:
        take_costs(trace, values);
        return true;
    case HT_EVENT_FRAME:
        return take_frame(process, values, error);
    case HT_EVENT_CLOCK:
        return ht_trace_ticks(trace, HT_BY_CLOCK, values[0], error);
    case HT_EVENT_PHASE:
        ht_trace_start_phase(trace, ht_process_trace_text(process, event->header.thread));
        return true;
    case HT_EVENT_THREAD_END:
        ht_trace_end_thread(trace, event->header.thread);
        return true;
    case HT_EVENT_STACK:
        take_stack(process, event);
        return true;
    default:
        return take_heap_event(process, event, error);
    }
}

/* Only the program's own are in the trace, so no other begins one. */
static bool take_mapping_event(ht_process_trace *process, const ht_ring_event *event,
                               ht_error *error) {
    const uint64_t *values = event->values;
    if (event->header.kind == HT_EVENT_DROPPED) {
        ht_ranges_add(&process->space.dropped, (ht_range){values[0], values[0] + values[1], 0, 0});
    } else if (event->header.kind == HT_EVENT_TRIMMED) {
        ht_space_trim(&process->space);
    } else if (event->header.kind == HT_EVENT_UNMAPPING) {
        ht_space_unmap(&process->space, values[0], values[1]);
    } else if (event->header.kind == HT_EVENT_RESIDENT) {
        ht_space_set_resident(&process->space, values[0], values[1]);
    } else if (event->header.traits != HT_BY_PROGRAM || process->output.stream ||
               begin_trace(process, error)) {
        process->trace.stack = ht_recorded_stack_number(&process->stacks, values[2]);
        ht_space_map(&process->space, values[0], values[1], event->header.traits);
    } else {
        return false;
    }
    return true;
}

bool ht_process_trace_take(ht_process_trace *process, const ht_ring_event *event, ht_error *error) {
    const ht_event_kind kind = event->header.kind;
    const uint64_t *values = event->values;
    if (kind == HT_EVENT_ATTACHMENT) {
        attach(process, event);
    } else if (kind == HT_EVENT_OWN_BIRTH) {
        add_own_block(process, values[0]);
    } else if (kind == HT_EVENT_MODULE) {
        const char *build_id = ht_process_trace_text(process, event->header.thread);
        ht_recorded_module(&process->stacks, values, build_id, build_id + strlen(build_id) + 1);
    } else if (kind >= HT_EVENT_MAPPING && kind <= HT_EVENT_RESIDENT) {
        return take_mapping_event(process, event, error);
    } else if (kind == HT_EVENT_MEMORY) {
        process->peak_rss_bytes = ht_max(process->peak_rss_bytes, values[0]);
        process->peak_in_use_bytes = ht_max(process->peak_in_use_bytes, values[1]);
        process->has_glibc_malloc = values[2];
    } else if (kind == HT_EVENT_START) {
        process->sees_touches = values[1];
        for (size_t source = 0; source < HT_FRAME_SOURCE_COUNT; source++) {
            process->frame_end_ns[source] = values[2];
        }
    } else if (kind < HT_EVENT_CENSUS &&
               !(kind == HT_EVENT_DEATH && take_own_block(process, values[0]))) {
        if (!process->output.stream && !begin_trace(process, error)) {
            return false;
        }
        ht_trace_set_thread(&process->trace, event->header.thread);
        return count_tick(process, error) && take_for_trace(process, event, error);
    }
    return true;
}

/* A malloc's count includes its rounding, its headers and its threads' caches. */
uint64_t ht_process_trace_unseen_bytes(const ht_process_trace *process) {
    enum { HEADER_BYTES = 32, CACHE_BYTES = 1 << 20 };
    const ht_trace_summary *summary = &process->trace.summary;
    const uint64_t seen = process->peak_heap_bytes;
    const uint64_t explained =
        seen + seen / (process->has_glibc_malloc ? 10 : 3) +
        summary->peak_live_objects * ht_max(HEADER_BYTES, summary->max_alignment) +
        (summary->threads + 1) * CACHE_BYTES;
    return process->peak_in_use_bytes > explained ? process->peak_in_use_bytes - seen : 0;
}

void ht_process_trace_finish(ht_process_trace *process) {
    ht_trace_builder *trace = &process->trace;
    ht_trace_set_fact(trace, HT_FACT_PEAK_RSS_BYTES, process->peak_rss_bytes);
    ht_trace_set_fact(trace, HT_FACT_UNSEEN_BYTES, ht_process_trace_unseen_bytes(process));
    ht_trace_set_fact(trace, HT_FACT_FAULT_NS,
                      ht_process_trace_has_frames(process) ? ht_measure_fault_ns() : 0);
    ht_find_broken_stacks(&trace->stacks, &trace->writer, HT_RECORDED_DEPTH);
    ht_resolve_symbols(&trace->stacks, &trace->writer);
    ht_trace_write_end(trace);
    end_compression(process);
}
