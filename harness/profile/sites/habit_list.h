/* Builds a profile's list of habits. */
#pragma once

#include "harness/profile/sites/profile.h"

/* Returns false if it has the site already. */
bool ht_habit_add_site(ht_habit *habit, const ht_profile *profile, size_t site);
void ht_habit_keep(ht_profile *profile, ht_habit habit);
