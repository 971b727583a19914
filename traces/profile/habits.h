/* Finds the habits of a profile's sites. It says what a site does, and not what a change buys. */
#pragma once

#include "traces/profile/site_log.h"

/* The log's sites must be in the order of the profile's. */
void ht_find_habits(ht_profile *profile, const ht_site_log *log);

/* Returns false if it has the site already. */
bool ht_habit_add_site(ht_habit *habit, const ht_profile *profile, size_t site);
void ht_habit_keep(ht_profile *profile, ht_habit habit);
