/* What a chart shows, with nothing of how it is drawn. It keeps its own copy of every text. */
#ifndef HT_CHART_H
#define HT_CHART_H

#include "base/memory.h"
#include "base/text.h"

#include <stdint.h>

typedef struct ht_pen {
    uint32_t colour;    /* 0xRRGGBB */
    const char *dashes; /* lengths on and off, as "8,4"; NULL is solid */
} ht_pen;

typedef struct ht_point {
    double x;
    double y;
    double low; /* with `high`, the range that the point stands for */
    double high;
    double high_x; /* where in that stretch `high` was reached */
} ht_point;

typedef enum {
    HT_AREA,        /* filled from the axis up to y, behind the rest */
    HT_LINE,        /* through y, over a faint band from low to high; a far higher high is a dot */
    HT_LIMIT,       /* level, at the y of its one point */
    HT_DOTTED_LINE, /* through y, with a dot at each point */
    HT_RINGS,       /* around points of another curve, and not in the key */
} ht_curve_kind;

typedef struct ht_curve {
    ht_curve_kind kind;
    char *label;
    ht_pen pen;
    size_t count;
    ht_point *points; /* finite, and in order of x */
} ht_curve;

/* An axis spans the data, and a linear one starts at zero. */
typedef struct ht_axis {
    const char *title; /* not copied */
    uint32_t unit;     /* HT_OPTION_COUNT, _BYTES, _TIME or _SHARE */
    bool is_log;
    double most; /* if above zero, the axis ends near here, and a note names what goes beyond */
} ht_axis;

typedef struct ht_mark {
    double x;
    char *label;
} ht_mark;

typedef struct ht_chart {
    char *title;
    ht_texts notes; /* sentences under the title */
    ht_axis x;
    ht_axis y;
    ht_texts x_names; /* if any, x runs over 0, 1, 2 and so on, and these name its places */
    size_t curve_count;
    ht_curve *curves;
    size_t mark_count;
    ht_mark *marks;
} ht_chart;

ht_chart ht_chart_make(const char *title, ht_axis x, ht_axis y);
void ht_chart_free(ht_chart *chart);

/* Takes over `points`. A curve without points is left out. */
void ht_chart_add_curve(ht_chart *chart, ht_curve_kind kind, const char *label, ht_pen pen,
                        ht_point *points, size_t count);
void ht_chart_add_limit(ht_chart *chart, const char *label, double y);

/* An upright line, named above the plot where there is room. */
void ht_chart_add_mark(ht_chart *chart, const char *label, double x);

double ht_curve_peak(const ht_curve *curve);

#endif
