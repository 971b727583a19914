/* Tells a call stack that has been seen before, without unwinding it.
 *
 * A walk notes where each return address lay, and the frame pointer of each frame that may vary in
 * size. A later call from the same place has the same stack if all those slots still hold the same
 * values. They are read from the inside out, so each is a real slot as long as those before it
 * match. */
#pragma once

#include "harness/program/inside/stacks/walker.h"

enum { HT_DEEPEST_WALK = 38 };

/* Gives up to HT_DEEPEST_WALK return addresses, innermost first, and returns how many; or 0 if it
 * meets a frame that only libunwind can pass. */
size_t ht_walk_stack(ht_walker start, void **addresses);

/* Never 0. */
uint64_t ht_stack_digest(void *const *addresses, size_t count);

/* The digest of what `ht_walk_stack` would give, or 0 if it would give nothing. `caller` is any
 * address that helps to tell stacks apart. */
uint64_t ht_cached_stack_digest(ht_walker start, const void *caller);
