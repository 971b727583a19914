#pragma once

#include "harness/profile/sites/profile.h"

/* The lines of how.txt for a kind of advice, in the language of the habit's first site, to free.
 * `habit` may be NULL. `name` is that of the arena, the pool or the malloc's library. */
char *ht_how_to(const char *kind, const char *name, const ht_profile *profile,
                const ht_habit *habit);
