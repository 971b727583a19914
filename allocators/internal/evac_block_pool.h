/* A supply of 64 KiB blocks, cut from one region and known by their numbers.
 *
 * A free block is warm while its pages are still resident. Warm blocks are taken first, and low
 * ones before high ones, so that the top of the region can be given back. */
#ifndef HT_EVAC_BLOCK_POOL_H
#define HT_EVAC_BLOCK_POOL_H

#include "region.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HT_EVAC_BLOCK_BYTES ((size_t)64 * 1024)
#define HT_EVAC_MOST_BLOCKS ((size_t)512 * 1024 - 1)
#define HT_NO_BLOCK UINT32_MAX

/* All zeros is an empty block pool. */
typedef struct ht_block_pool {
    ht_region bytes;
    ht_region free_bits;
    ht_region warm_bits;
    size_t count; /* blocks, free or not */
    size_t free_count;
    size_t warm_count;
    size_t taken_count; /* since the last trim */
    size_t demand;      /* the most taken between two trims, fading */
} ht_block_pool;

void ht_block_pool_carve(ht_block_pool *block_pool, ht_carver *carver, size_t count,
                         size_t alignment);
void ht_block_pool_free(ht_block_pool *block_pool);

/* Returns the first of `count` adjacent blocks, or HT_NO_BLOCK. The region may move. */
uint32_t ht_block_pool_take(ht_block_pool *block_pool, size_t count);

/* The same for the blocks from `first`. Fails if one of them is in use. */
bool ht_block_pool_take_at(ht_block_pool *block_pool, size_t first, size_t count);

void ht_block_pool_give(ht_block_pool *block_pool, size_t first, size_t count);
void ht_block_pool_give_all(ht_block_pool *block_pool);

/* Gives the system an eighth of the warm blocks beyond recent demand, or all if none is in use. */
void ht_block_pool_trim(ht_block_pool *block_pool);

/* For a block pool in a caller's buffer: how many blocks can still be taken. */
static inline size_t ht_block_pool_room(const ht_block_pool *block_pool) {
    return block_pool->bytes.reserved_bytes / HT_EVAC_BLOCK_BYTES - block_pool->count +
           block_pool->free_count;
}

bool ht_block_pool_is_free(const ht_block_pool *block_pool, size_t block);
size_t ht_block_pool_held_bytes(const ht_block_pool *block_pool);

/* Returns NULL, or the invariant that is broken. */
const char *ht_block_pool_check(const ht_block_pool *block_pool);

#ifdef __cplusplus
}
#endif

#endif
