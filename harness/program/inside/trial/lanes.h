/* The arena and the pools of a trial. They are the library's own, which the advice tells the user
 * to take, and lie in one range of addresses, so that a free can tell their objects at once. What a
 * real change would inline is inline here too, or the trial would understate it.
 *
 * An object stays good until it is freed, however long that takes and whichever thread does it. */
#pragma once

#include "allocators/arena.h"
#include "harness/program/inside/hooks/thunks.h"
#include "harness/program/protocol/trial_job.h"

enum { HT_LANE_BITS = 28, HT_LANE_GRAIN = 16 };

/* The arena has the first range of 2^HT_LANE_BITS bytes, and each lane's pool one of those after
 * it. */
typedef struct ht_lane_space {
    _Atomic uintptr_t start;
    _Atomic uintptr_t bytes; /* 0 until it is made */
    ht_lane_set pools;
    uint16_t *grains; /* the size of the arena's object that starts at each grain */
    ht_arena arena;
} ht_lane_space;

extern HT_HIDDEN ht_lane_space ht_lanes;
extern HT_HIDDEN HT_THREAD_LOCAL
    ht_arena_cursor *ht_lane_cursor; /* NULL until the thread has one */

/* Returns false if there is no room. Both arguments must last. */
bool ht_lanes_make(const ht_trial_plan *plan, ht_trial_tally *tally);

/* In a forked child, where another thread may hold a lock for ever: objects are no longer reused.
 */
void ht_lanes_freeze(void);

/* Brings the tally's bytes up to date. */
void ht_lanes_measure(void);

void *ht_lane_allocate_slowly(unsigned lanes, size_t size, size_t alignment);
void ht_lane_free_slowly(void *object);

static inline bool ht_is_in_lane(const void *object) {
    const uintptr_t bytes = ht_lanes.bytes;
    return (uintptr_t)object - ht_lanes.start < bytes;
}

/* Takes one of `lanes`. Returns NULL for what is to be left to malloc. `alignment` is 0 for
 * malloc's. */
HT_INLINE void *ht_lane_allocate(unsigned lanes, size_t size, size_t alignment) {
    ht_arena_cursor *cursor = ht_lane_cursor;
    const size_t bytes = ht_round_up(size, HT_LANE_GRAIN);
    if (HT_EXPECT(!cursor || lanes & ht_lanes.pools || alignment || bytes - 1 >= cursor->room_bytes,
                  0)) {
        return ht_lane_allocate_slowly(lanes, size, alignment);
    }
    void *object = ht_arena_bump(cursor, bytes);
    ht_lanes.grains[((uintptr_t)object - ht_lanes.start) / HT_LANE_GRAIN] =
        (uint16_t)(bytes / HT_LANE_GRAIN);
    return object;
}

HT_INLINE void ht_lane_free(void *object) {
    ht_arena_cursor *cursor = ht_lane_cursor;
    const size_t offset = (uintptr_t)object - ht_lanes.start;
    if (HT_EXPECT(!cursor || offset >> HT_LANE_BITS, 0)) {
        ht_lane_free_slowly(object);
    } else {
        ht_arena_free_bytes(&ht_lanes.arena, cursor, ht_arena_block_of(&ht_lanes.arena, object),
                            object,
                            (size_t)ht_lanes.grains[offset / HT_LANE_GRAIN] * HT_LANE_GRAIN);
    }
}

size_t ht_lane_usable_size(const void *object);

/* In place; or else it returns false and changes nothing. */
bool ht_lane_resize(void *object, size_t size);
