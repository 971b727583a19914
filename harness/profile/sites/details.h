/* The parts of a profile that are kept only for the leading sites and stacks, so that its size has
 * a bound. The log's sites must be in the order of the profile's. */
#pragma once

#include "harness/profile/sites/site_log.h"
#include "traces/sites/code_map.h"

/* Find the habits first. */
void ht_keep_cells(ht_profile *profile, const ht_site_log *log);
void ht_keep_series(ht_profile *profile, const ht_site_log *log);
void ht_keep_stacks(ht_profile *profile, ht_site_log *log, const ht_code_map *map);

/* Whether it is among the busiest, or ever holds a share of the peak that could be seen. */
bool ht_is_leading_site(const ht_profile *profile, size_t site);
