/* The verdict on a new recording of a program against an old one. Its first case is the whole
 * program, and each site that is new, worse or better is another. */
#pragma once

#include "harness/judge/compare/compare.h"
#include "harness/profile/gate/recording_side.h"

/* `sides` must outlive the comparison. */
void ht_compare_recordings(ht_comparison *comparison, const ht_recording_side sides[2],
                           const ht_rules *rules);
