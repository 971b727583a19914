#include "harness/profile/sites/inferred_wrappers.h"

#include "allocators/internal/sizes.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LAYERS = 6, LEAST_TELLING_CALLS = 100, MANY_CALLERS = 20 };

/* These names end in the verb, so they do not say what the memory is for. */
static const char *const memory_names[] = {"*alloc", "*allocate", "*strdup", "*memdup",   "*resize",
                                           "*grow",  "*reserve",  "*rehash", "*capacity", NULL};
static const char *const container_names[] = {"*push",   "*push_back", "*pushback",
                                              "*append", "*emplace*",  "*::insert",
                                              "*::add",  "*expand",    NULL};

void ht_size_range_add(ht_size_range *range, uint64_t size) {
    *range = (ht_size_range){true, range->is_set ? ht_min(range->min, size) : size,
                             ht_max(range->max, size)};
}

/* A stack, under the function that is now its site and the one that called that. */
typedef struct {
    size_t function;
    size_t caller;
    uint32_t stack;
    bool is_template;
} call;

static int compare_calls(const void *left_call, const void *right_call) {
    const call *left = left_call;
    const call *right = right_call;
    return 2 * ((left->function > right->function) - (left->function < right->function)) +
           (left->caller > right->caller) - (left->caller < right->caller);
}

static bool find_call(const ht_code_map *map, uint32_t stack, call *found) {
    size_t lines[HT_MOST_STACK_LINES];
    const size_t count = ht_code_map_stack(map, stack, lines);
    const ht_code_line *site = NULL;
    for (size_t index = 0; index < count; index++) {
        const ht_code_line *line = &map->lines[lines[index]];
        if (line->role == HT_CALLER && site && line->function != site->function) {
            *found = (call){site->function, line->function, stack,
                            strchr(site->frame.function, '<') != NULL};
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
    ht_size_range sizes;
    ht_size_range largest_sizes; /* of each caller */
    double least_brief;          /* the share of a caller's objects that die in their frame */
    double most_brief;
    bool is_template;
} variety;

static const call *add_caller(variety *seen, const call *first, const call *end,
                              const ht_code_map *map, const ht_size_range *sizes,
                              ht_trace_measure measure) {
    uint64_t allocations = 0;
    uint64_t brief = 0;
    uint64_t largest = 0;
    const call *next = first;
    for (; next < end && compare_calls(first, next) == 0; next++) {
        const ht_call_stack *stack = &map->stacks->stacks[next->stack];
        allocations += stack->allocations;
        seen->calls += stack->allocations + stack->reallocs;
        brief += measure == HT_BY_OPERATION ? 0 : stack->same_tick_frees[measure];
        largest = ht_max(largest, sizes[next->stack].max);
        ht_size_range_add(&seen->sizes, sizes[next->stack].min);
        seen->is_template |= next->is_template;
    }
    seen->callers++;
    ht_size_range_add(&seen->sizes, largest);
    ht_size_range_add(&seen->largest_sizes, largest);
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
    const ht_size_range *largest = &seen->largest_sizes;
    const bool callers_differ = largest->min != largest->max;
    if (strstr(name, "0x")) {
        return seen->callers >= MANY_CALLERS && largest->max >= 64 * largest->min &&
               100 * seen->calls >= all_calls;
    }
    if (is_among(name, memory_names)) {
        return seen->is_template || seen->sizes.min != seen->sizes.max;
    }
    if (is_among(name, container_names) || strcasestr(name, "alloc")) {
        return seen->is_template || callers_differ;
    }
    return seen->callers >= 3 && largest->max >= 2 * largest->min && seen->least_brief <= 0.1 &&
           seen->most_brief >= 0.9;
}

static bool peel_layer(ht_code_map *map, const ht_size_range *sizes, ht_trace_measure measure,
                       ht_texts *found) {
    call *calls = ht_allocate(map->stacks->stack_count, sizeof *calls);
    call *end = calls;
    uint64_t all_calls = 0;
    for (size_t stack = 1; stack <= map->stacks->stack_count; stack++) {
        all_calls += map->stacks->stacks[stack].allocations;
        end += sizes[stack].is_set && find_call(map, (uint32_t)stack, end);
    }
    qsort(calls, (size_t)(end - calls), sizeof *calls, compare_calls);
    bool *is_found = ht_allocate(map->functions.count, sizeof *is_found);
    const size_t earlier = found->count;
    for (const call *next = calls; next < end;) {
        const size_t function = next->function;
        variety seen = {.least_brief = 1};
        while (next < end && next->function == function) {
            next = add_caller(&seen, next, end, map, sizes, measure);
        }
        is_found[function] = is_wrapper(map->functions.items[function], &seen, all_calls);
        if (is_found[function]) {
            ht_texts_add(found, "%s", map->functions.items[function]);
        }
    }
    for (ht_code_line *line = map->lines; line < map->lines + map->line_count; line++) {
        line->role = is_found[line->function] && line->role == HT_CALLER ? HT_WRAPPER : line->role;
    }
    free(is_found);
    free(calls);
    return found->count > earlier;
}

void ht_infer_wrappers(ht_code_map *map, const ht_size_range *sizes, ht_trace_measure measure,
                       ht_texts *found) {
    size_t layers = 0;
    while (layers < MOST_LAYERS && peel_layer(map, sizes, measure, found)) {
        layers++;
    }
}
