/* A program's RSS, stacked by whose it is. */
#include "allocators/internal/sizes.h"
#include "base/memory.h"
#include "base/quantity.h"
#include "harness/profile/sites/ledger.h"
#include "harness/report/charts/profile_charts.h"

#include <math.h>

enum { PART_COUNT = 8, MOST_POINTS = 300 };

/* From the bottom up, with what changes least first. */
static const struct {
    const char *name;
    uint32_t colour;
} parts[PART_COUNT] = {{"code and files", 0xBBBBBB},     {"stacks", 0x2A9D7C},
                       {"graphics driver", 0xAA4499},    {"script heap", 0x99DDCC},
                       {"mappings", 0xEEDD88},           {"live blocks", 0x77AADD},
                       {"held by the malloc", 0xEE8866}, {"unexplained", 0x555555}};

/* Of the lowest `count` parts. */
static double height_of(const ht_ledger *ledger, size_t count) {
    const double own = (double)ledger->mapped_bytes - (double)ledger->driver_bytes -
                       (double)ledger->script_heap_bytes;
    const double bytes[PART_COUNT] = {(double)ledger->file_bytes,
                                      (double)ledger->stack_bytes,
                                      (double)ledger->driver_bytes,
                                      (double)ledger->script_heap_bytes,
                                      fmax(own, 0),
                                      (double)ledger->live_bytes,
                                      (double)ledger->malloc_held_bytes,
                                      (double)ledger->unexplained_bytes};
    double height = 0;
    for (size_t part = 0; part < count; part++) {
        height += bytes[part];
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

/* A part that is always empty is left out. */
static void add_layer(ht_chart *chart, const ht_profile *profile, size_t part) {
    const ht_ledger_entry *peak = ht_ledger_at_peak(profile);
    const ht_ledger_entry *last = ht_ledger_at_end(profile);
    const size_t stride = profile->ledger_count / MOST_POINTS + 1;
    ht_point *points = ht_allocate(3 * ((size_t)MOST_POINTS + 4), sizeof *points);
    size_t count = 0;
    const ht_ledger_entry *drawn = NULL;
    bool has_any = false;
    for (const ht_ledger_entry *entry = profile->ledger; entry <= last; entry++) {
        const double x = fmin((double)entry->tick, chart->x.most);
        const double y = height_of(&entry->parts, part + 1);
        if (x >= chart->first_x &&
            ((size_t)(entry - profile->ledger) % stride == 0 || entry == peak || entry == last)) {
            count -= entry == peak && count && points[count - 1].x == x;
            const double step = drawn ? (double)find_step(profile, drawn, entry) : 0;
            if (step > 0 && step <= x) {
                add_point(points, &count, step - 1, height_of(&drawn->parts, part + 1));
                add_point(points, &count, step, y);
            }
            add_point(points, &count, x, y);
            has_any |= y > height_of(&entry->parts, part);
            drawn = entry;
        }
    }
    if (drawn) {
        add_point(points, &count, chart->x.most, height_of(&drawn->parts, part + 1));
    }
    ht_chart_add_curve(chart, HT_LAYER, parts[part].name, (ht_line_style){parts[part].colour, NULL},
                       points, has_any && count > 1 ? count : 0);
}

ht_chart ht_ledger_chart(const ht_profile *profile, const ht_site_palette *palette) {
    (void)palette;
    if (!profile->ledger_count) {
        return (ht_chart){0};
    }
    ht_chart chart = ht_start_frame_chart("Resident memory, by whose it is", profile,
                                          (ht_axis){"RSS", HT_OPTION_BYTES, false, 0});
    for (size_t part = PART_COUNT; part--;) {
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
