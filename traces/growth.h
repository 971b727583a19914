/* The one definition of steady growth, for a whole heap and for a site. */
#pragma once

#include <stddef.h>

/* The bytes that a tick adds for good, given the live bytes at the end of each tick of play. It is
 * 0 for a level that is loaded once, a cache that levels off in the first half, and memory that
 * comes and goes. NaN if there are too few ticks to tell. */
double ht_growth_per_tick(const double *live_bytes, size_t count);
