#include "harness/profile/sites/profile.h"
#include "traces/call_stacks.h"

#include <math.h>
#include <stdlib.h>

const char *const ht_trend_names[HT_TREND_COUNT] = {"flat",    "growing", "levels_off", "steps",
                                                    "falling", "varies",  "undecided"};
const char *const ht_habit_names[HT_HABIT_COUNT] = {"arena",   "short_lived", "pool",
                                                    "reserve", "growth",      "spike",
                                                    "pinning", "garbage",     "shared_arena"};

size_t ht_profile_play_ticks(const ht_profile *profile) {
    return profile->last_play - profile->first_play + 1;
}

bool ht_is_arena_habit(const ht_habit *habit) {
    return habit->kind == HT_HABIT_ARENA || habit->kind == HT_HABIT_SHARED_ARENA;
}

bool ht_habit_has_site(const ht_habit *habit, size_t site) {
    for (size_t index = 0; index < habit->site_count; index++) {
        if (habit->sites[index] == site) {
            return true;
        }
    }
    return false;
}

bool ht_is_lua_site(const ht_profile_site *site) {
    return ht_text_equal(site->place.module, HT_LUA_MODULE);
}

/* A library of the system, such as a graphics driver, fills caches that nobody can hurry. So only
 * certain growth counts against it. */
ht_growth ht_program_growth(const ht_profile *profile, ht_trend trend,
                            const ht_profile_site **leader) {
    ht_growth sum = {.trend = trend};
    *leader = NULL;
    for (const ht_profile_site *site = profile->sites; site < profile->sites + profile->site_count;
         site++) {
        if (site->trend == trend && (site->is_own || trend == HT_TREND_GROWING)) {
            sum.bytes_per_tick += site->growth_bytes_per_tick;
            if (!*leader || site->growth_bytes_per_tick > (*leader)->growth_bytes_per_tick) {
                *leader = site;
                sum.first_tick = site->growth_first_tick;
                sum.more_ticks = site->growth_more_ticks;
            }
        }
    }
    if (trend == HT_TREND_GROWING && profile->unexplained_bytes_per_tick > 0) {
        if (profile->unexplained_bytes_per_tick > sum.bytes_per_tick) {
            sum.first_tick = profile->unexplained_first_tick;
            *leader = NULL;
        }
        sum.bytes_per_tick += profile->unexplained_bytes_per_tick;
    }
    if (profile->trend == trend && profile->growth_bytes_per_tick > 1.5 * sum.bytes_per_tick) {
        sum = (ht_growth){trend, profile->growth_bytes_per_tick, profile->growth_first_tick,
                          profile->growth_more_ticks, true};
    }
    *leader = profile->has_stacks ? *leader : NULL;
    sum.bytes_per_tick =
        ht_profile_play_ticks(profile) < HT_LEAST_GROWTH_TICKS ? NAN : sum.bytes_per_tick;
    return sum;
}

const ht_tick_leader *ht_profile_leaders(const ht_profile *profile, size_t tick, size_t *count) {
    size_t first = 0;
    for (size_t end = profile->leader_count; first < end;) {
        const size_t middle = (first + end) / 2;
        if (profile->leaders[middle].tick < tick) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    *count = 0;
    while (first + *count < profile->leader_count &&
           profile->leaders[first + *count].tick == tick) {
        ++*count;
    }
    return *count ? &profile->leaders[first] : NULL;
}

void ht_profile_free(ht_profile *profile) {
    for (size_t index = 0; index < profile->site_count; index++) {
        ht_profile_site *site = &profile->sites[index];
        ht_place_free(&site->place);
        ht_place_free(&site->caller);
        free(site->selector);
        free(site->wrapper);
        free(site->callers);
        free(site->frame_callers);
        free(site->container);
        ht_texts_free(&site->source);
        free(site->cells);
    }
    for (size_t index = 0; index < profile->phase_count; index++) {
        free(profile->phases[index].name);
    }
    for (size_t index = 0; index < profile->series_count; index++) {
        free(profile->series[index].bins);
    }
    for (size_t index = 0; index < profile->place_count; index++) {
        ht_place_free(&profile->places[index]);
    }
    for (size_t index = 0; index < profile->stack_count; index++) {
        free(profile->stacks[index].places);
    }
    for (size_t index = 0; index < profile->habit_count; index++) {
        free(profile->habits[index].sites);
        free(profile->habits[index].subsystem);
    }
    for (size_t index = 0; index < profile->path_count; index++) {
        free(profile->paths[index].addresses);
    }
    ht_texts_free(&profile->module_paths);
    void *const parts[] = {profile->program, profile->phase,   profile->ticks,  profile->phases,
                           profile->sites,   profile->cells,   profile->series, profile->places,
                           profile->stacks,  profile->leaders, profile->habits, profile->ledger,
                           profile->paths,   profile->activity};
    for (size_t index = 0; index < HT_LENGTH(parts); index++) {
        free(parts[index]);
    }
    ht_texts_free(&profile->wrappers);
    ht_texts_free(&profile->inferred_wrappers);
    *profile = (ht_profile){0};
}
