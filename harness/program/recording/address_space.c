#include "harness/program/recording/address_space.h"
#include "allocators/internal/sizes.h"

#include <stdlib.h>
#include <string.h>

/* A smaller block is taken to be resident, as it shares its pages with others. */
enum { LEAST_INDEXED_BYTES = 8192 };

void ht_space_add_block(ht_address_space *space, uint64_t address) {
    const uint32_t slot = ht_addresses_find(space->heap, address);
    const uint64_t size = slot == HT_NO_SLOT ? 0 : ht_trace_size_of(space->trace, slot);
    if (size >= LEAST_INDEXED_BYTES || space->has_all_blocks) {
        for (ht_range *stale = NULL;
             (stale = ht_ranges_find(&space->blocks, address, address + size));) {
            ht_ranges_remove(&space->blocks, stale);
        }
        ht_ranges_add(&space->blocks, (ht_range){address, address + size, 0, slot});
    }
}

void ht_space_remove_block(ht_address_space *space, uint64_t address) {
    const uint32_t slot = ht_addresses_find(space->heap, address);
    if (slot != HT_NO_SLOT &&
        (space->has_all_blocks || ht_trace_size_of(space->trace, slot) >= LEAST_INDEXED_BYTES)) {
        ht_range *block = ht_ranges_find(&space->blocks, address, address + 1);
        if (block) {
            ht_ranges_remove(&space->blocks, block);
        }
    }
}

static bool is_called_by_driver(const ht_trace_builder *trace) {
    const ht_call_stacks *stacks = &trace->stacks;
    const uint32_t module =
        trace->stack ? stacks->locations[stacks->stacks[trace->stack].locations[0]].module : 0;
    return module && ht_is_driver_module(stacks->modules[module].path);
}

/* The recorder splits the program's mappings itself, so any of those that overlaps goes whole. */
void ht_space_unmap(ht_address_space *space, uint64_t start, uint64_t bytes) {
    for (ht_range *found = NULL;
         (found = ht_ranges_find(&space->mappings, start, start + bytes));) {
        if (found->kind == HT_BY_PROGRAM) {
            space->resident_bytes -= space->trace->mappings.items[found->number].resident_bytes;
            ht_trace_unmap(space->trace, found->number);
            ht_ranges_remove(&space->mappings, found);
        } else {
            ht_ranges_cut(&space->mappings, found->start > start ? found->start : start,
                          found->end < start + bytes ? found->end : start + bytes);
        }
    }
}

void ht_space_map(ht_address_space *space, uint64_t start, uint64_t bytes, ht_mapping_owner owner) {
    const uint32_t kind =
        owner == HT_BY_PROGRAM && is_called_by_driver(space->trace) ? HT_BY_DRIVER : owner;
    if (start < start + bytes) {
        ht_space_unmap(space, start, bytes);
        ht_ranges_add(&space->mappings,
                      (ht_range){start, start + bytes, kind,
                                 kind == HT_BY_PROGRAM ? ht_trace_map(space->trace) : 0});
    }
}

void ht_space_set_resident(ht_address_space *space, uint64_t start, uint64_t bytes) {
    const ht_range *found = ht_ranges_find(&space->mappings, start, start + 1);
    if (found && found->kind == HT_BY_PROGRAM && bytes <= found->end - found->start) {
        space->resident_bytes += bytes - space->trace->mappings.items[found->number].resident_bytes;
        ht_trace_set_resident(space->trace, found->number, bytes);
    }
}

typedef struct {
    ht_ranges before;
    ht_ranges *after;
} trimming;

static void keep_dropped(void *context, const ht_range *block) {
    trimming *state = context;
    for (const ht_range *found = NULL;
         (found = ht_ranges_find(&state->before, block->start, block->end));) {
        const ht_range kept = {ht_max(found->start, block->start), ht_min(found->end, block->end),
                               0, 0};
        ht_ranges_add(state->after, kept);
        ht_ranges_cut(&state->before, kept.start, kept.end);
    }
}

void ht_space_trim(ht_address_space *space) {
    trimming state = {space->dropped, &space->dropped};
    space->dropped = (ht_ranges){0};
    ht_ranges_visit(&space->blocks, keep_dropped, &state);
    ht_ranges_free(&state.before);
}

static void index_all_blocks(ht_address_space *space) {
    size_t count = 0;
    uint64_t *addresses = ht_addresses_list(space->heap, 0, HT_ADDRESS_END, &count);
    space->has_all_blocks = true;
    for (size_t index = 0; index < count; index++) {
        ht_space_add_block(space, addresses[index]);
    }
    free(addresses);
}

ht_host ht_space_host_of(ht_address_space *space, uint64_t address, uint64_t size) {
    if (!space->has_all_blocks) {
        index_all_blocks(space);
    }
    const ht_range *block = ht_ranges_find(&space->blocks, address, address + 1);
    const ht_range *found = block ? block : ht_ranges_find(&space->mappings, address, address + 1);
    const ht_host host = !found || size > found->end - address ? 0
                         : block                               ? ht_block_as_host(block->number)
                         : found->kind == HT_BY_PROGRAM        ? ht_mapping_as_host(found->number)
                                                               : 0;
    return ht_trace_is_host(space->trace, host) ? host : 0;
}

void ht_space_free(ht_address_space *space) {
    ht_ranges_free(&space->mappings);
    ht_ranges_free(&space->blocks);
    ht_ranges_free(&space->dropped);
}
