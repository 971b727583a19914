#include "harness/profile/sites/details.h"

#include "allocators/internal/sizes.h"

#include <math.h>
#include <stdlib.h>

enum { SITES_WITH_CELLS = 200, SERIES_BY_CALLS = 8, SERIES_BY_BYTES = 8, MOST_WHOLE_STACKS = 8000 };

static ht_life_cell *cells_of(const ht_histogram *histogram, size_t *count) {
    ht_life_cell *cells = ht_allocate(histogram->length, sizeof *cells);
    for (*count = 0; *count < histogram->length; ++*count) {
        const ht_histogram_entry *entry = &histogram->entries[*count];
        cells[*count] = (ht_life_cell){entry->key / (HT_NEVER_FREED + 1),
                                       entry->key % (HT_NEVER_FREED + 1), entry->count};
    }
    return cells;
}

static void keep_site_cells(ht_profile *profile, const ht_site_log *log, size_t site) {
    if (!profile->sites[site].cells) {
        profile->sites[site].cells =
            cells_of(&log->sites[site].cells, &profile->sites[site].cell_count);
    }
}

bool ht_is_leading_site(const ht_profile *profile, size_t site) {
    return site < SITES_WITH_CELLS ||
           profile->sites[site].own_peak_bytes > profile->peak_bytes / SITES_WITH_CELLS;
}

void ht_keep_cells(ht_profile *profile, const ht_site_log *log) {
    ht_histogram all = {0};
    for (size_t site = 0; site < profile->site_count; site++) {
        const ht_histogram *cells = &log->sites[site].cells;
        for (size_t index = 0; index < cells->length; index++) {
            ht_histogram_add_exactly(&all, cells->entries[index].key, cells->entries[index].count);
        }
        if (ht_is_leading_site(profile, site)) {
            keep_site_cells(profile, log, site);
        }
    }
    for (size_t habit = 0; habit < profile->habit_count; habit++) {
        for (size_t index = 0; index < profile->habits[habit].site_count; index++) {
            keep_site_cells(profile, log, profile->habits[habit].sites[index]);
        }
    }
    profile->cells = cells_of(&all, &profile->cell_count);
    free(all.entries);
}

/* ---- Series ---- */

static void add_bins(ht_site_series *series, const ht_logged_site *site) {
    uint64_t live_bytes = 0;
    for (size_t bin = 0, next = 0; bin < series->bin_count; bin++) {
        const bool was_active = next < site->bin_count && site->bins[next].bin == bin;
        const ht_site_bin counts =
            was_active ? site->bins[next++].counts : (ht_site_bin){0, live_bytes, live_bytes};
        live_bytes = counts.live_bytes;
        series->bins[bin].allocations += counts.allocations;
        series->bins[bin].live_bytes += counts.live_bytes;
        series->bins[bin].peak_bytes += counts.peak_bytes;
    }
}

static ht_site_series *add_series(ht_profile *profile, size_t site) {
    const size_t bins = profile->last_tick / profile->bin_ticks + 1;
    profile->series[profile->series_count] =
        (ht_site_series){site, ht_allocate(bins, sizeof(ht_site_bin)), bins};
    return &profile->series[profile->series_count++];
}

static bool *choose_series(const ht_profile *profile) {
    bool *is_chosen = ht_allocate(profile->site_count, sizeof *is_chosen);
    for (size_t turn = 0; turn < ht_min(SERIES_BY_BYTES, profile->site_count); turn++) {
        size_t best = SIZE_MAX;
        for (size_t site = 0; site < profile->site_count; site++) {
            if (!is_chosen[site] && (best == SIZE_MAX || profile->sites[site].own_peak_bytes >
                                                             profile->sites[best].own_peak_bytes)) {
                best = site;
            }
        }
        is_chosen[best] = true;
    }
    for (size_t site = 0; site < ht_min(SERIES_BY_CALLS, profile->site_count); site++) {
        is_chosen[site] = true;
    }
    for (size_t index = 0, added = 0; index < profile->habit_count; index++) {
        const ht_habit *habit = &profile->habits[index];
        if (habit->kind >= HT_HABIT_GROWTH && !ht_is_arena_habit(habit) &&
            added++ < SERIES_BY_BYTES) {
            is_chosen[habit->sites[0]] = true;
        }
    }
    return is_chosen;
}

void ht_keep_series(ht_profile *profile, const ht_site_log *log) {
    bool *is_chosen = choose_series(profile);
    profile->series =
        ht_allocate(SERIES_BY_CALLS + 2 * SERIES_BY_BYTES + 1, sizeof(ht_site_series));
    for (size_t site = 0; site < profile->site_count; site++) {
        if (is_chosen[site]) {
            add_bins(add_series(profile, site), &log->sites[site]);
        }
    }
    ht_site_series *others = add_series(profile, HT_OTHER_SITES);
    for (size_t site = 0; site < profile->site_count; site++) {
        if (!is_chosen[site]) {
            add_bins(others, &log->sites[site]);
        }
    }
    free(is_chosen);
}

/* ---- Stacks ---- */

typedef struct {
    double share;
    uint32_t number;
} ranked_stack;

static int compare_stacks(const void *left_stack, const void *right_stack) {
    const ranked_stack *left = left_stack;
    const ranked_stack *right = right_stack;
    return 2 * HT_ORDER(right->share, left->share) + HT_ORDER(left->number, right->number);
}

static double share_of(uint64_t part, uint64_t whole) {
    return (double)part / (double)ht_max(whole, 1);
}

/* By the largest share that each has of anything that a flame graph may show. */
static ranked_stack *rank_stacks(const ht_profile *profile, const ht_site_log *log) {
    ranked_stack *ranked = ht_allocate(log->stack_count, sizeof *ranked);
    for (uint32_t number = 0; number < log->stack_count; number++) {
        const ht_profile_stack *stack = &log->stacks[number].figures;
        ranked[number] = (ranked_stack){
            fmax(fmax(share_of(stack->allocations, profile->allocations),
                      share_of(stack->total_allocations, profile->total_allocations)),
                 fmax(share_of(stack->bytes, profile->bytes),
                      share_of(stack->bytes_at_peak, profile->peak_bytes))),
            number};
    }
    qsort(ranked, log->stack_count, sizeof *ranked, compare_stacks);
    return ranked;
}

static size_t add_place(ht_profile *profile, const ht_stack_frame *frame) {
    profile->places[profile->place_count] = ht_place_of(frame);
    return profile->place_count++;
}

/* `places` holds each line's place plus one. Returns false if the stack has nothing to show. */
static bool keep_whole(ht_profile *profile, const ht_code_map *map, size_t *places, uint32_t number,
                       ht_profile_stack stack) {
    size_t lines[HT_MOST_STACK_LINES];
    const size_t count = ht_code_map_stack(map, number, lines);
    size_t first = 0;
    while (first < count && map->lines[lines[first]].role == HT_ALLOCATOR) {
        first++;
    }
    if (first == count) {
        return false;
    }
    stack.places = ht_allocate(count - first, sizeof *stack.places);
    for (const size_t *line = lines + first; line < lines + count; line++) {
        if (!places[*line]) {
            places[*line] = add_place(profile, &map->lines[*line].frame) + 1;
        }
        stack.places[stack.depth++] = places[*line] - 1;
    }
    profile->stacks[profile->stack_count++] = stack;
    return true;
}

/* `rests` holds each site's merged stack. */
static void merge(ht_profile *profile, ht_profile_stack **rests, const ht_profile_stack *stack) {
    if (!rests[stack->site]) {
        const ht_place *place = &profile->sites[stack->site].place;
        ht_profile_stack *made = rests[stack->site] = &profile->stacks[profile->stack_count++];
        *made = (ht_profile_stack){stack->site, ht_allocate(1, sizeof(size_t)), .depth = 1};
        made->places[0] = add_place(profile, &(ht_stack_frame){place->function, place->file,
                                                               (uint32_t)place->line, place->module,
                                                               place->offset, 0});
    }
    ht_profile_stack *rest = rests[stack->site];
    rest->allocations += stack->allocations;
    rest->bytes += stack->bytes;
    rest->total_allocations += stack->total_allocations;
    rest->total_bytes += stack->total_bytes;
    rest->bytes_at_peak += stack->bytes_at_peak;
}

void ht_keep_stacks(ht_profile *profile, ht_site_log *log, const ht_code_map *map) {
    ranked_stack *ranked = rank_stacks(profile, log);
    size_t *places = ht_allocate(map->line_count, sizeof *places);
    size_t *kept_as = ht_allocate(log->stack_count, sizeof *kept_as);
    ht_profile_stack **rests = ht_allocate(profile->site_count, sizeof(ht_profile_stack *));
    profile->places = ht_allocate(map->line_count + profile->site_count, sizeof(ht_place));
    profile->stacks = ht_allocate(log->stack_count, sizeof(ht_profile_stack));
    for (size_t rank = 0; rank < log->stack_count; rank++) {
        const ht_profile_stack *stack = &log->stacks[ranked[rank].number].figures;
        const uint32_t number = ranked[rank].number;
        if (!ht_stack_calls(number ? &map->stacks->stacks[number] : &map->stacks->none) &&
            !stack->total_bytes) {
            continue;
        }
        if (rank < MOST_WHOLE_STACKS && keep_whole(profile, map, places, number, *stack)) {
            kept_as[number] = profile->stack_count - 1;
        } else {
            merge(profile, rests, stack);
            kept_as[number] = (size_t)(rests[stack->site] - profile->stacks);
        }
    }
    ht_activity_pack(&log->activity, kept_as, profile);
    free(kept_as);
    free(rests);
    free(places);
    free(ranked);
}
