#include "harness/report/charts/recording_overlay.h"

#include "allocators/internal/sizes.h"

#include <stdlib.h>

enum { MOST_POINTS = 1000 };

typedef double tick_reader(const ht_profile_tick *tick);

static double calls_in(const ht_profile_tick *tick) {
    return (double)(tick->allocations + tick->reallocs);
}

static double peak_in(const ht_profile_tick *tick) {
    return (double)tick->peak_bytes;
}

/* A point stands for the highest of its frames, so that no spike is lost. */
static void add_play(ht_chart *chart, const ht_profile *profile, tick_reader *read,
                     const char *label, ht_line_style style) {
    const size_t frames = ht_profile_play_ticks(profile);
    const size_t count = ht_min(frames, MOST_POINTS);
    ht_point *points = ht_allocate(count, sizeof *points);
    double *values = ht_allocate(frames, sizeof *values);
    for (size_t frame = 0; frame < frames; frame++) {
        const double x = (double)(profile->first_play + frame);
        const double y = read(&profile->ticks[profile->first_play + frame]);
        values[frame] = y;
        ht_point *point = &points[frame * count / frames];
        *point = y >= point->y ? (ht_point){x, y, y, y, x} : *point;
    }
    ht_chart_add_curve(chart, HT_LINE, label, style, points, count);
    if (count) {
        ht_chart_assign(chart, chart->curve_count - 1, NULL);
        ht_curve_keep_ticks(&chart->curves[chart->curve_count - 1],
                            (ht_tick_values){profile->first_play, 1, frames, values});
    }
    free(values);
}

bool ht_recording_figures(const ht_profile *const profiles[2], ht_figure_sink sink, void *context,
                          ht_error *error) {
    static const struct {
        const char *name;
        const char *title;
        ht_axis axis;
        tick_reader *read;
    } kinds[] = {
        {"allocations",
         "Allocations in each frame",
         {"allocations and reallocs", HT_OPTION_COUNT, false, 0},
         calls_in},
        {"live",
         "The most live bytes in each frame",
         {"live bytes", HT_OPTION_BYTES, false, 0},
         peak_in},
    };
    const bool have_frames = profiles[0]->has_frames && profiles[1]->has_frames;
    const ht_axis frames = {"frame", HT_OPTION_COUNT, false,
                            (double)ht_max(profiles[0]->last_play, profiles[1]->last_play)};
    bool is_taken = true;
    for (size_t kind = 0; have_frames && is_taken && kind < HT_LENGTH(kinds); kind++) {
        ht_chart chart = ht_chart_make(kinds[kind].title, frames, kinds[kind].axis);
        add_play(&chart, profiles[0], kinds[kind].read, "base", (ht_line_style){0x777777, NULL});
        add_play(&chart, profiles[1], kinds[kind].read, "new", (ht_line_style){0xd55e00, "8,4"});
        is_taken = sink(&(ht_figure){HT_FIGURE_TIMELINE, kinds[kind].name, NULL, &chart, false},
                        context, error);
        ht_chart_free(&chart);
    }
    return is_taken;
}
