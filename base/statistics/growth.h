/* The one definition of growth, for any series of bytes: a whole heap's or a site's.
 *
 * What is held from some tick to the end of play is kept. A series grows if what it keeps has risen
 * three times or more, by more than it ever gave back, and has not been seen to stop. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { HT_GROWTH_BINS = 256, HT_LEAST_GROWTH_TICKS = 9, HT_LEAST_GROWTH_BYTES = 4096 };

/* The bytes held at the ends of the ticks of play, which are counted from 0. All zeros holds none.
 */
typedef struct ht_growth_log {
    double floors[HT_GROWTH_BINS]; /* the least in each stretch of play */
    size_t bin_count;              /* that have been started */
    size_t tick;                   /* since which `bytes` has held */
    double bytes;
} ht_growth_log;

/* Ticks come in order, and those that change nothing may be left out. */
void ht_growth_log_add(ht_growth_log *log, size_t play_ticks, size_t tick, double bytes);

typedef enum {
    HT_TREND_FLAT,
    HT_TREND_GROWING,
    HT_TREND_LEVELS_OFF, /* as a cache does */
    HT_TREND_STEPS,      /* rose in a few ticks, as when a level is loaded */
    HT_TREND_FALLING,
    HT_TREND_VARIES,
    HT_TREND_UNDECIDED, /* it rises, and play ends too soon to tell whether that stops */
    HT_TREND_COUNT
} ht_trend;

/* The figures are 0 unless it grows or is undecided; the rate is NaN with too few ticks to tell. */
typedef struct ht_growth {
    ht_trend trend;
    double bytes_per_tick;
    size_t first_tick; /* of the rise, counted as in the log */
    size_t more_ticks; /* that would decide it */
    bool is_smooth;    /* it rises so often that unrelated loads cannot explain it */
} ht_growth;

/* Ends the log. */
ht_growth ht_growth_of_log(ht_growth_log *log, size_t play_ticks);

/* Whether what one ended log gains, the other loses at the same time, so that their sum is level.
 */
bool ht_growth_replaces(const ht_growth_log *gainer, const ht_growth_log *loser);
