/* How much of each block is alive, and which block best repays emptying.
 *
 * Full blocks queue by the sixteenth of their bytes that is dead, so a death costs one comparison
 * and a choice looks at sixteen blocks, however many there are. A block whose holes are filled
 * again stays in its queue until a choice comes upon it. */
#ifndef HT_EVAC_OCCUPANCY_H
#define HT_EVAC_OCCUPANCY_H

#include "evac_block_pool.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { HT_OCCUPANCY_STEPS = 16, HT_OCCUPANCY_QUEUES = HT_OCCUPANCY_STEPS + 1 };

/* Lengths are in units of 8 bytes. */
typedef struct ht_tally {
    uint32_t live_units;
    uint32_t floor_units; /* the block needs attention once fewer than this are alive */
    uint32_t filled_units;
    uint32_t listed_count; /* objects ever put in it */
    uint32_t filled_tick;  /* when it last had new objects, as far as is known */
    uint32_t earlier;
    uint32_t later;
    uint8_t queue; /* 0, for blocks with almost nothing dead, is no queue */
    uint8_t kind;  /* the owner's to define */
} ht_tally;

/* All zeros is an empty occupancy table. */
typedef struct ht_occupancy {
    ht_region tallies;
    uint32_t firsts[HT_OCCUPANCY_QUEUES];
    uint32_t lasts[HT_OCCUPANCY_QUEUES];
    uint32_t busy_queues; /* a bit for each that holds a block */
    uint32_t tick;
} ht_occupancy;

static inline ht_tally *ht_occupancy_tally(const ht_occupancy *occupancy, size_t block) {
    return (ht_tally *)(void *)occupancy->tallies.base + block;
}

/* Puts a full block in the right queue, and sets its floor. */
void ht_occupancy_file(ht_occupancy *occupancy, uint32_t block);

/* Takes a block out of its queue, if it is in one. */
void ht_occupancy_withdraw(ht_occupancy *occupancy, uint32_t block);

/* Withdraws and returns the best block, or HT_NO_BLOCK if none is worth emptying. Unless objects
 * `may_move`, only one with nothing alive will do. */
uint32_t ht_occupancy_choose(ht_occupancy *occupancy, bool may_move);

/* How many blocks are queued, or SIZE_MAX if the queues are broken. */
size_t ht_occupancy_count_queued(const ht_occupancy *occupancy, size_t block_count);

#ifdef __cplusplus
}
#endif

#endif
