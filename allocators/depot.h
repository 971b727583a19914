/* Other names for evac_block_pool.h, which programs may rely on. */
#ifndef HT_DEPOT_H
#define HT_DEPOT_H

#include "evac_block_pool.h"

#define HT_DEPOT_BLOCK_BYTES HT_EVAC_BLOCK_BYTES
#define HT_DEPOT_MOST_BLOCKS HT_EVAC_MOST_BLOCKS
#define ht_depot ht_block_pool
#define ht_depot_carve ht_block_pool_carve
#define ht_depot_check ht_block_pool_check
#define ht_depot_free ht_block_pool_free
#define ht_depot_give ht_block_pool_give
#define ht_depot_give_all ht_block_pool_give_all
#define ht_depot_held_bytes ht_block_pool_held_bytes
#define ht_depot_is_free ht_block_pool_is_free
#define ht_depot_room ht_block_pool_room
#define ht_depot_take ht_block_pool_take
#define ht_depot_trim ht_block_pool_trim

#endif
