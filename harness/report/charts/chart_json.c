#include "harness/report/charts/chart_json.h"

#include "base/formats/json.h"
#include "harness/report/description/scale.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Shares have six decimals in a series, so this keeps them exact. */
#define FRACTION_SCALE 1e6

/* Doubles hold every whole number up to here. */
#define LARGEST_WHOLE 0x1p52

static const char *const kind_names[] = {
    [HT_AREA] = "area",        [HT_LINE] = "line",           [HT_THIN_LINE] = "thin",
    [HT_LIMIT] = "limit",      [HT_INTERVALS] = "intervals", [HT_PLACE] = "place",
    [HT_GUIDE] = "guide",      [HT_UPRIGHT] = "upright",     [HT_LAYER] = "layer",
    [HT_EVENTS] = "events",    [HT_CALLOUT] = "callout",     [HT_READING] = "reading",
    [HT_DOTTED_LINE] = "line", [HT_RINGS] = "rings"};

static const char *unit_name(uint32_t unit) {
    switch (unit) {
    case HT_OPTION_BYTES:
        return "bytes";
    case HT_OPTION_TIME:
        return "time";
    case HT_OPTION_SHARE:
        return "share";
    case HT_NINES:
        return "nines";
    default:
        return "count";
    }
}

static json_t *axis_json(const ht_axis *axis, ht_scale scale, const ht_texts *names) {
    json_t *json =
        json_pack("{s:o, s:s, s:{s:o, s:o, s:b}, s:[]}", "title", ht_json_from_text(axis->title),
                  "unit", unit_name(axis->unit), "scale", "low", ht_json_from_number(scale.low),
                  "high", ht_json_from_number(scale.high), "isLog", axis->is_log, "names");
    for (size_t index = 0; index < names->count; index++) {
        json_array_append_new(json_object_get(json, "names"),
                              ht_json_from_text(names->items[index]));
    }
    return json;
}

/* Each value as a whole step from the last known one. A browser reads one text far faster than a
 * JSON array, and only if the curve is shown. */
static json_t *ticks_json(const ht_tick_values *ticks) {
    double scale = 1;
    for (size_t index = 0; index < ticks->count; index++) {
        scale =
            fabs(ticks->values[index] - round(ticks->values[index])) > 0 ? FRACTION_SCALE : scale;
    }
    char *steps = NULL;
    size_t length = 0;
    FILE *buffer = open_memstream(&steps, &length);
    if (!buffer) {
        abort();
    }
    long long last = 0;
    for (size_t index = 0; index < ticks->count; index++) {
        const double value = round(ticks->values[index] * scale);
        fputs(index ? "," : "", buffer);
        if (fabs(value) < LARGEST_WHOLE) {
            fprintf(buffer, "%lld", (long long)value - last);
            last = (long long)value;
        }
    }
    fclose(buffer);
    json_t *json = json_pack("{s:I, s:I, s:f, s:s}", "first", (json_int_t)ticks->first_tick,
                             "stride", (json_int_t)ticks->stride, "scale", scale, "steps", steps);
    free(steps);
    return json;
}

static json_t *styled(json_t *json, ht_line_style style) {
    json_object_set_new(json, "colour", json_sprintf("#%06x", style.colour));
    ht_json_set_text(json, "dashes", style.dashes ? style.dashes : "");
    return json;
}

static json_t *curve_json(const ht_curve *curve) {
    json_t *json =
        styled(json_pack("{s:s, s:[]}", "kind", kind_names[curve->kind], "points"), curve->style);
    ht_json_set_text(json, "label", curve->label);
    ht_json_set_text(json, "backend", curve->backend);
    if (curve->kind == HT_CALLOUT) {
        ht_json_set_text(json, "name", ht_callout_name(curve).text);
    }
    char *words = ht_off_scale_words(curve);
    ht_json_set_text(json, "offScale", words);
    free(words);
    if (curve->ticks.values) {
        json_object_set_new(json, "ticks", ticks_json(&curve->ticks));
        return json;
    }
    for (const ht_point *point = curve->points; point && point < curve->points + curve->count;
         point++) {
        json_array_append_new(
            json_object_get(json, "points"),
            json_pack("[o, o, o, o]", ht_json_from_number(point->x), ht_json_from_number(point->y),
                      ht_json_from_number(point->low), ht_json_from_number(point->high)));
    }
    return json;
}

/* A curve across the ticks is of use only with all of its values. */
static bool suits_a_page(const ht_chart *chart) {
    bool has_figures = false;
    for (size_t index = 0; index < chart->curve_count + chart->page_curve_count; index++) {
        const ht_curve *curve = ht_curve_at(chart, index);
        const bool is_whole = curve->ticks.values || curve->kind == HT_PLACE ||
                              curve->kind == HT_INTERVALS ||
                              (curve->kind == HT_LINE && chart->x.unit == HT_NINES);
        if (!kind_names[curve->kind] ||
            (!is_whole && (curve->kind == HT_LINE || curve->kind == HT_LAYER))) {
            return false;
        }
        has_figures = has_figures || is_whole;
    }
    return has_figures;
}

static json_t *mark_json(const ht_mark *mark) {
    return styled(json_pack("{s:o, s:o, s:o, s:o}", "label", ht_json_from_text(mark->label), "x",
                            ht_json_from_number(mark->x), "from", ht_json_from_number(mark->from),
                            "to", ht_json_from_number(mark->to)),
                  mark->to > mark->from ? ht_span_style : ht_mark_style);
}

static json_t *rules_json(const ht_chart *chart) {
    json_t *json = json_object();
    ht_json_set_number(json, "spikeRatio", HT_SPIKE_RATIO);
    ht_json_set_number(json, "mostFullMarks", HT_MOST_FULL_MARKS);
    ht_json_set_number(json, "flatteningRatio", HT_FLATTENING_RATIO);
    ht_json_set_number(json, "logFlatteningRatio", HT_LOG_FLATTENING_RATIO);
    ht_json_set_number(json, "runawayRatio", chart->contains_runaways ? HT_RUNAWAY_RATIO : 0);
    ht_json_set_number(json, "linesToARunaway", HT_LINES_TO_A_RUNAWAY);
    return json;
}

json_t *ht_chart_json(const ht_chart *chart) {
    if (!suits_a_page(chart)) {
        return NULL;
    }
    json_t *curves = json_array();
    json_t *backends = json_array();
    for (size_t index = 0; index < chart->curve_count + chart->page_curve_count; index++) {
        const ht_curve *curve = ht_curve_at(chart, index);
        if (curve->count || curve->ticks.values) {
            json_array_append_new(curves, curve_json(curve));
        }
        if (curve->backend && index < chart->curve_count) {
            json_array_append_new(backends, ht_json_from_text(curve->backend));
        }
    }
    json_t *marks = json_array();
    for (const ht_mark *mark = chart->marks; mark && mark < chart->marks + chart->mark_count;
         mark++) {
        json_array_append_new(marks, mark_json(mark));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "x",
                     axis_json(&chart->x, ht_scale_across(chart), &chart->x_names), "y",
                     axis_json(&chart->y, ht_scale_up(chart), &chart->y_names), "curves", curves,
                     "backends", backends, "marks", marks, "rules", rules_json(chart));
}
