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

/* `is_pool` is by function, or NULL. The site of a pool's object is whoever asked for it. */
static named_stack name_stack(const ht_code_map *map, uint32_t number, const bool *is_pool) {
    const named_stack best = name_beyond(map, number, SIZE_MAX);
    if (!is_pool || !map->stacks->stacks[number].pool_allocations ||
        !is_pool[best.line->function] || ht_is_script_module(best.line->frame.module)) {
        return best;
    }
    const named_stack asker = name_beyond(map, number, best.line->function);
    return asker.line->role == HT_CALLER && asker.line->is_own &&
                   !ht_text_equal(asker.line->frame.function, "_start")
               ? asker
               : best;
}

static bool is_named_as_pool(const char *function) {
    static const char *const words[] = {"pool",    "alloc",  "arena", "slab",
                                        "acquire", "obtain", "take"};
    bool is_so = false;
    for (size_t index = 0; index < HT_LENGTH(words); index++) {
        is_so |= strcasestr(function, words[index]) != NULL;
    }
    return is_so;
}

/* A function that marks objects is a pool if it is named as one, serves several callers, or fetches
 * the memory that they lie in. Any other marks what it makes for itself. Free the result. */
static bool *find_pools(const ht_code_map *map) {
    bool *is_pool = ht_allocate(map->functions.count, sizeof *is_pool);
    size_t *askers = ht_allocate(map->functions.count, sizeof *askers); /* plus one */
    for (uint32_t number = 1; number <= map->stacks->stack_count; number++) {
        const ht_call_stack *stack = &map->stacks->stacks[number];
        if (stack->depth && stack->makes_hosts) {
            size_t lines[HT_MOST_STACK_LINES];
            for (size_t index = ht_code_map_stack(map, number, lines); index--;) {
                is_pool[map->lines[lines[index]].function] = true;
            }
        }
        const ht_code_line *marker = stack->depth && stack->pool_allocations
                                         ? name_beyond(map, number, SIZE_MAX).line
                                         : NULL;
        if (marker && !ht_is_script_module(marker->frame.module)) {
            const size_t asker = name_beyond(map, number, marker->function).line->function + 1;
            is_pool[marker->function] |=
                is_named_as_pool(marker->frame.function) ||
                (askers[marker->function] && askers[marker->function] != asker);
            askers[marker->function] = asker;
        }
    }
    free(askers);
    return is_pool;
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
static ht_sites group_stacks(const ht_code_map *map, const bool *is_pool) {
    const ht_call_stacks *stacks = map->stacks;
    ht_sites sites = {.stack_count = (size_t)stacks->stack_count + 1};
    sites.of_stack = ht_allocate(sites.stack_count, sizeof(size_t));
    named_stack *named = ht_allocate(stacks->stack_count, sizeof *named);
    size_t named_count = 0;
    for (size_t number = 0; number < sites.stack_count; number++) {
        sites.of_stack[number] = HT_NO_SITE;
        if (number && stacks->stacks[number].depth && !stacks->stacks[number].is_broken &&
            ht_stack_calls(&stacks->stacks[number])) {
            named[named_count++] = name_stack(map, (uint32_t)number, is_pool);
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
    ht_sites sites = group_stacks(&map, NULL);
    ht_texts inferred = {0};
    ht_infer_wrappers(&map, summary, &inferred);
    if (inferred.count || summary->pool_allocations) {
        ht_sites *uninferred = memcpy(ht_allocate(1, sizeof sites), &sites, sizeof sites);
        bool *is_pool = find_pools(&map);
        sites = group_stacks(&map, is_pool);
        free(is_pool);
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
