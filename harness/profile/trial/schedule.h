/* Which frames of a trial have which change, and what their times then say.
 *
 * A change is tried in pairs of neighbouring stretches of frames, which share the machine's mood
 * and the game's state. A coin picks the stretch that gets it. The program then runs again with
 * every pair the other way round, so that whatever it does in a given frame falls on both sides. A
 * pair in both runs is one round for the estimator. */
#pragma once

#include "base/random.h"
#include "base/statistics/steady_time.h"
#include "harness/program/protocol/trial_job.h"

typedef struct ht_trial_change {
    ht_lane_set lanes;   /* none in a placebo */
    size_t settle_ticks; /* that start a stretch, while the objects of the other side die out */
    size_t timed_ticks;  /* that follow */
    bool is_dropped;     /* it gets no more frames */

    ht_pass_time (*rounds)[2]; /* without the change, and with it */
    size_t round_count;
    size_t round_room;
} ht_trial_change;

typedef struct ht_trial_schedule {
    size_t tick_count;
    ht_lane_set *open_lanes[2]; /* by tick, for each of the two runs */
    struct ht_stretch_pair *pairs;
    size_t pair_count;
    size_t pair_room;
} ht_trial_schedule;

/* A change to HT_NO_MATCHING has the first frames to itself. After those, changes that settle are
 * all tried at once, each by its own coins, and the others take turns. The changes must stay where
 * they are. */
ht_trial_schedule ht_schedule_make(ht_trial_change *changes, size_t count, size_t first_tick,
                                   size_t last_tick, ht_random *random);
void ht_schedule_free(ht_trial_schedule *schedule);

/* Adds to each change the rounds of the two runs. */
void ht_schedule_take_rounds(const ht_trial_schedule *schedule, const ht_timed_pass runs[2]);

/* For one frame, at the pace of the median round. The ends are NaN if it has too few rounds. */
ht_interval ht_change_saving_ns(const ht_trial_change *change, double *frame_ns);
