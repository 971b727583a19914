#include "harness/profile/sites/habits.h"

#include "allocators/internal/sizes.h"
#include "harness/profile/sites/habit_list.h"
#include "harness/profile/sites/spikes.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_CALLS = 500,
    LEAST_CALLS_A_FRAME = 5,
    LEAST_COPIED_A_FRAME = 64 << 10,
    LEAST_GROWN_BYTES = 16 << 10,
    LEAST_PINNED_BYTES = 1 << 20,
    LEAST_GARBAGE_A_FRAME = 4 << 10,
    LEAST_TURNOVER = 3,
    LARGEST_ARENA_OBJECT = 1 << 20,
    OBJECTS_TO_A_SURVIVOR = 50
};

/* ---- Which sites show a habit ---- */

static uint64_t calls_of(const ht_logged_site *site) {
    return site->figures.allocations + site->figures.reallocs;
}

/* Sizes that merely vary make steps too, but seldom several in a row. */
static bool grows_in_steps(const ht_logged_site *site) {
    return site->long_steps && 10 * site->long_steps >= 3 * calls_of(site) &&
           2 * site->long_steps >= site->steps && site->figures.trend != HT_TREND_GROWING;
}

static bool dies_young(const ht_logged_site *site) {
    return site->figures.allocations &&
           OBJECTS_TO_A_SURVIVOR * site->figures.survivors <= site->figures.allocations;
}

static bool dies_in_frame_for_some_callers(const ht_logged_site *site) {
    return site->figures.frame_calls > 0;
}

static bool dies_in_frame(const ht_logged_site *site) {
    return dies_in_frame_for_some_callers(site) && !*site->figures.frame_callers;
}

static bool turns_over_one_size(const ht_logged_site *site) {
    const ht_profile_site *figures = &site->figures;
    return figures->allocations && 20 * figures->common_size_count >= 19 * calls_of(site) &&
           figures->allocations >= LEAST_TURNOVER * figures->most_live_objects &&
           2 * site->frees >= figures->allocations;
}

static bool keeps_growing(const ht_logged_site *site) {
    return site->figures.trend == HT_TREND_GROWING;
}

static bool makes_garbage(const ht_logged_site *site) {
    return site->is_lua && site->figures.bytes &&
           10 * site->figures.kept_bytes <= site->figures.bytes &&
           site->figures.trend != HT_TREND_GROWING && site->frees;
}

static bool pins_pages(const ht_logged_site *site) {
    return site->pinning.pinned_bytes >= ht_max(LEAST_PINNED_BYTES / 16, site->pinning.live_bytes);
}

/* ---- What a group of them comes to ---- */

static void add_figures(ht_habit *habit, const ht_logged_site *site) {
    const ht_profile_site *figures = &site->figures;
    switch (habit->kind) {
    case HT_HABIT_ARENA:
    case HT_HABIT_SHARED_ARENA:
        habit->calls -= calls_of(site) - figures->frame_calls;
        break;
    case HT_HABIT_POOL:
        habit->size = figures->common_size;
        habit->live_objects += figures->most_live_objects;
        break;
    case HT_HABIT_RESERVE:
        if (site->buffers > habit->buffers) {
            habit->typical_size = (uint64_t)ht_histogram_median(&site->final_sizes, site->buffers);
        }
        habit->size = ht_max(habit->size, figures->max_size);
        habit->buffers += site->buffers;
        habit->steps += site->long_steps;
        habit->copied_bytes += site->copied_bytes;
        break;
    case HT_HABIT_GROWTH:
        habit->growth_bytes_per_tick += site->figures.growth_bytes_per_tick;
        habit->live_bytes += figures->live_bytes;
        break;
    case HT_HABIT_PINNING:
        habit->pinned_bytes += site->pinning.pinned_bytes;
        habit->survivors += site->pinning.objects;
        habit->live_bytes += site->pinning.live_bytes;
        break;
    default:
        habit->survivors += figures->survivors;
    }
}

/* A burst in a few frames is a spike, if it is anything. */
static bool is_regular(const ht_profile *profile, const ht_habit *habit) {
    uint64_t active_ticks = 0;
    for (size_t index = 0; index < habit->site_count; index++) {
        active_ticks = ht_max(active_ticks, profile->sites[habit->sites[index]].active_ticks);
    }
    return !profile->has_frames || 10 * active_ticks >= ht_profile_play_ticks(profile);
}

static bool is_busy(const ht_profile *profile, uint64_t calls) {
    return calls >= LEAST_CALLS && 100 * calls >= profile->allocations + profile->reallocs &&
           (!profile->has_frames || calls >= LEAST_CALLS_A_FRAME * ht_profile_play_ticks(profile));
}

static bool is_large_enough(const ht_profile *profile, const ht_habit *habit) {
    const size_t ticks = ht_profile_play_ticks(profile);
    switch (habit->kind) {
    case HT_HABIT_GROWTH:
        /* Without frames, loading cannot be told from play, so only a large share counts. */
        return habit->growth_bytes_per_tick * (double)ticks >=
               fmax(LEAST_GROWN_BYTES, profile->has_frames ? 0 : (double)profile->peak_bytes / 20);
    case HT_HABIT_PINNING:
        return habit->pinned_bytes >= LEAST_PINNED_BYTES;
    case HT_HABIT_GARBAGE:
        return profile->has_frames && habit->bytes / ticks >= LEAST_GARBAGE_A_FRAME;
    default:
        return is_regular(profile, habit) &&
               (is_busy(profile, habit->calls) ||
                (profile->has_frames && habit->copied_bytes / ticks >= LEAST_COPIED_A_FRAME));
    }
}

/* ---- Groups ---- */

typedef struct {
    ht_habit_kind kind;
    bool (*is_shown_by)(const ht_logged_site *site);
} rule;

typedef struct {
    size_t function;
    uint64_t size;
    double weight;
    size_t site;
} member;

static int compare_members(const void *left_member, const void *right_member) {
    const member *left = left_member;
    const member *right = right_member;
    return 8 * HT_ORDER(left->function, right->function) + 4 * HT_ORDER(left->size, right->size) +
           2 * HT_ORDER(right->weight, left->weight) + HT_ORDER(left->site, right->site);
}

static double weight_of(const ht_habit *habit) {
    return habit->kind == HT_HABIT_GROWTH    ? habit->growth_bytes_per_tick
           : habit->kind == HT_HABIT_PINNING ? (double)habit->pinned_bytes
           : habit->kind == HT_HABIT_GARBAGE ? (double)habit->bytes
           : habit->kind == HT_HABIT_SPIKE   ? (double)habit->rise_bytes
                                             : (double)habit->calls;
}

static member member_of(const ht_site_log *log, ht_habit_kind kind, size_t site) {
    ht_habit alone = {.kind = kind, .calls = calls_of(&log->sites[site])};
    add_figures(&alone, &log->sites[site]);
    alone.bytes = log->sites[site].figures.bytes;
    return (member){log->sites[site].function, kind == HT_HABIT_POOL ? alone.size : 0,
                    weight_of(&alone), site};
}

static bool can_change_allocator(const ht_profile_site *site) {
    return 2 * (site->pool_allocations + site->mappings) <= site->total_allocations &&
           !ht_is_script_module(site->place.module) && *site->selector;
}

/* Sites of one function are mended together; for a pool they must also share their size. `is_taken`
 * keeps a site to one change of allocator, and may be NULL. */
static void apply(ht_profile *profile, const ht_site_log *log, rule wanted, bool *is_taken) {
    member *members = ht_allocate(profile->site_count, sizeof *members);
    member *end = members;
    for (size_t site = 0; site < profile->site_count; site++) {
        if (wanted.is_shown_by(&log->sites[site]) &&
            !(is_taken && (is_taken[site] || !can_change_allocator(&profile->sites[site])))) {
            *end++ = member_of(log, wanted.kind, site);
        }
    }
    qsort(members, (size_t)(end - members), sizeof *members, compare_members);
    for (const member *first = members, *next = members; first < end; first = next) {
        ht_habit habit = {.kind = wanted.kind};
        for (; next < end && next->function == first->function && next->size == first->size;
             next++) {
            ht_habit_add_site(&habit, profile, next->site);
            add_figures(&habit, &log->sites[next->site]);
        }
        if (!is_large_enough(profile, &habit)) {
            free(habit.sites);
            continue;
        }
        for (size_t index = 0; is_taken && index < habit.site_count; index++) {
            is_taken[habit.sites[index]] = true;
        }
        ht_habit_keep(profile, habit);
    }
    free(members);
}

static bool is_for_pool(const ht_profile *profile, size_t site) {
    bool is_so = false;
    for (size_t index = 0; index < profile->habit_count; index++) {
        is_so |= profile->habits[index].kind == HT_HABIT_POOL &&
                 ht_habit_has_site(&profile->habits[index], site);
    }
    return is_so;
}

/* One that a single function's arena already covers is not kept. */
static void keep_shared_arena(ht_profile *profile, const ht_site_log *log, const member *members,
                              size_t count) {
    ht_habit habit = {.kind = HT_HABIT_SHARED_ARENA};
    bool has_several_functions = false;
    for (size_t index = 0; index < count; index++) {
        ht_habit_add_site(&habit, profile, members[index].site);
        add_figures(&habit, &log->sites[members[index].site]);
        has_several_functions |=
            log->sites[members[index].site].function != log->sites[members->site].function;
    }
    if (has_several_functions && is_large_enough(profile, &habit)) {
        ht_habit_keep(profile, habit);
    } else {
        free(habit.sites);
    }
}

/* One arena for all that can have one; and for the busiest, where they are few and make most of the
 * calls. */
static void share_arenas(ht_profile *profile, const ht_site_log *log) {
    static const double shares[] = {0.75, 0.95};
    member *members = ht_allocate(profile->site_count, sizeof *members);
    size_t count = 0;
    double calls = 0;
    for (size_t site = 0; site < profile->site_count; site++) {
        const ht_profile_site *figures = &profile->sites[site];
        if (figures->frame_calls && figures->max_size < LARGEST_ARENA_OBJECT && figures->is_own &&
            can_change_allocator(figures) && !is_for_pool(profile, site)) {
            members[count++] = (member){.weight = (double)figures->frame_calls, .site = site};
            calls += (double)figures->frame_calls;
        }
    }
    qsort(members, count, sizeof *members, compare_members);
    keep_shared_arena(profile, log, members, count);
    size_t busiest_count = 0;
    double sum = 0;
    for (size_t index = 0; index < HT_LENGTH(shares); index++) {
        const size_t earlier_count = busiest_count;
        while (sum < shares[index] * calls) {
            sum += members[busiest_count++].weight;
        }
        if (busiest_count > earlier_count && 5 * busiest_count <= 3 * count) {
            keep_shared_arena(profile, log, members, busiest_count);
        }
    }
    free(members);
}

static int compare_habits(const void *left_habit, const void *right_habit) {
    const ht_habit *left = left_habit;
    const ht_habit *right = right_habit;
    return 4 * HT_ORDER(left->kind, right->kind) + 2 * HT_ORDER(weight_of(right), weight_of(left)) +
           HT_ORDER(left->sites[0], right->sites[0]);
}

void ht_find_habits(ht_profile *profile, const ht_site_log *log) {
    bool *is_taken = ht_allocate(profile->site_count, sizeof *is_taken);
    apply(profile, log, (rule){HT_HABIT_RESERVE, grows_in_steps}, is_taken);
    apply(profile, log, (rule){HT_HABIT_ARENA, dies_in_frame}, is_taken);
    apply(profile, log, (rule){HT_HABIT_POOL, turns_over_one_size}, is_taken);
    apply(profile, log, (rule){HT_HABIT_ARENA, dies_in_frame_for_some_callers}, is_taken);
    share_arenas(profile, log);
    if (!profile->has_frames) {
        apply(profile, log, (rule){HT_HABIT_SHORT_LIVED, dies_young}, is_taken);
    }
    apply(profile, log, (rule){HT_HABIT_GROWTH, keeps_growing}, NULL);
    apply(profile, log, (rule){HT_HABIT_PINNING, pins_pages}, NULL);
    apply(profile, log, (rule){HT_HABIT_GARBAGE, makes_garbage}, NULL);
    free(is_taken);

    size_t *functions = ht_allocate(profile->site_count, sizeof *functions);
    for (size_t site = 0; site < profile->site_count; site++) {
        functions[site] = log->sites[site].function;
    }
    ht_find_spikes(profile, functions);
    free(functions);
    if (profile->habit_count) {
        qsort(profile->habits, profile->habit_count, sizeof(ht_habit), compare_habits);
    }
}
