#include "traces/sites/sites.h"

#include "traces/sites/wrappers.h"

#include <inttypes.h>
#include <stdlib.h>

size_t ht_stack_frame_count(const ht_location *location) {
    return location->symbol_count ? location->symbol_count : 1;
}

ht_stack_frame ht_stack_frame_at(const ht_call_stacks *stacks, uint32_t location, size_t index) {
    const ht_location *place = &stacks->locations[location];
    const ht_symbol symbol = place->symbol_count ? place->symbols[index] : (ht_symbol){"", "", 0};
    const char *module = place->module ? stacks->modules[place->module].path : "";
    char *function = *symbol.function ? ht_duplicate(symbol.function)
                                      : ht_format("%s%s0x%" PRIx64, basename(module),
                                                  *module ? "+" : "", place->offset);
    return (ht_stack_frame){function, symbol.file, symbol.line, module, place->offset};
}

/* The frame of a location that is most fit to name a site. */
typedef struct {
    ht_stack_frame frame;
    ht_frame_role role;
} candidate;

static const candidate *candidate_at(const ht_call_stacks *stacks, candidate *known,
                                     uint32_t location) {
    candidate *best = &known[location];
    const size_t count =
        best->frame.function ? 0 : ht_stack_frame_count(&stacks->locations[location]);
    for (size_t index = 0; index < count && best->role != HT_CALLER; index++) {
        const ht_stack_frame frame = ht_stack_frame_at(stacks, location, index);
        const ht_frame_role role =
            ht_frame_role_of(frame.function, frame.file, frame.module, &stacks->wrappers);
        const bool is_better = !index || role > best->role;
        free(is_better ? best->frame.function : frame.function);
        *best = is_better ? (candidate){frame, role} : *best;
    }
    return best;
}

typedef struct {
    const ht_stack_frame *frame;
    uint32_t stack;
} named_stack;

static named_stack name_stack(const ht_call_stacks *stacks, candidate *known, uint32_t number) {
    const ht_call_stack *stack = &stacks->stacks[number];
    const candidate *best = candidate_at(stacks, known, stack->locations[0]);
    for (size_t index = 1; index < stack->depth && best->role != HT_CALLER; index++) {
        const candidate *outer = candidate_at(stacks, known, stack->locations[index]);
        best = outer->role > best->role ? outer : best;
    }
    return (named_stack){&best->frame, number};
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
    const int order = left->frame == right->frame ? 0 : compare_frames(left->frame, right->frame);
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

static uint64_t calls_of(const ht_call_stack *stack) {
    return stack->allocations + stack->reallocs;
}

static group gather(const ht_call_stacks *stacks, const named_stack *first,
                    const named_stack *limit) {
    group made = {{.frame = *first->frame, .busiest_stack = first->stack}, first, first};
    ht_site *site = &made.site;
    for (; made.end < limit && compare_frames(first->frame, made.end->frame) == 0; made.end++) {
        const ht_call_stack *stack = &stacks->stacks[made.end->stack];
        if (calls_of(stack) > calls_of(&stacks->stacks[site->busiest_stack])) {
            site->busiest_stack = made.end->stack;
            site->frame = *made.end->frame;
        }
        site->allocations += stack->allocations;
        site->reallocs += stack->reallocs;
        site->bytes += stack->bytes;
        site->live_bytes += stack->live_bytes;
        for (size_t measure = 0; measure < HT_BY_OPERATION; measure++) {
            site->same_tick_frees[measure] += stack->same_tick_frees[measure];
        }
    }
    site->frame.function = ht_duplicate(site->frame.function);
    return made;
}

static void rank(ht_sites *sites, const ht_call_stacks *stacks, const named_stack *named,
                 size_t named_count) {
    size_t room = 0;
    group *groups = ht_make_room(NULL, &room, 0, sizeof *groups);
    for (const named_stack *next = named; next < named + named_count; sites->count++) {
        groups = ht_make_room(groups, &room, sites->count, sizeof *groups);
        groups[sites->count] = gather(stacks, next, named + named_count);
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

ht_sites ht_sites_find(const ht_call_stacks *stacks) {
    ht_sites sites = {.of_stack = ht_allocate((size_t)stacks->stack_count + 1, sizeof(size_t))};
    candidate *known = ht_allocate((size_t)stacks->location_count + 1, sizeof *known);
    named_stack *named = ht_allocate(stacks->stack_count, sizeof *named);
    size_t named_count = 0;
    for (size_t number = 0; number <= stacks->stack_count; number++) {
        sites.of_stack[number] = HT_NO_SITE;
        if (number && stacks->stacks[number].depth && calls_of(&stacks->stacks[number])) {
            named[named_count++] = name_stack(stacks, known, (uint32_t)number);
        }
    }
    qsort(named, named_count, sizeof *named, compare_named);
    rank(&sites, stacks, named, named_count);
    for (size_t location = 1; location <= stacks->location_count; location++) {
        free(known[location].frame.function);
    }
    free(known);
    free(named);
    return sites;
}

void ht_sites_free(ht_sites *sites) {
    for (size_t index = 0; index < sites->count; index++) {
        free(sites->items[index].frame.function);
    }
    free(sites->items);
    free(sites->of_stack);
    *sites = (ht_sites){0};
}
