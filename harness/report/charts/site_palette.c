#include "harness/report/charts/site_palette.h"

#include "harness/report/tables/short_name.h"

#include <math.h>
#include <stdlib.h>

/* A layer that is thinner than this share of the thickest cannot be seen. */
#define LEAST_SHARE 0.01

enum { LABEL_COLUMNS = 44 };

/* Okabe and Ito's come first, and then Paul Tol's. Neighbours differ in lightness too. */
static const uint32_t colours[HT_SITE_COLOURS] = {0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9,
                                                  0xD55E00, 0xF0E442, 0x332288, 0x99DDCC, 0x882255,
                                                  0x999933, 0xFFAABB, 0x225522, 0xAA4499, 0x663333,
                                                  0xBBCC33, 0xEE3377, 0xBBAAEE, 0x225555, 0xEECC99};

const ht_site_series *ht_series_of_site(const ht_profile *profile, size_t site) {
    for (size_t index = 0; index < profile->series_count; index++) {
        if (profile->series[index].site == site) {
            return &profile->series[index];
        }
    }
    return NULL;
}

static double allocations_of(const ht_profile *profile, size_t site) {
    return ht_series_of_site(profile, site) ? (double)profile->sites[site].allocations : 0;
}

static double live_bytes_of(const ht_profile *profile, size_t site) {
    const ht_site_series *series = ht_series_of_site(profile, site);
    double most = 0;
    for (size_t bin = 0; series && bin < series->bin_count; bin++) {
        const size_t end = (bin + 1) * profile->bin_ticks;
        if (!profile->has_window || (end > profile->first_play && end <= profile->last_play + 1)) {
            most = fmax(most, (double)series->bins[bin].live_bytes);
        }
    }
    return most;
}

static double bytes_at_peak_of(const ht_profile *profile, size_t site) {
    return (double)profile->sites[site].bytes_at_peak;
}

static ht_leading_sites leaders_by(const ht_profile *profile,
                                   double (*weight_of)(const ht_profile *, size_t)) {
    ht_leading_sites leaders = {0};
    double weights[HT_MOST_LEADERS] = {0};
    for (size_t site = 0; site < profile->site_count; site++) {
        const double weight = weight_of(profile, site);
        if (weight > weights[HT_MOST_LEADERS - 1]) {
            size_t place = HT_MOST_LEADERS - 1;
            for (; place && weights[place - 1] < weight; place--) {
                weights[place] = weights[place - 1];
                leaders.sites[place] = leaders.sites[place - 1];
            }
            weights[place] = weight;
            leaders.sites[place] = site;
        }
    }
    while (leaders.count < HT_MOST_LEADERS && weights[leaders.count] > LEAST_SHARE * weights[0]) {
        leaders.count++;
    }
    return leaders;
}

ht_line_style ht_site_style(const ht_site_palette *palette, size_t site) {
    for (size_t index = 0; index < palette->count; index++) {
        if (palette->sites[index] == site) {
            return (ht_line_style){colours[index], NULL};
        }
    }
    return (ht_line_style){HT_OTHER_SITES_COLOUR, NULL};
}

static void give_colours(ht_site_palette *palette, const size_t *sites, size_t count) {
    for (size_t index = 0; index < count && palette->count < HT_SITE_COLOURS; index++) {
        if (ht_site_style(palette, sites[index]).colour == HT_OTHER_SITES_COLOUR) {
            palette->sites[palette->count++] = sites[index];
        }
    }
}

ht_site_palette ht_site_palette_make(const ht_profile *profile) {
    ht_site_palette palette = {.by_allocations = leaders_by(profile, allocations_of),
                               .by_live_bytes = leaders_by(profile, live_bytes_of),
                               .at_peak = leaders_by(profile, bytes_at_peak_of)};
    give_colours(&palette, palette.by_allocations.sites, palette.by_allocations.count);
    give_colours(&palette, palette.by_live_bytes.sites, palette.by_live_bytes.count);
    give_colours(&palette, palette.at_peak.sites, palette.at_peak.count);
    for (size_t index = 0; index < profile->habit_count; index++) {
        give_colours(&palette, profile->habits[index].sites, profile->habits[index].site_count > 0);
    }
    return palette;
}

char *ht_site_label(const ht_profile *profile, size_t site) {
    char *name = ht_place_name(&profile->sites[site].place);
    char *label = ht_shorten_name(name, LABEL_COLUMNS);
    free(name);
    return label;
}
