/* The fields of an evacuating zone. They are private, except `slack`. */
#ifndef HT_EVAC_STATE_H
#define HT_EVAC_STATE_H

#include "evac_block_pool.h"
#include "evac_occupancy.h"
#include "handle_map.h"

typedef enum { HT_EVAC_NEWBORN, HT_EVAC_SURVIVOR, HT_EVAC_STREAMS } ht_evac_age;

enum { HT_EVAC_SIZE_CLASSES = 144 };

/* A block that is being filled: objects from its start, their slot numbers down from its end.
 * Both marks are offsets into the region, and equal when there is no such block. */
typedef struct ht_evac_stream {
    size_t top;
    size_t list;
    uint32_t block;
} ht_evac_stream;

typedef struct ht_evac {
    ht_block_pool block_pool;
    ht_occupancy occupancy;
    ht_handle_map map;
    ht_region lengths; /* by slot, where sizes vary: 16 bits of units, or 0 for a large object */
    /* Where objects are alike and small, each block is an array of rows, with a bit for each. */
    ht_region live_bits;
    size_t words_per_block;  /* of those bits; 0 where there are none */
    uint64_t row_reciprocal; /* 2^32 over a row's units, rounded up */
    size_t grain;
    size_t uniform_bytes; /* the length of every object, or 0 where sizes vary */
    /* The dead bytes to tolerate, in parts of HT_SHARE_WHOLE of the live ones. Yours to set. */
    size_t slack;
    ht_evac_stream streams[HT_EVAC_STREAMS];
    uint32_t first_holes[HT_EVAC_SIZE_CLASSES + 1]; /* by their slots; the last list stays empty */
    size_t hole_count;
    size_t robbed_class; /* whose holes last gave up a slot, when the table could have no more */
    uint32_t victim;     /* the block being evacuated, or HT_NO_BLOCK */
    size_t victim_cursor;
    size_t live;
    size_t large_count;
    size_t live_bytes;
    size_t dead_bytes;
    size_t idle_bytes;       /* the fewest that were dead since the last defragmentation */
    size_t born_bytes;       /* in fresh space, since then */
    size_t birth_rate_bytes; /* its running mean */
    ht_handle unsealed;
    size_t built_bytes;
    uint64_t moved_bytes;
} ht_evac;

#endif
