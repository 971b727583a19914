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

#define HT_DEPOT_BLOCK_BYTES ((size_t)64 * 1024)
#define HT_DEPOT_MOST_BLOCKS ((size_t)512 * 1024 - 1)
#define HT_NO_BLOCK UINT32_MAX

/* All zeros is an empty depot. */
typedef struct ht_depot {
    ht_region bytes;
    ht_region free_bits;
    ht_region warm_bits;
    size_t count; /* blocks, free or not */
    size_t free_count;
    size_t warm_count;
    size_t taken_count; /* since the last trim */
    size_t demand;      /* the most taken between two trims, fading */
} ht_depot;

void ht_depot_carve(ht_depot *depot, ht_carver *carver, size_t count, size_t alignment);
void ht_depot_free(ht_depot *depot);

/* Returns the first of `count` adjacent blocks, or HT_NO_BLOCK. The region may move. */
uint32_t ht_depot_take(ht_depot *depot, size_t count);

/* The same for the blocks from `first`. Fails if one of them is in use. */
bool ht_depot_take_at(ht_depot *depot, size_t first, size_t count);

void ht_depot_give(ht_depot *depot, size_t first, size_t count);
void ht_depot_give_all(ht_depot *depot);

/* Gives the system an eighth of the warm blocks beyond recent demand, or all if none is in use. */
void ht_depot_trim(ht_depot *depot);

/* For a depot in a caller's buffer: how many blocks can still be taken. */
static inline size_t ht_depot_room(const ht_depot *depot) {
    return depot->bytes.reserved_bytes / HT_DEPOT_BLOCK_BYTES - depot->count + depot->free_count;
}

bool ht_depot_is_free(const ht_depot *depot, size_t block);
size_t ht_depot_held_bytes(const ht_depot *depot);

/* Returns NULL, or the invariant that is broken. */
const char *ht_depot_check(const ht_depot *depot);

#ifdef __cplusplus
}
#endif

#endif
