/* The verdict on a new recording of a program against an old one. Its first case is the whole
 * program, and each site that is new, worse or better is another. */
#pragma once

#include "harness/analysis/compare.h"
#include "harness/analysis/recording.h"

/* `sides` must outlive the comparison. */
void ht_compare_recordings(ht_comparison *comparison, const ht_recording sides[2],
                           const ht_rules *rules);
