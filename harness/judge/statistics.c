#include "harness/judge/statistics.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static int compare_numbers(const void *left, const void *right) {
    const double first = *(const double *)left;
    const double second = *(const double *)right;
    return (first > second) - (first < second);
}

void ht_sort_numbers(double *values, size_t count) {
    if (count > 1) {
        qsort(values, count, sizeof *values, compare_numbers);
    }
}

double ht_median(double *values, size_t count) {
    ht_sort_numbers(values, count);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

double ht_quantile(double *values, size_t count, double share) {
    ht_sort_numbers(values, count);
    const double rank = fmax(ceil(share * (double)count - 1e-9), 1);
    return count ? values[(size_t)rank - 1] : NAN;
}

/* The largest k for which fewer than k heads in `count` tosses has at most the chance `tail`. */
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

ht_interval ht_paired_ratio(const double *top, const double *bottom, size_t count,
                            double confidence) {
    double *logs = ht_allocate(count, sizeof *logs);
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        if (top[index] > 0 && bottom[index] > 0) {
            logs[kept++] = log(top[index] / bottom[index]);
        }
    }
    const ht_interval found = ht_median_interval(logs, kept, confidence);
    free(logs);
    return (ht_interval){exp(found.value), exp(found.low), exp(found.high)};
}
