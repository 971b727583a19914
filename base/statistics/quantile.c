#include "base/statistics/quantile.h"

#include <math.h>

/* Hoare's selection. Sorting would take most of the time of judging passes, and of drawing them. */
double ht_select(double *values, size_t count, size_t place) {
    const ptrdiff_t wanted = (ptrdiff_t)place;
    for (ptrdiff_t first = 0, last = (ptrdiff_t)count - 1; first < last;) {
        const double pivot = values[wanted];
        ptrdiff_t left = first;
        ptrdiff_t right = last;
        while (left <= right) {
            while (values[left] < pivot) {
                left++;
            }
            while (pivot < values[right]) {
                right--;
            }
            if (left <= right) {
                const double value = values[left];
                values[left++] = values[right];
                values[right--] = value;
            }
        }
        first = right < wanted ? left : first;
        last = wanted < left ? right : last;
    }
    return values[place];
}

double ht_quantile(double *values, size_t count, double share) {
    if (!count) {
        return NAN;
    }
    /* A whole product may come out a hair too large, as 0.07 * 100 does. */
    const size_t place = (size_t)fmax(ceil(share * (double)count - 1e-9), 1) - 1;
    const double value = ht_select(values, count, place);
    return share == 0.5 && count % 2 == 0
               ? (value + ht_select(values + place + 1, count - place - 1, 0)) / 2
               : value;
}

/* The largest k for which fewer than k heads in `count` tosses has at most the chance `tail`. Each
 * value lies below the true median as a coin falls heads, whatever their distribution. The chance
 * is kept as a logarithm because 2^-count underflows. */
static size_t sign_test_rank(size_t count, double tail) {
    double log_chance = -(double)count * log(2);
    double below = exp(log_chance);
    size_t rank = 0;
    while (below <= tail) {
        rank++;
        log_chance += log((double)(count - rank + 1) / (double)rank);
        below += exp(log_chance);
    }
    return rank;
}

ht_interval ht_median_interval(double *values, size_t count, double confidence) {
    const double median = ht_median(values, count);
    const size_t rank = sign_test_rank(count, (1 - confidence) / 2);
    return (ht_interval){median, rank ? ht_select(values, count, rank - 1) : NAN,
                         rank ? ht_select(values, count, count - rank) : NAN};
}
