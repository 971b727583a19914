/* Finds the lanes that would take an allocation, from its call stack. */
#pragma once

#include "allocators/internal/portable.h"
#include "harness/program/inside/stacks/walker.h"
#include "harness/program/protocol/trial_job.h"

enum { HT_EDGE_BITS = 14 };

/* From a node, by a return address, to the next. */
typedef struct ht_edge {
    _Atomic uint64_t key; /* the address, with the node above it; 0 while empty, and written last */
    uint16_t node;
    ht_lane_set lanes;
} ht_edge;

typedef struct ht_matcher_state {
    uint64_t *matched_calls;
    uintptr_t own_start; /* of this library's code, whose frames a match passes over */
    uintptr_t own_bytes;
    ht_edge edges[1 << HT_EDGE_BITS];
} ht_matcher_state;

extern HT_HIDDEN ht_matcher_state ht_matcher;

/* Takes in the modules that were loaded since the last call. Returns false, now and from then on,
 * if one that it knew has gone: other code may then have its addresses. One thread at a time. */
bool ht_matcher_update(const ht_trial_plan *plan, ht_trial_tally *tally);

ht_lane_set ht_match_further(ht_walker walker);

/* Any thread may ask, once it is up to date. It reads only as many frames as it takes to tell, and
 * most often that is one. */
HT_INLINE ht_lane_set ht_match_stack(ht_walker walker) {
    const uintptr_t address = *walker.return_slot;
    const ht_edge *edge = &ht_matcher.edges[ht_hash_to_bits(address, HT_EDGE_BITS)];
    const uint64_t key = edge->key;
    if (key == address && edge->lanes) {
        ht_matcher.matched_calls[edge->node]++;
        return edge->lanes;
    }
    return key || address - ht_matcher.own_start < ht_matcher.own_bytes ? ht_match_further(walker)
                                                                        : 0;
}
