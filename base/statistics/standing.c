#include "base/statistics/standing.h"

#include <math.h>

/* A difference is wanted to a third of its size, within these bounds. The widest is above what
 * drift alone gives a large ratio, since no number of rounds narrows that. */
#define FINEST_REACH 0.03
#define WIDEST_REACH 0.14

/* Better is worse of the reciprocal, so swapping the subjects mirrors the answer. An interval with
 * NaN ends fails every comparison, and is undecided. */
ht_standing ht_standing_of(ht_interval ratio, double margin) {
    if (ratio.value > 1 + margin && ratio.low > 1 + margin / 2) {
        return HT_WORSE;
    }
    if (1 / ratio.value > 1 + margin && 1 / ratio.high > 1 + margin / 2) {
        return HT_BETTER;
    }
    return ratio.high <= 1 + margin && 1 / ratio.low <= 1 + margin ? HT_LEVEL : HT_UNDECIDED;
}

bool ht_is_settled(ht_interval ratio, double margin) {
    const double wanted = fmax(FINEST_REACH, fmin(fabs(log(ratio.value)) / 3, WIDEST_REACH));
    return ht_standing_of(ratio, margin) != HT_UNDECIDED && ratio.high / ratio.value <= 1 + wanted;
}

size_t ht_next_look(size_t rounds) {
    size_t look = 3;
    while (look <= rounds) {
        look += look / 3;
    }
    return look;
}
