/* What an interval for a ratio decides, and when to stop measuring it. */
#pragma once

#include "base/statistics/quantile.h"

#include <stdbool.h>

typedef enum { HT_UNDECIDED, HT_LEVEL, HT_BETTER, HT_WORSE } ht_standing;

/* The margin is a difference too small to matter, such as 0.05. Better and worse need a ratio
 * beyond it and an interval beyond half of it; level needs the whole interval within it. */
ht_standing ht_standing_of(ht_interval ratio, double margin);

/* Whether the standing is decided, and the ratio is known well enough to print. */
bool ht_is_settled(ht_interval ratio, double margin);

/* Results are looked at only after certain numbers of rounds, each a third more than the last. A
 * false difference then has few chances, and must each time clear half of the margin as well as the
 * noise. Returns the first such number above `rounds`. */
size_t ht_next_look(size_t rounds);
