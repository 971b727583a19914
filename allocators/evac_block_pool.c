#include "internal/evac_block_pool.h"

#include "internal/bitmap.h"

void ht_block_pool_carve(ht_block_pool *block_pool, ht_carver *carver, size_t count,
                         size_t alignment) {
    ht_region_carve(carver, &block_pool->bytes, count, HT_EVAC_BLOCK_BYTES, alignment);
    ht_region_carve(carver, &block_pool->free_bits, ht_bitmap_word_count(count), 8, 8);
    ht_region_carve(carver, &block_pool->warm_bits, ht_bitmap_word_count(count), 8, 8);
    if (block_pool->warm_bits.base) {
        ht_bitmap_zero(&block_pool->free_bits, count);
        ht_bitmap_zero(&block_pool->warm_bits, count);
    }
}

void ht_block_pool_free(ht_block_pool *block_pool) {
    ht_region_free(&block_pool->bytes);
    ht_region_free(&block_pool->free_bits);
    ht_region_free(&block_pool->warm_bits);
}

/* The first run of `length` set bits; failing that, the start of the run that reaches `end`. */
static size_t find_run(const ht_region *bitmap, size_t end, size_t length) {
    const uint64_t *words = ht_bitmap_words(bitmap);
    for (size_t first = 0;;) {
        first = ht_bitmap_find(words, first, end, true);
        const size_t stop = ht_bitmap_find(words, first, ht_min(end, first + length), false);
        if (stop - first == length || stop == end) {
            return first;
        }
        first = stop;
    }
}

static bool grow(ht_block_pool *block_pool, size_t count) {
    if (count > HT_EVAC_MOST_BLOCKS || ht_bitmap_fit(&block_pool->free_bits, count) < count ||
        ht_bitmap_fit(&block_pool->warm_bits, count) < count ||
        !ht_region_commit(&block_pool->bytes, count * HT_EVAC_BLOCK_BYTES)) {
        return false;
    }
    ht_bitmap_set_range(ht_bitmap_words(&block_pool->free_bits), block_pool->count, count);
    block_pool->free_count += count - block_pool->count;
    block_pool->count = count;
    return true;
}

uint32_t ht_block_pool_take(ht_block_pool *block_pool, size_t count) {
    size_t first = block_pool->count;
    if (block_pool->warm_count >= count) {
        first = find_run(&block_pool->warm_bits, block_pool->count, count);
    }
    if (first + count > block_pool->count && block_pool->free_count) {
        first = find_run(&block_pool->free_bits, block_pool->count, count);
    }
    return ht_block_pool_take_at(block_pool, first, count) ? (uint32_t)first : HT_NO_BLOCK;
}

bool ht_block_pool_take_at(ht_block_pool *block_pool, size_t first, size_t count) {
    const size_t end = ht_min(first + count, block_pool->count);
    if (ht_bitmap_find(ht_bitmap_words(&block_pool->free_bits), first, end, false) < end ||
        (first + count > block_pool->count && !grow(block_pool, first + count))) {
        return false;
    }
    for (size_t block = first; block < first + count; block++) {
        block_pool->warm_count -= ht_bitmap_get(ht_bitmap_words(&block_pool->warm_bits), block);
        ht_bitmap_unset(ht_bitmap_words(&block_pool->warm_bits), block);
        ht_bitmap_unset(ht_bitmap_words(&block_pool->free_bits), block);
    }
    block_pool->free_count -= count;
    block_pool->taken_count += count;
    return true;
}

void ht_block_pool_give(ht_block_pool *block_pool, size_t first, size_t count) {
    ht_bitmap_set_range(ht_bitmap_words(&block_pool->free_bits), first, first + count);
    ht_bitmap_set_range(ht_bitmap_words(&block_pool->warm_bits), first, first + count);
    block_pool->free_count += count;
    block_pool->warm_count += count;
}

void ht_block_pool_give_all(ht_block_pool *block_pool) {
    const uint64_t *free_words = ht_bitmap_words(&block_pool->free_bits);
    for (size_t first = 0; block_pool->free_count < block_pool->count;) {
        first = ht_bitmap_find(free_words, first, block_pool->count, false);
        ht_block_pool_give(block_pool, first,
                           ht_bitmap_find(free_words, first, block_pool->count, true) - first);
    }
}

/* Releases the highest warm blocks, with one system call for each run of them. */
static void cool(ht_block_pool *block_pool, size_t count) {
    uint64_t *warm = ht_bitmap_words(&block_pool->warm_bits);
    for (size_t first = block_pool->count; count;) {
        const size_t end = ht_bitmap_end(warm, first);
        for (first = end; count && first && ht_bitmap_get(warm, first - 1); count--) {
            ht_bitmap_unset(warm, --first);
            block_pool->warm_count--;
        }
        ht_region_discard(&block_pool->bytes, first * HT_EVAC_BLOCK_BYTES,
                          (end - first) * HT_EVAC_BLOCK_BYTES);
    }
    while (block_pool->count && ht_block_pool_is_free(block_pool, block_pool->count - 1) &&
           !ht_bitmap_get(warm, block_pool->count - 1)) {
        ht_bitmap_unset(ht_bitmap_words(&block_pool->free_bits), --block_pool->count);
        block_pool->free_count--;
    }
    ht_region_release(&block_pool->bytes, block_pool->count * HT_EVAC_BLOCK_BYTES);
}

void ht_block_pool_trim(ht_block_pool *block_pool) {
    block_pool->demand =
        ht_max(block_pool->taken_count, block_pool->demand - (block_pool->demand + 7) / 8);
    block_pool->taken_count = 0;
    /* Returning every free page at once would have each tick pay to fault them in again. */
    const size_t reserve =
        block_pool->demand + 1 + (block_pool->count - block_pool->free_count) / 128;
    if (block_pool->bytes.is_borrowed) {
        return;
    }
    if (block_pool->free_count == block_pool->count) {
        cool(block_pool, block_pool->warm_count);
        ht_region_release(&block_pool->free_bits, 0);
        ht_region_release(&block_pool->warm_bits, 0);
    } else if (block_pool->warm_count > reserve) {
        cool(block_pool, (block_pool->warm_count - reserve + 7) / 8);
    }
}

bool ht_block_pool_is_free(const ht_block_pool *block_pool, size_t block) {
    return ht_bitmap_get(ht_bitmap_words(&block_pool->free_bits), block);
}

size_t ht_block_pool_held_bytes(const ht_block_pool *block_pool) {
    return block_pool->bytes.is_borrowed
               ? block_pool->bytes.committed_bytes
               : (block_pool->count - block_pool->free_count + block_pool->warm_count) *
                     HT_EVAC_BLOCK_BYTES;
}

const char *ht_block_pool_check(const ht_block_pool *block_pool) {
    if (ht_bitmap_count(ht_bitmap_words(&block_pool->free_bits), block_pool->count) !=
            block_pool->free_count ||
        ht_bitmap_count(ht_bitmap_words(&block_pool->warm_bits), block_pool->count) !=
            block_pool->warm_count) {
        return "the free blocks and their counts disagree";
    }
    return NULL;
}
