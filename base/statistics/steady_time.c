#include "base/statistics/steady_time.h"

#include "base/memory.h"
#include "base/os/core_gauge.h"
#include "base/statistics/standing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A pace is the median over a tick and this many on each side of it. */
enum { NEIGHBOURS = 4 };

/* The machine only ever adds time, so the better quarter stands for an undisturbed one. */
#define BETTER_SHARE 0.25

/* A pass needs this share of calm ticks for them to stand for it. */
#define LEAST_CALM_SHARE 0.2

/* Ticks repeat if, in some pass, half of them lie this close to their cost at the pace around them.
 */
#define MOST_SCATTER 0.15

/* Slow spells are a subject's own if they take this much more of its time than of another's. */
#define SPELL_MARGIN 0.05

ht_timed_pass ht_timed_pass_make(size_t tick_count) {
    return (ht_timed_pass){tick_count, ht_allocate(tick_count, sizeof(double)),
                           ht_allocate(tick_count, sizeof(double))};
}

void ht_timed_pass_free(ht_timed_pass *pass) {
    free(pass->ns);
    free(pass->gauge_ns);
    *pass = (ht_timed_pass){0};
}

double ht_calmest_gauge(const ht_timed_pass *pass) {
    double *readings = ht_allocate(pass->tick_count, sizeof *readings);
    size_t count = 0;
    for (size_t tick = 0; tick < pass->tick_count; tick++) {
        readings[count] = pass->gauge_ns[tick];
        count += readings[count] > 0;
    }
    const double calmest_ns = ht_quantile(readings, count, 0.1);
    free(readings);
    return calmest_ns;
}

ht_pass_times ht_pass_times_make(size_t subject_count, size_t round_count) {
    return (ht_pass_times){ht_round_times_make(subject_count, round_count),
                           ht_round_times_make(subject_count, round_count), false};
}

void ht_pass_times_free(ht_pass_times *times) {
    ht_round_times_free(&times->totals);
    ht_round_times_free(&times->steady);
}

static ht_pass_time total_of(const ht_timed_pass *pass, double calm_gauge_ns) {
    double total_ns = 0;
    double crowded_ns = 0;
    for (size_t tick = 0; tick < pass->tick_count; tick++) {
        total_ns += pass->ns[tick];
        crowded_ns += ht_is_crowded(pass->gauge_ns[tick], calm_gauge_ns) ? pass->ns[tick] : 0;
    }
    return (ht_pass_time){total_ns, total_ns > 0 ? crowded_ns / total_ns : 0};
}

static void take_costs(const ht_timed_pass *passes, const double *levels, size_t count,
                       double *costs) {
    double *times = ht_allocate(count, sizeof *times);
    for (size_t tick = 0; tick < passes->tick_count; tick++) {
        for (size_t pass = 0; pass < count; pass++) {
            times[pass] = passes[pass].ns[tick] / levels[pass];
        }
        costs[tick] = ht_quantile(times, count, BETTER_SHARE);
    }
    free(times);
}

/* The pass's ticks as multiples of their costs, leaving out those that cost nothing. */
static size_t take_multiples(const ht_timed_pass *pass, const double *costs, double *multiples) {
    size_t count = 0;
    for (size_t tick = 0; tick < pass->tick_count; tick++) {
        if (costs[tick] > 0) {
            multiples[count++] = pass->ns[tick] / costs[tick];
        }
    }
    return count;
}

/* The passes are first brought to one level. Otherwise a cost would jump to the next pass's level
 * wherever one was disturbed, and that error, shared by all of them, would escape the interval. */
static double *cost_of_ticks(const ht_timed_pass *passes, size_t count) {
    double *costs = ht_allocate(passes->tick_count, sizeof *costs);
    double *multiples = ht_allocate(passes->tick_count, sizeof *multiples);
    double *levels = ht_allocate(count, sizeof *levels);
    for (size_t pass = 0; pass < count; pass++) {
        levels[pass] = 1;
    }
    take_costs(passes, levels, count, costs);
    for (size_t pass = 0; pass < count; pass++) {
        const size_t known = take_multiples(&passes[pass], costs, multiples);
        const double level = ht_quantile(multiples, known, BETTER_SHARE);
        levels[pass] = level > 0 ? level : 1;
    }
    take_costs(passes, levels, count, costs);
    free(levels);
    free(multiples);
    return costs;
}

/* The window keeps its width at the ends, so that a stall there is no pace either. */
static double pace_around(const double *multiples, size_t count, size_t tick) {
    double window[2 * NEIGHBOURS + 1];
    const size_t width = count < HT_LENGTH(window) ? count : HT_LENGTH(window);
    const size_t first = tick > NEIGHBOURS ? tick - NEIGHBOURS : 0;
    memcpy(window, multiples + (first + width > count ? count - width : first),
           width * sizeof *window);
    return ht_median(window, width);
}

/* Sets `scatter` to how far the median tick is from its cost at the pace around it. The better pace
 * is taken from calm ticks alone, or from crowded ones alone if too few are calm, so the result is
 * wholly of one kind. */
static ht_pass_time steady_of(const ht_timed_pass *pass, ht_pass_time total, const double *costs,
                              double calm_gauge_ns, double *scatter) {
    const bool is_crowded = total.crowded_share > 1 - LEAST_CALM_SHARE;
    double *multiples = ht_allocate(pass->tick_count, sizeof *multiples);
    double *paces = ht_allocate(pass->tick_count, sizeof *paces);
    double *misses = ht_allocate(pass->tick_count, sizeof *misses);
    const size_t count = take_multiples(pass, costs, multiples);
    size_t pace_count = 0;
    double cost_ns = 0;
    double paced_ns = 0;
    for (size_t tick = 0, place = 0; tick < pass->tick_count; tick++) {
        if (costs[tick] > 0) {
            const double pace = pace_around(multiples, count, place);
            misses[place] = fabs(multiples[place] - pace) / fmax(pace, 1e-9);
            place++;
            cost_ns += costs[tick];
            paced_ns += costs[tick] * pace;
            paces[pace_count] = pace;
            pace_count += ht_is_crowded(pass->gauge_ns[tick], calm_gauge_ns) == is_crowded;
        }
    }
    /* The total less `paced_ns` is what single ticks spent beyond the pace around them. That is
     * kept, and only the pace is replaced. */
    const double steady_ns =
        total.ns - paced_ns + cost_ns * ht_quantile(paces, pace_count, BETTER_SHARE);
    *scatter = ht_median(misses, count);
    free(multiples);
    free(paces);
    free(misses);
    return steady_ns > 0 && count > 2 * (size_t)NEIGHBOURS ? (ht_pass_time){steady_ns, is_crowded}
                                                           : total;
}

void ht_pass_times_add(ht_pass_times *times, size_t subject, const ht_timed_pass *passes,
                       size_t count, double calm_gauge_ns) {
    ht_pass_time *totals = ht_times_of(&times->totals, subject);
    for (size_t pass = 0; pass < count; pass++) {
        totals[pass] = total_of(&passes[pass], calm_gauge_ns);
        times->has_unrepeated_ticks |= passes[pass].tick_count != passes->tick_count;
    }
    if (!count || times->has_unrepeated_ticks) {
        return;
    }
    double *costs = cost_of_ticks(passes, count);
    double least_scatter = NAN;
    for (size_t pass = 0; pass < count; pass++) {
        double scatter = NAN;
        ht_times_of(&times->steady, subject)[pass] =
            steady_of(&passes[pass], totals[pass], costs, calm_gauge_ns, &scatter);
        least_scatter = fmin(least_scatter, scatter);
    }
    times->has_unrepeated_ticks = least_scatter > MOST_SCATTER;
    free(costs);
}

/* Compares the subjects by how much their steady times leave out. The part of that which the gauge
 * explains is the machine's. */
static bool has_own_spells(const ht_pass_times *times) {
    const size_t subject_count = times->totals.subject_count;
    ht_round_times spells = ht_round_times_make(subject_count, times->totals.round_count);
    for (size_t cell = 0; cell < subject_count * spells.round_count; cell++) {
        const ht_pass_time total = times->totals.passes[cell];
        const ht_pass_time steady = times->steady.passes[cell];
        spells.passes[cell] = (ht_pass_time){total.ns / steady.ns,
                                             fmax(total.crowded_share - steady.crowded_share, 0)};
    }
    ht_round_fit fit = ht_fit_rounds(&spells, HT_CONFIDENCE);
    bool has_them = false;
    for (size_t subject = 0; !has_them && subject < subject_count; subject++) {
        size_t beaten_count = 0;
        for (size_t other = 0; other < subject_count; other++) {
            beaten_count +=
                ht_standing_of(ht_fitted_ratio(&fit, subject, other), SPELL_MARGIN) == HT_WORSE;
        }
        /* It must be worse than at least half of the others. */
        has_them = beaten_count && 2 * beaten_count + 1 >= fit.timed_count;
    }
    ht_round_fit_free(&fit);
    ht_round_times_free(&spells);
    return has_them;
}

const ht_round_times *ht_times_to_compare(const ht_pass_times *times) {
    return times->has_unrepeated_ticks || has_own_spells(times) ? &times->totals : &times->steady;
}
