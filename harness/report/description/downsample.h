/* From a figure for every tick to few enough points to draw. */
#pragma once

#include "harness/report/description/chart.h"

/* One point for each `stride` ticks from `first`: their median, with their least and greatest. The
 * start-up stands alone. NaNs are passed over, so a line joins what lies on either side. The caller
 * frees the points. */
ht_point *ht_downsample(const double *values, size_t first, size_t length, size_t stride,
                        size_t *count);
