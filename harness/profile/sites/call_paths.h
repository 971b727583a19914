/* Which of a site's call stacks an arena could serve, and how a trial is to know them. The sites
 * must be ranked. */
#pragma once

#include "harness/profile/sites/logged_sites.h"
#include "traces/sites/code_map.h"

/* Gives each site its `frame_calls` and `frame_callers`. */
void ht_find_frame_calls(ht_profile *profile, ht_site_log *log, const ht_code_map *map);

/* Keeps the paths to the sites of arenas and pools, and names each shared arena's subsystem. */
void ht_keep_call_paths(ht_profile *profile, const ht_site_log *log, const ht_code_map *map);
