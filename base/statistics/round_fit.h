/* The one estimator of how much longer one subject takes than another, from passes in shared
 * rounds.
 *
 * The logarithm of a pass's time is taken as the sum of four parts: the subject's own; the round's,
 * which holds the machine's drift; what a crowded core cost it; and the luck of its process, such
 * as where its pages lie. All the passes together tell the size of that luck. */
#pragma once

#include "base/statistics/quantile.h"

#include <stdbool.h>

#define HT_CONFIDENCE 0.95

/* This many rounds give an interval for any two subjects, and each one's own for a median. */
enum { HT_USUAL_ROUNDS = 6 };

/* The fewest that give an interval. More subjects tell the size of the luck sooner. */
size_t ht_least_rounds(size_t subject_count);

typedef struct ht_pass_time {
    double ns;            /* the pass is left out unless this is above 0 */
    double crowded_share; /* of that time, spent on a crowded core */
} ht_pass_time;

/* A subject may miss rounds. */
typedef struct ht_round_times {
    size_t subject_count;
    size_t round_count;
    ht_pass_time *passes;
} ht_round_times;

/* It starts with no pass. */
ht_round_times ht_round_times_make(size_t subject_count, size_t round_count);
void ht_round_times_free(ht_round_times *times);

/* The subject's passes, by round. */
static inline ht_pass_time *ht_times_of(const ht_round_times *times, size_t subject) {
    return times->passes + subject * times->round_count;
}

typedef struct ht_round_fit {
    size_t subject_count;
    size_t timed_count; /* of the subjects that have a pass */
    size_t *pass_counts;
    double *ns;           /* each subject's time in a usual round; NaN if it has no pass */
    double *covariance;   /* of their logarithms */
    double crowded_share; /* of the state of the core that the times describe */
    double bound;         /* of an interval, in standard errors */
} ht_round_fit;

/* The confidence holds for the comparisons of all the subjects with any one of them, together. */
ht_round_fit ht_fit_rounds(const ht_round_times *times, double confidence);
void ht_round_fit_free(ht_round_fit *fit);

bool ht_has_enough_passes(const ht_round_fit *fit, size_t subject);

/* Its ends are NaN if either subject has too few passes. */
ht_interval ht_fitted_ratio(const ht_round_fit *fit, size_t top, size_t bottom);
