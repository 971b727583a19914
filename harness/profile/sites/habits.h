/* Finds the habits of a profile's sites. It says what a site does, and not what a change buys. */
#pragma once

#include "harness/profile/sites/site_log.h"

/* The log's sites must be in the order of the profile's. */
void ht_find_habits(ht_profile *profile, const ht_site_log *log);
