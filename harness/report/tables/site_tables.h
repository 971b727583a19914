/* A profile's leading sites as tables, and the words that its charts share with them. */
#pragma once

#include "base/formats/text_table.h"
#include "harness/profile/sites/profile.h"

/* The busiest sites of play, and those that hold much of the peak, grow or have a habit. */
ht_text_table ht_play_sites_table(const ht_profile *profile);

/* The same for what is not play: start-up and shutdown, or all that lies outside a window. */
ht_text_table ht_start_up_sites_table(const ht_profile *profile);

/* Those that hold most at the end of play. */
ht_text_table ht_held_sites_table(const ht_profile *profile);

/* "frame", or "slice" in a trace that has none. */
const char *ht_tick_word(const ht_profile *profile);

/* "frame 137", or "start-up". */
ht_str96 ht_tick_name(const ht_profile *profile, size_t tick);

/* "same frame", "4-7" or "never freed". */
ht_str96 ht_lifetime_name(const ht_profile *profile, uint64_t bucket);

/* The range of a site's sizes in play, and what its live bytes do. */
ht_str96 ht_show_sizes(const ht_profile_site *site);
ht_str96 ht_show_trend(const ht_profile *profile, const ht_profile_site *site);
