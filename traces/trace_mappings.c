/* The part of a trace builder that no replay has: mappings, the ledger and the frames' costs. */
#include "traces/trace_builder.h"

#include "base/memory.h"

#include <string.h>

static void tell(const ht_trace_builder *trace, ht_trace_event event) {
    event.slot = HT_NO_SLOT;
    if (trace->observe) {
        trace->observe(trace->observer, &event);
    }
}

uint32_t ht_trace_map(ht_trace_builder *trace) {
    ht_trace_mappings *all = &trace->mappings;
    uint32_t number = all->last_freed;
    if (all->live_count++ < all->count) {
        all->last_freed = all->items[number].next_free;
    } else {
        all->items = ht_make_room(all->items, &all->room, all->count, sizeof *all->items);
        number = all->count++;
    }
    all->items[number] =
        (ht_trace_mapping){.born_operation = trace->summary.elapsed[HT_BY_OPERATION],
                           .stack = trace->stack,
                           .is_live = true};
    trace->summary.mappings++;
    (trace->stack ? &trace->stacks.stacks[trace->stack] : &trace->stacks.none)->mappings++;
    ht_write_payload(&trace->writer, HT_TAG_MAPPING, (uint64_t[]){trace->stack}, 1, NULL);
    tell(trace, (ht_trace_event){.kind = HT_TRACE_MAPPING, .stack = trace->stack});
    return number;
}

void ht_trace_set_resident(ht_trace_builder *trace, uint32_t number, uint64_t bytes) {
    ht_write_payload(&trace->writer, HT_TAG_RESIDENT, (uint64_t[]){number, bytes}, 2, NULL);
    ht_trace_change_mapping(trace, number, bytes, trace->mappings.items[number].lent_bytes);
}

void ht_trace_unmap(ht_trace_builder *trace, uint32_t number) {
    ht_trace_mappings *all = &trace->mappings;
    ht_write_payload(&trace->writer, HT_TAG_UNMAPPING, (uint64_t[]){number}, 1, NULL);
    ht_trace_change_mapping(trace, number, 0, 0);
    all->items[number] = (ht_trace_mapping){.next_free = all->last_freed};
    all->last_freed = number;
    all->live_count--;
}

static void put_numbers(ht_trace_builder *trace, ht_record_tag tag, const void *record,
                        size_t bytes) {
    uint64_t numbers[sizeof(ht_retention) / sizeof(uint64_t)];
    memcpy(numbers, record, bytes);
    ht_write_payload(&trace->writer, tag, numbers, bytes / sizeof *numbers, NULL);
}

void ht_trace_add_ledger(ht_trace_builder *trace, const ht_ledger *ledger) {
    put_numbers(trace, HT_TAG_LEDGER, ledger, sizeof *ledger);
    tell(trace, (ht_trace_event){.kind = HT_TRACE_LEDGER, .ledger = ledger});
}

void ht_trace_add_retention(ht_trace_builder *trace, const ht_retention *retention) {
    put_numbers(trace, HT_TAG_RETENTION, retention, sizeof *retention);
    tell(trace, (ht_trace_event){.kind = HT_TRACE_RETENTION, .retention = retention});
}

void ht_trace_tick_costs(ht_trace_builder *trace, const ht_frame_costs *costs) {
    put_numbers(trace, HT_TAG_COSTS, costs, sizeof *costs);
    tell(trace, (ht_trace_event){.kind = HT_TRACE_COSTS, .costs = costs});
}
