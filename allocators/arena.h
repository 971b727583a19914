/* An arena: objects of any size are placed end to end in blocks, and a block is used again as soon
 * as all in it are dead. It is right for any lifetimes and best for short ones, so it serves as a
 * frame arena, a double-buffered one or a ring. Free objects one by one, or all with a reset.
 *
 * Objects have no header and never move. One survivor keeps its whole block from being reused.
 * An object over half a block that does not fit in the current one gets whole blocks of its own.
 *
 * Each thread allocates through a cursor of its own, and any thread may free any object.
 * Allocating, and freeing what the same cursor allocated, take constant time, no lock and no atomic
 * read-modify-write. Any other free takes one atomic addition. Taking or returning a block takes
 * the arena's lock, and a search of a bitmap if no idle block will do.
 *
 * If two threads free a block's last two objects at the same instant, the block may wait for the
 * next trim or reset. So may the current block of a cursor that allocates no more. */
#ifndef HT_ARENA_H
#define HT_ARENA_H

#include "setup.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HT_ARENA_BLOCK_BYTES ((size_t)64 * 1024)

/* One thread's place in one arena. Start it as all zeros. Once used, it must stay where it is until
 * `ht_arena_leave` or `ht_arena_destroy`. It may pass from one thread to another. */
typedef struct ht_arena_cursor {
    unsigned char *top;
    size_t room_bytes;
    struct ht_arena_block *block;
    struct ht_arena_cursor *next;
    bool is_listed;
} ht_arena_cursor;

/* Describes a block. These lie together, because headers at the starts of aligned blocks would all
 * compete for one set of the cache. A block is empty when its two counts are equal. */
typedef struct ht_arena_block {
    HT_ALIGNED(64) const ht_arena_cursor *owner; /* NULL for a large object */
    /* The block's length less what its owner has freed, and 1 more while it is current. */
    size_t held_bytes;
    size_t foreign_bytes; /* freed through other cursors */
    unsigned char *start;
    size_t run_blocks; /* of a large object */
    struct ht_arena_block *newer;
    struct ht_arena_block *older;
    int state;
} ht_arena_block;

/* A mapping, or the caller's buffer: this header, the descriptors, a bitmap and the blocks. */
typedef struct ht_arena_chunk {
    HT_ALIGNED(64) struct ht_arena_chunk *next;
    uint64_t *used_bits;
    size_t block_count;
    size_t reached_blocks; /* none past these has been used */
    size_t held_blocks;    /* used or idle */
    size_t mapped_bytes;
    ht_arena_block *only_run; /* if the chunk was mapped for one huge object */
} ht_arena_chunk;

typedef struct ht_arena {
    size_t grain;
    uintptr_t origin;
    uintptr_t chunk_mask;
    size_t header_bytes;
    size_t block_bytes;
    unsigned block_shift;
    bool is_borrowed;
    size_t has_foreign_frees; /* since the last trim */
    /* Keeps what the lock guards off the cache line that every call reads. */
    unsigned char gap[64];
    ht_lock lock;
    ht_arena_chunk *chunks;
    ht_arena_cursor *cursors;
    ht_arena_block *newest_idle;
    ht_arena_block *oldest_idle;
    size_t idle_blocks;
    size_t used_blocks;
    size_t peak_blocks[2]; /* the most used in this period of trims, and in the one before */
    size_t trims;
} ht_arena;

/* `block_bytes` is a power of two from 4 KiB to 4 MiB, such as HT_ARENA_BLOCK_BYTES. Of the setup,
 * an arena reads the alignment, to which it rounds every size, and the buffer.
 *
 * `buffer_bytes` is enough for `capacity_bytes` of blocks, or SIZE_MAX if the setup is invalid.
 * `create` uses all of a buffer, and fails if the setup is invalid or not one block fits. */
size_t ht_arena_buffer_bytes(const ht_setup *setup, size_t block_bytes);
bool ht_arena_create(ht_arena *arena, const ht_setup *setup, size_t block_bytes);
void ht_arena_destroy(ht_arena *arena);

/* ---- Private parts of the calls below ---- */

void *ht_arena_alloc_slowly(ht_arena *arena, ht_arena_cursor *cursor, size_t size,
                            size_t alignment);
void ht_arena_free_foreign(ht_arena *arena, ht_arena_block *block, size_t bytes);
void ht_arena_reclaim(ht_arena *arena, ht_arena_block *block);

/* 0 if the size is too large to round. */
static inline size_t ht_arena_bytes_for(const ht_arena *arena, size_t size) {
    return ht_round_up(ht_max(size, 1), arena->grain);
}

/* From 1 to a chunk's length, so that an object aligned to that length can follow its header. */
static inline size_t ht_arena_offset_of(const ht_arena *arena, const void *object) {
    return (((uintptr_t)object - arena->origin - 1) & arena->chunk_mask) + 1;
}

static inline ht_arena_block *ht_arena_block_of(const ht_arena *arena, void *object) {
    const size_t offset = ht_arena_offset_of(arena, object);
    unsigned char *blocks = (unsigned char *)object - offset + sizeof(ht_arena_chunk);
    return (ht_arena_block *)(void *)blocks +
           ((offset - arena->header_bytes) >> arena->block_shift);
}

static inline void *ht_arena_bump(ht_arena_cursor *cursor, size_t bytes) {
    unsigned char *object = cursor->top;
    cursor->top += bytes;
    cursor->room_bytes -= bytes;
    return object;
}

static inline void ht_arena_free_bytes(ht_arena *arena, ht_arena_cursor *cursor,
                                       ht_arena_block *block, unsigned char *start, size_t bytes) {
    if (block->owner != cursor) {
        ht_arena_free_foreign(arena, block, bytes);
    } else if (start + bytes == cursor->top && block == cursor->block) {
        cursor->top = start;
        cursor->room_bytes += bytes;
    } else {
        const size_t held_bytes = block->held_bytes - bytes;
        HT_ATOMIC_STORE(&block->held_bytes, held_bytes, RELEASE);
        if (held_bytes == HT_ATOMIC_LOAD(&block->foreign_bytes, RELAXED)) {
            ht_arena_reclaim(arena, block);
        }
    }
}

/* ---- Calls that threads may make at once, each with its own cursor ---- */

/* Returns an uninitialised object, or NULL without room. `alignment` is any power of two, or 0 for
 * the arena's. */
static inline void *ht_arena_alloc(ht_arena *arena, ht_arena_cursor *cursor, size_t size,
                                   size_t alignment) {
    const size_t bytes = ht_arena_bytes_for(arena, size);
    return HT_EXPECT(bytes - 1 < cursor->room_bytes && alignment <= arena->grain, 1)
               ? ht_arena_bump(cursor, bytes)
               : ht_arena_alloc_slowly(arena, cursor, size, alignment);
}

/* Allocates as many of the objects as fit in the cursor's block, and returns how many that is. */
static inline size_t ht_arena_bump_many(const ht_arena *arena, ht_arena_cursor *cursor,
                                        size_t count, const size_t *sizes, void **objects) {
    const size_t grain = arena->grain;
    ht_arena_cursor local = *cursor;
    size_t made = 0;
    for (size_t bytes = 0;
         made < count &&
         (bytes = ht_round_up(ht_max(sizes[made], 1), grain)) - 1 < local.room_bytes;
         made++) {
        objects[made] = ht_arena_bump(&local, bytes);
    }
    cursor->top = local.top;
    cursor->room_bytes = local.room_bytes;
    return made;
}

/* `object` is live, and `size` is its present size. The bytes of the cursor's last object are used
 * again at once, as on a stack. */
static inline void ht_arena_free(ht_arena *arena, ht_arena_cursor *cursor, void *object,
                                 size_t size) {
    ht_arena_free_bytes(arena, cursor, ht_arena_block_of(arena, object), (unsigned char *)object,
                        ht_arena_bytes_for(arena, size));
}

/* Resizes in place, or returns false and changes nothing. Any object can shrink. The cursor's last
 * object can grow to the end of its block, and a large one over the free blocks that follow it. */
bool ht_arena_resize(ht_arena *arena, ht_arena_cursor *cursor, void *object, size_t old_size,
                     size_t new_size);

/* Call it before a cursor goes away, as when its thread ends. Its objects stay live, and their
 * blocks are reused when other threads have freed them. */
void ht_arena_leave(ht_arena *arena, ht_arena_cursor *cursor);

/* ---- Calls that must overlap no other ---- */

/* Frees every object, in a time that depends on the blocks and not on the objects. The blocks stay
 * for the next frame, and the cursors stay good. */
void ht_arena_reset(ht_arena *arena);

/* Call it once a tick. It keeps as many blocks as were in use at once in the last 16 to 32 ticks,
 * and a sixteenth more. Of the idle blocks beyond those, each call gives a quarter to the system.
 */
void ht_arena_trim(ht_arena *arena);

/* Holes are the dead bytes of blocks that still hold an object. */
ht_usage ht_arena_usage(const ht_arena *arena);

/* Returns NULL, or the invariant that is broken. Takes time in proportion to the blocks. */
const char *ht_arena_check(const ht_arena *arena);

#ifdef __cplusplus
}
#endif

#endif
