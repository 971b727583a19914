/* Finds the same code in the profiles of two builds.
 *
 * Sites go by their function, since lines and paths change with any edit; but never by a short name
 * alone. Where one function gains what another loses, the code was renamed, moved or inlined, and
 * the two count as one. That also follows code that has no name, whose offsets shift. */
#pragma once

#include "harness/profile/gate/site_figures.h"

enum { HT_OLD, HT_NEW };

typedef struct ht_site_group {
    ht_site_figures sums[2]; /* by side */
    size_t site_counts[2];
    bool has_moved; /* it holds a function that only one side has */
} ht_site_group;

typedef struct ht_site_match {
    ht_site_group *groups; /* one that was joined to another has no sites */
    size_t count;
    size_t *group_of[2];    /* by side, and then by the site's index */
    bool *goes_by_clock[2]; /* likewise; so if any site of that name does, on either side */
    double shared;          /* the share of the old program's own functions that the new one has */
} ht_site_match;

ht_site_match ht_match_sites(const ht_profile *const profiles[2]);
void ht_site_match_free(ht_site_match *match);
