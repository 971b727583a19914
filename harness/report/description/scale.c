#include "harness/report/description/scale.h"

#include "base/quantity.h"

#include <math.h>

#define HEADROOM 1.04
#define LOG_HEADROOM 1.2
#define CLOSE_HEADROOM 1.1
#define CLOSE_RATIO 3
#define BUBBLE_ROOM 1.5

typedef struct {
    double size;
    const char *name;
} unit;

static unit unit_for(uint32_t type, double value) {
    static const char *const bytes[] = {" B", " KiB", " MiB", " GiB", " TiB"};
    static const char *const times[] = {" ns", " us", " ms", " s"};
    if (type != HT_OPTION_BYTES && type != HT_OPTION_TIME) {
        return type == HT_OPTION_SHARE ? (unit){0.01, "%"} : (unit){1, ""};
    }
    const bool is_bytes = type == HT_OPTION_BYTES;
    const double base = is_bytes ? 1024 : 1000;
    const size_t last = (is_bytes ? HT_LENGTH(bytes) : HT_LENGTH(times)) - 1;
    size_t power = 0;
    double size = 1;
    for (; power < last && value >= size * base; power++) {
        size *= base;
    }
    return (unit){size, is_bytes ? bytes[power] : times[power]};
}

static void add_step(ht_scale *scale, uint32_t type, double value, unit shown) {
    if (scale->step_count < HT_MOST_STEPS) {
        scale->steps[scale->step_count] = value;
        scale->labels[scale->step_count++] =
            type == HT_OPTION_COUNT ? ht_show_count(value)
                                    : ht_str96_format("%g%s", value / shown.size, shown.name);
    }
}

static ht_scale even_scale(uint32_t type, double low, double high) {
    ht_scale scale = {.low = low, .high = high};
    const unit shown = unit_for(type, high);
    const double least_step = (high - low) / shown.size / 7;
    const double decade = pow(10, floor(log10(least_step)));
    const double ratio = least_step / decade;
    double step = shown.size * decade * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    step = type == HT_OPTION_SHARE ? step : fmax(step, 1);
    for (int index = (int)ceil(low / step); index * step <= high * (1 + 1e-9); index++) {
        add_step(&scale, type, index * step, shown);
    }
    return scale;
}

/* Round values in rising order from 1: powers of two for bytes, and else 1, 2, 5, 10 and so on. */
static double rung(uint32_t type, int index) {
    static const double leads[] = {1, 2, 5};
    const int decade = index / 3;
    return type == HT_OPTION_BYTES ? ldexp(1, index) : leads[index % 3] * pow(10, decade);
}

static ht_scale log_scale(uint32_t type, double low, double high) {
    int first = 0;
    while (rung(type, first + 1) * HEADROOM <= low) {
        first++;
    }
    int last = first + 1;
    while (rung(type, last) < high * HEADROOM) {
        last++;
    }
    int stride = 1;
    while ((last - first) / stride >= HT_MOST_STEPS - 1) {
        stride = type == HT_OPTION_BYTES ? stride + 1 : stride / 3 * 3 + 3;
    }
    ht_scale scale = {.low = rung(type, first), .high = rung(type, last)};
    /* With steps to spare, the ends need not be round, and the data gets the room. */
    if (last - first > 3) {
        scale.low = fmax(scale.low, low / LOG_HEADROOM);
        scale.high = fmin(scale.high, high * LOG_HEADROOM);
    }
    for (int index = first; index <= last; index++) {
        if (index % stride == 0 && rung(type, index) >= scale.low &&
            rung(type, index) <= scale.high) {
            add_step(&scale, type, rung(type, index), unit_for(type, rung(type, index)));
        }
    }
    return scale;
}

typedef struct {
    double least; /* above zero; infinite if nothing is */
    double most;
    bool has_places;
} extent;

static bool has_places(const ht_chart *chart) {
    for (size_t index = 0; index < chart->curve_count; index++) {
        if (chart->curves[index].kind == HT_PLACE) {
            return true;
        }
    }
    return false;
}

static void stretch(extent *seen, double value) {
    seen->least = value > 0 ? fmin(seen->least, value) : seen->least;
    seen->most = fmax(seen->most, value);
}

static ht_scale scale_for(const ht_axis *axis, extent seen, double low, double headroom) {
    const double most = axis->most > 0 ? axis->most : seen.most;
    /* Places that lie close would huddle between two rungs. */
    if (axis->is_log && seen.has_places && most >= seen.least && most < CLOSE_RATIO * seen.least) {
        return even_scale(axis->unit, seen.least / CLOSE_HEADROOM, most * CLOSE_HEADROOM);
    }
    if (axis->is_log) {
        return log_scale(axis->unit, isfinite(seen.least) ? seen.least : 1, most);
    }
    const double high = most > low ? most * headroom : low + 1;
    return even_scale(axis->unit, low,
                      axis->unit == HT_OPTION_SHARE ? fmin(fmax(high, 0.01), 1) : high);
}

static ht_scale nines_scale(double most) {
    static const char *const labels[] = {"median", "90%",     "99%",     "99.9%",
                                         "99.99%", "99.999%", "99.9999%"};
    ht_scale scale = {.low = log10(2), .high = fmax(most, 1)};
    for (size_t nines = 0; nines < HT_LENGTH(labels) && (double)nines <= scale.high + 1e-9;
         nines++) {
        scale.steps[scale.step_count] = fmax((double)nines, scale.low);
        scale.labels[scale.step_count++] = ht_str96_format("%s", labels[nines]);
    }
    return scale;
}

ht_scale ht_scale_across(const ht_chart *chart) {
    if (chart->x_names.count) {
        return (ht_scale){.low = -0.5, .high = (double)chart->x_names.count - 0.5};
    }
    extent seen = {INFINITY, 0, has_places(chart)};
    double headroom = 1;
    /* Backends share their x, so one scale serves whichever a page shows. Places do not. */
    const size_t count = chart->curve_count + (seen.has_places ? 0 : chart->page_curve_count);
    for (size_t index = 0; index < count; index++) {
        const ht_curve *curve = ht_curve_at(chart, index);
        headroom = curve->kind == HT_INTERVALS || curve->kind == HT_PLACE ? HEADROOM : headroom;
        for (size_t point = 0; point < curve->count; point++) {
            const double room = curve->kind == HT_BUBBLES ? BUBBLE_ROOM : 1;
            stretch(&seen, curve->points[point].x / room);
            stretch(&seen, curve->points[point].x * room);
        }
    }
    return chart->x.unit == HT_NINES ? nines_scale(seen.most)
                                     : scale_for(&chart->x, seen, chart->first_x, headroom);
}

ht_scale ht_scale_up(const ht_chart *chart) {
    if (chart->box_count) {
        return (ht_scale){.high = (double)ht_box_rows(chart)};
    }
    if (chart->y_names.count) {
        return (ht_scale){.low = -0.5, .high = (double)chart->y_names.count - 0.5};
    }
    extent seen = {INFINITY, 0, has_places(chart)};
    for (size_t index = 0; index < chart->curve_count; index++) {
        const ht_curve *curve = &chart->curves[index];
        for (size_t point = 0; point < curve->count; point++) {
            stretch(&seen, curve->points[point].low);
            stretch(&seen, curve->points[point].high);
        }
    }
    return scale_for(&chart->y, seen, 0, HEADROOM);
}

double ht_scale_share(const ht_scale *scale, const ht_axis *axis, double value) {
    return axis->is_log ? log(fmax(value, scale->low) / scale->low) / log(scale->high / scale->low)
                        : (value - scale->low) / (scale->high - scale->low);
}

static bool is_backend_line(const ht_curve *curve) {
    return curve->kind == HT_LINE || curve->kind == HT_GUIDE;
}

void ht_contain_runaways(ht_chart *chart) {
    double floor_peak = 0;
    double leanest = INFINITY;
    size_t line_count = 0;
    for (size_t index = 0; index < chart->curve_count; index++) {
        const double peak = ht_curve_peak(&chart->curves[index]);
        if (chart->curves[index].kind == HT_AREA) {
            floor_peak = fmax(floor_peak, peak);
        } else if (is_backend_line(&chart->curves[index])) {
            leanest = peak > 0 ? fmin(leanest, peak) : leanest;
            line_count++;
        }
    }
    double highest_kept = fmax(isfinite(leanest) ? leanest : 0, floor_peak);
    size_t runaway_count = 0;
    /* Each curve that is kept may bring another within reach. */
    for (size_t round = 0; round < chart->curve_count; round++) {
        runaway_count = 0;
        for (size_t index = 0; index < chart->curve_count; index++) {
            const double peak = ht_curve_peak(&chart->curves[index]);
            const bool is_runaway =
                is_backend_line(&chart->curves[index]) && peak > HT_RUNAWAY_RATIO * highest_kept;
            runaway_count += is_runaway;
            highest_kept = is_runaway ? highest_kept : fmax(highest_kept, peak);
        }
    }
    chart->contains_runaways = true;
    chart->y.is_log = runaway_count * HT_LINES_TO_A_RUNAWAY > line_count;
    chart->y.most = runaway_count && !chart->y.is_log ? highest_kept * 1.15 : 0;
}
