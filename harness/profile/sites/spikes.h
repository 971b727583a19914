/* Frames that take far longer, or hold far more, than the rest; and the sites behind them. */
#pragma once

#include "harness/profile/sites/profile.h"

/* By tick: whether its leading sites are worth keeping. Returns NULL for all, or else free it. */
bool *ht_choose_worst_ticks(const ht_profile *profile, const ht_profile_tick *ticks);

/* Needs the profile's ticks, sites and leaders. `functions` numbers each site's function. */
void ht_find_spikes(ht_profile *profile, const size_t *functions);
