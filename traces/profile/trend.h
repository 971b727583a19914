/* Tells steady growth from a level that is loaded and a cache that fills. */
#pragma once

#include "traces/profile/profile.h"

enum { HT_TREND_BINS = 72 };

/* Live bytes at the ends of the ticks of play, which are counted from 0. All zeros is a log of
 * nothing live. */
typedef struct ht_live_log {
    double floors[HT_TREND_BINS]; /* the least in each stretch of play */
    size_t bin_count;             /* that have been started */
    size_t tick;                  /* since which `live_bytes` has held */
    uint64_t live_bytes;
    uint64_t rises; /* ticks that ended with more than the one before */
    size_t last_rise;
} ht_live_log;

/* Ticks come in order, and those that change nothing may be left out. */
void ht_live_log_add(ht_live_log *log, size_t play_ticks, size_t tick, uint64_t live_bytes);

typedef struct ht_live_trend {
    ht_trend kind;
    double slope;        /* in bytes a tick, by ht_growth_per_tick */
    double recent_slope; /* towards the end of play, if it is growing */
} ht_live_trend;

/* Ends the log. */
ht_live_trend ht_live_log_trend(ht_live_log *log, size_t play_ticks);
