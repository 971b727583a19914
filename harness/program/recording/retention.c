#include "harness/program/recording/retention.h"

#include "allocators/internal/sizes.h"

#include <stdlib.h>

/* A smaller gap is a header, or the rounding of a size. */
enum { LEAST_GAP_BYTES = 128 };

typedef struct {
    const ht_process_trace *process;
    const ht_resident_pages *pages;
    uint64_t *addresses; /* of the live blocks, in order */
    size_t count;
    size_t next;
    ht_pin *pins; /* by stack */
    ht_retention found;
} search;

static uint64_t in_whole_pages(const ht_resident_pages *pages, uint64_t start, uint64_t end) {
    return ht_resident_bytes(pages, ht_round_up(start, pages->page_bytes),
                             end - end % pages->page_bytes);
}

/* glibc shrinks a heap only from its top, so a block holds all that is free below it. The other
 * mallocs give back any page that is empty, in their own time. */
static void charge_gap(search *state, uint64_t start, uint64_t block, uint32_t slot) {
    const ht_trace_builder *trace = &state->process->trace;
    const uint64_t empty = in_whole_pages(state->pages, start, block);
    const uint64_t loose = state->process->has_glibc_malloc ? 0 : empty;
    const uint64_t pinned = ht_resident_bytes(state->pages, start, block) - loose;
    state->found.free_page_bytes += empty;
    state->found.top_bytes += loose;
    state->found.gap_bytes += pinned + loose;
    if (pinned) {
        ht_pin *pin = &state->pins[ht_trace_stack_of(trace, slot)];
        pin->objects++;
        pin->live_bytes += ht_trace_size_of(trace, slot);
        pin->pinned_bytes += pinned;
    }
}

static void search_region(void *context, const ht_range *region) {
    search *state = context;
    const uint64_t before = state->found.free_page_bytes;
    uint64_t end = region->start;
    for (; state->next < state->count && state->addresses[state->next] < region->end;
         state->next++) {
        const uint64_t block = state->addresses[state->next];
        const uint32_t slot = ht_addresses_find(&state->process->heap, block);
        if (block >= end + LEAST_GAP_BYTES) {
            charge_gap(state, end, block, slot);
        }
        end = ht_max(end, block + ht_trace_size_of(&state->process->trace, slot));
    }
    const uint64_t top = in_whole_pages(state->pages, end, region->end);
    state->found.top_bytes += top;
    state->found.gap_bytes += top;
    state->found.free_page_bytes += top;
    if (region->kind == HT_REGION_ARENA) {
        state->found.arena_count++;
        state->found.arena_bytes += state->found.free_page_bytes - before;
    }
}

static int compare_pins(const void *left, const void *right) {
    return HT_ORDER(((const ht_pin *)right)->pinned_bytes, ((const ht_pin *)left)->pinned_bytes);
}

ht_retention ht_find_retention(const ht_process_trace *process, const ht_resident_pages *pages,
                               const ht_ranges *regions) {
    const size_t stack_count = (size_t)process->trace.stacks.stack_count + 1;
    search state = {process, pages, .pins = ht_allocate(stack_count, sizeof(ht_pin))};
    state.addresses = ht_addresses_list(&process->heap, 0, HT_ADDRESS_END, &state.count);
    ht_ranges_visit(regions, search_region, &state);
    for (size_t stack = 0; stack < stack_count; stack++) {
        state.pins[stack].stack = stack;
    }
    qsort(state.pins, stack_count, sizeof *state.pins, compare_pins);
    for (size_t index = 0; index < ht_min(stack_count, HT_MOST_PINS) && state.pins[index].objects;
         index++) {
        state.found.pins[index] = state.pins[index];
    }
    free(state.pins);
    free(state.addresses);
    return state.found;
}
