/* The totals of each tick, and which ticks are play. */
#pragma once

#include "harness/profile/sites/profile.h"
#include "traces/trace_builder.h"

/* All zeros is empty. Free its ticks. */
typedef struct ht_timeline {
    ht_profile_tick *ticks;
    size_t count;
    size_t room;
} ht_timeline;

/* Adds ticks in which nothing has happened yet, until it has this one. */
void ht_timeline_reach(ht_timeline *timeline, size_t tick);
void ht_timeline_count(ht_timeline *timeline, size_t tick, const ht_trace_event *event);

/* A figure of a tick. One that is not the first may look at the tick before it. */
typedef double ht_tick_figure(const ht_profile_tick *tick);

double ht_tick_calls(const ht_profile_tick *tick);
double ht_tick_bytes(const ht_profile_tick *tick);
double ht_tick_work(const ht_profile_tick *tick);

/* Over `count` ticks, leaving out those for which the figure is NaN. */
double ht_ticks_quantile(const ht_profile_tick *ticks, size_t count, ht_tick_figure *figure,
                         double share);

/* How many ticks after start-up are still loading. `last_frame` is the last before shutdown. */
size_t ht_count_loading_ticks(const ht_profile_tick *ticks, size_t last_frame);

/* Sets the whole's figures of play from the profile's ticks and sites. */
void ht_sum_up_play(ht_profile *profile);
void ht_sum_up_times(ht_profile *profile);

/* The tick of play in which the figure is greatest; 0 if it is never above 0. */
size_t ht_greatest_tick(const ht_profile *profile, ht_tick_figure *figure);
