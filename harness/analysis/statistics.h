/* Statistics that one disturbed pass cannot sway. An unknown result is NaN. */
#pragma once

#include <stddef.h>

typedef struct ht_interval {
    double value;
    double low;
    double high;
} ht_interval;

void ht_sort_numbers(double *values, size_t count);

/* Both sort `values`. The quantile is by nearest rank, so it is always one of the values. */
double ht_median(double *values, size_t count);
double ht_quantile(double *values, size_t count, double share);

/* The median, with the sign test's interval: the narrowest pair of order statistics that holds the
 * true median with at least `confidence`. At 95% that takes six values; with fewer the ends are
 * NaN. Sorts `values`. */
ht_interval ht_median_interval(double *values, size_t count, double confidence);

/* The median of the ratios top[n] / bottom[n], with its interval. Pairs that are not both above
 * zero are left out. */
ht_interval ht_paired_ratio(const double *top, const double *bottom, size_t count,
                            double confidence);

/* The mean of the values without their lowest and highest fifth, with Tukey and McLaughlin's
 * interval. From five values up, one wild value moves neither. Sorts `values`. */
ht_interval ht_trimmed_mean(double *values, size_t count, double confidence);

/* The t for which Student's distribution lies between -t and t with this chance. */
double ht_student_bound(size_t freedom, double confidence);
