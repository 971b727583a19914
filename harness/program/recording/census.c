#include "harness/program/recording/census.h"

#include "allocators/internal/sizes.h"
#include "base/os/clock.h"
#include "harness/program/recording/retention.h"

#include <string.h>

/* glibc gives each further arena heaps of this size, aligned to it, and opens them as they fill. */
#define ARENA_BYTES ((uint64_t)64 << 20)

enum { MOST_GUARD_BYTES = 64 * 1024, LEAST_RETAINED_BYTES = 4 << 20 };

typedef struct {
    ht_resident_pages *pages;
    ht_ledger ledger;
    uint64_t own_bytes; /* the recorder's */
    uint64_t malloc_bytes;
    uint64_t untouched_bytes; /* in live blocks */
    uint64_t alone_bytes;     /* in blocks outside the regions */
    uint64_t region_bytes;
    ht_ranges malloc_regions; /* of the kinds in retention.h */
    ht_ranges still_dropped;
} census;

static void claim_mapping(void *context, const ht_range *mapping) {
    census *state = context;
    if (mapping->kind == HT_BY_MALLOC) {
        if (!ht_ranges_find(&state->malloc_regions, mapping->start, mapping->end)) {
            ht_ranges_add(&state->malloc_regions,
                          (ht_range){mapping->start, mapping->end, HT_REGION_MAPPED, 0});
        }
        return;
    }
    const uint64_t bytes = ht_claim_pages(state->pages, mapping->start, mapping->end);
    *(mapping->kind == HT_BY_RECORDER ? &state->own_bytes : &state->ledger.mapped_bytes) += bytes;
    state->ledger.driver_bytes += mapping->kind == HT_BY_DRIVER ? bytes : 0;
    state->ledger.script_heap_bytes += mapping->kind == HT_BY_SCRIPT_HEAP ? bytes : 0;
}

/* A module's globals lie in anonymous pages behind its file's. */
static void claim_modules(census *state, const ht_recorded_stacks *known) {
    for (const ht_mapped_module *module = known->modules;
         module < known->modules + known->module_count; module++) {
        const char *name = basename(module->path);
        const bool is_ours = ht_text_starts_with(name, "heaptick-recorder.") ||
                             ht_text_starts_with(name, "libunwind.so.8");
        *(is_ours ? &state->own_bytes : &state->ledger.file_bytes) +=
            ht_claim_pages(state->pages, module->start, module->end);
    }
}

/* The kernel joins neighbours that are alike, so an area may hold several heaps and what lies
 * before them. The last heap, unless it is full, has its closed rest behind it. */
static void find_arenas(census *state, const ht_area *area, const ht_area *next) {
    const uint64_t end = ht_round_up(area->end, ARENA_BYTES);
    if (!next || !next->is_guard || next->start != area->end || next->end < end ||
        end == area->end) {
        return;
    }
    for (uint64_t start = end - ARENA_BYTES; start >= area->start && start; start -= ARENA_BYTES) {
        ht_ranges_add(
            &state->malloc_regions,
            (ht_range){start, ht_min(start + ARENA_BYTES, area->end), HT_REGION_ARENA, 0});
    }
}

static void find_malloc_regions(census *state, bool is_glibc) {
    const ht_area *end = state->pages->areas + state->pages->count;
    for (const ht_area *area = state->pages->areas; area < end; area++) {
        if (area->kind == HT_AREA_BREAK) {
            ht_ranges_add(&state->malloc_regions,
                          (ht_range){area->start, area->end, HT_REGION_BREAK, 0});
        } else if (is_glibc && area->kind == HT_AREA_ANONYMOUS && !area->is_guard) {
            find_arenas(state, area, area + 1 < end ? area + 1 : NULL);
        }
    }
}

/* Only glibc's heaps are known to keep a page until they shrink. */
static void restore_dropped(void *context, const ht_range *dropped) {
    census *state = context;
    const ht_range *region =
        ht_ranges_find(&state->malloc_regions, dropped->start, dropped->start + 1);
    const uint64_t end = region ? ht_min(dropped->end, region->end) : dropped->start;
    if (ht_resident_bytes(state->pages, dropped->start, end) < end - dropped->start) {
        ht_restore_pages(state->pages, dropped->start, end);
        ht_ranges_add(&state->still_dropped, (ht_range){dropped->start, end, 0, 0});
    }
}

static void count_untouched(void *context, const ht_range *block) {
    census *state = context;
    state->untouched_bytes +=
        block->end - block->start - ht_resident_bytes(state->pages, block->start, block->end);
}

static void claim_for_malloc(void *context, const ht_range *range) {
    census *state = context;
    state->malloc_bytes += ht_claim_pages(state->pages, range->start, range->end);
}

/* glibc gives a large block a mapping to itself. */
static void claim_alone(void *context, const ht_range *block) {
    census *state = context;
    if (!ht_ranges_find(&state->malloc_regions, block->start, block->end)) {
        state->alone_bytes += ht_resident_bytes(state->pages, block->start, block->end);
        claim_for_malloc(state, block);
    }
}

static void count_region(void *context, const ht_range *region) {
    census *state = context;
    state->region_bytes += ht_resident_bytes(state->pages, region->start, region->end);
}

/* A thread's stack lies just above its guard. */
static void claim_rest(census *state) {
    const ht_resident_pages *pages = state->pages;
    for (const ht_area *area = pages->areas; area < pages->areas + pages->count; area++) {
        const bool is_guarded = area > pages->areas && area[-1].is_guard &&
                                area[-1].kind == HT_AREA_ANONYMOUS && area[-1].end == area->start &&
                                area[-1].end - area[-1].start <= MOST_GUARD_BYTES;
        const uint64_t bytes = ht_claim_pages(state->pages, area->start, area->end);
        if (area->kind == HT_AREA_STACK || (area->kind == HT_AREA_ANONYMOUS && is_guarded)) {
            state->ledger.stack_bytes += bytes;
        } else {
            *(area->kind == HT_AREA_ANONYMOUS ? &state->ledger.unexplained_bytes
                                              : &state->ledger.file_bytes) += bytes;
        }
    }
}

/* Going through every block takes long, so it is done again when there is time, or much has
 * changed. */
static void add_retention(ht_process_trace *process, census *state, uint64_t live_bytes) {
    ht_ranges_visit(&state->malloc_regions, count_region, state);
    const uint64_t held = state->region_bytes - ht_min(state->region_bytes, live_bytes);
    const uint64_t known = process->examined_bytes;
    if (held >= ht_max(LEAST_RETAINED_BYTES, live_bytes / 4) &&
        (ht_throttle_is_due(&process->examinations) || held > known + known / 10 ||
         held < known - known / 10)) {
        const uint64_t start_ns = ht_now_ns();
        const ht_retention retention =
            ht_find_retention(process, state->pages, &state->malloc_regions);
        ht_trace_add_retention(&process->trace, &retention);
        process->examined_bytes = held;
        ht_throttle_note(&process->examinations, start_ns);
    }
}

static void add_ledger(ht_process_trace *process, ht_ledger *ledger) {
    ledger->rss_bytes = ledger->live_bytes + ledger->malloc_held_bytes + ledger->mapped_bytes +
                        ledger->stack_bytes + ledger->file_bytes + ledger->unexplained_bytes;
    ht_trace_add_ledger(&process->trace, ledger);
}

/* Each page is claimed once, by the first in this order that has it. */
void ht_add_census(ht_process_trace *process, ht_resident_pages *pages, uint64_t anonymous_bytes,
                   uint64_t file_bytes) {
    ht_address_space *space = &process->space;
    census state = {.pages = pages};
    ht_ledger *ledger = &state.ledger;
    find_malloc_regions(&state, process->has_glibc_malloc);
    if (process->has_glibc_malloc) {
        ht_ranges_visit(&space->dropped, restore_dropped, &state);
    }
    ht_ranges_free(&space->dropped);
    space->dropped = state.still_dropped;
    ht_ranges_visit(&space->mappings, claim_mapping, &state);
    claim_modules(&state, &process->stacks);
    ht_ranges_visit(&space->blocks, count_untouched, &state);
    const uint64_t asked = process->trace.malloc_bytes;
    const uint64_t live_bytes = asked - ht_min(asked, state.untouched_bytes);
    ht_ranges_visit(&space->blocks, claim_alone, &state);
    add_retention(process, &state, live_bytes - ht_min(live_bytes, state.alone_bytes));
    ht_ranges_visit(&state.malloc_regions, claim_for_malloc, &state);
    claim_rest(&state);

    /* Small blocks outside every known region still have their pages. */
    const uint64_t elsewhere =
        ht_min(live_bytes - ht_min(live_bytes, state.malloc_bytes), ledger->unexplained_bytes);
    ledger->unexplained_bytes -= elsewhere;
    ledger->live_bytes = ht_min(live_bytes, state.malloc_bytes + elsewhere);
    ledger->malloc_held_bytes = state.malloc_bytes + elsewhere - ledger->live_bytes;
    add_ledger(process, ledger);
    process->census =
        (ht_last_census){*ledger, anonymous_bytes, file_bytes, asked, space->resident_bytes};
    ht_ranges_free(&state.malloc_regions);
}

static uint64_t moved(uint64_t bytes, uint64_t gain, uint64_t loss) {
    return bytes + gain - ht_min(loss, bytes + gain);
}

void ht_carry_census(ht_process_trace *process, uint64_t anonymous_bytes, uint64_t file_bytes) {
    const ht_last_census *last = &process->census;
    const uint64_t resident_bytes = process->space.resident_bytes;
    ht_ledger ledger = last->ledger;
    const uint64_t malloc_bytes =
        moved(ledger.live_bytes + ledger.malloc_held_bytes, anonymous_bytes + last->resident_bytes,
              last->anonymous_bytes + resident_bytes);
    ledger.file_bytes = moved(ledger.file_bytes, file_bytes, last->file_bytes);
    ledger.mapped_bytes = ht_max(moved(ledger.mapped_bytes, resident_bytes, last->resident_bytes),
                                 ledger.driver_bytes + ledger.script_heap_bytes);
    ledger.live_bytes = ht_min(
        moved(ledger.live_bytes, process->trace.malloc_bytes, last->malloc_bytes), malloc_bytes);
    ledger.malloc_held_bytes = malloc_bytes - ledger.live_bytes;
    if (last->ledger.rss_bytes) {
        add_ledger(process, &ledger);
    }
}
