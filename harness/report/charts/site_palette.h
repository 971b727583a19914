/* Which sites of a profile are drawn apart, and the colour that each keeps in every chart. */
#pragma once

#include "harness/profile/sites/profile.h"
#include "harness/report/description/line_styles.h"

enum { HT_MOST_LEADERS = 7, HT_SITE_COLOURS = 20, HT_OTHER_SITES_COLOUR = 0xBBBBBB };

/* Indices of sites, the greatest first. */
typedef struct ht_leading_sites {
    size_t sites[HT_MOST_LEADERS];
    size_t count;
} ht_leading_sites;

typedef struct ht_site_palette {
    ht_leading_sites by_allocations; /* these two have a series */
    ht_leading_sites by_live_bytes;
    ht_leading_sites at_peak;
    size_t sites[HT_SITE_COLOURS];
    size_t count;
} ht_site_palette;

ht_site_palette ht_site_palette_make(const ht_profile *profile);

/* HT_OTHER_SITES_COLOUR for a site that has none of its own. */
ht_line_style ht_site_style(const ht_site_palette *palette, size_t site);

/* Short enough for a chart's key. Free it. */
char *ht_site_label(const ht_profile *profile, size_t site);

/* NULL if the profile keeps none. */
const ht_site_series *ht_series_of_site(const ht_profile *profile, size_t site);
