#include "traces/sites/inferred_wrappers.h"

#include "allocators/internal/sizes.h"
#include "traces/ticks.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LAYERS = 6, LEAST_TELLING_CALLS = 100, MANY_CALLERS = 20, MANY_CALLING_PLACES = 5 };

/* These names end in the verb, so they do not say what the memory is for. */
static const char *const memory_names[] = {"*alloc", "*allocate", "*strdup", "*memdup",   "*resize",
                                           "*grow",  "*reserve",  "*rehash", "*capacity", NULL};
static const char *const container_names[] = {"*push",   "*push_back", "*pushback",
                                              "*append", "*emplace*",  "*::insert",
                                              "*::add",  "*expand",    NULL};

/* A stack, under the function that is now its site and the one that called that. */
typedef struct {
    size_t function;
    size_t caller;
    uint32_t stack;
    bool is_template;
    bool is_widely_called; /* in the code, whatever ran; or it is a helper of one that is */
} call;

static int compare_calls(const void *left_call, const void *right_call) {
    const call *left = left_call;
    const call *right = right_call;
    return 2 * HT_ORDER(left->function, right->function) + HT_ORDER(left->caller, right->caller);
}

static bool find_call(const ht_code_map *map, uint32_t stack, call *found) {
    size_t lines[HT_MOST_STACK_LINES];
    const size_t count = ht_code_map_stack(map, stack, lines);
    const ht_code_line *site = NULL;
    for (size_t index = 0; index < count; index++) {
        const ht_code_line *line = &map->lines[lines[index]];
        if (line->role == HT_CALLER && site && line->function != site->function) {
            *found = (call){site->function, line->function, stack,
                            strchr(site->frame.function, '<') != NULL,
                            site->frame.calling_places >= MANY_CALLING_PLACES ||
                                (site->frame.calling_places &&
                                 line->frame.calling_places >= MANY_CALLING_PLACES)};
            return site->is_own && line->is_own;
        }
        site = line->role == HT_CALLER ? line : site;
    }
    return false;
}

/* How a function's callers differ. */
typedef struct {
    size_t callers;
    uint64_t calls;
    uint64_t min_size;
    uint64_t max_size;
    uint64_t least_max_size; /* of one caller */
    double least_brief;      /* the share of a caller's objects that die in their frame */
    double most_brief;
    bool is_template;
    bool is_widely_called;
} variety;

static const call *add_caller(variety *seen, const call *first, const call *end,
                              const ht_code_map *map, ht_trace_measure measure) {
    uint64_t allocations = 0;
    uint64_t brief = 0;
    uint64_t largest = 0;
    const call *next = first;
    for (; next < end && compare_calls(first, next) == 0; next++) {
        const ht_call_stack *stack = &map->stacks->stacks[next->stack];
        allocations += stack->allocations;
        seen->calls += ht_stack_calls(stack);
        brief += measure == HT_BY_OPERATION ? 0 : stack->same_tick_frees[measure];
        largest = ht_max(largest, stack->max_size);
        seen->min_size = ht_min(seen->min_size, stack->min_size);
        seen->is_template |= next->is_template;
        seen->is_widely_called &= next->is_widely_called;
    }
    seen->callers++;
    seen->max_size = ht_max(seen->max_size, largest);
    seen->least_max_size = ht_min(seen->least_max_size, largest);
    if (allocations >= LEAST_TELLING_CALLS) {
        seen->least_brief = fmin(seen->least_brief, (double)brief / (double)allocations);
        seen->most_brief = fmax(seen->most_brief, (double)brief / (double)allocations);
    }
    return next;
}

static bool is_among(const char *name, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0) {
        patterns++;
    }
    return *patterns != NULL;
}

/* The less that the name says, the more the callers must differ. */
static bool is_wrapper(const char *name, const variety *seen, uint64_t all_calls) {
    if (seen->is_widely_called) {
        return seen->calls >= LEAST_TELLING_CALLS && 1000 * seen->calls >= all_calls;
    }
    if (strstr(name, "0x")) {
        return seen->callers >= MANY_CALLERS && seen->max_size >= 64 * seen->least_max_size &&
               100 * seen->calls >= all_calls;
    }
    if (is_among(name, memory_names)) {
        return seen->is_template || seen->min_size != seen->max_size;
    }
    if (is_among(name, container_names) || strcasestr(name, "alloc")) {
        return seen->is_template || seen->least_max_size != seen->max_size;
    }
    return seen->callers >= 3 && seen->max_size >= 2 * seen->least_max_size &&
           seen->least_brief <= 0.1 && seen->most_brief >= 0.9;
}

/* Makes wrappers of the functions in `layer`, and frees it. Returns whether it had any. */
static bool adopt_layer(ht_code_map *map, ht_texts *layer, ht_texts *found) {
    const bool has_any = layer->count > 0;
    ht_code_map_add_wrappers(map, layer);
    ht_texts_add_all(found, layer);
    ht_texts_free(layer);
    return has_any;
}

/* ---- Where the behaviour splits ---- */

/* The program's own functions in a stack, from its site outwards. SIZE_MAX follows the last. */
typedef struct {
    size_t functions[MOST_LAYERS + 1];
    const ht_call_stack *stack;
} chain;

static chain chain_of(const ht_code_map *map, uint32_t stack) {
    size_t lines[HT_MOST_STACK_LINES];
    const size_t count = ht_code_map_stack(map, stack, lines);
    chain found = {.stack = &map->stacks->stacks[stack]};
    size_t length = 0;
    for (size_t index = 0; index < count && length <= MOST_LAYERS; index++) {
        const ht_code_line *line = &map->lines[lines[index]];
        if (line->role == HT_CALLER && (!length || line->function != found.functions[length - 1])) {
            if (!line->is_own || ht_is_script_module(line->frame.module)) {
                break;
            }
            found.functions[length++] = line->function;
        }
    }
    while (length <= MOST_LAYERS) {
        found.functions[length++] = SIZE_MAX;
    }
    return found;
}

static size_t shared_length(const chain *one, const chain *other) {
    size_t length = 0;
    while (length <= MOST_LAYERS && one->functions[length] == other->functions[length]) {
        length++;
    }
    return length;
}

static int compare_chains(const void *left_chain, const void *right_chain) {
    const chain *left = left_chain;
    const chain *right = right_chain;
    const size_t length = shared_length(left, right);
    return length > MOST_LAYERS ? 0 : HT_ORDER(left->functions[length], right->functions[length]);
}

/* Whether, of the callers at that depth, one keeps nearly all that it is given beyond the frame,
 * and another frees nearly all within it. */
static bool do_callers_differ(const chain *first, const chain *end, size_t depth,
                              ht_trace_measure measure) {
    bool has_keeper = false;
    bool has_borrower = false;
    for (const chain *next = first; next < end; first = next) {
        uint64_t allocations = 0;
        uint64_t brief = 0;
        for (; next < end && next->functions[depth] == first->functions[depth]; next++) {
            allocations += next->stack->allocations;
            brief += next->stack->same_tick_frees[measure];
        }
        const bool is_telling =
            allocations >= LEAST_TELLING_CALLS && first->functions[depth] != SIZE_MAX;
        has_keeper |= is_telling && 10 * brief <= allocations;
        has_borrower |= is_telling && 10 * brief >= 9 * allocations;
    }
    return has_keeper && has_borrower;
}

/* All the stacks of a site may come through the same few functions, as a string's do through its
 * buffer and its allocator. If their callers behave differently, the choice is the callers'. */
static bool peel_chains(ht_code_map *map, ht_trace_measure measure, ht_texts *found) {
    chain *chains = ht_allocate(map->stacks->stack_count, sizeof *chains);
    chain *end = chains;
    for (uint32_t stack = 1; stack <= map->stacks->stack_count; stack++) {
        *end = chain_of(map, stack);
        end +=
            end->stack->allocations && !end->stack->pool_allocations && *end->functions != SIZE_MAX;
    }
    qsort(chains, (size_t)(end - chains), sizeof *chains, compare_chains);
    ht_texts layer = {0};
    for (const chain *first = chains, *next = chains; first < end; first = next) {
        while (next < end && *next->functions == *first->functions) {
            next++;
        }
        const size_t depth = shared_length(first, next - 1);
        const bool do_differ =
            depth <= MOST_LAYERS && do_callers_differ(first, next, depth, measure);
        for (size_t index = 0; do_differ && index < depth; index++) {
            ht_texts_add_once(&layer, map->functions.items[first->functions[index]]);
        }
    }
    free(chains);
    return adopt_layer(map, &layer, found);
}

/* ---- Layer by layer ---- */

/* `measure` counts frames, or is HT_BY_OPERATION. Returns whether it found any. */
static bool peel_layer(ht_code_map *map, ht_trace_measure measure, ht_texts *found) {
    call *calls = ht_allocate(map->stacks->stack_count, sizeof *calls);
    call *end = calls;
    uint64_t all_calls = 0;
    for (size_t stack = 1; stack <= map->stacks->stack_count; stack++) {
        all_calls += map->stacks->stacks[stack].allocations;
        end += ht_stack_calls(&map->stacks->stacks[stack]) > map->stacks->stacks[stack].mappings &&
               find_call(map, (uint32_t)stack, end);
    }
    qsort(calls, (size_t)(end - calls), sizeof *calls, compare_calls);
    ht_texts layer = {0};
    for (const call *next = calls; next < end;) {
        const size_t function = next->function;
        variety seen = {.min_size = UINT64_MAX,
                        .least_max_size = UINT64_MAX,
                        .least_brief = 1,
                        .is_widely_called = true};
        while (next < end && next->function == function) {
            next = add_caller(&seen, next, end, map, measure);
        }
        if (is_wrapper(map->functions.items[function], &seen, all_calls)) {
            ht_texts_add(&layer, "%s", map->functions.items[function]);
        }
    }
    free(calls);
    return adopt_layer(map, &layer, found);
}

void ht_infer_wrappers(ht_code_map *map, const ht_trace_summary *summary, ht_texts *found) {
    const ht_trace_measure measure = ht_trace_measure_of(summary);
    const bool has_frames = ht_trace_has_frames(summary, measure);
    size_t layers = 0;
    while (layers < 2 * (size_t)MOST_LAYERS &&
           (peel_layer(map, has_frames ? measure : HT_BY_OPERATION, found) ||
            (has_frames && peel_chains(map, measure, found)))) {
        layers++;
    }
}
