#include "harness/judge/compare/steps.h"

#include "base/memory.h"
#include "base/statistics/quantile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A level is the median of up to WINDOW values, so SUSTAINED of them decide it. */
enum { SUSTAINED = 3, WINDOW = 5 };

/* A step is at least this many median deviations: four standard ones, for normal noise. */
#define SCATTER_RATIO 6

typedef struct {
    double median;
    double scatter;
} level;

static level level_of(const double *values, size_t count) {
    double copy[WINDOW];
    memcpy(copy, values, count * sizeof *copy);
    const double median = ht_median(copy, count);
    for (size_t index = 0; index < count; index++) {
        copy[index] = fabs(copy[index] - median);
    }
    return (level){median, ht_median(copy, count)};
}

/* A few values can lie close by luck. The moves between all neighbours are a steadier guide, and
 * the steps among them hardly shift their median. */
static double overall_scatter(const double *values, size_t count) {
    double *moves = ht_allocate(count, sizeof *moves);
    for (size_t index = 1; index < count; index++) {
        moves[index - 1] = fabs(values[index] - values[index - 1]);
    }
    const double scatter = count > 1 ? ht_median(moves, count - 1) / sqrt(2) : 0;
    free(moves);
    return scatter;
}

static bool is_sustained(const double *values, size_t count, const ht_step *step) {
    const double middle = (step->before + step->after) / 2;
    const double direction = step->after - step->before;
    for (size_t offset = 0; offset < SUSTAINED; offset++) {
        if ((step->at + offset < count && (values[step->at + offset] - middle) * direction <= 0) ||
            (values[step->at - 1 - offset] - middle) * direction >= 0) {
            return false;
        }
    }
    return true;
}

static size_t find_noisy_steps(const double *values, size_t count, double least_shift,
                               ht_step *steps) {
    const double overall = overall_scatter(values, count);
    size_t found = 0;
    for (size_t at = SUSTAINED; at < count; at++) {
        const size_t behind = at - (found ? steps[found - 1].at : 0);
        const size_t width = behind < WINDOW ? behind : WINDOW;
        const level before = level_of(values + at - width, width);
        const level after = level_of(values + at, count - at < WINDOW ? count - at : WINDOW);
        const ht_step step = {at, before.median, after.median, at + SUSTAINED > count};
        const double shift = fabs(after.median - before.median);
        if (width >= SUSTAINED && is_sustained(values, count, &step) &&
            shift > least_shift * fmin(before.median, after.median) &&
            shift > SCATTER_RATIO * fmax(overall, (before.scatter + after.scatter) / 2)) {
            steps[found++] = step;
        }
    }
    return found;
}

size_t ht_find_steps(const double *values, size_t count, double least_shift, ht_step *steps) {
    if (least_shift > 0) {
        return find_noisy_steps(values, count, least_shift, steps);
    }
    size_t found = 0;
    for (size_t at = 1; at < count; at++) {
        if (values[at] != values[at - 1]) {
            steps[found++] = (ht_step){at, values[at - 1], values[at], false};
        }
    }
    return found;
}
