/* A program's RSS, stacked by whose it is. */
#include "allocators/internal/sizes.h"
#include "base/memory.h"
#include "base/quantity.h"
#include "harness/profile/sites/ledger.h"
#include "harness/report/charts/profile_charts.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_POINTS = 300 };

/* clang-format off */
const ht_ledger_part ht_ledger_parts[HT_LEDGER_PART_COUNT] = {
    {"code and files", 0xBBBBBB}, {"stacks", 0x2A9D7C}, {"the graphics driver's mappings", 0xAA4499},
    {"script heap", 0x99DDCC}, {"mappings", 0xEEDD88}, {"live blocks", 0x77AADD},
    {"held by the malloc", 0xEE8866}, {"unexplained", 0x555555}};
/* clang-format on */

double ht_ledger_part_bytes(const ht_ledger *ledger, size_t part) {
    const double own = (double)ledger->mapped_bytes - (double)ledger->driver_bytes -
                       (double)ledger->script_heap_bytes;
    return (double[HT_LEDGER_PART_COUNT]){(double)ledger->file_bytes,
                                          (double)ledger->stack_bytes,
                                          (double)ledger->driver_bytes,
                                          (double)ledger->script_heap_bytes,
                                          fmax(own, 0),
                                          (double)ledger->live_bytes,
                                          (double)ledger->malloc_held_bytes,
                                          (double)ledger->unexplained_bytes}[part];
}

/* Of the lowest `count` parts. */
static double height_of(const ht_ledger *ledger, size_t count) {
    double height = 0;
    for (size_t part = 0; part < count; part++) {
        height += ht_ledger_part_bytes(ledger, part);
    }
    return height;
}

/* The frame between two readings in which, by the sites' count, most of the change came; or 0 if it
 * came little by little. A slope across such a frame would mislead. */
static size_t find_step(const ht_profile *profile, const ht_ledger_entry *from,
                        const ht_ledger_entry *to) {
    const double change = (double)to->recorded_bytes - (double)from->recorded_bytes;
    double before = (double)from->recorded_bytes;
    for (size_t tick = from->tick; tick <= to->tick && to->tick > from->tick + 1; tick++) {
        const double after =
            (double)(tick < to->tick ? profile->ticks[tick].live_bytes : to->recorded_bytes);
        if (change != 0 && (after - before) / change > 0.5) {
            return ht_max(tick, from->tick + 1);
        }
        before = after;
    }
    return 0;
}

static void add_point(ht_point *points, size_t *count, double x, double y) {
    if (!*count || x > points[*count - 1].x) {
        points[(*count)++] = (ht_point){x, y, y, y, x};
    }
}

/* Through the top of the lowest `part_count` parts. Free the points. */
static ht_point *trace_top(const ht_chart *chart, const ht_profile *profile, size_t part_count,
                           size_t *count) {
    const ht_ledger_entry *peak = ht_ledger_at_peak(profile);
    const ht_ledger_entry *last = ht_ledger_at_end(profile);
    const size_t stride = profile->ledger_count / MOST_POINTS + 1;
    ht_point *points = ht_allocate(3 * ((size_t)MOST_POINTS + 4), sizeof *points);
    const ht_ledger_entry *drawn = NULL;
    *count = 0;
    for (const ht_ledger_entry *entry = profile->ledger; entry <= last; entry++) {
        const double x = fmin((double)entry->tick, chart->x.most);
        const double y = height_of(&entry->parts, part_count);
        if (x >= chart->first_x &&
            ((size_t)(entry - profile->ledger) % stride == 0 || entry == peak || entry == last)) {
            *count -= (entry == peak || (entry == last && drawn != peak)) && *count &&
                      points[*count - 1].x == x;
            const double step = drawn ? (double)find_step(profile, drawn, entry) : 0;
            if (step > 0 && step <= x) {
                add_point(points, count, step - 1, height_of(&drawn->parts, part_count));
                add_point(points, count, step, y);
            }
            add_point(points, count, x, y);
            drawn = entry;
        }
    }
    if (drawn) {
        add_point(points, count, chart->x.most, height_of(&drawn->parts, part_count));
    }
    return points;
}

/* A part that is always empty is left out. */
static void add_layer(ht_chart *chart, const ht_profile *profile, size_t part) {
    size_t count = 0;
    ht_point *floors = trace_top(chart, profile, part, &count);
    ht_point *tops = trace_top(chart, profile, part + 1, &count);
    ht_tick_values ticks = {(size_t)tops->x, 1,
                            count > 1 ? (size_t)(tops[count - 1].x - tops->x) + 1 : 0, NULL};
    ticks.values = ht_allocate(ticks.count, sizeof(double));
    bool has_any = false;
    for (size_t index = 0, at = 0; index < ticks.count; index++) {
        const double x = tops->x + (double)index;
        at += x > tops[at + 1].x;
        const double share = (x - tops[at].x) / (tops[at + 1].x - tops[at].x);
        ticks.values[index] = round((1 - share) * (tops[at].y - floors[at].y) +
                                    share * (tops[at + 1].y - floors[at + 1].y));
        has_any |= ticks.values[index] > 0;
    }
    ht_chart_add_curve(chart, HT_LAYER, ht_ledger_parts[part].name,
                       (ht_line_style){ht_ledger_parts[part].colour, NULL}, tops,
                       has_any ? count : 0);
    if (has_any) {
        ht_curve_keep_ticks(&chart->curves[chart->curve_count - 1], ticks);
    }
    free(ticks.values);
    free(floors);
}

ht_chart ht_ledger_chart(const ht_profile *profile, const ht_site_palette *palette) {
    (void)palette;
    if (!profile->ledger_count) {
        return (ht_chart){0};
    }
    ht_chart chart = ht_start_frame_chart("Resident memory, by whose it is", profile,
                                          (ht_axis){"RSS", HT_OPTION_BYTES, false, 0});
    for (size_t part = HT_LEDGER_PART_COUNT; part--;) {
        add_layer(&chart, profile, part);
    }
    ht_texts_add(&chart.notes,
                 "Drawn through %s readings of the kernel's pages, without the recorder's own.",
                 ht_show_count((double)profile->ledger_count).text);
    if (!chart.curve_count) {
        ht_chart_free(&chart);
    }
    return chart;
}
