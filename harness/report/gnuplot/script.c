#include "harness/report/gnuplot/script.h"

#include "base/embedded.h"
#include "base/formats/escape.h"
#include "base/formats/terminal.h"
#include "base/quantity.h"
#include "harness/report/description/scale.h"
#include "harness/report/gnuplot/labels.h"
#include "harness/report/gnuplot/plot_size.h"
#include "harness/report/gnuplot/plots.h"
#include "harness/report/gnuplot/script_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In pixels. */
enum { BOXES_MARGIN = 32 };
enum { LEFT_MARGIN = 124, BOTTOM_MARGIN = 70, EDGE = 16, KEY_SAMPLE_WIDTH = 90, KEY_ROW = 24 };

/* In bytes, of the name of a place on an axis. */
enum { LONGEST_NAME = 18 };

typedef struct {
    size_t row;
    size_t letter;
    const char *options;
} text_style;

static const text_style title_style = {28, 13, "font title_font"};
static const text_style note_style = {HT_NOTE_ROW, HT_NOTE_LETTER,
                                      "font note_font textcolor rgb note_colour"};
static const text_style alert_style = {20, 8, "textcolor rgb alert_colour"};

/* Returns the distance from the top of the canvas to below the text. */
static size_t put_paragraph(FILE *stream, const char *text, const text_style *style, size_t width,
                            size_t top) {
    const size_t row = style->row;
    ht_texts lines = {0};
    ht_wrap(&lines, text, (width - 2 * (size_t)EDGE) / style->letter);
    for (size_t index = 0; index < lines.count; index++, top += row) {
        fputs("set label ", stream);
        ht_put_gnuplot_text(stream, lines.items[index]);
        fprintf(stream, " at screen across(%d), screen down(%zu) %s\n", EDGE, top + row / 2,
                style->options);
    }
    ht_texts_free(&lines);
    return top;
}

static size_t put_notes(FILE *stream, const ht_chart *chart, size_t width, size_t top) {
    char *notes = ht_texts_join(&chart->notes, " ");
    for (size_t index = 0; index < chart->gnuplot_notes.count; index++) {
        ht_append(&notes, "%s%s", *notes ? " " : "", chart->gnuplot_notes.items[index]);
    }
    top = put_paragraph(stream, notes, &note_style, width, top);
    free(notes);
    return top;
}

static size_t put_alerts(FILE *stream, const ht_chart *chart, const ht_scale *up, size_t width,
                         size_t top) {
    char *clipped = ht_duplicate("");
    for (size_t index = 0; index < chart->curve_count; index++) {
        const ht_curve *curve = &chart->curves[index];
        char *words = ht_off_scale_words(curve);
        if (words && ht_curve_peak(curve) > up->high) {
            ht_append(&clipped, "%s%s %s.", *clipped ? " " : "", words,
                      ht_show_quantity(chart->y.unit, ht_curve_peak(curve)).text);
        }
        free(words);
    }
    top = put_paragraph(stream, clipped, &alert_style, width, top);
    free(clipped);
    return top;
}

static void put_axis(FILE *stream, char name, const ht_axis *axis, const ht_scale *scale) {
    char *title = ht_format("%s%s", axis->title, axis->is_log ? " (log scale)" : "");
    fprintf(stream, "set %clabel ", name);
    ht_put_gnuplot_text(stream, title);
    free(title);
    fprintf(stream, "\nset %crange [%.15g:%.15g]\n", name, scale->low, scale->high);
    if (axis->is_log) {
        fprintf(stream, "set logscale %c\n", name);
    }
    if (!scale->step_count) {
        return;
    }
    fprintf(stream, "set %ctics (", name);
    for (size_t index = 0; index < scale->step_count; index++) {
        /* A step's label is read as a format. */
        const char *label = scale->labels[index].text;
        fprintf(stream, "%s\"%s%s\" %.15g", index ? ", " : "", label,
                ht_text_ends_with(label, "%") ? "%" : "", scale->steps[index]);
    }
    fputs(")\n", stream);
}

static size_t widest_name(const ht_texts *names) {
    size_t widest = 1;
    for (size_t index = 0; index < names->count; index++) {
        const size_t length = strlen(names->items[index]);
        widest = length > widest ? length : widest;
    }
    return widest < LONGEST_NAME ? widest : LONGEST_NAME;
}

/* As many as fit, counted back from the last. A long one is cut to its end. */
static void put_names(FILE *stream, char axis, const ht_texts *names) {
    if (!names->count) {
        return;
    }
    const size_t stride =
        axis == 'x' ? names->count * (widest_name(names) + 3) * HT_TEXT_LETTER / HT_PLOT_WIDTH + 1
                    : names->count * HT_NOTE_ROW / HT_PLOT_HEIGHT + 1;
    fprintf(stream, "set %ctics (", axis);
    for (size_t index = (names->count - 1) % stride; index < names->count; index += stride) {
        const char *name = names->items[index];
        char label[2 * LONGEST_NAME + 1] = "";
        while (strlen(name) > LONGEST_NAME || (*name && !ht_utf8_length(name))) {
            name++;
        }
        /* It is read as a format. */
        for (; *name; name++) {
            ht_text_append(label, sizeof label, "%c%s", *name, *name == '%' ? "%" : "");
        }
        ht_put_gnuplot_text(stream, label);
        fprintf(stream, " %zu%s", index, index + 1 < names->count ? ", " : ")\n");
    }
}

static size_t left_margin(const ht_chart *chart) {
    if (chart->box_count) {
        return BOXES_MARGIN;
    }
    const size_t needed = (widest_name(&chart->y_names) + 6) * HT_TEXT_LETTER;
    return needed > LEFT_MARGIN ? needed : LEFT_MARGIN;
}

static size_t canvas_width(const ht_chart *chart) {
    if (chart->box_count) {
        return HT_BOXES_WIDTH + 3 * BOXES_MARGIN;
    }
    size_t widest = 8;
    for (size_t index = 0; index < chart->curve_count; index++) {
        const size_t width = ht_terminal_width_of(chart->curves[index].label);
        widest = width > widest ? width : widest;
    }
    return left_margin(chart) + HT_PLOT_WIDTH + KEY_SAMPLE_WIDTH +
           (widest < 200 ? widest : 200) * HT_TEXT_LETTER;
}

/* Opens the loop over the formats. The text goes to a buffer first, because the canvas's size
 * depends on it and must precede it. */
static ht_svg_layout put_frame(FILE *stream, const ht_chart *chart, const ht_scale *across,
                               const ht_scale *up) {
    char *labels = NULL;
    size_t labels_length = 0;
    FILE *buffer = open_memstream(&labels, &labels_length);
    if (!buffer) {
        abort();
    }
    const size_t width = canvas_width(chart);
    size_t top = put_paragraph(buffer, chart->title, &title_style, width, EDGE / 2);
    const size_t caption_height = put_notes(buffer, chart, width, top);
    top = put_alerts(buffer, chart, up, width, caption_height);
    top += EDGE + ht_put_marks(buffer, chart, across) * HT_NOTE_ROW;
    ht_put_captions(buffer, chart);
    ht_put_box_names(buffer, chart, across);
    fclose(buffer);
    const size_t plot_width = chart->box_count ? HT_BOXES_WIDTH : HT_PLOT_WIDTH;
    const size_t plot_height =
        chart->box_count ? ht_box_rows(chart) * HT_BOX_HEIGHT : HT_PLOT_HEIGHT;
    const size_t key_height = chart->curve_count * KEY_ROW + EDGE;
    const size_t body_height = plot_height + BOTTOM_MARGIN;
    const size_t height = top + (key_height > body_height ? key_height : body_height);
    fprintf(stream, "width = %zu\nheight = %zu\n", width, height);
    fprintf(stream, "plot_left = %zu\nplot_right = %zu\nplot_top = %zu\nplot_bottom = %zu\n\n",
            left_margin(chart), left_margin(chart) + plot_width, top, top + plot_height);
    fprintf(stream, "%s\ndo for [format in formats] {\n%s\n%s",
            ht_embedded_text("scripts/gnuplot/style.gp"),
            ht_embedded_text("scripts/gnuplot/output.gp"), labels);
    free(labels);
    return (ht_svg_layout){.width = width, .height = height, .caption_height = caption_height};
}

ht_svg_layout ht_chart_write_script(const ht_chart *chart, const char *name, const char *formats,
                                    FILE *stream) {
    const ht_scale across = ht_scale_across(chart);
    const ht_scale up = ht_scale_up(chart);
    fprintf(stream, "%sname = ", ht_embedded_text("scripts/gnuplot/head.gp"));
    ht_put_gnuplot_text(stream, name);
    fprintf(stream,
            "\nformats = \"%s\"\nleftmost = %.15g\nbottom = %.15g\ntop = %.15g\nspike_ratio = %d\n",
            formats, across.low, up.low, up.high, HT_SPIKE_RATIO);
    fprintf(stream,
            "span_colour = \"#%06X\"\n"
            "set style arrow 1 nohead front linewidth 1 dashtype (%s) linecolor rgb \"#%06X\"\n",
            ht_span_style.colour, ht_mark_style.dashes, ht_mark_style.colour);
    ht_svg_layout layout = put_frame(stream, chart, &across, &up);
    put_axis(stream, 'x', &chart->x, &across);
    put_names(stream, 'x', &chart->x_names);
    put_axis(stream, 'y', &chart->y, &up);
    put_names(stream, 'y', &chart->y_names);
    if (chart->raster.shares) {
        fprintf(stream, "%sset cblabel ", ht_embedded_text("scripts/gnuplot/raster.gp"));
        ht_put_gnuplot_text(stream, chart->raster.title);
        fputc('\n', stream);
    } else if (chart->box_count) {
        fputs(ht_embedded_text("scripts/gnuplot/boxes.gp"), stream);
    } else if (!chart->curve_count) {
        fputs(ht_embedded_text("scripts/gnuplot/empty.gp"), stream);
    }
    layout.plot_backends = ht_put_plots(stream, chart);
    fputs("unset output\n}\n", stream);
    return layout;
}

static void write_raster(const ht_raster *raster, FILE *stream) {
    fputs("# A row for each step up, and a column for each step across. -1 is blank.\n", stream);
    for (size_t index = 0; index < raster->row_count * raster->column_count; index++) {
        const double share = raster->shares[index];
        fprintf(stream, "%.3g%c", isnan(share) ? -1 : share,
                (index + 1) % raster->column_count ? ' ' : '\n');
    }
}

static void write_boxes(const ht_chart *chart, FILE *stream) {
    fputs("# from to row colour\n", stream);
    for (const ht_box *box = chart->boxes; box < chart->boxes + chart->box_count; box++) {
        fprintf(stream, "%.15g %.15g %zu %u # ", box->from, box->to, box->row, box->colour);
        ht_put_plain(stream, box->name);
        fputc('\n', stream);
    }
}

void ht_chart_write_data(const ht_chart *chart, FILE *stream) {
    for (size_t index = 0; index < chart->curve_count; index++) {
        const ht_curve *curve = &chart->curves[index];
        char *label = ht_duplicate(curve->label);
        ht_text_make_printable(label);
        fprintf(stream, "%s# index %zu: %s\n# x y low high x_of_high\n", index ? "\n\n" : "", index,
                label);
        free(label);
        for (const ht_point *point = curve->points; point < curve->points + curve->count; point++) {
            fprintf(stream, "%.15g %.15g %.15g %.15g %.15g\n", point->x, point->y, point->low,
                    point->high, point->high_x);
        }
    }
    if (chart->raster.shares) {
        fputs(chart->curve_count ? "\n\n" : "", stream);
        write_raster(&chart->raster, stream);
    }
    if (chart->box_count) {
        write_boxes(chart, stream);
    }
}
