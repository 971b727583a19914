#include "base/statistics/quantile.h"

#include <math.h>
#include <stdlib.h>

static int compare_numbers(const void *left, const void *right) {
    const double first = *(const double *)left;
    const double second = *(const double *)right;
    return (first > second) - (first < second);
}

/* The estimator sorts a handful of values for every tick, where qsort's calls would be most of it.
 */
void ht_sort_numbers(double *values, size_t count) {
    enum { MOST_INSERTED = 32 };
    if (count > MOST_INSERTED) {
        qsort(values, count, sizeof *values, compare_numbers);
        return;
    }
    for (size_t index = 1; index < count; index++) {
        const double value = values[index];
        size_t place = index;
        for (; place && values[place - 1] > value; place--) {
            values[place] = values[place - 1];
        }
        values[place] = value;
    }
}

double ht_quantile(double *values, size_t count, double share) {
    if (!count) {
        return NAN;
    }
    ht_sort_numbers(values, count);
    /* A whole product may come out a hair too large, as 0.07 * 100 does. */
    const size_t place = (size_t)fmax(ceil(share * (double)count - 1e-9), 1) - 1;
    return share == 0.5 ? (values[place] + values[count / 2]) / 2 : values[place];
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
    return (ht_interval){median, rank ? values[rank - 1] : NAN, rank ? values[count - rank] : NAN};
}
