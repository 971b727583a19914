#include "harness/report/charts/stack.h"

#include <math.h>
#include <stdlib.h>

/* Of the lowest `part_count` parts; with one more than there are, the unknown rest too. */
static double height_of(const ht_slice *slice, size_t part_count) {
    double height = 0;
    bool has_unknown = false;
    for (size_t part = 0; part < part_count && part < HT_PART_COUNT; part++) {
        height += fmax(slice->parts[part], 0);
        has_unknown = has_unknown || isnan(slice->parts[part]);
    }
    return part_count > HT_PART_COUNT && has_unknown ? fmax(height, slice->whole) : height;
}

static void add_layer(ht_chart *chart, const char *name, uint32_t colour, const ht_slice *slices,
                      size_t count, size_t part_count) {
    ht_point *points = ht_allocate(count, sizeof *points);
    for (size_t index = 0; index < count; index++) {
        const double height = height_of(&slices[index], part_count);
        points[index] = (ht_point){slices[index].x, height, height, height, slices[index].x};
    }
    ht_chart_add_curve(chart, HT_LAYER, name, (ht_line_style){colour, NULL}, points, count);
}

double ht_add_stack(ht_chart *chart, const ht_part parts[HT_PART_COUNT], const ht_slice *slices,
                    size_t count, const char *rest) {
    bool is_known[HT_PART_COUNT] = {false};
    bool has_rest = false;
    double highest = 0;
    for (const ht_slice *slice = slices; slice < slices + count; slice++) {
        for (size_t part = 0; part < HT_PART_COUNT; part++) {
            is_known[part] = is_known[part] || !isnan(slice->parts[part]);
        }
        has_rest =
            has_rest || height_of(slice, HT_PART_COUNT + 1) > height_of(slice, HT_PART_COUNT);
        highest = fmax(highest, height_of(slice, HT_PART_COUNT + 1));
    }
    if (has_rest) {
        add_layer(chart, rest ? rest : "unknown", 0x999999, slices, count, HT_PART_COUNT + 1);
    }
    ht_str96 unknown = {""};
    for (size_t part = HT_PART_COUNT; part--;) {
        if (is_known[part]) {
            add_layer(chart, parts[part].name, parts[part].colour, slices, count, part + 1);
        } else if (parts[part].name) {
            ht_text_append(unknown.text, sizeof unknown.text, "%s%s", *unknown.text ? ", " : "",
                           parts[part].name);
        }
    }
    if (*unknown.text && !rest) {
        ht_texts_add(&chart->notes, "Unknown: %s.", unknown.text);
    }
    return highest;
}
