#include "harness/report/gnuplot/labels.h"

#include "base/formats/terminal.h"
#include "harness/report/gnuplot/plot_size.h"
#include "harness/report/gnuplot/script_text.h"
#include "harness/report/tables/short_name.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In pixels. */
enum { CROWDED_LABEL_GAP = 40 };
static const int MARK_GAP = 5;
static const int DOT_RADIUS = 6;
static const int BAR_RADIUS = 5;
static const int LINE_HEIGHT = 14;

static double note_width(const char *text) {
    return (double)ht_terminal_width_of(text) * HT_NOTE_LETTER;
}

/* Of many marks, only those that are named get a whole line, and the rest a notch. */
size_t ht_put_marks(FILE *stream, const ht_chart *chart, const ht_scale *across) {
    const bool is_crowded = chart->mark_count > HT_MOST_FULL_MARKS;
    const size_t most_rows = is_crowded ? 1 : HT_MOST_FULL_MARKS;
    double taken_to[HT_MOST_FULL_MARKS] = {0};
    double last_place = -INFINITY;
    size_t rows = 0;
    for (size_t index = 0; index < chart->mark_count; index++) {
        const ht_mark *mark = &chart->marks[index];
        const double place = ht_scale_share(across, &chart->x, mark->x) * HT_PLOT_WIDTH;
        if (mark->to > mark->from) {
            fprintf(stream,
                    "set object rectangle from %.15g, graph 0 to %.15g, graph 1 behind fillcolor "
                    "rgb span_colour fillstyle solid border rgb \"white\"\n",
                    mark->from, mark->to);
        }
        if (!(place >= 0 && place <= HT_PLOT_WIDTH) ||
            (is_crowded && place > last_place && place < last_place + MARK_GAP)) {
            continue;
        }
        last_place = place;
        const double width = note_width(mark->label);
        const double start = fmax(0, fmin(place - width / 2, HT_PLOT_WIDTH - width));
        size_t row = 0;
        while (row < most_rows && start < taken_to[row]) {
            row++;
        }
        if (!(mark->to > mark->from)) {
            fprintf(stream, "set arrow from %.15g, graph %s to %.15g, graph 1 arrowstyle 1\n",
                    mark->x, is_crowded && row == most_rows ? "0.98" : "0", mark->x);
        }
        if (row < most_rows) {
            taken_to[row] = start + width + (is_crowded ? CROWDED_LABEL_GAP : HT_NOTE_LETTER);
            rows = row + 1 > rows ? row + 1 : rows;
            fputs("set label ", stream);
            ht_put_gnuplot_text(stream, mark->label);
            fprintf(stream, " at graph %.4f, graph %.4f center font note_font\n",
                    (start + width / 2) / HT_PLOT_WIDTH,
                    1 + ((double)row + 0.6) * HT_NOTE_ROW / HT_PLOT_HEIGHT);
        }
    }
    return rows;
}

static bool is_dark(uint32_t colour) {
    return 299 * (colour >> 16) + 587 * (colour >> 8 & 0xFFU) + 114 * (colour & 0xFFU) < 135000;
}

static void put_caption(FILE *stream, const ht_caption *caption, size_t columns, double height) {
    ht_texts parts = {0};
    ht_texts lines = {0};
    ht_texts_split(&parts, caption->text, '\n');
    for (size_t index = 0; index < parts.count; index++) {
        ht_wrap(&lines, parts.items[index], columns);
    }
    const bool fits = (double)lines.count * LINE_HEIGHT <= height;
    for (size_t index = 0; fits && index < lines.count; index++) {
        const double rise = ((double)(lines.count - 1) / 2 - (double)index) * LINE_HEIGHT / height;
        fputs("set label ", stream);
        ht_put_gnuplot_text(stream, lines.items[index]);
        fprintf(stream, " at %zu, %.4f center front font note_font textcolor rgb \"%s\"\n",
                caption->column, (double)caption->row + rise,
                is_dark(caption->background) ? "white" : "black");
    }
    ht_texts_free(&lines);
    ht_texts_free(&parts);
}

void ht_put_captions(FILE *stream, const ht_chart *chart) {
    enum { FEWEST_COLUMNS = 4 };
    if (!chart->x_names.count || !chart->y_names.count) {
        return;
    }
    const size_t columns = HT_PLOT_WIDTH / chart->x_names.count / HT_NOTE_LETTER;
    for (size_t index = 0; columns >= FEWEST_COLUMNS && index < chart->caption_count; index++) {
        put_caption(stream, &chart->captions[index], columns,
                    HT_PLOT_HEIGHT / (double)chart->y_names.count);
    }
}

void ht_put_box_names(FILE *stream, const ht_chart *chart, const ht_scale *across) {
    static const int FEWEST_COLUMNS = 5;
    static const int INSET = 3;
    for (const ht_box *box = chart->boxes; box && box < chart->boxes + chart->box_count; box++) {
        const double left = ht_scale_share(across, &chart->x, box->from) * HT_BOXES_WIDTH + INSET;
        const double right = ht_scale_share(across, &chart->x, box->to) * HT_BOXES_WIDTH - INSET;
        if (right - left < FEWEST_COLUMNS * HT_NOTE_LETTER) {
            continue;
        }
        char *name = ht_shorten_name(box->name, (size_t)((right - left) / HT_NOTE_LETTER));
        fputs("set label ", stream);
        ht_put_gnuplot_text(stream, name);
        fprintf(stream, " at graph %.5f, first %zu.5 front font note_font textcolor rgb \"%s\"\n",
                left / HT_BOXES_WIDTH, box->row, is_dark(box->colour) ? "white" : "black");
        free(name);
    }
}

static bool is_named(const ht_curve *curve) {
    return curve->kind == HT_PLACE || curve->kind == HT_CALLOUT;
}

/* In pixels from the plot's bottom left. */
typedef struct {
    double left;
    double bottom;
    double right;
    double top;
} box;

static bool is_free(box wanted, const box *taken, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (wanted.left < taken[index].right && taken[index].left < wanted.right &&
            wanted.bottom < taken[index].top && taken[index].bottom < wanted.top) {
            return false;
        }
    }
    return wanted.left >= 0 && wanted.right <= HT_PLOT_WIDTH && wanted.bottom >= 0 &&
           wanted.top <= HT_PLOT_HEIGHT + LINE_HEIGHT;
}

/* Sets `*name` to the room that it takes. */
static ht_offset find_room(box dot, double width, const box *taken, size_t count, box *name) {
    static const struct {
        ht_offset offset;
        double share_to_left;
    } sides[] = {{{true, "left", 10, 0}, 0},     {{true, "right", -10, 0}, 1},
                 {{true, "left", 8, 9}, 0},      {{true, "left", 8, -9}, 0},
                 {{true, "right", -8, 9}, 1},    {{true, "right", -8, -9}, 1},
                 {{true, "center", 0, 15}, 0.5}, {{true, "center", 0, -15}, 0.5},
                 {{true, "left", 8, 18}, 0},     {{true, "left", 8, -18}, 0},
                 {{true, "right", -8, 18}, 1},   {{true, "right", -8, -18}, 1}};
    for (size_t side = 0; side < HT_LENGTH(sides); side++) {
        const double left =
            dot.left + DOT_RADIUS + sides[side].offset.right - sides[side].share_to_left * width;
        const double bottom = dot.bottom + DOT_RADIUS + sides[side].offset.up - LINE_HEIGHT / 2.0;
        const box wanted = {left, bottom, left + width, bottom + LINE_HEIGHT};
        if (is_free(wanted, taken, count)) {
            *name = wanted;
            return sides[side].offset;
        }
    }
    return (ht_offset){0};
}

/* A name keeps off dots, bars, upright limits and other names. */
ht_offset *ht_name_offsets(const ht_chart *chart) {
    const size_t count = chart->curve_count;
    const ht_scale across = ht_scale_across(chart);
    const ht_scale up = ht_scale_up(chart);
    ht_offset *offsets = ht_allocate(count, sizeof *offsets);
    box *dots = ht_allocate(3 * count, sizeof *dots);
    box *names = dots + count;
    box *bars = names + count;
    for (size_t index = 0; index < count; index++) {
        const ht_point *point = chart->curves[index].points;
        const double x = ht_scale_share(&across, &chart->x, point->x) * HT_PLOT_WIDTH;
        const double y = fmin(ht_scale_share(&up, &chart->y, point->y), 1) * HT_PLOT_HEIGHT;
        if (is_named(&chart->curves[index])) {
            dots[index] = (box){x - DOT_RADIUS, y - DOT_RADIUS, x + DOT_RADIUS, y + DOT_RADIUS};
            bars[index] =
                (box){x - BAR_RADIUS, ht_scale_share(&up, &chart->y, point->low) * HT_PLOT_HEIGHT,
                      x + BAR_RADIUS, ht_scale_share(&up, &chart->y, point->high) * HT_PLOT_HEIGHT};
        } else if (chart->curves[index].kind == HT_UPRIGHT) {
            bars[index] = (box){x, 0, x, HT_PLOT_HEIGHT};
        }
    }
    for (size_t index = 0; index < count; index++) {
        const ht_curve *curve = &chart->curves[index];
        if (is_named(curve)) {
            const double width = curve->kind == HT_CALLOUT ? note_width(ht_callout_name(curve).text)
                                                           : note_width(curve->label);
            offsets[index] = find_room(dots[index], width, dots, 3 * count, &names[index]);
        }
    }
    free(dots);
    return offsets;
}
