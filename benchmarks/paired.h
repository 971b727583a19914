#pragma once

#include "base/statistics/round_fit.h"

/* The ratio of two series of times, of which the nth of each were taken together. */
static inline ht_interval paired_ratio(const double *tops, const double *bottoms, size_t count) {
    ht_round_times times = ht_round_times_make(2, count);
    for (size_t round = 0; round < count; round++) {
        ht_times_of(&times, 0)[round].ns = tops[round];
        ht_times_of(&times, 1)[round].ns = bottoms[round];
    }
    ht_round_fit fit = ht_fit_rounds(&times, HT_CONFIDENCE);
    const ht_interval ratio = ht_fitted_ratio(&fit, 0, 1);
    ht_round_fit_free(&fit);
    ht_round_times_free(&times);
    return ratio;
}
