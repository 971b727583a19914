#include "traces/growth.h"

#include <math.h>
#include <stdlib.h>

enum { PARTS = 9, STEPS = PARTS - 1 };

static double lowest(const double *values, size_t count) {
    double least = values[0];
    for (size_t index = 1; index < count; index++) {
        least = fmin(least, values[index]);
    }
    return least;
}

static int by_value(const void *left, const void *right) {
    const double one = *(const double *)left;
    const double other = *(const double *)right;
    return (one > other) - (one < other);
}

/* Each part's lowest value leaves out spikes, and the median step between parts leaves out loads.
 * One fall may be a level that is unloaded; two mean that the memory comes back. */
double ht_growth_per_tick(const double *live_bytes, size_t count) {
    if (count < PARTS) {
        return NAN;
    }
    double steps[STEPS];
    for (size_t part = 0; part < STEPS; part++) {
        const size_t start = part * count / PARTS;
        const size_t middle = (part + 1) * count / PARTS;
        const size_t end = (part + 2) * count / PARTS;
        steps[part] = (lowest(live_bytes + middle, end - middle) -
                       lowest(live_bytes + start, middle - start)) /
                      (double)(middle - start);
    }
    qsort(steps, STEPS, sizeof *steps, by_value);
    const double below = steps[STEPS / 2 - 1];
    const double median = (below + steps[STEPS / 2]) / 2;
    return below > 0 && steps[1] > -median ? median : 0;
}
