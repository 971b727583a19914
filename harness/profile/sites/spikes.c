#include "harness/profile/sites/spikes.h"

#include "allocators/internal/sizes.h"
#include "harness/profile/sites/habit_list.h"
#include "harness/profile/sites/timeline.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TICKS_WITH_LEADERS = 2000, RETURN_TICKS = 8, MOST_BLAMED = 4 };
static const int WORST_TICKS = 200;

#define LEAST_SLOW_NS 2e6
#define LEAST_LARGE_BYTES 0x1p20

/* Rough costs. They only decide whether a frame would be slow if it were not being recorded, and
 * whether a site can have had a hand in that. */
#define RECORDING_NS 100.0
#define ALLOCATION_NS 60.0
#define FREE_NS 20.0
#define BYTE_NS 0.5

typedef struct {
    double usual_ns;
    double usual_operations;
    double slow_ns;
    double large_bytes;
} limits;

/* How far the heap rose in a tick, above what it held before and what it soon fell back to. */
static double excursion_of(const ht_profile *profile, const ht_profile_tick *ticks, size_t tick) {
    uint64_t after = ticks[tick].live_bytes;
    for (size_t next = tick; next <= ht_min(tick + RETURN_TICKS, profile->last_play); next++) {
        after = ht_min(after, ticks[next].live_bytes);
    }
    return (double)(ticks[tick].peak_bytes - ht_max(ticks[tick - 1].live_bytes, after));
}

static double rise_of(const ht_profile_tick *tick) {
    return (double)(tick->peak_bytes - tick[-1].live_bytes);
}

static double operations_of(const ht_profile_tick *tick) {
    return ht_tick_calls(tick) + (double)tick->frees;
}

static double live_of(const ht_profile_tick *tick) {
    return (double)tick->live_bytes;
}

static limits limits_of(const ht_profile *profile, const ht_profile_tick *ticks) {
    const ht_profile_tick *play = ticks + profile->first_play;
    const size_t count = ht_profile_play_ticks(profile);
    const double usual_ns = ht_ticks_quantile(play, count, ht_tick_work, 0.5);
    return (limits){usual_ns, ht_ticks_quantile(play, count, operations_of, 0.5),
                    fmax(fmax(2 * usual_ns, usual_ns + LEAST_SLOW_NS),
                         1.5 * ht_ticks_quantile(play, count, ht_tick_work, 0.8)),
                    fmax(fmax(LEAST_LARGE_BYTES, ht_ticks_quantile(play, count, live_of, 0.5) / 10),
                         4 * ht_ticks_quantile(play, count, rise_of, 0.8))};
}

static double costs_of(const ht_profile_tick *tick) {
    return (double)(tick->stall_ns + tick->collector_ns + 1000 * tick->page_faults);
}

bool *ht_choose_worst_ticks(const ht_profile *profile, const ht_profile_tick *ticks) {
    static ht_tick_figure *const figures[] = {ht_tick_calls, ht_tick_bytes, ht_tick_work, rise_of,
                                              costs_of};
    if (profile->last_tick <= MOST_TICKS_WITH_LEADERS) {
        return NULL;
    }
    bool *is_chosen = ht_allocate(profile->last_tick + 1, sizeof *is_chosen);
    const limits limit = limits_of(profile, ticks);
    for (size_t index = 0; index < HT_LENGTH(figures); index++) {
        const double least = ht_ticks_quantile(ticks + 1, profile->last_tick, figures[index],
                                               1 - WORST_TICKS / (double)profile->last_tick);
        for (size_t tick = 1; tick <= profile->last_tick; tick++) {
            is_chosen[tick] |= figures[index](&ticks[tick]) > least;
        }
    }
    for (size_t tick = profile->first_play; tick <= profile->last_play; tick++) {
        is_chosen[tick] |= ticks[tick].work_ns > limit.slow_ns ||
                           excursion_of(profile, ticks, tick) > limit.large_bytes;
    }
    is_chosen[0] = true;
    return is_chosen;
}

/* Returns 0 unless it is several times what is usual. */
static double excess(uint64_t value, double usual) {
    return (double)value > 3 * usual ? (double)value - usual : 0;
}

static double extra_ns(const ht_profile *profile, const ht_tick_leader *leader) {
    const ht_profile_site *site = &profile->sites[leader->site];
    const double calls = site->allocations_per_tick.median + site->reallocs_per_tick.median;
    return ALLOCATION_NS * excess(leader->allocations, calls) +
           FREE_NS * excess(leader->frees, calls) +
           BYTE_NS * excess(leader->bytes, site->bytes_per_tick.median);
}

static double extra_bytes(const ht_profile *profile, const ht_tick_leader *leader) {
    const ht_profile_site *site = &profile->sites[leader->site];
    return site->most_lent_bytes ? 0 : excess(leader->rise_bytes, site->bytes_per_tick.median);
}

/* Where a named phase starts, what is loaded and kept, or unloaded, is no surprise. */
static bool is_changing_level(const ht_profile *profile, const ht_tick_leader *leader) {
    bool starts_phase = false;
    for (size_t index = 0; index < profile->phase_count; index++) {
        starts_phase |= profile->phases[index].tick + 1 - leader->tick <= 2;
    }
    return starts_phase && 2 * leader->live_bytes >= leader->rise_bytes;
}

/* Adds the sites that each had a large part in what the tick's leaders did beyond their usual, if
 * that comes to `least`. */
static bool blame(const ht_profile *profile, ht_habit *spike, double least,
                  double (*extra)(const ht_profile *, const ht_tick_leader *)) {
    size_t count = 0;
    const ht_tick_leader *leaders = ht_profile_leaders(profile, spike->tick, &count);
    double sum = 0;
    double most = 0;
    size_t first = 0;
    for (size_t index = 0; index < count; index++) {
        const double part =
            is_changing_level(profile, &leaders[index]) ? 0 : extra(profile, &leaders[index]);
        sum += part;
        first = part > most ? index : first;
        most = fmax(most, part);
    }
    for (size_t turn = 0; sum >= least && turn < count && spike->site_count < MOST_BLAMED; turn++) {
        const ht_tick_leader *leader = &leaders[(first + turn) % count];
        if (extra(profile, leader) >= most / 4 && !is_changing_level(profile, leader) &&
            ht_habit_add_site(spike, profile, leader->site)) {
            spike->tick_calls += leader->allocations;
            spike->tick_frees += leader->frees;
            spike->tick_bytes += leader->bytes;
            spike->rise_bytes += leader->rise_bytes;
        }
    }
    return sum >= least;
}

static bool is_worse(const ht_profile *profile, const ht_habit *spike, const ht_habit *other) {
    if (spike->is_slow && other->is_slow) {
        return profile->ticks[spike->tick].work_ns > profile->ticks[other->tick].work_ns;
    }
    return spike->is_slow || (!other->is_slow && spike->rise_bytes > other->rise_bytes);
}

/* Spikes of one function are one habit, which tells of the worst. */
static void add_spike(ht_profile *profile, const size_t *functions, ht_habit spike) {
    for (size_t index = 0; index < profile->habit_count; index++) {
        ht_habit *known = &profile->habits[index];
        if (known->kind == HT_HABIT_SPIKE &&
            functions[known->sites[0]] == functions[spike.sites[0]]) {
            spike.spike_count = ++known->spike_count;
            const bool replaces = is_worse(profile, &spike, known);
            free(replaces ? known->sites : spike.sites);
            *known = replaces ? spike : *known;
            return;
        }
    }
    ht_habit_keep(profile, spike);
}

void ht_find_spikes(ht_profile *profile, const size_t *functions) {
    const limits limit = limits_of(profile, profile->ticks);
    for (size_t tick = profile->first_play; tick <= profile->last_play; tick++) {
        ht_habit spike = {.kind = HT_HABIT_SPIKE, .tick = tick, .spike_count = 1};
        const double excursion = excursion_of(profile, profile->ticks, tick);
        const double work_ns =
            profile->ticks[tick].work_ns -
            RECORDING_NS * fmax(0, operations_of(&profile->ticks[tick]) - limit.usual_operations);
        spike.is_large =
            excursion > limit.large_bytes && blame(profile, &spike, excursion / 2, extra_bytes);
        if (work_ns > limit.slow_ns) {
            const double least_ns =
                fmax((work_ns - limit.usual_ns) / 6, fmax(limit.usual_ns / 2, LEAST_SLOW_NS));
            spike.is_slow = blame(profile, &spike, least_ns, extra_ns);
            profile->unexplained_slow_ticks += !spike.is_slow;
        }
        if (spike.site_count) {
            add_spike(profile, functions, spike);
        }
    }
}
