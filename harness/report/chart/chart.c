#include "harness/report/chart/chart.h"

#include "harness/report/chart/pens.h"

#include <math.h>
#include <stdlib.h>

ht_chart ht_chart_make(const char *title, ht_axis x, ht_axis y) {
    return (ht_chart){.title = ht_duplicate(title), .x = x, .y = y};
}

void ht_chart_free(ht_chart *chart) {
    for (size_t index = 0; index < chart->curve_count; index++) {
        free(chart->curves[index].label);
        free(chart->curves[index].points);
    }
    for (size_t index = 0; index < chart->mark_count; index++) {
        free(chart->marks[index].label);
    }
    free(chart->curves);
    free(chart->marks);
    free(chart->title);
    ht_texts_free(&chart->notes);
    ht_texts_free(&chart->x_names);
    *chart = (ht_chart){0};
}

void ht_chart_add_curve(ht_chart *chart, ht_curve_kind kind, const char *label, ht_pen pen,
                        ht_point *points, size_t count) {
    if (!count) {
        free(points);
        return;
    }
    chart->curves = ht_reallocate(chart->curves, chart->curve_count + 1, sizeof *chart->curves);
    chart->curves[chart->curve_count++] = (ht_curve){kind, ht_duplicate(label), pen, count, points};
}

void ht_chart_add_limit(ht_chart *chart, const char *label, double y) {
    ht_point *point = ht_allocate(1, sizeof *point);
    *point = (ht_point){.y = y, .low = y, .high = y};
    ht_chart_add_curve(chart, HT_LIMIT, label, ht_limit_pen, point, 1);
}

void ht_chart_add_mark(ht_chart *chart, const char *label, double x) {
    chart->marks = ht_reallocate(chart->marks, chart->mark_count + 1, sizeof *chart->marks);
    size_t place = chart->mark_count++;
    for (; place && chart->marks[place - 1].x > x; place--) {
        chart->marks[place] = chart->marks[place - 1];
    }
    chart->marks[place] = (ht_mark){x, ht_duplicate(label)};
}

double ht_curve_peak(const ht_curve *curve) {
    double peak = 0;
    for (size_t index = 0; index < curve->count; index++) {
        peak = fmax(peak, curve->points[index].high);
    }
    return peak;
}
