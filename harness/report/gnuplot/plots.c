#include "harness/report/gnuplot/plots.h"

#include "harness/report/gnuplot/labels.h"
#include "harness/report/gnuplot/script_text.h"

#include <stdlib.h>

typedef struct {
    FILE *stream;
    ht_texts backends;
    const ht_curve *curve;
    size_t index;
    ht_offset name_offset;
} plotter;

/* What a plot takes from its curve besides the colour. */
enum { PLAIN = 0, DASHED = 1, IN_KEY = 2 };

static void end_plot(plotter *plots, unsigned traits) {
    const ht_curve *curve = plots->curve;
    if (traits & DASHED && curve->style.dashes) {
        fprintf(plots->stream, " dashtype (%s)", curve->style.dashes);
    }
    fprintf(plots->stream, " linecolor rgb \"#%06X\" %s", curve->style.colour,
            traits & IN_KEY ? "title " : "notitle");
    if (traits & IN_KEY) {
        ht_put_gnuplot_text(plots->stream, curve->label);
    }
    fputs(", \\\n", plots->stream);
    ht_texts_add(&plots->backends, "%s", curve->backend ? curve->backend : "");
}

static void plot(plotter *plots, const char *columns, const char *style, unsigned traits) {
    fprintf(plots->stream, "    data index %zu using %s with %s", plots->index, columns, style);
    end_plot(plots, traits);
}

static bool has_range(const ht_curve *curve, double least_ratio) {
    for (size_t index = 0; index < curve->count; index++) {
        const ht_point *point = &curve->points[index];
        if (point->high > point->low && point->high >= point->y * least_ratio) {
            return true;
        }
    }
    return false;
}

static void put_backdrop(plotter *plots) {
    const ht_curve *curve = plots->curve;
    const bool is_filled = curve->kind == HT_AREA || curve->kind == HT_LAYER;
    if (is_filled && curve->count > 1) {
        plot(plots, "1:(capped($2))", "filledcurves x1 fillstyle solid noborder", IN_KEY);
    } else if (curve->kind == HT_LAYER) {
        plot(plots, "1:2:($1 - 0.5):($1 + 0.5):(bottom):(capped($2))",
             "boxxyerror fillstyle solid noborder", IN_KEY);
    } else if (curve->kind == HT_CELLS) {
        plot(plots, "1:2:(0.49):(0.485)", "boxxyerror fillstyle solid noborder", IN_KEY);
    } else if (curve->kind == HT_GUIDE) {
        plot(plots, "(placed($1)):(shown($2))",
             curve->count > 1 ? "lines linewidth guide_width"
                              : "points pointtype 7 pointsize ring_size",
             IN_KEY);
    }
}

static void put_range(plotter *plots) {
    const ht_curve *curve = plots->curve;
    const bool has_band = curve->kind == HT_LINE || (curve->kind == HT_GUIDE && curve->backend);
    if (has_band && has_range(curve, 0)) {
        plot(plots, "1:(shown($3)):(shown(is_spike($2, $4) ? $2 : $4))", "filledcurves", PLAIN);
    }
    if (has_band && has_range(curve, HT_SPIKE_RATIO)) {
        plot(plots, "5:(is_spike($2, $4) ? $4 : NaN)", "points pointtype 7 pointsize dot_size",
             PLAIN);
    }
    if ((curve->kind == HT_INTERVALS || curve->kind == HT_PLACE) && has_range(curve, 0)) {
        plot(plots, "(placed($1)):(shown($2)):(shown($3)):(shown($4))",
             "yerrorbars pointtype -1 linewidth limit_width", PLAIN);
    }
}

static void put_name(plotter *plots, const char *columns, const char *name) {
    if (plots->name_offset.is_shown) {
        fprintf(plots->stream, "    data index %zu using %s:(", plots->index, columns);
        ht_put_gnuplot_text(plots->stream, name);
        fprintf(plots->stream,
                ") with labels %s offset screen across(%.0f), screen 1 - down(%.0f) font note_font "
                "notitle, \\\n",
                plots->name_offset.alignment, plots->name_offset.right, plots->name_offset.up);
        ht_texts_add(&plots->backends, "%s", plots->curve->backend ? plots->curve->backend : "");
    }
}

static void put_line(plotter *plots) {
    const char *const columns = "(placed($1)):(shown($2))";
    switch (plots->curve->kind) {
    case HT_LINE:
        plot(plots, columns,
             plots->curve->count > 1 ? "lines linewidth line_width" : "points pointtype 7",
             DASHED | IN_KEY);
        break;
    case HT_THIN_LINE:
        plot(plots, columns,
             plots->curve->count > 1 ? "lines linewidth line_width * 0.45" : "points pointtype 6",
             PLAIN);
        break;
    case HT_DOTTED_LINE:
    case HT_INTERVALS:
        plot(plots, columns, "linespoints pointtype 7 pointsize run_dot_size linewidth line_width",
             DASHED | IN_KEY);
        break;
    case HT_RINGS:
        plot(plots, columns, "points pointtype 6 pointsize ring_size linewidth line_width", PLAIN);
        break;
    case HT_PLACE:
        plot(plots, columns, "points pointtype 7 pointsize place_size", IN_KEY);
        put_name(plots, columns, plots->curve->label);
        break;
    case HT_CALLOUT:
        plot(plots, "1:(capped($2))", "points pointtype 7 pointsize place_size", IN_KEY);
        put_name(plots, "1:(capped($2))", ht_callout_name(plots->curve).text);
        break;
    case HT_BUBBLES:
        plot(plots, "(placed($1)):2:(bubble_size($5))", "points pointtype 7 pointsize variable",
             PLAIN);
        fputs("    keyentry with points pointtype 7 pointsize place_size", plots->stream);
        end_plot(plots, IN_KEY);
        break;
    case HT_SPIKES:
        plot(plots, "1:(capped($2))", "points pointtype 7 pointsize dot_size", IN_KEY);
        break;

    case HT_LIMIT:
        fprintf(plots->stream, "    shown(%.15g) with lines linewidth limit_width",
                plots->curve->points[0].y);
        end_plot(plots, DASHED | IN_KEY);
        break;
    case HT_UPRIGHT:
        plot(plots, "(placed($1)):(top)", "impulses linewidth limit_width", DASHED | IN_KEY);
        break;
    default:
        break;
    }
}

static void put_events(plotter *plots) {
    if (plots->curve->kind == HT_EVENTS) {
        plot(plots, "1:(bottom)", "points pointtype 9 pointsize place_size", IN_KEY);
    }
}

ht_texts ht_put_plots(FILE *stream, const ht_chart *chart) {
    static void (*const layers[])(plotter *) = {put_backdrop, put_range, put_line, put_events};
    plotter plots = {.stream = stream};
    fputs("\nplot \\\n", stream);
    if (chart->raster.shares) {
        fprintf(stream,
                "    data index %zu matrix using ($1 * %.15g):(($2 + 0.5) * %.15g):($3 < 0 ? NaN : "
                "$3) with image notitle, \\\n",
                chart->curve_count, chart->raster.column_width, chart->raster.row_height);
        ht_texts_add(&plots.backends, "%s", "");
    }
    if (chart->box_count) {
        fprintf(stream,
                "    data index %zu using 1:3:1:2:3:($3 + 1):4 with boxxyerror "
                "fillstyle solid border rgb \"white\" fillcolor rgb variable notitle, \\\n",
                chart->curve_count);
        ht_texts_add(&plots.backends, "%s", "");
    }
    ht_offset *offsets = ht_name_offsets(chart);
    for (size_t layer = 0; layer < HT_LENGTH(layers); layer++) {
        for (plots.index = 0; plots.index < chart->curve_count; plots.index++) {
            plots.curve = &chart->curves[plots.index];
            plots.name_offset = offsets[plots.index];
            layers[layer](&plots);
        }
    }
    free(offsets);
    /* gnuplot refuses to plot nothing. */
    fputs("    bottom with lines linetype nodraw notitle\n", stream);
    ht_texts_add(&plots.backends, "%s", "");
    return plots.backends;
}
