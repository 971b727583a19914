#include "harness/analysis/statistics.h"

#include "base/memory.h"

#include <math.h>
#include <stdbool.h>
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

/* The chance of lying within sqrt(freedom) tan(angle) of zero, which is a finite series. */
static double student_chance(size_t freedom, double angle) {
    const bool is_odd = freedom % 2;
    const double cosine = cos(angle);
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double ht_student_bound(size_t freedom, double confidence) {
    double low = 0;
    double high = M_PI_2;
    while (high - low > 1e-9) {
        const double middle = (low + high) / 2;
        *(student_chance(freedom, middle) < confidence ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(high);
}

ht_interval ht_trimmed_mean(double *values, size_t count, double confidence) {
    const size_t cut = count / 5;
    const size_t kept = count - 2 * cut;
    if (count < 5) {
        return (ht_interval){ht_median(values, count), NAN, NAN};
    }
    ht_sort_numbers(values, count);
    const double least = values[cut];
    const double most = values[count - 1 - cut];
    double sum = 0;
    for (size_t index = cut; index < count - cut; index++) {
        sum += values[index];
    }
    const double clamped_mean = (sum + (double)cut * (least + most)) / (double)count;
    double squares = 0;
    for (size_t index = 0; index < count; index++) {
        squares += pow(fmin(fmax(values[index], least), most) - clamped_mean, 2);
    }
    const double mean = sum / (double)kept;
    const double reach =
        ht_student_bound(kept - 1, confidence) * sqrt(squares / (double)(kept * (kept - 1)));
    return (ht_interval){mean, mean - reach, mean + reach};
}
