#include "harness/profile/trial/schedule.h"

#include "base/memory.h"
#include "base/os/core_gauge.h"

#include <math.h>
#include <stdlib.h>

/* A change keeps its turn for this long, so that its arena is as warm as it would be in real use.
 */
enum { TURN_TICKS = 16 };

/* The cost of matching is measured in the first of this many parts of play. */
enum { PARTS = 10 };

typedef struct ht_stretch_pair {
    ht_trial_change *change;
    size_t first_tick;
    size_t changed_stretch; /* 0 or 1, in the first run */
} stretch_pair;

static size_t stretch_ticks(const ht_trial_change *change) {
    return change->settle_ticks + change->timed_ticks;
}

static bool takes_turns(const ht_trial_change *change) {
    return !change->settle_ticks && !change->is_dropped && change->lanes != HT_NO_MATCHING;
}

/* Returns the tick after the pair, which is left out if it does not fit. */
static size_t add_pair(ht_trial_schedule *schedule, ht_trial_change *change, size_t tick,
                       ht_random *random) {
    const size_t length = stretch_ticks(change);
    const stretch_pair pair = {change, tick, ht_random_below(random, 2)};
    if (tick + 2 * length <= schedule->tick_count) {
        schedule->pairs =
            ht_make_room(schedule->pairs, &schedule->pair_room, schedule->pair_count, sizeof pair);
        schedule->pairs[schedule->pair_count++] = pair;
        for (size_t step = 0; step < 2 * length; step++) {
            schedule->open_lanes[step / length != pair.changed_stretch][tick + step] |=
                change->lanes;
        }
    }
    return tick + 2 * length;
}

ht_trial_schedule ht_schedule_make(ht_trial_change *changes, size_t count, size_t first_tick,
                                   size_t last_tick, ht_random *random) {
    ht_trial_schedule schedule = {.tick_count = last_tick + 1,
                                  .open_lanes = {ht_allocate(last_tick + 1, sizeof(ht_lane_set)),
                                                 ht_allocate(last_tick + 1, sizeof(ht_lane_set))}};
    const size_t part_end = first_tick + (last_tick + 1 - first_tick) / PARTS;
    for (ht_trial_change *change = changes; change < changes + count; change++) {
        while (change->lanes == HT_NO_MATCHING && first_tick < part_end) {
            first_tick = add_pair(&schedule, change, first_tick, random);
        }
    }
    size_t quick_count = 0;
    for (ht_trial_change *change = changes; change < changes + count; change++) {
        quick_count += takes_turns(change);
        for (size_t tick = first_tick;
             change->settle_ticks && !change->is_dropped && tick <= last_tick;) {
            tick = add_pair(&schedule, change, tick, random);
        }
    }
    /* In a short game, each still gets a few turns. */
    const double turn_ticks =
        fmin(TURN_TICKS, (double)(last_tick - first_tick + 1) / fmax(4 * (double)quick_count, 1));
    size_t turn = ht_random_below(random, count);
    for (size_t tick = first_tick; quick_count && tick <= last_tick; turn++) {
        ht_trial_change *change = &changes[turn % count];
        for (const size_t start = tick;
             takes_turns(change) && (tick == start || (double)(tick - start) < turn_ticks);) {
            tick = add_pair(&schedule, change, tick, random);
        }
    }
    return schedule;
}

void ht_schedule_free(ht_trial_schedule *schedule) {
    free(schedule->open_lanes[0]);
    free(schedule->open_lanes[1]);
    free(schedule->pairs);
}

/* Its time is NaN if a run ended too soon. */
static ht_pass_time time_side(const stretch_pair *pair, bool is_changed, const ht_timed_pass *runs,
                              double calm_gauge_ns) {
    const ht_trial_change *change = pair->change;
    double ns = 0;
    double crowded_ns = 0;
    for (size_t run = 0; run < 2; run++) {
        const size_t stretch = pair->changed_stretch ^ run ^ !is_changed;
        const size_t end = pair->first_tick + (stretch + 1) * stretch_ticks(change);
        for (size_t tick = end - change->timed_ticks; tick < end; tick++) {
            ns += runs[run].ns[tick] > 0 ? runs[run].ns[tick] : NAN;
            crowded_ns +=
                ht_is_crowded(runs[run].gauge_ns[tick], calm_gauge_ns) ? runs[run].ns[tick] : 0;
        }
    }
    return (ht_pass_time){ns / (2 * (double)change->timed_ticks), crowded_ns / ns};
}

void ht_schedule_take_rounds(const ht_trial_schedule *schedule, const ht_timed_pass runs[2]) {
    const double calm_gauge_ns = fmin(ht_calmest_gauge(&runs[0]), ht_calmest_gauge(&runs[1]));
    for (size_t index = 0; index < schedule->pair_count; index++) {
        const stretch_pair *pair = &schedule->pairs[index];
        ht_trial_change *change = pair->change;
        const ht_pass_time plain = time_side(pair, false, runs, calm_gauge_ns);
        const ht_pass_time changed = time_side(pair, true, runs, calm_gauge_ns);
        if (plain.ns > 0 && changed.ns > 0) {
            change->rounds = ht_make_room(change->rounds, &change->round_room, change->round_count,
                                          sizeof *change->rounds);
            change->rounds[change->round_count][0] = plain;
            change->rounds[change->round_count++][1] = changed;
        }
    }
}

ht_interval ht_change_saving_ns(const ht_trial_change *change, double *frame_ns) {
    ht_round_times times = ht_round_times_make(2, change->round_count);
    for (size_t round = 0; round < change->round_count; round++) {
        ht_times_of(&times, 0)[round] = change->rounds[round][0];
        ht_times_of(&times, 1)[round] = change->rounds[round][1];
    }
    ht_round_fit fit = ht_fit_rounds(&times, HT_CONFIDENCE);
    const ht_interval ratio = ht_fitted_ratio(&fit, 1, 0);
    double *plain_ns = ht_allocate(change->round_count, sizeof *plain_ns);
    for (size_t round = 0; round < change->round_count; round++) {
        plain_ns[round] = change->rounds[round][0].ns;
    }
    const double ns = *frame_ns = ht_median(plain_ns, change->round_count);
    free(plain_ns);
    ht_round_fit_free(&fit);
    ht_round_times_free(&times);
    return (ht_interval){(1 - ratio.value) * ns, (1 - ratio.high) * ns, (1 - ratio.low) * ns};
}
