/* What a chart shows, with nothing of how it is drawn. gnuplot and a page's script both draw from
 * this, and from the scales of scale.h. It keeps its own copy of every text. */
#pragma once

#include "base/memory.h"
#include "base/text.h"
#include "harness/report/description/line_styles.h"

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
    HT_THIN_LINE,   /* a companion of another curve, and not in the key */
    HT_LIMIT,       /* level, at the y of its one point */
    HT_DOTTED_LINE, /* through y, with a dot at each point */
    HT_RINGS,       /* around points of another curve, and not in the key */
    HT_INTERVALS,   /* through y, with a dot at each point and a bar from its low to its high */
    HT_PLACE,       /* one point with such a bar, named where it stands */
    HT_GUIDE,       /* a broad, pale line behind the rest; a backend's has a band and dots too */
    HT_UPRIGHT,     /* a limit, at the x of its one point */
    HT_LAYER,       /* of a stack, filled from the axis up to y; add the highest first */
    HT_SPIKES,      /* dots; those off the scale are drawn at the top */
    HT_EVENTS,      /* small pointers along the x axis */
    HT_CELLS,       /* see ht_chart_add_cell */
    HT_BUBBLES,     /* discs in any order, whose area is `high_x`, from 0 to 1 */
    HT_CALLOUT,     /* one point, named where it stands and in the key, and nobody's curve */
    HT_READING,     /* never drawn; a page gives its value where the reader points */
} ht_curve_kind;

/* A line's point whose high is this many times its y gets a dot there, since a band is easy to
 * miss. */
enum { HT_SPIKE_RATIO = 2 };

/* More marks than this are crowded: their names share one row, and lines give way to notches. */
enum { HT_MOST_FULL_MARKS = 16 };

/* A page holds no chart with more ticks than this, and shows gnuplot's picture in its place. */
enum { HT_MOST_PAGE_TICKS = 250000 };

/* What a curve's points were taken from. Each value stands for `stride` ticks. NaN is unknown. */
typedef struct ht_tick_values {
    size_t first_tick;
    size_t stride;
    size_t count;
    double *values; /* a layer's are its own height, without those below it */
} ht_tick_values;

typedef struct ht_curve {
    ht_curve_kind kind;
    char *label;
    ht_line_style style;
    size_t count;
    ht_point *points; /* finite, and in order of x */
    char *backend;    /* whose it is, or NULL */
    ht_tick_values ticks;
} ht_curve;

/* A unit for x alone: 1 stands for the 90th percentile, 2 for the 99th, and so on. */
enum { HT_NINES = 1000 };

/* An axis spans the data, and a linear one starts at zero. A log one starts at 1 or above. */
typedef struct ht_axis {
    const char *title; /* not copied */
    uint32_t unit;     /* HT_OPTION_COUNT, _BYTES, _TIME or _SHARE */
    bool is_log;
    double most; /* if above zero, the axis ends near here, and a note names what goes beyond */
} ht_axis;

typedef struct ht_mark {
    double x;
    char *label;
    double from; /* with `to`, a span around x to shade in place of the line; or both 0 */
    double to;
} ht_mark;

typedef struct ht_caption {
    size_t column;
    size_t row;
    uint32_t background;
    char *text;
} ht_caption;

/* Shares from 0 to 1, drawn as colours. Column 0 is centred on x = 0, and row 0 rests on y = 0. */
typedef struct ht_raster {
    const char *title; /* of the colour bar; not copied */
    size_t column_count;
    size_t row_count;
    double column_width;
    double row_height;
    double *shares; /* row after row; NaN is left blank; the chart frees them */
} ht_raster;

/* One function of a flame graph. Row 0 is the lowest. */
typedef struct ht_box {
    double from; /* along x */
    double to;
    size_t row;
    uint32_t colour;
    char *name; /* in full; it is shortened to fit */
} ht_box;

typedef struct ht_chart {
    char *title;
    ht_texts notes;         /* sentences under the title */
    ht_texts gnuplot_notes; /* further ones that are not true of a page's own drawing */
    ht_axis x;
    ht_axis y;
    bool contains_runaways; /* ht_contain_runaways chose y */
    double first_x;         /* where a linear x starts */
    ht_texts x_names;       /* if any, x runs over 0, 1, 2 and so on, and these name its places */
    ht_texts y_names;       /* the same for y, from the bottom up */
    size_t curve_count;
    ht_curve *curves;
    size_t page_curve_count;
    ht_curve *page_curves; /* further ones, which only a page draws */
    size_t mark_count;
    ht_mark *marks;
    size_t caption_count;
    ht_caption *captions;
    ht_raster raster; /* at least two columns and two rows, or all zeros */
    size_t box_count; /* a chart with boxes has no curves and no y axis */
    ht_box *boxes;
} ht_chart;

ht_chart ht_chart_make(const char *title, ht_axis x, ht_axis y);
void ht_chart_free(ht_chart *chart);

/* Takes over `points`. A curve without points is left out. An HT_LINE, HT_DOTTED_LINE, HT_INTERVALS
 * or HT_PLACE is taken to belong to the backend that `label` names. An HT_GUIDE gets a paler, solid
 * form of the style.
 *
 * For a sweep, add an HT_INTERVALS for each backend, with low = high = y where there is no
 * interval. Its x may be linear, log (`x.is_log`) or labelled (`x_names`). */
void ht_chart_add_curve(ht_chart *chart, ht_curve_kind kind, const char *label, ht_line_style style,
                        ht_point *points, size_t count);

/* Gives the curves from index `first` on to another backend, or with NULL to none. */
void ht_chart_assign(ht_chart *chart, size_t first, const char *backend);

/* Gives the curve a copy of the values, unless there are too many for a page. */
void ht_curve_keep_ticks(ht_curve *curve, ht_tick_values ticks);

void ht_chart_add_page_curve(ht_chart *chart, ht_curve_kind kind, const char *label,
                             const char *backend, ht_line_style style, ht_tick_values ticks);

/* Leaves the curves of any other backends to the page, and has gnuplot say so. */
void ht_chart_draw_only(ht_chart *chart, const ht_texts *backends);

void ht_chart_add_limit(ht_chart *chart, const char *label, double y);
void ht_chart_add_upright(ht_chart *chart, const char *label, double x);

/* A cell of a grid whose columns are `x_names` and whose rows are `y_names`, filled with the
 * style's colour. The key lists each `label` once. `text` is written in the cell, wrapped, if it
 * fits; a newline in it starts a line. */
void ht_chart_add_cell(ht_chart *chart, const char *label, ht_line_style style, size_t column,
                       size_t row, const char *text);

/* An upright line, named above the plot where there is room. */
void ht_chart_add_mark(ht_chart *chart, const char *label, double x);

/* A shaded stretch of x, named as a mark is. */
void ht_chart_add_span(ht_chart *chart, const char *label, double from, double to);

/* Takes over the box's name. */
void ht_chart_add_box(ht_chart *chart, ht_box box);

size_t ht_box_rows(const ht_chart *chart);

/* Counts through the curves, and then on through the page's. */
const ht_curve *ht_curve_at(const ht_chart *chart, size_t index);

double ht_curve_peak(const ht_curve *curve);

/* What stands beside an HT_CALLOUT's point: its label, up to any colon. */
ht_str96 ht_callout_name(const ht_curve *curve);

/* The start of the sentence for a curve that goes off the scale, which its peak completes; to free.
 * NULL for a curve that needs none. */
char *ht_off_scale_words(const ht_curve *curve);
