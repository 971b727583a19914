#include "harness/report/chart/script.h"

#include "base/embedded.h"
#include "harness/report/chart/fonts.h"
#include "harness/report/chart/scale.h"
#include "harness/report/terminal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In pixels. The plot keeps its size, and the canvas grows to hold the text around it. Letters'
 * widths are generous means for the fonts in style.gp. */
enum {
    PLOT_WIDTH = 700,
    PLOT_HEIGHT = 380,
    LEFT_MARGIN = 110,
    BOTTOM_MARGIN = 62,
    EDGE = 16,
    KEY_SAMPLE_WIDTH = 90,
    KEY_ROW = 24,
    KEY_LETTER = 9,
    NOTE_ROW = 18,
    NOTE_LETTER = 7,
    MARK_ROWS = 2
};

typedef struct {
    size_t row;
    size_t letter;
    const char *options;
} text_style;

static const text_style title_style = {28, 13, "font title_font"};
static const text_style note_style = {NOTE_ROW, NOTE_LETTER,
                                      "font note_font textcolor rgb note_colour"};
static const text_style alert_style = {20, 8, "textcolor rgb alert_colour"};

/* A point whose high is this many times its y gets a dot there, since a band is easy to miss. */
#define SPIKE_RATIO 2

/* gnuplot runs what is in backticks, so all but plain characters are written in octal, as is a
 * digit that would lengthen such a code. Its SVG passes "&#x" and "]]>" on as markup, so an
 * invisible character parts them. */
static void put_quoted(FILE *stream, const char *text) {
    bool follows_code = false;
    fputc('"', stream);
    for (const char *cursor = text; *cursor; cursor++) {
        const unsigned char letter = (unsigned char)*cursor;
        const bool is_plain = (letter < 128 && isalpha(letter)) || strchr(" .,:=()/+-_%", letter) ||
                              (isdigit(letter) && !follows_code);
        fprintf(stream, is_plain ? "%c" : "\\%03o", letter);
        follows_code = !is_plain;
        if (ht_text_starts_with(cursor, "&#x") || ht_text_starts_with(cursor, "]]>")) {
            fputs("\\342\\200\\213", stream);
        }
    }
    fputc('"', stream);
}

static void put_text(FILE *stream, const char *text) {
    char *typed = ht_duplicate(text);
    ht_text_make_printable(typed);
    char *drawable = ht_fonts_replace_missing(typed);
    if (ht_text_equal(typed, drawable)) {
        put_quoted(stream, typed);
    } else {
        fputs("by_fonts(", stream);
        put_quoted(stream, typed);
        fputs(", ", stream);
        put_quoted(stream, drawable);
        fputc(')', stream);
    }
    free(drawable);
    free(typed);
}

/* Letters outside ASCII count double, as many are. */
static void wrap(ht_texts *lines, const char *text, size_t columns) {
    while (*text) {
        size_t end = 0;
        size_t last_space = 0;
        for (size_t used = 0; text[end] && used < columns;) {
            const size_t length = ht_utf8_length(text + end);
            last_space = text[end] == ' ' ? end : last_space;
            used += length > 1 ? 2 : 1;
            end += length ? length : 1;
        }
        end = text[end] && last_space ? last_space : end;
        ht_texts_add(lines, "%.*s", (int)end, text);
        text += end + (text[end] == ' ');
    }
}

/* Returns the distance from the top of the canvas to below the text. */
static size_t put_paragraph(FILE *stream, const char *text, const text_style *style, size_t width,
                            size_t top) {
    const size_t row = style->row;
    ht_texts lines = {0};
    wrap(&lines, text, (width - 2 * (size_t)EDGE) / style->letter);
    for (size_t index = 0; index < lines.count; index++, top += row) {
        fputs("set label ", stream);
        put_text(stream, lines.items[index]);
        fprintf(stream, " at screen across(%d), screen down(%zu) %s\n", EDGE, top + row / 2,
                style->options);
    }
    ht_texts_free(&lines);
    return top;
}

static void add_sentence(char **paragraph, const char *sentence) {
    char *longer = ht_format("%s%s%s", *paragraph, **paragraph ? " " : "", sentence);
    free(*paragraph);
    *paragraph = longer;
}

static size_t put_notes(FILE *stream, const ht_chart *chart, const ht_scale *up, size_t width,
                        size_t top) {
    char *notes = ht_duplicate("");
    for (size_t index = 0; index < chart->notes.count; index++) {
        add_sentence(&notes, chart->notes.items[index]);
    }
    char *clipped = ht_duplicate("");
    for (size_t index = 0; index < chart->curve_count; index++) {
        const ht_curve *curve = &chart->curves[index];
        if (ht_curve_peak(curve) > up->high) {
            char *sentence = ht_format("Off the scale: %s, at %s%s.", curve->label,
                                       curve->kind == HT_LIMIT ? "" : "up to ",
                                       ht_axis_show(&chart->y, ht_curve_peak(curve)).text);
            add_sentence(&clipped, sentence);
            free(sentence);
        }
    }
    top = put_paragraph(stream, notes, &note_style, width, top);
    top = put_paragraph(stream, clipped, &alert_style, width, top);
    free(clipped);
    free(notes);
    return top;
}

static double share_across(const ht_chart *chart, const ht_scale *across, double x) {
    return chart->x.is_log ? log(x / across->low) / log(across->high / across->low)
                           : (x - across->low) / (across->high - across->low);
}

/* Returns the rows that their labels take. */
static size_t put_marks(FILE *stream, const ht_chart *chart, const ht_scale *across) {
    double taken_to[MARK_ROWS] = {0};
    double last_place = -INFINITY;
    size_t rows = 0;
    for (size_t index = 0; index < chart->mark_count; index++) {
        const ht_mark *mark = &chart->marks[index];
        const double place = share_across(chart, across, mark->x) * PLOT_WIDTH;
        if (!(place >= 0 && place <= PLOT_WIDTH) ||
            (place > last_place && place < last_place + 4)) {
            continue;
        }
        last_place = place;
        fprintf(stream, "set arrow from %.15g, graph 0 to %.15g, graph 1 arrowstyle 1\n", mark->x,
                mark->x);
        const double width = (double)ht_terminal_width_of(mark->label) * NOTE_LETTER;
        const double start = fmax(0, fmin(place - width / 2, PLOT_WIDTH - width));
        size_t row = 0;
        while (row < MARK_ROWS && start < taken_to[row]) {
            row++;
        }
        if (row < MARK_ROWS) {
            taken_to[row] = start + width + NOTE_LETTER;
            rows = row + 1 > rows ? row + 1 : rows;
            fputs("set label ", stream);
            put_text(stream, mark->label);
            fprintf(stream, " at graph %.4f, graph %.4f center font note_font\n",
                    (start + width / 2) / PLOT_WIDTH,
                    1 + ((double)row + 0.6) * NOTE_ROW / PLOT_HEIGHT);
        }
    }
    return rows;
}

static void put_axis(FILE *stream, char name, const ht_axis *axis, const ht_scale *scale) {
    char *title = ht_format("%s%s", axis->title, axis->is_log ? " (log scale)" : "");
    fprintf(stream, "set %clabel ", name);
    put_text(stream, title);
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

/* As many as fit, counted back from the last. A long one is cut to its end. */
static void put_x_names(FILE *stream, const ht_texts *names) {
    enum { LONGEST_NAME = 18 };
    size_t widest = 1;
    for (size_t index = 0; index < names->count; index++) {
        const size_t length = strlen(names->items[index]);
        widest = length > widest ? length : widest;
    }
    widest = widest < LONGEST_NAME ? widest : LONGEST_NAME;
    const size_t stride = names->count * (widest + 3) * KEY_LETTER / PLOT_WIDTH + 1;
    fputs("set xtics (", stream);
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
        put_text(stream, label);
        fprintf(stream, " %zu%s", index, index + 1 < names->count ? ", " : ")\n");
    }
}

static size_t canvas_width(const ht_chart *chart) {
    size_t widest = 8;
    for (size_t index = 0; index < chart->curve_count; index++) {
        const size_t width = ht_terminal_width_of(chart->curves[index].label);
        widest = width > widest ? width : widest;
    }
    return LEFT_MARGIN + PLOT_WIDTH + KEY_SAMPLE_WIDTH + (widest < 200 ? widest : 200) * KEY_LETTER;
}

/* Opens the loop over the formats. The text goes to a buffer first, because the canvas's size
 * depends on it and must precede it. */
static void put_frame(FILE *stream, const ht_chart *chart, const ht_scale *across,
                      const ht_scale *up) {
    char *labels = NULL;
    size_t labels_length = 0;
    FILE *buffer = open_memstream(&labels, &labels_length);
    if (!buffer) {
        abort();
    }
    const size_t width = canvas_width(chart);
    size_t top = put_paragraph(buffer, chart->title, &title_style, width, EDGE / 2);
    top = put_notes(buffer, chart, up, width, top);
    top += EDGE + put_marks(buffer, chart, across) * NOTE_ROW;
    fclose(buffer);
    const size_t key_height = chart->curve_count * KEY_ROW + EDGE;
    const size_t body_height = PLOT_HEIGHT + BOTTOM_MARGIN;
    fprintf(stream, "width = %zu\nheight = %zu\n", width,
            top + (key_height > body_height ? key_height : body_height));
    fprintf(stream, "plot_left = %d\nplot_right = %d\nplot_top = %zu\nplot_bottom = %zu\n\n",
            LEFT_MARGIN, LEFT_MARGIN + PLOT_WIDTH, top, top + PLOT_HEIGHT);
    fprintf(stream, "%s\ndo for [format in formats] {\n%s\n%s",
            ht_embedded_text("scripts/gnuplot/style.gp"),
            ht_embedded_text("scripts/gnuplot/output.gp"), labels);
    free(labels);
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

static void put_backdrop(FILE *stream, const ht_curve *curve, size_t index) {
    if (curve->kind == HT_AREA && curve->count > 1) {
        fprintf(stream,
                "    data index %zu using 1:(bottom):(shown($2)) with filledcurves "
                "fillstyle solid noborder linecolor rgb \"#%06X\" title ",
                index, curve->pen.colour);
        put_text(stream, curve->label);
        fputs(", \\\n", stream);
    }
}

static void put_range(FILE *stream, const ht_curve *curve, size_t index) {
    if (curve->kind == HT_LINE && has_range(curve, 0)) {
        fprintf(stream,
                "    data index %zu using 1:(shown($3)):(shown(is_spike($2, $4) ? $2 : $4)) with "
                "filledcurves "
                "linecolor rgb \"#%06X\" notitle, \\\n",
                index, curve->pen.colour);
    }
    if (curve->kind == HT_LINE && has_range(curve, SPIKE_RATIO)) {
        fprintf(stream,
                "    data index %zu using 5:(is_spike($2, $4) ? $4 : NaN) with points "
                "pointtype 7 pointsize dot_size linecolor rgb \"#%06X\" notitle, \\\n",
                index, curve->pen.colour);
    }
}

static void put_line(FILE *stream, const ht_curve *curve, size_t index) {
    if (curve->kind == HT_RINGS) {
        fprintf(stream,
                "    data index %zu using 1:(shown($2)) with points pointtype 6 pointsize "
                "ring_size linewidth line_width linecolor rgb \"#%06X\" notitle, \\\n",
                index, curve->pen.colour);
        return;
    }
    if (curve->kind == HT_DOTTED_LINE) {
        fprintf(stream,
                "    data index %zu using 1:(shown($2)) with linespoints pointtype 7 pointsize "
                "run_dot_size linewidth line_width",
                index);
    } else if (curve->kind == HT_LIMIT) {
        fprintf(stream, "    %.15g with lines linewidth limit_width", curve->points[0].y);
    } else if (curve->count == 1) {
        fprintf(stream, "    data index %zu using 1:(shown($2)) with points pointtype 7", index);
    } else if (curve->kind == HT_LINE) {
        fprintf(stream, "    data index %zu using 1:(shown($2)) with lines linewidth line_width",
                index);
    } else {
        return;
    }
    if (curve->pen.dashes) {
        fprintf(stream, " dashtype (%s)", curve->pen.dashes);
    }
    fprintf(stream, " linecolor rgb \"#%06X\" title ", curve->pen.colour);
    put_text(stream, curve->label);
    fputs(", \\\n", stream);
}

void ht_chart_write_script(const ht_chart *chart, const char *name, const char *formats,
                           FILE *stream) {
    static void (*const layers[])(FILE *, const ht_curve *, size_t) = {put_backdrop, put_range,
                                                                       put_line};
    const ht_scale across = ht_scale_across(chart);
    const ht_scale up = ht_scale_up(chart);
    fprintf(stream, "%sname = ", ht_embedded_text("scripts/gnuplot/head.gp"));
    put_text(stream, name);
    fprintf(stream, "\nformats = \"%s\"\nbottom = %.15g\nspike_ratio = %d\n", formats, up.low,
            SPIKE_RATIO);
    put_frame(stream, chart, &across, &up);
    put_axis(stream, 'x', &chart->x, &across);
    if (chart->x_names.count) {
        put_x_names(stream, &chart->x_names);
    }
    put_axis(stream, 'y', &chart->y, &up);
    if (!chart->curve_count) {
        fputs(ht_embedded_text("scripts/gnuplot/empty.gp"), stream);
    }
    fputs("\nplot \\\n", stream);
    for (size_t layer = 0; layer < HT_LENGTH(layers); layer++) {
        for (size_t index = 0; index < chart->curve_count; index++) {
            layers[layer](stream, &chart->curves[index], index);
        }
    }
    /* gnuplot refuses to plot nothing. */
    fputs("    bottom with lines linetype nodraw notitle\nunset output\n}\n", stream);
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
}
