/* Objects of any size laid end to end, each behind a header that lets a compactor walk them. */
#ifndef HT_BLOCK_H
#define HT_BLOCK_H

#include "region.h"

#define HT_BLOCK_DEAD UINT32_MAX

/* Lengths and places are stored in these units, so 32 bits reach 32 GiB. */
#define HT_BLOCK_UNIT ((size_t)8)
#define HT_BLOCK_REACH (HT_BLOCK_UNIT * UINT32_MAX)

typedef struct ht_block {
    uint32_t slot;  /* the object's handle slot, or HT_BLOCK_DEAD */
    uint32_t units; /* the length, header included */
} ht_block;

/* Blocks are multiples of `grain` long and start 8 bytes before a multiple of it, which aligns
 * every object at no further cost. */
static inline size_t ht_block_bytes_for(size_t size, size_t grain) {
    return ht_round_up(ht_max(size, 1) + sizeof(ht_block), grain);
}

static inline size_t ht_block_bytes(const ht_block *block) {
    return block->units * HT_BLOCK_UNIT;
}

#endif
