/* Serves the chosen sites from the lanes that are open in the current frame. */
#pragma once

#include "harness/program/inside/trial/lanes.h"
#include "harness/program/inside/trial/matcher.h"

extern HT_HIDDEN atomic_bool ht_is_matching;
extern HT_HIDDEN _Atomic ht_lane_set ht_open_lanes;

/* Returns NULL for a call that is left to malloc. It is matched whether or not any lane is open, so
 * that both sides of a comparison pay for that. */
HT_INLINE void *ht_divert(ht_walker walker, size_t size, size_t alignment) {
    const unsigned lanes = ht_is_matching ? ht_match_stack(walker) & ht_open_lanes : 0;
    return lanes ? ht_lane_allocate(lanes, size, alignment) : NULL;
}
