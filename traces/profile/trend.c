#include "traces/profile/trend.h"

#include "allocators/sizes.h"
#include "base/statistics/quantile.h"
#include "traces/growth.h"
#include "traces/profile/tally.h"

#include <math.h>

enum { PARTS = 9, LEAST_CHANGE_BYTES = 4096, LEAST_RISES = 12, LEAST_DOUBLINGS = 4 };

/* Growth that has slowed to less than this share of its earlier pace is levelling off. */
#define KEPT_PACE 0.7

static void hold_until(ht_live_log *log, size_t play_ticks, size_t tick) {
    const size_t bins = ht_min(play_ticks, HT_TREND_BINS);
    const double live = (double)log->live_bytes;
    for (size_t bin = log->tick * bins / play_ticks;
         tick > log->tick && bin <= (tick - 1) * bins / play_ticks; bin++) {
        log->floors[bin] = bin < log->bin_count ? fmin(log->floors[bin], live) : live;
        log->bin_count = ht_max(log->bin_count, bin + 1);
    }
    log->tick = tick;
}

void ht_live_log_add(ht_live_log *log, size_t play_ticks, size_t tick, uint64_t live_bytes) {
    hold_until(log, play_ticks, tick);
    if (tick && live_bytes > log->live_bytes) {
        log->rises++;
        log->last_rise = tick;
    }
    log->live_bytes = live_bytes;
}

static double part_floor(const ht_live_log *log, size_t part) {
    double least = INFINITY;
    for (size_t bin = part * log->bin_count / PARTS; bin < (part + 1) * log->bin_count / PARTS;
         bin++) {
        least = fmin(least, log->floors[bin]);
    }
    return least;
}

static bool still_rises(const ht_live_log *log, size_t play_ticks) {
    const size_t last = log->bin_count - 1;
    const size_t lately = log->rises < HT_TREND_BINS ? 0 : ht_max(log->bin_count / 18, 1);
    return log->rises >= LEAST_RISES &&
           play_ticks - log->last_rise <= 2 * play_ticks / log->rises + play_ticks / 50 + 1 &&
           (!lately || log->floors[last] > log->floors[last - lately]);
}

/* The floor must rise through all of the second half, and keep its pace. Returns the slope or 0. */
static double steady_slope(const ht_live_log *log, size_t play_ticks) {
    enum { HALF = PARTS / 2 };
    double steps[PARTS - 1];
    for (size_t part = 0; part < PARTS - 1; part++) {
        steps[part] = part_floor(log, part + 1) - part_floor(log, part);
    }
    const double latest = (steps[PARTS - 3] + steps[PARTS - 2]) / 2;
    const double earlier = fmax(fmin(steps[HALF], steps[HALF + 1]), ht_quantile(steps, HALF, 0.5));
    const bool is_steady = ht_quantile(steps + HALF, HALF, 0) > 0 &&
                           latest >= KEPT_PACE * earlier && still_rises(log, play_ticks);
    return is_steady ? ht_quantile(steps + HALF, HALF, 0.5) * (double)PARTS / (double)play_ticks
                     : 0;
}

static bool is_about_double(double later, double earlier) {
    return later >= 1.3 * earlier && later <= 2.5 * earlier;
}

/* An array that is added to at a steady pace grows in steps that each are larger, and last longer,
 * by the same factor. Returns that pace if the next step is not overdue, or 0. */
static double doubling_slope(const ht_live_log *log, size_t play_ticks) {
    double bins[3] = {0};
    double steps[3] = {0};
    size_t found = 0;
    for (size_t bin = log->bin_count - 1; bin && found < 3; bin--) {
        bins[found] = (double)bin;
        steps[found] = log->floors[bin] - log->floors[bin - 1];
        found += steps[found] != 0;
    }
    const double wait = bins[0] - bins[1];
    const bool is_doubling = found == 3 && log->rises >= LEAST_DOUBLINGS && steps[2] > 0 &&
                             is_about_double(steps[0], steps[1]) &&
                             is_about_double(steps[1], steps[2]) &&
                             is_about_double(wait, bins[1] - bins[2]) &&
                             (double)log->bin_count - bins[0] <= wait * steps[0] / steps[1] + 2;
    return is_doubling ? steps[1] / wait * (double)log->bin_count / (double)play_ticks : 0;
}

ht_live_trend ht_live_log_trend(ht_live_log *log, size_t play_ticks) {
    hold_until(log, play_ticks, play_ticks);
    const size_t bins = log->bin_count;
    ht_live_trend trend = {.slope = ht_growth_per_tick(log->floors, bins) * (double)bins /
                                    (double)play_ticks};
    double rise = 0;
    double fall = 0;
    for (size_t bin = 1; bin < bins; bin++) {
        rise += fmax(0, log->floors[bin] - log->floors[bin - 1]);
        fall += fmax(0, log->floors[bin - 1] - log->floors[bin]);
    }
    if (rise + fall < (double)LEAST_CHANGE_BYTES) {
        return trend;
    }
    if (bins >= PARTS) {
        trend.recent_slope = fmax(steady_slope(log, play_ticks), doubling_slope(log, play_ticks));
    }
    trend.kind = trend.recent_slope > 0     ? HT_TREND_GROWING
                 : fall > 4 * rise          ? HT_TREND_FALLING
                 : log->rises < LEAST_RISES ? HT_TREND_STEPS
                 : rise > 4 * fall          ? HT_TREND_LEVELS_OFF
                                            : HT_TREND_VARIES;
    return trend;
}
