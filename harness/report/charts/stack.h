/* Parts of a whole, laid one on another. */
#pragma once

#include "harness/report/description/chart.h"
#include "harness/run/series.h"

enum { HT_PART_COUNT = 5 };

typedef struct ht_part {
    const char *name;
    ht_column column;
    uint32_t colour;
} ht_part;

/* The stack at one place. NaN is unknown. */
typedef struct ht_slice {
    double x;
    double parts[HT_PART_COUNT]; /* from the bottom up */
    double whole;
} ht_slice;

/* A part that is never known is named in a note, and not in the key. Where any is unknown, what the
 * known ones leave of the whole is drawn as "unknown"; or as `rest`, with no note, if that is not
 * NULL. Returns the height of the stack. */
double ht_add_stack(ht_chart *chart, const ht_part parts[HT_PART_COUNT], const ht_slice *slices,
                    size_t count, const char *rest);
