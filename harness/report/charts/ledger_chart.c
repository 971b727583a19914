/* A program's RSS, stacked by whose it is. */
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

/* Whether the sites say that most of the change since the last reading came in this one's frame, so
 * that a slope between the two would mislead. */
static bool is_sudden(const ht_profile *profile, const ht_ledger_entry *entry) {
    if (entry->tick <= entry[-1].tick + 1 || entry->tick > profile->last_play) {
        return false;
    }
    const double before = (double)profile->ticks[entry->tick - 1].live_bytes;
    return fabs(before - (double)entry[-1].recorded_bytes) <
           fabs(before - (double)entry->recorded_bytes);
}

/* A part that is always empty is left out. */
static void add_layer(ht_chart *chart, const ht_profile *profile, size_t part) {
    const ht_ledger_entry *peak = ht_ledger_at_peak(profile);
    const ht_ledger_entry *last = ht_ledger_at_end(profile);
    const size_t stride = profile->ledger_count / MOST_POINTS + 1;
    ht_point *points = ht_allocate(2 * ((size_t)MOST_POINTS + 3), sizeof *points);
    size_t count = 0;
    bool has_any = false;
    for (const ht_ledger_entry *entry = profile->ledger; entry <= last; entry++) {
        const double x = fmin((double)entry->tick, chart->x.most);
        const double y = height_of(&entry->parts, part + 1);
        if (x >= chart->first_x &&
            ((size_t)(entry - profile->ledger) % stride == 0 || entry == peak || entry == last)) {
            if (count && is_sudden(profile, entry)) {
                const double before = points[count - 1].y;
                points[count++] = (ht_point){x - 1, before, before, before, x - 1};
            }
            points[count++] = (ht_point){x, y, y, y, x};
            has_any |= y > height_of(&entry->parts, part);
        }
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
