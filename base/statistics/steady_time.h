/* From the ticks of a subject's passes to one time for each pass.
 *
 * Every pass does the same work in tick N, so a tick's time in the better passes is what that work
 * costs. A pass runs at some multiple of that cost, which drifts as caches are lost and cores are
 * shared. Its steady time is what it would have taken at its better pace throughout. Whatever a
 * single tick spends above the pace of its neighbours is kept in full, so a stall counts wherever
 * it lands. */
#pragma once

#include "base/statistics/round_fit.h"

/* The passes of one subject have the same number of ticks, or their ticks do not repeat. */
typedef struct ht_timed_pass {
    size_t tick_count;
    double *ns;       /* without the time for which it was preempted */
    double *gauge_ns; /* as base/os/core_gauge.h reads it; NaN where unknown */
} ht_timed_pass;

ht_timed_pass ht_timed_pass_make(size_t tick_count);
void ht_timed_pass_free(ht_timed_pass *pass);

/* The gauge in the pass's calmest stretch, or NaN. The least of these over all the passes of a
 * comparison is its `calm_gauge_ns`. */
double ht_calmest_gauge(const ht_timed_pass *pass);

#define HT_UNREPEATED_TICKS                                                                        \
    "The times of single ticks do not repeat from pass to pass, so totals are compared."

/* Both kinds of time, for all the subjects of a comparison. */
typedef struct ht_pass_times {
    ht_round_times totals;
    ht_round_times steady;
    bool has_unrepeated_ticks;
} ht_pass_times;

ht_pass_times ht_pass_times_make(size_t subject_count, size_t round_count);
void ht_pass_times_free(ht_pass_times *times);

/* Pass n is that of round n. */
void ht_pass_times_add(ht_pass_times *times, size_t subject, const ht_timed_pass *passes,
                       size_t count, double calm_gauge_ns);

/* The times to compare. They are the totals if ticks do not repeat, or if one subject has slow
 * spells that the others of its rounds do not, since those are its own. */
const ht_round_times *ht_times_to_compare(const ht_pass_times *times);
