#include "harness/report/description/chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

ht_chart ht_chart_make(const char *title, ht_axis x, ht_axis y) {
    return (ht_chart){.title = ht_duplicate(title), .x = x, .y = y};
}

static void free_curves(ht_curve *curves, size_t count) {
    for (size_t index = 0; index < count; index++) {
        free(curves[index].label);
        free(curves[index].points);
        free(curves[index].backend);
        free(curves[index].ticks.values);
    }
    free(curves);
}

void ht_chart_free(ht_chart *chart) {
    free_curves(chart->curves, chart->curve_count);
    free_curves(chart->page_curves, chart->page_curve_count);
    for (size_t index = 0; index < chart->caption_count; index++) {
        free(chart->captions[index].text);
    }
    for (size_t index = 0; index < chart->mark_count; index++) {
        free(chart->marks[index].label);
    }
    for (size_t index = 0; index < chart->box_count; index++) {
        free(chart->boxes[index].name);
    }
    free(chart->boxes);
    free(chart->marks);
    free(chart->captions);
    free(chart->raster.shares);
    free(chart->title);
    ht_texts_free(&chart->notes);
    ht_texts_free(&chart->gnuplot_notes);
    ht_texts_free(&chart->x_names);
    ht_texts_free(&chart->y_names);
    *chart = (ht_chart){0};
}

void ht_chart_add_curve(ht_chart *chart, ht_curve_kind kind, const char *label, ht_line_style style,
                        ht_point *points, size_t count) {
    if (!count) {
        free(points);
        return;
    }
    chart->curves = ht_reallocate(chart->curves, chart->curve_count + 1, sizeof *chart->curves);
    style = kind == HT_GUIDE ? (ht_line_style){ht_paler(style.colour), NULL} : style;
    const bool is_owned =
        kind == HT_LINE || kind == HT_DOTTED_LINE || kind == HT_INTERVALS || kind == HT_PLACE;
    chart->curves[chart->curve_count++] = (ht_curve){
        kind, ht_duplicate(label), style, count, points, is_owned ? ht_duplicate(label) : NULL,
        {0}};
}

void ht_chart_assign(ht_chart *chart, size_t first, const char *backend) {
    for (size_t index = first; index < chart->curve_count; index++) {
        free(chart->curves[index].backend);
        chart->curves[index].backend = backend ? ht_duplicate(backend) : NULL;
    }
}

void ht_curve_keep_ticks(ht_curve *curve, ht_tick_values ticks) {
    if (ticks.values && ticks.count && ticks.count * ticks.stride <= HT_MOST_PAGE_TICKS + 1) {
        curve->ticks = ticks;
        curve->ticks.values = memcpy(ht_allocate(ticks.count, sizeof(double)), ticks.values,
                                     ticks.count * sizeof(double));
    }
}

static ht_curve *add_to_page(ht_chart *chart, ht_curve curve) {
    chart->page_curves =
        ht_reallocate(chart->page_curves, chart->page_curve_count + 1, sizeof curve);
    chart->page_curves[chart->page_curve_count] = curve;
    return &chart->page_curves[chart->page_curve_count++];
}

void ht_chart_add_page_curve(ht_chart *chart, ht_curve_kind kind, const char *label,
                             const char *backend, ht_line_style style, ht_tick_values ticks) {
    const ht_curve curve = {.kind = kind,
                            .label = ht_duplicate(label),
                            .style = style,
                            .backend = backend ? ht_duplicate(backend) : NULL};
    ht_curve_keep_ticks(add_to_page(chart, curve), ticks);
}

void ht_chart_draw_only(ht_chart *chart, const ht_texts *backends) {
    ht_texts others = {0};
    size_t kept = 0;
    for (size_t index = 0; index < chart->curve_count; index++) {
        const ht_curve curve = chart->curves[index];
        if (!curve.backend || ht_texts_contain(backends, curve.backend)) {
            chart->curves[kept++] = curve;
            continue;
        }
        add_to_page(chart, curve);
        if (!ht_texts_contain(&others, curve.backend)) {
            ht_texts_add(&others, "%s", curve.backend);
        }
    }
    chart->curve_count = kept;
    char *list = ht_texts_join(&others, ", ");
    if (others.count) {
        ht_texts_add(&chart->gnuplot_notes, "Not drawn: %s.", list);
    }
    free(list);
    ht_texts_free(&others);
}

static ht_point *lone_point(double x, double y) {
    ht_point *point = ht_allocate(1, sizeof *point);
    *point = (ht_point){x, y, y, y, x};
    return point;
}

static ht_line_style next_limit_style(const ht_chart *chart) {
    static const char *const dashes[] = {"12,4", "3,4", "12,4,2,4"};
    size_t count = 0;
    for (size_t index = 0; index < chart->curve_count; index++) {
        count += chart->curves[index].kind == HT_LIMIT || chart->curves[index].kind == HT_UPRIGHT;
    }
    return (ht_line_style){ht_limit_style.colour, dashes[count % HT_LENGTH(dashes)]};
}

void ht_chart_add_limit(ht_chart *chart, const char *label, double y) {
    ht_chart_add_curve(chart, HT_LIMIT, label, next_limit_style(chart), lone_point(0, y), 1);
}

void ht_chart_add_upright(ht_chart *chart, const char *label, double x) {
    ht_chart_add_curve(chart, HT_UPRIGHT, label, next_limit_style(chart), lone_point(x, 0), 1);
}

void ht_chart_add_cell(ht_chart *chart, const char *label, ht_line_style style, size_t column,
                       size_t row, const char *text) {
    chart->captions =
        ht_reallocate(chart->captions, chart->caption_count + 1, sizeof *chart->captions);
    chart->captions[chart->caption_count++] =
        (ht_caption){column, row, style.colour, ht_duplicate(text)};
    const double x = (double)column;
    const double y = (double)row;
    for (size_t index = 0; index < chart->curve_count; index++) {
        ht_curve *curve = &chart->curves[index];
        if (curve->kind == HT_CELLS && curve->style.colour == style.colour &&
            ht_text_equal(curve->label, label)) {
            curve->points = ht_reallocate(curve->points, curve->count + 1, sizeof *curve->points);
            curve->points[curve->count++] = (ht_point){x, y, y, y, x};
            return;
        }
    }
    ht_chart_add_curve(chart, HT_CELLS, label, style, lone_point(x, y), 1);
}

static void add_mark(ht_chart *chart, ht_mark mark) {
    chart->marks = ht_reallocate(chart->marks, chart->mark_count + 1, sizeof *chart->marks);
    size_t place = chart->mark_count++;
    for (; place && chart->marks[place - 1].x > mark.x; place--) {
        chart->marks[place] = chart->marks[place - 1];
    }
    chart->marks[place] = mark;
}

void ht_chart_add_mark(ht_chart *chart, const char *label, double x) {
    add_mark(chart, (ht_mark){x, ht_duplicate(label), 0, 0});
}

void ht_chart_add_span(ht_chart *chart, const char *label, double from, double to) {
    const double middle = chart->x.is_log ? sqrt(from * to) : (from + to) / 2;
    add_mark(chart, (ht_mark){middle, ht_duplicate(label), from, to});
}

void ht_chart_add_box(ht_chart *chart, ht_box box) {
    chart->boxes = ht_reallocate(chart->boxes, chart->box_count + 1, sizeof *chart->boxes);
    chart->boxes[chart->box_count++] = box;
}

size_t ht_box_rows(const ht_chart *chart) {
    size_t rows = 0;
    for (size_t index = 0; index < chart->box_count; index++) {
        rows = chart->boxes[index].row < rows ? rows : chart->boxes[index].row + 1;
    }
    return rows;
}

const ht_curve *ht_curve_at(const ht_chart *chart, size_t index) {
    return index < chart->curve_count ? &chart->curves[index]
                                      : &chart->page_curves[index - chart->curve_count];
}

double ht_curve_peak(const ht_curve *curve) {
    double peak = 0;
    for (size_t index = 0; index < curve->count; index++) {
        peak = fmax(peak, curve->points[index].high);
    }
    return peak;
}

ht_str96 ht_callout_name(const ht_curve *curve) {
    return ht_str96_format("%.*s", (int)strcspn(curve->label, ":"), curve->label);
}

/* A stack is cut on purpose, a callout gives its own figure, and a backend's thin line lies under
 * its thick one. */
char *ht_off_scale_words(const ht_curve *curve) {
    if (curve->kind == HT_LAYER || curve->kind == HT_CALLOUT ||
        (curve->kind == HT_THIN_LINE && curve->backend)) {
        return NULL;
    }
    return ht_format("Off the scale: %s, at%s", curve->label,
                     curve->kind == HT_LIMIT ? "" : " up to");
}
