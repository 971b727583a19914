#include "harness/analysis/ab_test.h"

#include <math.h>

ht_ab_verdict ht_ab_decide(ht_interval ratio, double effect) {
    const double whole = log1p(effect);
    const double middle = log(ratio.value);
    const double low = log(ratio.low);
    const double high = log(ratio.high);
    if (middle > whole / 2) {
        return low > whole / 4 ? HT_SLOWER : HT_INCONCLUSIVE;
    }
    if (middle < -whole / 2) {
        return high < -whole / 4 ? HT_FASTER : HT_INCONCLUSIVE;
    }
    return high < whole && low > -whole ? HT_SAME : HT_INCONCLUSIVE;
}

size_t ht_ab_most_pairs(double effect) {
    static const int PAIRS_FOR_A_TENTH = 200;
    static const int LEAST_PAIRS = 60;
    const double pairs = fmax(PAIRS_FOR_A_TENTH * pow(0.1 / effect, 2), LEAST_PAIRS);
    return (size_t)lround(pairs / HT_PAIRS_PER_LOOK) * HT_PAIRS_PER_LOOK;
}

const char *ht_ab_verdict_name(ht_ab_verdict verdict) {
    static const char *const names[] = {"inconclusive", "same", "slower", "faster"};
    return names[verdict];
}
