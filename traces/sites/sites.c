#include "traces/sites/sites.h"

#include "traces/sites/inferred_wrappers.h"

#include <stdlib.h>

typedef struct {
    const ht_code_line *line;
    uint32_t location; /* that holds the line in this stack */
    uint32_t stack;
} named_stack;

/* `pool` is a function to pass over, or SIZE_MAX. */
static named_stack name_beyond(const ht_code_map *map, uint32_t number, size_t pool) {
    const ht_call_stack *stack = &map->stacks->stacks[number];
    const uint32_t innermost = stack->locations[0];
    named_stack best = {&map->lines[map->location_lines[map->starts[innermost]]], innermost,
                        number};
    ht_frame_role role = best.line->function == pool ? HT_ALLOCATOR : best.line->role;
    for (size_t index = 0; index < stack->depth && role != HT_CALLER; index++) {
        const uint32_t location = stack->locations[index];
        for (size_t at = map->starts[location]; at < map->starts[location + 1]; at++) {
            const ht_code_line *line = &map->lines[map->location_lines[at]];
            if (line->role > role && line->function != pool) {
                best = (named_stack){line, location, number};
                role = line->role;
            }
        }
    }
    return best;
}

/* The function that marks an object is its pool, and the site is whoever asked that for it. */
static named_stack name_stack(const ht_code_map *map, uint32_t number, bool looks_through_pools) {
    const named_stack best = name_beyond(map, number, SIZE_MAX);
    if (!looks_through_pools || !map->stacks->stacks[number].pool_allocations ||
        ht_is_script_module(best.line->frame.module)) {
        return best;
    }
    size_t lines[HT_MOST_STACK_LINES];
    const size_t count = ht_code_map_stack(map, number, lines);
    size_t marker = 0;
    while (marker + 1 < count && map->lines[lines[marker]].role == HT_ALLOCATOR) {
        marker++;
    }
    const named_stack asker = name_beyond(map, number, map->lines[lines[marker]].function);
    return asker.line->role == HT_CALLER && asker.line->is_own &&
                   !ht_text_equal(asker.line->frame.function, "_start")
               ? asker
               : best;
}

static int compare_frames(const ht_stack_frame *left, const ht_stack_frame *right) {
    int order = strcmp(left->function, right->function);
    order = order ? order : strcmp(left->file, right->file);
    order = order ? order : HT_ORDER(left->line, right->line);
    return order || *left->file ? order : strcmp(left->module, right->module);
}

static int compare_named(const void *left_stack, const void *right_stack) {
    const named_stack *left = left_stack;
    const named_stack *right = right_stack;
    const int order =
        left->line == right->line ? 0 : compare_frames(&left->line->frame, &right->line->frame);
    return order ? order : HT_ORDER(left->stack, right->stack);
}

/* A site, and the run of named stacks that it sums up. */
typedef struct {
    ht_site site;
    const named_stack *first;
    const named_stack *end;
} group;

static int compare_groups(const void *left_group, const void *right_group) {
    const group *left = left_group;
    const group *right = right_group;
    return 8 * HT_ORDER(right->site.allocations, left->site.allocations) +
           4 * HT_ORDER(right->site.reallocs, left->site.reallocs) +
           2 * HT_ORDER(right->site.bytes, left->site.bytes) + HT_ORDER(left->first, right->first);
}

static group gather(const ht_code_map *map, const named_stack *first, const named_stack *limit) {
    const ht_call_stacks *stacks = map->stacks;
    const named_stack *busiest = first;
    group made = {.first = first, .end = first};
    ht_site *site = &made.site;
    for (; made.end < limit && compare_frames(&first->line->frame, &made.end->line->frame) == 0;
         made.end++) {
        const ht_call_stack *stack = &stacks->stacks[made.end->stack];
        if (ht_stack_calls(stack) > ht_stack_calls(&stacks->stacks[busiest->stack])) {
            busiest = made.end;
        }
        site->allocations += stack->allocations;
        site->reallocs += stack->reallocs;
        site->mappings += stack->mappings;
        site->bytes += stack->bytes;
        site->live_bytes += stack->live_bytes;
        for (size_t measure = 0; measure < HT_BY_OPERATION; measure++) {
            site->same_tick_frees[measure] += stack->same_tick_frees[measure];
        }
    }
    site->frame = busiest->line->frame;
    site->frame.offset = stacks->locations[busiest->location].offset;
    site->line = (size_t)(busiest->line - map->lines);
    site->busiest_stack = busiest->stack;
    return made;
}

static void rank(ht_sites *sites, const ht_code_map *map, const named_stack *named,
                 size_t named_count) {
    size_t room = 0;
    group *groups = ht_make_room(NULL, &room, 0, sizeof *groups);
    for (const named_stack *next = named; next < named + named_count; sites->count++) {
        groups = ht_make_room(groups, &room, sites->count, sizeof *groups);
        groups[sites->count] = gather(map, next, named + named_count);
        next = groups[sites->count].end;
    }
    qsort(groups, sites->count, sizeof *groups, compare_groups);
    sites->items = ht_allocate(sites->count, sizeof(ht_site));
    for (size_t index = 0; index < sites->count; index++) {
        sites->items[index] = groups[index].site;
        for (const named_stack *each = groups[index].first; each < groups[index].end; each++) {
            sites->of_stack[each->stack] = index;
        }
    }
    free(groups);
}

/* By the roles that the map's lines have now. */
static ht_sites group_stacks(const ht_code_map *map, bool looks_through_pools) {
    const ht_call_stacks *stacks = map->stacks;
    ht_sites sites = {.stack_count = (size_t)stacks->stack_count + 1};
    sites.of_stack = ht_allocate(sites.stack_count, sizeof(size_t));
    named_stack *named = ht_allocate(stacks->stack_count, sizeof *named);
    size_t named_count = 0;
    for (size_t number = 0; number < sites.stack_count; number++) {
        sites.of_stack[number] = HT_NO_SITE;
        if (number && stacks->stacks[number].depth && !stacks->stacks[number].is_broken &&
            ht_stack_calls(&stacks->stacks[number])) {
            named[named_count++] = name_stack(map, (uint32_t)number, looks_through_pools);
        }
    }
    qsort(named, named_count, sizeof *named, compare_named);
    rank(&sites, map, named, named_count);
    free(named);
    return sites;
}

ht_sites ht_sites_find(const ht_call_stacks *stacks, const ht_trace_summary *summary,
                       const ht_texts *wrappers) {
    ht_code_map map = ht_code_map_make(stacks);
    ht_code_map_add_wrappers(&map, wrappers);
    ht_sites sites = group_stacks(&map, false);
    ht_texts inferred = {0};
    ht_infer_wrappers(&map, summary, &inferred);
    if (inferred.count || summary->pool_allocations) {
        ht_sites *uninferred = memcpy(ht_allocate(1, sizeof sites), &sites, sizeof sites);
        sites = group_stacks(&map, true);
        sites.uninferred = uninferred;
    }
    sites.map = map;
    sites.inferred_wrappers = inferred;
    return sites;
}

void ht_sites_free(ht_sites *sites) {
    if (sites->uninferred) {
        free(sites->uninferred->items);
        free(sites->uninferred->of_stack);
        free(sites->uninferred);
    }
    free(sites->items);
    free(sites->of_stack);
    ht_code_map_free(&sites->map);
    ht_texts_free(&sites->inferred_wrappers);
    *sites = (ht_sites){0};
}
