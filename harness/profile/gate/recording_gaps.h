/* What a comparison of two recordings cannot judge. */
#pragma once

#include "harness/judge/compare/compare.h"
#include "harness/profile/gate/recording_side.h"

/* Adds the obstacles, and notes on the frames that are left out. Returns whether their figures can
 * be compared all the same, as those before a crash can. `shared` is as in a match of sites. */
bool ht_check_recordings(ht_comparison *comparison, const ht_recording_side sides[2],
                         double shared);
