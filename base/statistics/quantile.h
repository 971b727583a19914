/* Quantiles, defined once. An unknown result is NaN. */
#pragma once

#include <stddef.h>

typedef struct ht_interval {
    double value;
    double low;
    double high;
} ht_interval;

/* The value that sorting would put at `place`. It is moved there, with no greater one before it and
 * no lesser one after. */
double ht_select(double *values, size_t count, size_t place);

/* The least of the values that at least `share` of them do not exceed; but the median of an even
 * count lies half way between the middle two. Reorders `values`. */
double ht_quantile(double *values, size_t count, double share);

static inline double ht_median(double *values, size_t count) {
    return ht_quantile(values, count, 0.5);
}

/* The median, with the narrowest pair of order statistics that holds the true median with at least
 * `confidence`. At 95% that takes six values; with fewer the ends are NaN. Reorders `values`. */
ht_interval ht_median_interval(double *values, size_t count, double confidence);
