#include "harness/profile/sites/call_paths.h"

#include "allocators/internal/sizes.h"

#include <stdlib.h>

enum { MOST_NAMED_CALLERS = 3 };

#define NO_CALLER SIZE_MAX

/* A stack's lines, and where among them its site and the site's caller stand. */
typedef struct {
    size_t lines[HT_MOST_STACK_LINES];
    size_t count;
    size_t site_at;
    size_t caller_at; /* `count` if it has none */
} stack_lines;

static void read_stack(stack_lines *read, const ht_code_map *map, uint32_t number,
                       const ht_place *site) {
    read->count = ht_code_map_stack(map, number, read->lines);
    for (read->site_at = 0; read->site_at < read->count; read->site_at++) {
        const ht_stack_frame *frame = &map->lines[read->lines[read->site_at]].frame;
        if (frame->line == site->line && ht_text_equal(frame->function, site->function)) {
            break;
        }
    }
    read->caller_at = ht_min(read->site_at + 1, read->count);
    while (read->caller_at < read->count &&
           map->lines[read->lines[read->caller_at]].role != HT_CALLER) {
        read->caller_at++;
    }
}

/* ---- Splitting a site by its callers ---- */

typedef struct {
    size_t site;
    size_t caller; /* its line */
    uint32_t number;
} site_stack;

static int compare_callers(const void *left_stack, const void *right_stack) {
    const site_stack *left = left_stack;
    const site_stack *right = right_stack;
    return 2 * HT_ORDER(left->site, right->site) + HT_ORDER(left->caller, right->caller);
}

static void name_caller(char **text, const ht_code_line *line, size_t earlier_count) {
    ht_place place = ht_place_of(&line->frame);
    char *name = ht_place_name(&place);
    if (earlier_count <= MOST_NAMED_CALLERS) {
        ht_append(text, "%s%s", earlier_count ? ", " : "",
                  earlier_count < MOST_NAMED_CALLERS ? name : "and others");
    }
    free(name);
    ht_place_free(&place);
}

/* The stacks are those of the sites that have survivors. */
static void split_sites(ht_profile *profile, ht_site_log *log, const ht_code_map *map,
                        site_stack *stacks, size_t count) {
    size_t *caller_counts = ht_allocate(profile->site_count, sizeof *caller_counts);
    qsort(stacks, count, sizeof *stacks, compare_callers);
    for (const site_stack *first = stacks, *next = stacks; first < stacks + count; first = next) {
        bool is_fit = first->caller != NO_CALLER && map->lines[first->caller].is_own;
        uint64_t calls = 0;
        for (; next < stacks + count && compare_callers(first, next) == 0; next++) {
            is_fit &= !log->stacks[next->number].has_survivors;
            calls += log->stacks[next->number].figures.allocations;
        }
        if (is_fit && calls) {
            ht_profile_site *site = &profile->sites[first->site];
            site->frame_calls += calls;
            name_caller(&site->frame_callers, &map->lines[first->caller],
                        caller_counts[first->site]++);
            for (const site_stack *each = first; each < next; each++) {
                log->stacks[each->number].suits_arena = true;
            }
        }
    }
    free(caller_counts);
}

void ht_find_frame_calls(ht_profile *profile, ht_site_log *log, const ht_code_map *map) {
    bool *has_survivors = ht_allocate(profile->site_count, sizeof *has_survivors);
    site_stack *mixed = ht_allocate(log->stack_count, sizeof *mixed);
    size_t mixed_count = 0;
    for (size_t number = 0; number < log->stack_count; number++) {
        has_survivors[log->stacks[number].figures.site] |= log->stacks[number].has_survivors;
    }
    for (uint32_t number = 1; profile->has_frames && number < log->stack_count; number++) {
        ht_logged_stack *stack = &log->stacks[number];
        ht_profile_site *site = &profile->sites[stack->figures.site];
        if (!site->allocations || !ht_stack_calls(&map->stacks->stacks[number])) {
            continue;
        }
        if (has_survivors[stack->figures.site]) {
            stack_lines read;
            read_stack(&read, map, number, &site->place);
            mixed[mixed_count++] = (site_stack){
                stack->figures.site,
                read.caller_at < read.count ? read.lines[read.caller_at] : NO_CALLER, number};
        } else {
            stack->suits_arena = true;
            site->frame_calls = site->allocations + site->reallocs;
        }
    }
    split_sites(profile, log, map, mixed, mixed_count);
    for (size_t site = 0; site < profile->site_count; site++) {
        log->sites[site].figures = profile->sites[site];
    }
    free(mixed);
    free(has_survivors);
}

/* ---- Paths ---- */

static void add_path(ht_profile *profile, const ht_code_map *map, uint32_t number,
                     const ht_logged_stack *logged) {
    const ht_call_stack *stack = &map->stacks->stacks[number];
    const ht_profile_site *site = &profile->sites[logged->figures.site];
    stack_lines read;
    read_stack(&read, map, number, &site->place);
    const size_t last_line = *site->frame_callers ? read.caller_at : read.site_at;
    ht_call_path path = {.site = logged->figures.site,
                         .dies_in_frame = logged->suits_arena,
                         .addresses = ht_allocate(stack->depth, sizeof *path.addresses)};
    for (size_t line_count = 0; path.depth < stack->depth && line_count <= last_line;
         path.depth++) {
        const uint32_t location = stack->locations[path.depth];
        path.addresses[path.depth].module = map->stacks->locations[location].module;
        path.addresses[path.depth].offset = map->stacks->locations[location].offset;
        line_count += map->starts[location + 1] - map->starts[location];
    }
    const ht_code_line *innermost = read.count ? &map->lines[read.lines[0]] : NULL;
    path.starts_in_new = innermost && !innermost->is_own &&
                         ht_text_starts_with(innermost->frame.function, "operator new");
    profile->paths[profile->path_count++] = path;
}

/* Every stack of the habit votes for the functions that it passes. */
static char *find_subsystem(const ht_profile *profile, const ht_site_log *log,
                            const ht_code_map *map, const ht_habit *habit) {
    size_t *votes = ht_allocate(map->functions.count, sizeof *votes);
    size_t stack_count = 0;
    stack_lines read = {0};
    for (uint32_t number = 1; number < log->stack_count; number++) {
        const ht_logged_stack *stack = &log->stacks[number];
        if (stack->suits_arena && stack->figures.allocations &&
            ht_habit_has_site(habit, stack->figures.site)) {
            read_stack(&read, map, number, &profile->sites[stack->figures.site].place);
            for (size_t at = read.site_at; at < read.count; at++) {
                size_t *vote = &votes[map->lines[read.lines[at]].function];
                *vote += *vote == stack_count;
            }
            stack_count++;
        }
    }
    const char *name = "";
    for (size_t at = read.site_at; !*name && at < read.count; at++) {
        const ht_code_line *line = &map->lines[read.lines[at]];
        const bool is_shared =
            line->is_own && line->role == HT_CALLER && votes[line->function] == stack_count;
        name = is_shared ? map->functions.items[line->function] : "";
    }
    free(votes);
    return ht_duplicate(ht_text_equal(name, "main") || ht_text_equal(name, "_start") ? "" : name);
}

typedef struct {
    uint64_t calls;
    uint32_t number;
} ranked_stack;

static int compare_calls(const void *left_stack, const void *right_stack) {
    const ranked_stack *left = left_stack;
    const ranked_stack *right = right_stack;
    return 2 * HT_ORDER(right->calls, left->calls) + HT_ORDER(left->number, right->number);
}

void ht_keep_call_paths(ht_profile *profile, const ht_site_log *log, const ht_code_map *map) {
    bool *is_wanted = ht_allocate(profile->site_count, sizeof *is_wanted);
    for (ht_habit *habit = profile->habits; habit < profile->habits + profile->habit_count;
         habit++) {
        for (size_t index = 0; index < habit->site_count; index++) {
            is_wanted[habit->sites[index]] |=
                ht_is_arena_habit(habit) || habit->kind == HT_HABIT_POOL;
        }
        if (habit->kind == HT_HABIT_SHARED_ARENA) {
            habit->subsystem = find_subsystem(profile, log, map, habit);
        }
    }
    ranked_stack *ranked = ht_allocate(log->stack_count, sizeof *ranked);
    size_t count = 0;
    for (uint32_t number = 1; number < log->stack_count; number++) {
        const ht_profile_stack *stack = &log->stacks[number].figures;
        if (is_wanted[stack->site] && (stack->allocations || stack->bytes)) {
            ranked[count++] = (ranked_stack){stack->allocations, number};
        }
    }
    qsort(ranked, count, sizeof *ranked, compare_calls);
    profile->paths = ht_allocate(count, sizeof *profile->paths);
    for (size_t index = 0; index < count; index++) {
        add_path(profile, map, ranked[index].number, &log->stacks[ranked[index].number]);
    }
    for (size_t module = 0; module <= map->stacks->module_count; module++) {
        ht_texts_add(&profile->module_paths, "%s", module ? map->stacks->modules[module].path : "");
    }
    free(ranked);
    free(is_wanted);
}
