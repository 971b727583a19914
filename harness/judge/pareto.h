/* The backends worth choosing between, when both time and memory count. */
#pragma once

#include "harness/judge/relation.h"

/* Whether the case is ok, and both of its figures are known. */
bool ht_has_tradeoff(const ht_case *measured);

/* Whether it has, and no other such case is better in one and at least as good in the other. Only
 * those in `labels` count, unless that is NULL. A case that is off the front may be level in time
 * with one on it. */
bool ht_is_on_front(const ht_scenario *scenario, const ht_case *measured, const ht_texts *labels);
