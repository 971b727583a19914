/* The sizes of a profile's objects against their lifetimes. */
#include "base/quantity.h"
#include "harness/report/charts/profile_charts.h"
#include "harness/report/tables/site_tables.h"

#include <math.h>
#include <stdlib.h>

static uint64_t count_in(const ht_profile_site *site, const ht_life_cell *wanted) {
    for (size_t index = 0; index < site->cell_count; index++) {
        const ht_life_cell *cell = &site->cells[index];
        if (cell->size_bucket == wanted->size_bucket &&
            cell->lifetime_bucket == wanted->lifetime_bucket) {
            return cell->count;
        }
    }
    return 0;
}

/* The coloured site that made over half of the cell's objects, or HT_OTHER_SITES. */
static size_t owner_of(const ht_profile *profile, const ht_site_palette *palette,
                       const ht_life_cell *cell) {
    for (size_t index = 0; index < palette->count; index++) {
        if (count_in(&profile->sites[palette->sites[index]], cell) > cell->count / 2) {
            return palette->sites[index];
        }
    }
    return HT_OTHER_SITES;
}

/* Counts span millions, so a disc's area goes by the root of its count. */
static void add_discs(ht_chart *chart, const ht_profile *profile, const ht_site_palette *palette,
                      size_t site, double most) {
    ht_point *points = ht_allocate(profile->cell_count, sizeof *points);
    size_t count = 0;
    for (size_t index = 0; index < profile->cell_count; index++) {
        const ht_life_cell *cell = &profile->cells[index];
        if (cell->count && owner_of(profile, palette, cell) == site) {
            const double row =
                fmin((double)cell->lifetime_bucket, (double)chart->y_names.count - 1);
            const double size = fmax(exp2((double)cell->size_bucket - 1), 1);
            points[count++] = (ht_point){size, row, row, row, sqrt((double)cell->count / most)};
        }
    }
    char *label = site == HT_OTHER_SITES ? ht_duplicate("other sites, or a mix")
                                         : ht_site_label(profile, site);
    ht_chart_add_curve(chart, HT_BUBBLES, label, ht_site_style(palette, site), points, count);
    free(label);
}

ht_chart ht_lifetime_chart(const ht_profile *profile, const ht_site_palette *palette) {
    double most = 0;
    uint64_t longest = 0;
    for (size_t index = 0; index < profile->cell_count; index++) {
        const ht_life_cell *cell = &profile->cells[index];
        most = fmax(most, (double)cell->count);
        if (cell->lifetime_bucket < HT_NEVER_FREED && cell->lifetime_bucket > longest) {
            longest = cell->lifetime_bucket;
        }
    }
    if (!(most > 0)) {
        return (ht_chart){0};
    }
    ht_chart chart = ht_chart_make(
        "Size against lifetime", (ht_axis){"size", HT_OPTION_BYTES, true, 0},
        (ht_axis){profile->has_frames ? "lifetime, in frames" : "lifetime, in operations",
                  HT_OPTION_COUNT, false, 0});
    for (uint64_t bucket = 0; bucket <= longest + 1; bucket++) {
        ht_texts_add(&chart.y_names, "%s",
                     ht_lifetime_name(profile, bucket <= longest ? bucket : HT_NEVER_FREED).text);
    }
    ht_texts_add(&chart.notes,
                 "A disc holds the objects from one size up to twice that, and has the "
                 "colour of the site that made most of them. The largest holds %s.",
                 ht_show_count(most).text);
    for (size_t index = 0; index < palette->count; index++) {
        add_discs(&chart, profile, palette, palette->sites[index], most);
    }
    add_discs(&chart, profile, palette, HT_OTHER_SITES, most);
    return chart;
}
