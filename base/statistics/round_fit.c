/* Weighted least squares with errors of Student's distribution, by iterated reweighting. The
 * unknowns are each subject's level, each subject's own cost of crowding, and the cost that all
 * share. A round's part is not among them: taking each pass relative to its round's weighted mean
 * removes it exactly. */
#include "base/statistics/round_fit.h"

#include "base/memory.h"
#include "base/statistics/student.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ITERATIONS = 30, MOST_FREEDOM = 200 };

/* The errors' degrees of freedom. So few let one wild pass in six count for little. */
#define TAIL_FREEDOM 4.0

/* A subject's variance starts from that of all the subjects, which weighs as this many passes. */
#define POOLED_PASSES 6.0

/* Standard deviations of the logarithm. Crowding may cost anything up to a doubling, but it costs
 * one subject much the same as the next; where the passes cannot tell, these bound it. */
#define SHARED_CROWDING_SPREAD 0.5
#define OWN_CROWDING_SPREAD 0.06
#define LEAST_SPREAD 0.0005

/* A crowded pass strays this much further than a calm one. */
#define CROWDED_SPREAD_GAIN 0.5

/* Subjects that differ load the machine differently, so their ratio moves with its mood from one
 * minute to the next, which no short run sees. This much of the logarithm, up to that of 2, is
 * added as a standard deviation. */
#define RATIO_DRIFT 0.05

typedef struct {
    bool is_timed;
    double log_ns;
    double crowding;  /* its share, less that of the calmer passes */
    double precision; /* relative to a calm pass of its subject */
    double trust;     /* falls as it lies further out */
    double weight;
    double miss;
    double freedom; /* the part of it that the fit has not used up */
} observation;

typedef struct {
    size_t subject_count;
    size_t round_count;
    size_t unknown_count;
    observation *observations; /* by subject, and then by round */
    double *variances;         /* by subject */
    double *round_parts;       /* NaN for a round with no pass */
    double *unknowns;
    double *inverse; /* of the normal matrix */
} model;

/* Every subject but one adds a degree of freedom in every round but one, and there must be as many
 * as two subjects have in the usual rounds. It takes three passes to tell which one is wild. */
size_t ht_least_rounds(size_t subject_count) {
    size_t rounds = 3;
    while (rounds < HT_USUAL_ROUNDS &&
           (rounds - 1) * subject_count < (rounds - 1) + (HT_USUAL_ROUNDS - 1)) {
        rounds++;
    }
    return rounds;
}

ht_round_times ht_round_times_make(size_t subject_count, size_t round_count) {
    return (ht_round_times){subject_count, round_count,
                            ht_allocate(subject_count * round_count, sizeof(ht_pass_time))};
}

void ht_round_times_free(ht_round_times *times) {
    free(times->passes);
    *times = (ht_round_times){0};
}

static observation *observed(const model *state, size_t subject, size_t round) {
    return &state->observations[subject * state->round_count + round];
}

/* The three unknowns that a pass bears on, and by how much. */
typedef struct {
    size_t places[3];
    double factors[3];
} terms;

static terms terms_of(const model *state, size_t subject, size_t round) {
    const double crowding = observed(state, subject, round)->crowding;
    return (terms){{subject, state->subject_count + subject, 2 * state->subject_count},
                   {1, crowding, crowding}};
}

/* Gauss and Jordan's method, in place. A positive definite matrix needs no choice of pivots. */
static void invert(double *matrix, size_t size) {
    for (size_t pivot = 0; pivot < size; pivot++) {
        double *own = matrix + pivot * size;
        const double scale = 1 / own[pivot];
        own[pivot] = 1;
        for (size_t column = 0; column < size; column++) {
            own[column] *= scale;
        }
        for (double *row = matrix; row < matrix + size * size; row += size) {
            const double factor = row[pivot];
            if (row != own && factor != 0) {
                row[pivot] = 0;
                for (size_t column = 0; column < size; column++) {
                    row[column] -= factor * own[column];
                }
            }
        }
    }
}

/* Fills `means` with the round's weighted mean of each unknown's factor, and returns its weight. */
static double average_round(const model *state, size_t round, double *means, double *mean_log_ns) {
    double weight = 0;
    for (size_t subject = 0; subject < state->subject_count; subject++) {
        weight += observed(state, subject, round)->weight;
    }
    memset(means, 0, state->unknown_count * sizeof *means);
    *mean_log_ns = 0;
    for (size_t subject = 0; weight > 0 && subject < state->subject_count; subject++) {
        const observation *pass = observed(state, subject, round);
        const terms own = terms_of(state, subject, round);
        *mean_log_ns += pass->log_ns * pass->weight / weight;
        for (size_t term = 0; term < 3; term++) {
            means[own.places[term]] += own.factors[term] * pass->weight / weight;
        }
    }
    return weight;
}

/* Adds a round to the normal equations. Taking off the product of its means is the same as centring
 * each pass on them, and keeps a pass to its three terms. */
static void add_round(const model *state, size_t round, double *means, double *sums) {
    const size_t size = state->unknown_count;
    double mean_log_ns = 0;
    const double weight = average_round(state, round, means, &mean_log_ns);
    for (size_t subject = 0; subject < state->subject_count; subject++) {
        const observation *pass = observed(state, subject, round);
        const terms own = terms_of(state, subject, round);
        for (size_t term = 0; term < 3; term++) {
            const double weighted = pass->weight * own.factors[term];
            sums[own.places[term]] += weighted * (pass->log_ns - mean_log_ns);
            for (size_t other = 0; other < 3; other++) {
                state->inverse[own.places[term] * size + own.places[other]] +=
                    weighted * own.factors[other];
            }
        }
    }
    for (size_t row = 0; row < size; row++) {
        for (size_t column = 0; means[row] != 0 && column < size; column++) {
            state->inverse[row * size + column] -= weight * means[row] * means[column];
        }
    }
}

static double dot(const double *left, const double *right, size_t count) {
    double sum = 0;
    for (size_t index = 0; index < count; index++) {
        sum += left[index] * right[index];
    }
    return sum;
}

/* A pass pulls the fit towards itself, and `freedom` is the share of its error that is left. */
static void find_misses(const model *state, size_t round, double *means, double *pulls) {
    const size_t size = state->unknown_count;
    double mean_log_ns = 0;
    const double weight = average_round(state, round, means, &mean_log_ns);
    state->round_parts[round] = weight > 0 ? mean_log_ns - dot(means, state->unknowns, size) : NAN;
    for (size_t row = 0; row < size; row++) {
        pulls[row] = dot(state->inverse + row * size, means, size);
    }
    const double shared = dot(means, pulls, size) + 1 / weight;
    for (size_t subject = 0; subject < state->subject_count; subject++) {
        observation *pass = observed(state, subject, round);
        const terms own = terms_of(state, subject, round);
        double leverage = shared;
        double fitted = state->round_parts[round];
        for (size_t term = 0; term < 3; term++) {
            const size_t place = own.places[term];
            fitted += own.factors[term] * state->unknowns[place];
            leverage -= 2 * own.factors[term] * pulls[place];
            for (size_t other = 0; other < 3; other++) {
                leverage += own.factors[term] * own.factors[other] *
                            state->inverse[place * size + own.places[other]];
            }
        }
        pass->miss = pass->is_timed ? pass->log_ns - fitted : 0;
        pass->freedom = pass->is_timed ? fmax(1 - pass->weight * leverage, 1e-6) : 0;
    }
}

/* Only differences of levels are known, so a slight pull towards 0 fixes their sum. Every unknown
 * has such a pull on the diagonal, which makes the matrix positive definite even if a subject has
 * no pass. */
static void solve(const model *state) {
    const size_t size = state->unknown_count;
    double *means = ht_allocate(size, sizeof *means);
    double *sums = ht_allocate(size, sizeof *sums);
    memset(state->inverse, 0, size * size * sizeof *state->inverse);
    for (size_t place = 0; place < size; place++) {
        const double spread = place < state->subject_count ? 30
                              : place + 1 < size           ? OWN_CROWDING_SPREAD
                                                           : SHARED_CROWDING_SPREAD;
        state->inverse[place * size + place] = 1 / (spread * spread);
    }
    for (size_t cell = 0; cell < state->subject_count * state->round_count; cell++) {
        observation *pass = &state->observations[cell];
        pass->weight = pass->precision * pass->trust / state->variances[cell / state->round_count];
    }
    for (size_t round = 0; round < state->round_count; round++) {
        add_round(state, round, means, sums);
    }
    invert(state->inverse, size);
    for (size_t row = 0; row < size; row++) {
        state->unknowns[row] = dot(state->inverse + row * size, sums, size);
    }
    for (size_t round = 0; round < state->round_count; round++) {
        find_misses(state, round, means, sums);
    }
    free(means);
    free(sums);
}

/* Sets the variances from the misses, weighed by a power of their trust. Returns the freedom. */
static double pool_variances(const model *state, double trust_power, double scale) {
    double *freedoms = ht_allocate(state->subject_count, sizeof *freedoms);
    double squares = 0;
    double freedom = 0;
    for (size_t subject = 0; subject < state->subject_count; subject++) {
        state->variances[subject] = 0;
        for (size_t round = 0; round < state->round_count; round++) {
            const observation *pass = observed(state, subject, round);
            state->variances[subject] +=
                pass->miss * pass->miss * pass->precision * pow(pass->trust, trust_power);
            freedoms[subject] += pass->freedom;
        }
        squares += state->variances[subject];
        freedom += freedoms[subject];
    }
    for (size_t subject = 0; subject < state->subject_count; subject++) {
        const double own = state->variances[subject] + POOLED_PASSES * squares / fmax(freedom, 1);
        state->variances[subject] =
            fmax(scale * own / (freedoms[subject] + POOLED_PASSES), LEAST_SPREAD * LEAST_SPREAD);
    }
    free(freedoms);
    return freedom;
}

/* Returns the mean rate at which a pass's pull follows its error, which Huber's formula for the
 * variance of such an estimate divides by. */
static double weigh_passes(const model *state) {
    double slopes = 0;
    double count = 0;
    for (size_t cell = 0; cell < state->subject_count * state->round_count; cell++) {
        observation *pass = &state->observations[cell];
        if (pass->is_timed) {
            /* A miss understates its error by what the fit took up, hence the freedom. The trust is
             * the weight with which least squares climbs to Student's likelihood. */
            const double square = pass->miss * pass->miss * pass->precision / pass->freedom /
                                  state->variances[cell / state->round_count];
            pass->trust = (TAIL_FREEDOM + 1) / (TAIL_FREEDOM + square);
            slopes += pass->trust * (TAIL_FREEDOM - square) / (TAIL_FREEDOM + square);
            count++;
        }
    }
    return fmax(slopes / count, 0.1);
}

/* The fit describes the calmest state that a quarter of the passes met, so it never reaches for one
 * that was hardly seen. Returns the crowded share of that state. */
static double observe(const model *state, const ht_round_times *times, size_t *pass_counts) {
    const size_t cell_count = state->subject_count * state->round_count;
    double *shares = ht_allocate(cell_count, sizeof *shares);
    size_t count = 0;
    for (size_t cell = 0; cell < cell_count; cell++) {
        const ht_pass_time pass = times->passes[cell];
        if (pass.ns > 0 && isfinite(pass.ns)) {
            const double share = shares[count++] = fmin(fmax(pass.crowded_share, 0), 1);
            state->observations[cell] =
                (observation){.is_timed = true,
                              .log_ns = log(pass.ns),
                              .crowding = share,
                              .precision = pow(1 + CROWDED_SPREAD_GAIN * share, -2),
                              .trust = 1};
            pass_counts[cell / state->round_count]++;
        }
    }
    const double calmer_share = count ? ht_quantile(shares, count, 0.25) : 0;
    for (size_t cell = 0; cell < cell_count; cell++) {
        state->observations[cell].crowding -= calmer_share;
    }
    free(shares);
    return calmer_share;
}

static void take_times(const model *state, ht_round_fit *fit) {
    size_t count = 0;
    for (size_t round = 0; round < state->round_count; round++) {
        state->round_parts[count] = state->round_parts[round];
        count += isfinite(state->round_parts[count]) != 0;
    }
    const double usual_part = ht_median(state->round_parts, count);
    for (size_t subject = 0; subject < state->subject_count; subject++) {
        fit->ns[subject] =
            fit->pass_counts[subject] ? exp(usual_part + state->unknowns[subject]) : NAN;
        fit->timed_count += fit->pass_counts[subject] > 0;
    }
}

static void take_errors(const model *state, double slope, double confidence, ht_round_fit *fit) {
    /* Passes that count for little tell little of the variance either. */
    const double freedom = pool_variances(state, 2, 1 / (slope * slope)) * fmin(slope, 1);
    /* The variances now allow for the trust, so the weights must not count it again. */
    for (size_t cell = 0; cell < state->subject_count * state->round_count; cell++) {
        state->observations[cell].trust = 1;
    }
    solve(state);
    for (size_t row = 0; row < state->subject_count; row++) {
        memcpy(fit->covariance + row * state->subject_count,
               state->inverse + row * state->unknown_count,
               state->subject_count * sizeof *fit->covariance);
    }
    /* Bonferroni's bound, which holds however the comparisons depend on each other. */
    const double comparisons = fmax((double)fit->timed_count - 1, 1);
    fit->bound = ht_student_bound((size_t)fmax(fmin(round(freedom), MOST_FREEDOM), 1),
                                  1 - (1 - confidence) / comparisons);
}

ht_round_fit ht_fit_rounds(const ht_round_times *times, double confidence) {
    const size_t count = times->subject_count;
    const size_t size = 2 * count + 1;
    ht_round_fit fit = {.subject_count = count,
                        .pass_counts = ht_allocate(count, sizeof(size_t)),
                        .ns = ht_allocate(count, sizeof(double)),
                        .covariance = ht_allocate(count * count, sizeof(double))};
    const model state = {count,
                         times->round_count,
                         size,
                         ht_allocate(count * times->round_count, sizeof(observation)),
                         ht_allocate(count, sizeof(double)),
                         ht_allocate(times->round_count, sizeof(double)),
                         ht_allocate(size, sizeof(double)),
                         ht_allocate(size * size, sizeof(double))};
    fit.crowded_share = observe(&state, times, fit.pass_counts);
    for (size_t subject = 0; subject < count; subject++) {
        state.variances[subject] = 1e-3;
    }
    double slope = 1;
    for (size_t iteration = 0; iteration < ITERATIONS; iteration++) {
        solve(&state);
        pool_variances(&state, 1, 1);
        slope = weigh_passes(&state);
    }
    take_times(&state, &fit);
    take_errors(&state, slope, confidence, &fit);
    free(state.observations);
    free(state.variances);
    free(state.round_parts);
    free(state.unknowns);
    free(state.inverse);
    return fit;
}

void ht_round_fit_free(ht_round_fit *fit) {
    free(fit->pass_counts);
    free(fit->ns);
    free(fit->covariance);
    *fit = (ht_round_fit){0};
}

bool ht_has_enough_passes(const ht_round_fit *fit, size_t subject) {
    return fit->pass_counts[subject] >= ht_least_rounds(fit->subject_count);
}

ht_interval ht_fitted_ratio(const ht_round_fit *fit, size_t top, size_t bottom) {
    const double ratio = fit->ns[top] / fit->ns[bottom];
    if (!ht_has_enough_passes(fit, top) || !ht_has_enough_passes(fit, bottom)) {
        return (ht_interval){ratio, NAN, NAN};
    }
    const double *tops = fit->covariance + top * fit->subject_count;
    const double *bottoms = fit->covariance + bottom * fit->subject_count;
    /* That of a difference, in which the loosely fixed sum of the levels cancels. */
    const double variance = fmax(tops[top] + bottoms[bottom] - tops[bottom] - bottoms[top], 0);
    const double drift = RATIO_DRIFT * fmin(fabs(log(ratio)), M_LN2);
    const double reach = exp(fit->bound * sqrt(variance + drift * drift));
    return (ht_interval){ratio, ratio / reach, ratio * reach};
}
