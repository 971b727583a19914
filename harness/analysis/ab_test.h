/* Decides whether one of two things is slower, from times taken in pairs.
 *
 * The estimate is the median ratio. It is looked at every few pairs, so each look uses a wide
 * interval. A difference counts only if it is at least half of what is to be caught, and its
 * interval clears a quarter of that; "same" needs an interval that rules the whole of it out. A
 * noisy machine therefore costs more pairs, and not more mistakes. */
#pragma once

#include "harness/analysis/statistics.h"

#define HT_AB_CONFIDENCE 0.99

static const unsigned short HT_PAIRS_PER_LOOK = 10;

typedef enum { HT_INCONCLUSIVE, HT_SAME, HT_SLOWER, HT_FASTER } ht_ab_verdict;

/* `ratio` is new over base. `effect` is the slowdown to catch, such as 0.1. */
ht_ab_verdict ht_ab_decide(ht_interval ratio, double effect);

/* When to give up. Halving the effect takes four times the pairs. */
size_t ht_ab_most_pairs(double effect);

const char *ht_ab_verdict_name(ht_ab_verdict verdict);
