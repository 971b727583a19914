#include "arena.h"

#include "internal/bitmap.h"

/* A block is ABSENT if it has no pages, or continues a large object. */
enum { ABSENT, IDLE, CURRENT, FILLED, LARGE };

enum { LEAST_BLOCK_BYTES = 4096, MOST_BLOCK_BYTES = 4 << 20, TRIMS_IN_PERIOD = 16 };

/* A mapped chunk is aligned to this, so an object's address leads to its descriptor. */
#define CHUNK_BYTES ((size_t)32 << 20)
#define MOST_BYTES (SIZE_MAX / 8)

_Static_assert(sizeof(ht_arena_block) == 64, "threads must not share a descriptor's cache line");

/* ---- Chunks ---- */

static ht_arena_block *blocks_of(const ht_arena_chunk *chunk) {
    return (ht_arena_block *)(void *)(chunk + 1);
}

static ht_arena_chunk *chunk_of(const ht_arena *arena, const ht_arena_block *block) {
    return (ht_arena_chunk *)(void *)(block->start - ht_arena_offset_of(arena, block->start));
}

static unsigned char *start_of(const ht_arena *arena, ht_arena_chunk *chunk, size_t index) {
    return (unsigned char *)chunk + arena->header_bytes + index * arena->block_bytes;
}

static size_t blocks_for(const ht_arena *arena, size_t bytes) {
    return (bytes + arena->block_bytes - 1) >> arena->block_shift;
}

static size_t gap_before(const void *address, size_t alignment) {
    return -(uintptr_t)address & (alignment - 1);
}

static size_t bitmap_bytes_for(size_t blocks) {
    return ht_bitmap_word_count(blocks) * sizeof(uint64_t);
}

static size_t header_bytes_for(size_t blocks, size_t alignment) {
    return ht_round_up(sizeof(ht_arena_chunk) + blocks * sizeof(ht_arena_block) +
                           bitmap_bytes_for(blocks),
                       alignment);
}

/* The header is all zeros. Older chunks come first, so that the newer ones drain. */
static void add_chunk(ht_arena *arena, ht_arena_chunk *chunk, size_t block_count) {
    ht_arena_chunk **link = &arena->chunks;
    while (*link) {
        link = &(*link)->next;
    }
    *link = chunk;
    chunk->block_count = block_count;
    chunk->used_bits = (uint64_t *)(void *)(blocks_of(chunk) + block_count);
}

/* The address CHUNK_BYTES into the chunk is a multiple of `alignment`, and of CHUNK_BYTES. */
static ht_arena_chunk *map_chunk(ht_arena *arena, size_t bytes, size_t alignment) {
    const size_t slack = ht_max(alignment, CHUNK_BYTES);
    unsigned char *pages = arena->is_borrowed ? NULL : ht_pages_map(bytes + slack);
    if (!pages) {
        return NULL;
    }
    const size_t gap = gap_before(pages + CHUNK_BYTES, slack);
    if (gap) {
        ht_pages_unmap(pages, gap);
    }
    ht_pages_unmap(pages + gap + bytes, slack - gap);
    ht_arena_chunk *chunk = (ht_arena_chunk *)(void *)(pages + gap);
    chunk->mapped_bytes = bytes;
    add_chunk(arena, chunk, (CHUNK_BYTES - arena->header_bytes) >> arena->block_shift);
    return chunk;
}

static void unmap_chunk(ht_arena *arena, ht_arena_chunk *chunk) {
    ht_arena_chunk **link = &arena->chunks;
    while (*link != chunk) {
        link = &(*link)->next;
    }
    *link = chunk->next;
    ht_pages_unmap(chunk, chunk->mapped_bytes);
}

static void discard(const ht_arena *arena, const ht_arena_block *block, size_t first, size_t end) {
    const ht_region pages = {.base = block->start};
    ht_region_discard(&pages, first * arena->block_bytes, (end - first) * arena->block_bytes);
}

/* ---- Free blocks. The idle ones are reused newest first, while they are still in a cache. ---- */

static void unlist_idle(ht_arena *arena, ht_arena_block *block) {
    *(block->newer ? &block->newer->older : &arena->newest_idle) = block->older;
    *(block->older ? &block->older->newer : &arena->oldest_idle) = block->newer;
    block->state = ABSENT;
    arena->idle_blocks--;
}

static void list_idle(ht_arena *arena, ht_arena_block *block) {
    block->newer = NULL;
    block->older = arena->newest_idle;
    *(block->older ? &block->older->newer : &arena->oldest_idle) = block;
    arena->newest_idle = block;
    block->state = IDLE;
    arena->idle_blocks++;
}

static ht_arena_block *claim(ht_arena *arena, ht_arena_chunk *chunk, size_t first, size_t end) {
    for (size_t index = first; index < end; index++) {
        ht_arena_block *block = blocks_of(chunk) + index;
        if (block->state == IDLE) {
            unlist_idle(arena, block);
        } else {
            block->start = start_of(arena, chunk, index);
            chunk->held_blocks++;
        }
    }
    ht_bitmap_set_range(chunk->used_bits, first, end);
    chunk->reached_blocks = ht_max(chunk->reached_blocks, end);
    arena->used_blocks += end - first;
    arena->peak_blocks[0] = ht_max(arena->peak_blocks[0], arena->used_blocks);
    return blocks_of(chunk) + first;
}

static void release(ht_arena *arena, ht_arena_block *first, size_t count) {
    const ht_arena_chunk *chunk = chunk_of(arena, first);
    for (size_t index = count; index-- > 0;) {
        ht_bitmap_unset(chunk->used_bits, (size_t)(first - blocks_of(chunk)) + index);
        list_idle(arena, first + index);
    }
    arena->used_blocks -= count;
}

/* Takes the first free blocks that can hold the object. It starts in the first of them. */
static ht_arena_block *claim_in(ht_arena *arena, ht_arena_chunk *chunk, size_t bytes,
                                size_t alignment) {
    const size_t count = chunk->only_run ? 0 : chunk->block_count;
    for (size_t at = 0; (at = ht_bitmap_find(chunk->used_bits, at, count, false)) < count;) {
        const size_t gap = gap_before(start_of(arena, chunk, at), alignment);
        const size_t end = at + blocks_for(arena, gap + bytes);
        const size_t obstacle = ht_bitmap_find(chunk->used_bits, at, ht_min(end, count), true);
        if (obstacle == end) {
            return claim(arena, chunk, at + (gap >> arena->block_shift), end);
        }
        at = obstacle;
    }
    return NULL;
}

static ht_arena_block *claim_anywhere(ht_arena *arena, size_t bytes, size_t alignment) {
    ht_arena_block *idle = arena->newest_idle;
    if (idle && gap_before(idle->start, alignment) + bytes <= arena->block_bytes) {
        ht_arena_chunk *chunk = chunk_of(arena, idle);
        const size_t index = (size_t)(idle - blocks_of(chunk));
        return claim(arena, chunk, index, index + 1);
    }
    for (ht_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next) {
        ht_arena_block *block = claim_in(arena, chunk, bytes, alignment);
        if (block) {
            return block;
        }
    }
    ht_arena_chunk *chunk = map_chunk(arena, CHUNK_BYTES, 1);
    return chunk ? claim_in(arena, chunk, bytes, alignment) : NULL;
}

/* ---- Blocks of small objects ---- */

/* In a filled block both counts only draw closer, so stale values never make it look empty. */
static size_t unfreed_bytes(const ht_arena_block *block) {
    const size_t held_bytes = HT_ATOMIC_LOAD(&block->held_bytes, SEQ_CST);
    return held_bytes - HT_ATOMIC_LOAD(&block->foreign_bytes, SEQ_CST);
}

static void release_if_empty(ht_arena *arena, ht_arena_block *block) {
    if (block->state == FILLED && unfreed_bytes(block) == 0) {
        release(arena, block, 1);
    }
}

/* Two threads may both see a block empty, so it is judged again under the lock. */
void ht_arena_reclaim(ht_arena *arena, ht_arena_block *block) {
    ht_lock_take(&arena->lock);
    release_if_empty(arena, block);
    ht_lock_release(&arena->lock);
}

static void write_off(ht_arena_block *block, size_t bytes) {
    HT_ATOMIC_STORE(&block->held_bytes, block->held_bytes - bytes, SEQ_CST);
}

static void retire(ht_arena *arena, ht_arena_cursor *cursor) {
    if (cursor->block) {
        cursor->block->state = FILLED;
        write_off(cursor->block, cursor->room_bytes + 1);
        release_if_empty(arena, cursor->block);
    }
    cursor->block = NULL;
    cursor->top = NULL;
    cursor->room_bytes = 0;
}

static void retire_if_empty(ht_arena *arena, ht_arena_cursor *cursor) {
    if (cursor->block && unfreed_bytes(cursor->block) == cursor->room_bytes + 1) {
        retire(arena, cursor);
    }
}

static bool refill(ht_arena *arena, ht_arena_cursor *cursor) {
    ht_arena_block *block = claim_anywhere(arena, arena->block_bytes, 1);
    if (!block) {
        return false;
    }
    retire(arena, cursor);
    if (!cursor->is_listed) {
        cursor->is_listed = true;
        cursor->next = arena->cursors;
        arena->cursors = cursor;
    }
    block->state = CURRENT;
    block->owner = cursor;
    HT_ATOMIC_STORE(&block->held_bytes, arena->block_bytes + 1, RELAXED);
    HT_ATOMIC_STORE(&block->foreign_bytes, 0, RELAXED);
    cursor->block = block;
    cursor->top = block->start;
    cursor->room_bytes = arena->block_bytes;
    return true;
}

static void *bump_aligned(ht_arena_cursor *cursor, size_t bytes, size_t alignment) {
    const size_t gap = gap_before(cursor->top, alignment);
    if (gap + bytes > cursor->room_bytes) {
        return NULL;
    }
    if (gap) {
        ht_arena_bump(cursor, gap);
        write_off(cursor->block, gap);
    }
    return ht_arena_bump(cursor, bytes);
}

/* ---- Large objects ---- */

/* A huge object gets a chunk to itself, with addresses enough to double in place. */
static ht_arena_block *map_run(ht_arena *arena, size_t bytes, size_t alignment) {
    const size_t offset = ht_round_up(arena->header_bytes, ht_min(alignment, CHUNK_BYTES));
    const size_t length = ht_round_up(2 * bytes, arena->block_bytes) + arena->block_bytes;
    ht_arena_chunk *chunk = map_chunk(arena, offset + length, alignment);
    if (!chunk) {
        return NULL;
    }
    const size_t index = (offset - arena->header_bytes) >> arena->block_shift;
    chunk->only_run = blocks_of(chunk) + index;
    chunk->only_run->start = start_of(arena, chunk, index);
    return chunk->only_run;
}

static void *alloc_large(ht_arena *arena, size_t bytes, size_t alignment) {
    const bool is_huge = !arena->is_borrowed && bytes + alignment > CHUNK_BYTES / 2;
    ht_arena_block *block = (is_huge ? map_run : claim_anywhere)(arena, bytes, alignment);
    if (!block) {
        return NULL;
    }
    const size_t gap = gap_before(block->start, alignment);
    block->state = LARGE;
    block->owner = NULL;
    block->run_blocks = blocks_for(arena, gap + bytes);
    return block->start + gap;
}

static void free_large(ht_arena *arena, ht_arena_block *block) {
    ht_arena_chunk *chunk = chunk_of(arena, block);
    if (chunk->only_run) {
        unmap_chunk(arena, chunk);
    } else {
        release(arena, block, block->run_blocks);
    }
}

static bool resize_huge(const ht_arena *arena, const ht_arena_block *block, size_t count) {
    const size_t offset = ht_arena_offset_of(arena, block->start);
    if (count < block->run_blocks) {
        discard(arena, block, count, block->run_blocks);
    }
    return offset + count * arena->block_bytes <= chunk_of(arena, block)->mapped_bytes;
}

static bool resize_run(ht_arena *arena, ht_arena_block *block, size_t count) {
    ht_arena_chunk *chunk = chunk_of(arena, block);
    const size_t first = (size_t)(block - blocks_of(chunk));
    const size_t old_end = first + block->run_blocks;
    const size_t end = first + count;
    if (end < old_end) {
        release(arena, block + count, old_end - end);
    }
    return end <= old_end || (end <= chunk->block_count &&
                              ht_bitmap_find(chunk->used_bits, old_end, end, true) == end &&
                              claim(arena, chunk, old_end, end));
}

static bool resize_large(ht_arena *arena, ht_arena_block *block, size_t count) {
    if (count == block->run_blocks) {
        return true;
    }
    ht_lock_take(&arena->lock);
    const bool is_done = chunk_of(arena, block)->only_run ? resize_huge(arena, block, count)
                                                          : resize_run(arena, block, count);
    block->run_blocks = is_done ? count : block->run_blocks;
    ht_lock_release(&arena->lock);
    return is_done;
}

/* ---- Objects ---- */

void *ht_arena_alloc_slowly(ht_arena *arena, ht_arena_cursor *cursor, size_t size,
                            size_t alignment) {
    if (size > MOST_BYTES || alignment > MOST_BYTES || (alignment & (alignment - 1))) {
        return NULL;
    }
    const size_t bytes = ht_arena_bytes_for(arena, size);
    alignment = ht_max(alignment, arena->grain);
    void *object = bump_aligned(cursor, bytes, alignment);
    if (object) {
        return object;
    }
    ht_lock_take(&arena->lock);
    retire_if_empty(arena, cursor);
    if (bytes + alignment - arena->grain > arena->block_bytes / 2) {
        object = alloc_large(arena, bytes, alignment);
    } else if (refill(arena, cursor)) {
        object = bump_aligned(cursor, bytes, alignment);
    }
    ht_lock_release(&arena->lock);
    return object;
}

void ht_arena_free_foreign(ht_arena *arena, ht_arena_block *block, size_t bytes) {
    if (!block->owner) {
        ht_lock_take(&arena->lock);
        free_large(arena, block);
        ht_lock_release(&arena->lock);
        return;
    }
    if (!HT_ATOMIC_LOAD(&arena->has_foreign_frees, RELAXED)) {
        HT_ATOMIC_STORE(&arena->has_foreign_frees, true, RELAXED);
    }
    const size_t foreign_bytes = HT_ATOMIC_ADD(&block->foreign_bytes, bytes);
    if (foreign_bytes == HT_ATOMIC_LOAD(&block->held_bytes, SEQ_CST)) {
        ht_arena_reclaim(arena, block);
    }
}

bool ht_arena_resize(ht_arena *arena, ht_arena_cursor *cursor, void *object, size_t old_size,
                     size_t new_size) {
    if (new_size > MOST_BYTES) {
        return false;
    }
    unsigned char *start = object;
    ht_arena_block *block = ht_arena_block_of(arena, object);
    const size_t old_bytes = ht_arena_bytes_for(arena, old_size);
    const size_t bytes = ht_arena_bytes_for(arena, new_size);
    if (!block->owner) {
        return resize_large(arena, block,
                            blocks_for(arena, (size_t)(start - block->start) + bytes));
    }
    if (bytes < old_bytes) {
        ht_arena_free_bytes(arena, cursor, block, start + bytes, old_bytes - bytes);
    }
    return bytes <= old_bytes || (block == cursor->block && start + old_bytes == cursor->top &&
                                  bump_aligned(cursor, bytes - old_bytes, 1));
}

void ht_arena_leave(ht_arena *arena, ht_arena_cursor *cursor) {
    ht_lock_take(&arena->lock);
    retire(arena, cursor);
    for (ht_arena_cursor **link = &arena->cursors; *link; link = &(*link)->next) {
        if (*link == cursor) {
            *link = cursor->next;
            break;
        }
    }
    *cursor = (ht_arena_cursor){0};
    ht_lock_release(&arena->lock);
}

/* ---- The whole arena ---- */

static bool is_valid(const ht_setup *setup, size_t block_bytes) {
    const ht_setup read = {.alignment = setup->alignment, .capacity_bytes = setup->capacity_bytes};
    return ht_setup_is_valid(&read) && (block_bytes & (block_bytes - 1)) == 0 &&
           block_bytes >= LEAST_BLOCK_BYTES && block_bytes <= MOST_BLOCK_BYTES;
}

static size_t buffer_alignment(const ht_setup *setup) {
    return ht_max(ht_setup_alignment(setup), _Alignof(ht_arena_chunk));
}

static size_t buffer_bytes_for(size_t blocks, size_t block_bytes, size_t alignment) {
    return alignment - 1 + header_bytes_for(blocks, alignment) + blocks * block_bytes;
}

size_t ht_arena_buffer_bytes(const ht_setup *setup, size_t block_bytes) {
    if (!is_valid(setup, block_bytes)) {
        return SIZE_MAX;
    }
    const size_t bytes = ht_round_up(ht_max(setup->capacity_bytes, 1), block_bytes);
    return buffer_bytes_for(bytes / block_bytes, block_bytes, buffer_alignment(setup));
}

static bool borrow(ht_arena *arena, const ht_setup *setup) {
    const size_t alignment = buffer_alignment(setup);
    size_t blocks = setup->buffer_bytes / (arena->block_bytes + sizeof(ht_arena_block));
    while (blocks &&
           buffer_bytes_for(blocks, arena->block_bytes, alignment) > setup->buffer_bytes) {
        blocks--;
    }
    if (!blocks) {
        return false;
    }
    void *chunk = (unsigned char *)setup->buffer + gap_before(setup->buffer, alignment);
    arena->is_borrowed = true;
    arena->origin = (uintptr_t)chunk;
    arena->chunk_mask = UINTPTR_MAX;
    arena->header_bytes = header_bytes_for(blocks, alignment);
    add_chunk(arena, memset(chunk, 0, arena->header_bytes), blocks);
    return true;
}

bool ht_arena_create(ht_arena *arena, const ht_setup *setup, size_t block_bytes) {
    *arena = (ht_arena){0};
    ht_lock_create(&arena->lock);
    if (!is_valid(setup, block_bytes)) {
        return false;
    }
    arena->grain = ht_setup_alignment(setup);
    /* A block that may go back to the system is whole pages. */
    arena->block_bytes = setup->buffer ? block_bytes : ht_max(block_bytes, ht_page_bytes());
    arena->block_shift = (unsigned)HT_LOWEST_BIT(arena->block_bytes);
    if (setup->buffer) {
        return borrow(arena, setup);
    }
    arena->chunk_mask = CHUNK_BYTES - 1;
    arena->header_bytes = header_bytes_for(CHUNK_BYTES / arena->block_bytes, ht_page_bytes());
    return true;
}

void ht_arena_destroy(ht_arena *arena) {
    while (arena->chunks && !arena->is_borrowed) {
        unmap_chunk(arena, arena->chunks);
    }
    ht_lock_destroy(&arena->lock);
    *arena = (ht_arena){0};
}

/* From the top down, so that the next frame fills the blocks from the bottom up. */
static void reset_chunk(ht_arena *arena, const ht_arena_chunk *chunk) {
    for (size_t index = ht_bitmap_end(chunk->used_bits, chunk->reached_blocks); index-- > 0;) {
        if (ht_bitmap_get(chunk->used_bits, index)) {
            release(arena, blocks_of(chunk) + index, 1);
        }
    }
}

void ht_arena_reset(ht_arena *arena) {
    for (ht_arena_cursor *cursor = arena->cursors; cursor; cursor = cursor->next) {
        retire(arena, cursor);
    }
    for (ht_arena_chunk *chunk = arena->chunks, *next = NULL; chunk; chunk = next) {
        next = chunk->next;
        if (chunk->only_run) {
            unmap_chunk(arena, chunk);
        } else {
            reset_chunk(arena, chunk);
        }
    }
}

/* An owner's free has no fence, so it and a foreign free at the same instant can each miss the
 * other, and neither sees the block empty. */
static void release_missed_blocks(ht_arena *arena) {
    for (const ht_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next) {
        for (size_t index = 0; index < chunk->reached_blocks; index++) {
            release_if_empty(arena, blocks_of(chunk) + index);
        }
    }
}

static void give_back_oldest(ht_arena *arena) {
    ht_arena_block *block = arena->oldest_idle;
    ht_arena_chunk *chunk = chunk_of(arena, block);
    unlist_idle(arena, block);
    if (--chunk->held_blocks) {
        discard(arena, block, 0, 1);
    } else {
        unmap_chunk(arena, chunk);
    }
}

static size_t surplus_blocks(const ht_arena *arena) {
    const size_t peak = ht_max(arena->peak_blocks[0], arena->peak_blocks[1]);
    const size_t held = arena->used_blocks + arena->idle_blocks;
    return arena->is_borrowed ? 0 : held - ht_min(held, peak + (peak + 15) / 16);
}

void ht_arena_trim(ht_arena *arena) {
    for (ht_arena_cursor *cursor = arena->cursors; cursor; cursor = cursor->next) {
        retire_if_empty(arena, cursor);
    }
    if (arena->has_foreign_frees) {
        arena->has_foreign_frees = false;
        release_missed_blocks(arena);
    }
    for (size_t count = (surplus_blocks(arena) + 3) / 4; count > 0; count--) {
        give_back_oldest(arena);
    }
    if (++arena->trims % TRIMS_IN_PERIOD == 0) {
        arena->peak_blocks[1] = arena->peak_blocks[0];
        arena->peak_blocks[0] = arena->used_blocks;
    }
}

/* ---- Accounting ---- */

static void tally_block(const ht_arena *arena, const ht_arena_block *block, ht_usage *usage) {
    if (block->state == LARGE) {
        usage->object_bytes += block->run_blocks * arena->block_bytes;
    } else if (block->state == CURRENT || block->state == FILLED) {
        const size_t room_bytes = block->state == CURRENT ? block->owner->room_bytes : 0;
        const size_t live_bytes = unfreed_bytes(block) - room_bytes - (block->state == CURRENT);
        usage->object_bytes += live_bytes;
        usage->hole_bytes += live_bytes ? arena->block_bytes - room_bytes - live_bytes : 0;
    }
}

/* Of a mapped header, only the pages of the descriptors in use and of the bitmap are touched. */
static size_t touched_header_bytes(const ht_arena *arena, const ht_arena_chunk *chunk) {
    if (arena->is_borrowed) {
        return arena->header_bytes;
    }
    const size_t bytes = header_bytes_for(chunk->reached_blocks, ht_page_bytes());
    return ht_min(arena->header_bytes, bytes + (chunk->only_run ? 0 : ht_page_bytes()));
}

static size_t held_blocks(const ht_arena *arena, const ht_arena_chunk *chunk) {
    return arena->is_borrowed ? chunk->block_count
           : chunk->only_run  ? chunk->only_run->run_blocks
                              : chunk->held_blocks;
}

ht_usage ht_arena_usage(const ht_arena *arena) {
    ht_usage usage = {0};
    size_t bytes = 0;
    for (const ht_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next) {
        for (size_t index = 0; index < chunk->reached_blocks; index++) {
            tally_block(arena, blocks_of(chunk) + index, &usage);
        }
        if (chunk->only_run) {
            tally_block(arena, chunk->only_run, &usage);
        }
        usage.metadata_bytes += touched_header_bytes(arena, chunk);
        bytes += held_blocks(arena, chunk) * arena->block_bytes;
    }
    usage.spare_bytes = bytes - usage.object_bytes - usage.hole_bytes;
    usage.footprint_bytes = bytes + usage.metadata_bytes;
    return usage;
}

static const char *check_block(const ht_arena *arena, const ht_arena_block *block) {
    if (block->state == CURRENT) {
        const ht_arena_cursor *cursor = block->owner;
        if (cursor->block != block ||
            cursor->top + cursor->room_bytes != block->start + arena->block_bytes) {
            return "a cursor is not in its current block";
        }
        if (unfreed_bytes(block) - cursor->room_bytes - 1 > arena->block_bytes) {
            return "more was freed in a current block than was allocated";
        }
    }
    if (block->state == FILLED && unfreed_bytes(block) > arena->block_bytes) {
        return "more was freed in a block than was allocated";
    }
    return block->state == FILLED && !unfreed_bytes(block) && !arena->has_foreign_frees
               ? "an empty block was not released"
               : NULL;
}

static const char *check_chunk(const ht_arena *arena, const ht_arena_chunk *chunk, size_t *used,
                               size_t *idle) {
    const size_t before = *used + *idle;
    size_t run_end = 0;
    for (size_t index = 0; index < chunk->reached_blocks; index++) {
        const ht_arena_block *block = blocks_of(chunk) + index;
        const bool is_used = index < run_end || block->state >= CURRENT;
        const char *broken = check_block(arena, block);
        if (broken) {
            return broken;
        }
        if (is_used != ht_bitmap_get(chunk->used_bits, index) ||
            (index < run_end && block->state != ABSENT)) {
            return "a block's state and the bitmap disagree";
        }
        run_end = block->state == LARGE ? index + block->run_blocks : run_end;
        *used += is_used;
        *idle += block->state == IDLE;
    }
    return *used + *idle - before == chunk->held_blocks ? NULL : "a chunk's count is wrong";
}

const char *ht_arena_check(const ht_arena *arena) {
    size_t used = 0;
    size_t idle = 0;
    size_t listed = 0;
    for (const ht_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->next) {
        const char *broken = check_chunk(arena, chunk, &used, &idle);
        if (broken) {
            return broken;
        }
    }
    for (const ht_arena_block *block = arena->newest_idle; block && listed <= idle;
         block = block->older) {
        listed += block->state == IDLE ? 1 : idle + 1;
    }
    return used == arena->used_blocks && idle == arena->idle_blocks && listed == idle
               ? NULL
               : "the counts of used and idle blocks are wrong";
}
