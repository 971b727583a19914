#include "harness/report/description/downsample.h"
#include "base/statistics/quantile.h"

#include <math.h>
#include <stdlib.h>

ht_point *ht_downsample(const double *values, size_t first, size_t length, size_t stride,
                        size_t *count) {
    ht_point *points = ht_allocate(length / stride + 2, sizeof *points);
    double *known = ht_allocate(stride, sizeof *known);
    *count = 0;
    for (size_t start = first, end; values && start < length; start = end) {
        end = start ? start + stride : 1;
        ht_point point = {.low = INFINITY, .high = -INFINITY};
        size_t known_count = 0;
        for (size_t tick = start; tick < end && tick < length; tick++) {
            const double value = values[tick];
            if (isfinite(value)) {
                known[known_count++] = value;
                point.x += (double)tick;
                point.low = value < point.low ? value : point.low;
                point.high_x = value > point.high ? (double)tick : point.high_x;
                point.high = value > point.high ? value : point.high;
            }
        }
        if (known_count) {
            point.x /= (double)known_count;
            point.y = ht_select(known, known_count, known_count / 2);
            points[(*count)++] = point;
        }
    }
    free(known);
    return points;
}
