/* Room to grow, for an object that had to be copied in order to grow.
 *
 * Its new place is at least half as large again as the old one. Growing in steps, however small,
 * then copies at most three times the final size. */
#ifndef HT_HEADROOM_H
#define HT_HEADROOM_H

#include "region.h"

/* The length to take for an object that moves from `old_bytes` to `bytes`. */
static inline size_t ht_with_headroom(size_t old_bytes, size_t bytes, size_t grain) {
    return bytes > old_bytes ? ht_max(bytes, ht_round_up(old_bytes + old_bytes / 2, grain)) : bytes;
}

/* Whether `bytes` fit in `held_bytes`, and leave no more over than headroom would. */
static inline bool ht_fits_with_headroom(size_t held_bytes, size_t bytes, size_t grain) {
    return bytes <= held_bytes && held_bytes <= ht_round_up(bytes + bytes / 2, grain);
}

#endif
