/* Allocations and live bytes, frame by frame and stacked by site. */
#include "base/quantity.h"
#include "base/statistics/quantile.h"
#include "harness/report/charts/profile_charts.h"
#include "harness/report/tables/site_tables.h"

#include <math.h>
#include <stdlib.h>

/* A scale this many times the usual height flattens a chart, and is cut to USUAL_HEADROOM. */
#define FLATTENING_RATIO 2.5
#define USUAL_HEADROOM 1.5
#define USUAL_RANK 0.97

/* As a share of the axis. */
#define SHORTEST_PHASE 0.0075

/* Up to this many bins are drawn as steps. More would only double the points. */
enum { MOST_STEPS = 200 };

static const ht_line_style outline_style = {0x333333, NULL};

/* Those from `first` up to `end`. */
typedef struct {
    size_t first;
    size_t end;
    size_t ticks; /* in each but perhaps the trace's last */
} bin_range;

typedef struct {
    const ht_profile *profile;
    bin_range bins;
    bool is_rate; /* allocations a tick, and not live bytes */
} timeline;

/* A phase that is too short to see gives its place to the next. */
static void mark_phases(ht_chart *chart, const ht_profile *profile) {
    const double shortest = SHORTEST_PHASE * (chart->x.most - chart->first_x);
    for (size_t index = 0; index < profile->phase_count; index++) {
        const double start = fmax((double)profile->phases[index].tick, chart->first_x);
        if (index + 1 == profile->phase_count ||
            (double)profile->phases[index + 1].tick > fmax(start + shortest, chart->first_x + 1)) {
            ht_chart_add_mark(chart, profile->phases[index].name, start);
        }
    }
}

ht_chart ht_start_frame_chart(const char *title, const ht_profile *profile, ht_axis y) {
    const ht_axis x = {profile->has_frames ? "frame" : "slice of the run", HT_OPTION_COUNT, false,
                       (double)profile->last_play};
    ht_chart chart = ht_chart_make(title, x, y);
    chart.first_x = profile->has_window ? (double)profile->first_play - 1 : 0;
    mark_phases(&chart, profile);
    if (!profile->has_frames) {
        ht_texts_add(&chart.notes, "The trace has no frames, so its ticks are slices of the run.");
    }
    return chart;
}

void ht_add_callout(ht_chart *chart, const ht_profile *profile, size_t tick, double y,
                    ht_line_style style, const char *what) {
    ht_point *point = ht_allocate(1, sizeof *point);
    *point = (ht_point){(double)tick, y, y, y, (double)tick};
    char *label = ht_format("%s: %s", ht_tick_name(profile, tick).text, what);
    ht_chart_add_curve(chart, HT_CALLOUT, label, style, point, 1);
    free(label);
}

static size_t last_tick_of(const timeline *shown, size_t bin) {
    const size_t last = (bin + 1) * shown->bins.ticks - 1;
    return last < shown->profile->last_tick ? last : shown->profile->last_tick;
}

/* The bins that lie wholly between tick `first` and the end of play. If there are too few to draw,
 * each tick is a bin, and no site's series fits. */
static timeline timeline_from(const ht_profile *profile, size_t first, bool is_rate) {
    const size_t ticks = profile->bin_ticks ? profile->bin_ticks : 1;
    const size_t end = profile->last_play == profile->last_tick ? profile->last_play / ticks + 1
                                                                : (profile->last_play + 1) / ticks;
    const bin_range whole = {(first + ticks - 1) / ticks, end, ticks};
    const bin_range single = {first, profile->last_play + 1, 1};
    return (timeline){profile, whole.end > whole.first + 1 ? whole : single, is_rate};
}

static size_t bin_count(const timeline *shown) {
    return shown->bins.end - shown->bins.first;
}

static double ticks_in(const timeline *shown, size_t bin) {
    return (double)(last_tick_of(shown, bin) + 1 - bin * shown->bins.ticks);
}

static double whole_in(const timeline *shown, size_t bin) {
    const size_t last = last_tick_of(shown, bin);
    double sum = 0;
    for (size_t tick = bin * shown->bins.ticks; tick <= last; tick++) {
        sum += (double)shown->profile->ticks[tick].allocations;
    }
    return shown->is_rate ? sum / ticks_in(shown, bin)
                          : (double)shown->profile->ticks[last].live_bytes;
}

static double part_in(const timeline *shown, const ht_site_series *series, size_t bin) {
    if (bin >= series->bin_count) {
        return 0;
    }
    return shown->is_rate ? (double)series->bins[bin].allocations / ticks_in(shown, bin)
                          : (double)series->bins[bin].live_bytes;
}

static void add_curve(ht_chart *chart, const timeline *shown, ht_curve_kind kind, const char *label,
                      ht_line_style style, const double *heights) {
    const bool is_stepped = bin_count(shown) <= MOST_STEPS;
    ht_point *points = ht_allocate(2 * bin_count(shown), sizeof *points);
    size_t count = 0;
    for (size_t bin = shown->bins.first; bin < shown->bins.end; bin++) {
        const double y = heights[bin - shown->bins.first];
        const double left = fmax((double)(bin * shown->bins.ticks) - 0.5, chart->first_x);
        const double right = fmin((double)last_tick_of(shown, bin) + 0.5, chart->x.most);
        const double x = is_stepped ? left : (left + right) / 2;
        points[count++] = (ht_point){x, y, y, y, x};
        if (is_stepped) {
            points[count++] = (ht_point){right, y, y, y, right};
        }
    }
    ht_chart_add_curve(chart, kind, label, style, points, count);
}

/* `floors` are the tops of the layer below. */
static void add_layer(ht_chart *chart, const timeline *shown, const char *label,
                      ht_line_style style, const double *tops, const double *floors) {
    double *heights = ht_allocate(bin_count(shown), sizeof *heights);
    for (size_t at = 0; at < bin_count(shown); at++) {
        heights[at] = fmax(tops[at] - floors[at], 0);
    }
    add_curve(chart, shown, HT_LAYER, label, style, tops);
    ht_curve_keep_ticks(&chart->curves[chart->curve_count - 1],
                        (ht_tick_values){shown->bins.first * shown->bins.ticks, shown->bins.ticks,
                                         bin_count(shown), heights});
    free(heights);
}

/* The figure of each single tick from `first`, which bins would hide. Free its values. */
static ht_tick_values single_ticks(const timeline *shown, size_t first) {
    const size_t count = shown->profile->last_play + 1 - first;
    double *values = ht_allocate(count, sizeof *values);
    for (size_t at = 0; at < count; at++) {
        const ht_profile_tick *tick = &shown->profile->ticks[first + at];
        values[at] = (double)(shown->is_rate ? tick->allocations : tick->peak_bytes);
    }
    return (ht_tick_values){first, 1, count, values};
}

/* Returns the height of the whole in each bin, to free. */
static double *add_layers(ht_chart *chart, const timeline *shown, const ht_site_palette *palette,
                          const ht_leading_sites *leaders) {
    const size_t count = bin_count(shown);
    const size_t layers = shown->bins.ticks == shown->profile->bin_ticks ? leaders->count : 0;
    double *wholes = ht_allocate(count, sizeof *wholes);
    double *tops = ht_allocate((layers + 1) * count, sizeof *tops);
    for (size_t layer = 0; layer < layers; layer++) {
        const ht_site_series *series = ht_series_of_site(shown->profile, leaders->sites[layer]);
        for (size_t at = 0; at < count; at++) {
            tops[(layer + 1) * count + at] =
                tops[layer * count + at] + part_in(shown, series, shown->bins.first + at);
        }
    }
    bool has_rest = !layers;
    for (size_t at = 0; at < count; at++) {
        wholes[at] = whole_in(shown, shown->bins.first + at);
        has_rest = has_rest || wholes[at] > tops[layers * count + at] * (1 + 1e-9);
    }
    if (has_rest) {
        add_layer(chart, shown, layers ? "other sites" : "all sites",
                  ht_site_style(palette, HT_OTHER_SITES), wholes, tops + layers * count);
    }
    for (size_t layer = layers; layer--;) {
        char *label = ht_site_label(shown->profile, leaders->sites[layer]);
        add_layer(chart, shown, label, ht_site_style(palette, leaders->sites[layer]),
                  tops + (layer + 1) * count, tops + layer * count);
        free(label);
    }
    free(tops);
    return wholes;
}

static double highest_of(const double *values, size_t count) {
    double highest = 0;
    for (size_t index = 0; index < count; index++) {
        highest = fmax(highest, values[index]);
    }
    return highest;
}

/* One tick is too thin to see, and a bin's mean hides it. */
static void name_burst(ht_chart *chart, const ht_profile *profile, double least) {
    size_t busiest = profile->first_play;
    for (size_t tick = busiest; tick <= profile->last_play; tick++) {
        if (profile->ticks[tick].allocations > profile->ticks[busiest].allocations) {
            busiest = tick;
        }
    }
    const double count = (double)profile->ticks[busiest].allocations;
    if (count > least) {
        ht_add_callout(chart, profile, busiest, count, outline_style,
                       ht_str96_format("%s, the most%s", ht_show_count(count).text,
                                       count > chart->y.most ? " (off the scale)" : "")
                           .text);
    }
}

ht_chart ht_site_allocations_chart(const ht_profile *profile, const ht_site_palette *palette) {
    if (!profile->allocations || profile->last_play < profile->first_play) {
        return (ht_chart){0};
    }
    const timeline shown = timeline_from(profile, profile->first_play, true);
    ht_chart chart = ht_start_frame_chart(
        ht_str96_format("Allocations a %s, by site", ht_tick_word(profile)).text, profile,
        (ht_axis){"allocations", HT_OPTION_COUNT, false, 0});
    if (shown.bins.ticks > 1) {
        ht_texts_add(&chart.notes, "The layers are means of %s %ss.",
                     ht_show_count((double)shown.bins.ticks).text, ht_tick_word(profile));
    }
    if (profile->has_window) {
        ht_texts_add(&chart.notes, "What lies outside this window is left out.");
    } else if (profile->total_allocations > profile->allocations) {
        ht_texts_add(
            &chart.notes, "The %s allocations of start-up and shutdown are left out.",
            ht_show_count((double)(profile->total_allocations - profile->allocations)).text);
    }
    const size_t count = bin_count(&shown);
    double *wholes = add_layers(&chart, &shown, palette, &palette->by_allocations);
    const double usual = ht_select(wholes, count, (size_t)(USUAL_RANK * (double)count));
    const double highest = highest_of(wholes, count);
    chart.y.most =
        usual > 0 && highest > FLATTENING_RATIO * usual ? USUAL_HEADROOM * usual : highest;
    name_burst(&chart, profile, USUAL_HEADROOM * usual);
    const ht_tick_values all = single_ticks(&shown, profile->first_play);
    ht_chart_add_page_curve(&chart, shown.bins.ticks > 1 ? HT_THIN_LINE : HT_READING, "in all",
                            NULL, outline_style, all);
    free(all.values);
    free(wholes);
    return chart;
}

static void add_peaks(ht_chart *chart, const timeline *shown) {
    double *peaks = ht_allocate(bin_count(shown), sizeof *peaks);
    for (size_t bin = shown->bins.first; bin < shown->bins.end; bin++) {
        double *peak = &peaks[bin - shown->bins.first];
        for (size_t tick = bin * shown->bins.ticks; tick <= last_tick_of(shown, bin); tick++) {
            *peak = fmax(*peak, (double)shown->profile->ticks[tick].peak_bytes);
        }
    }
    add_curve(chart, shown, HT_THIN_LINE, "the peak", outline_style, peaks);
    const ht_tick_values all = single_ticks(shown, shown->bins.first * shown->bins.ticks);
    ht_curve_keep_ticks(&chart->curves[chart->curve_count - 1], all);
    free(all.values);
    free(peaks);
}

static void name_peak(ht_chart *chart, const ht_profile *profile, const ht_site_palette *palette) {
    const size_t site = palette->at_peak.count ? palette->at_peak.sites[0] : HT_OTHER_SITES;
    const bool is_one_site = palette->at_peak.count && profile->has_stacks &&
                             profile->sites[site].bytes_at_peak > profile->peak_bytes / 2;
    char *what = ht_format("peak of %s", ht_show_bytes((double)profile->peak_bytes).text);
    if (is_one_site) {
        char *label = ht_site_label(profile, site);
        ht_texts_add(&chart->notes, "%s holds %s at the peak.", label,
                     ht_show_bytes((double)profile->sites[site].bytes_at_peak).text);
        free(label);
    }
    ht_add_callout(chart, profile, profile->peak_tick, (double)profile->peak_bytes,
                   is_one_site ? ht_site_style(palette, site) : outline_style, what);
    free(what);
}

ht_chart ht_site_live_bytes_chart(const ht_profile *profile, const ht_site_palette *palette) {
    const size_t first = profile->has_window ? profile->first_play : 0;
    if (!profile->peak_bytes || profile->last_play <= first) {
        return (ht_chart){0};
    }
    const timeline shown = timeline_from(profile, first, false);
    ht_chart chart = ht_start_frame_chart("Live bytes, by site", profile,
                                          (ht_axis){"live bytes", HT_OPTION_BYTES, false, 0});
    ht_texts_add(&chart.notes,
                 "The layers are what is live as a %s ends. The line is the most within it.",
                 ht_tick_word(profile));
    double *wholes = add_layers(&chart, &shown, palette, &palette->by_live_bytes);
    const double highest = highest_of(wholes, bin_count(&shown));
    free(wholes);
    add_peaks(&chart, &shown);
    if (highest > 0 && (double)profile->peak_bytes > FLATTENING_RATIO * highest) {
        chart.y.most = USUAL_HEADROOM * highest;
    }
    if (profile->peak_tick >= first && profile->peak_tick <= profile->last_play) {
        name_peak(&chart, profile, palette);
    }
    return chart;
}
