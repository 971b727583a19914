/* Finds room for the words in and above a plot. Those that have none are left out. */
#pragma once

#include "harness/report/description/scale.h"

#include <stdio.h>

/* Returns the rows that their labels take above the plot. */
size_t ht_put_marks(FILE *stream, const ht_chart *chart, const ht_scale *across);

void ht_put_captions(FILE *stream, const ht_chart *chart);

void ht_put_box_names(FILE *stream, const ht_chart *chart, const ht_scale *across);

/* From a point to its name, in pixels. */
typedef struct ht_offset {
    bool is_shown;
    const char *alignment;
    double right;
    double up;
} ht_offset;

/* One for each curve, shown for an HT_PLACE or HT_CALLOUT whose name covers no point, bar or other
 * name. The caller frees them. */
ht_offset *ht_name_offsets(const ht_chart *chart);
