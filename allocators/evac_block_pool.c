#include "evac_block_pool.h"

#include "bitmap.h"

void ht_depot_carve(ht_depot *depot, ht_carver *carver, size_t count, size_t alignment) {
    ht_region_carve(carver, &depot->bytes, count, HT_DEPOT_BLOCK_BYTES, alignment);
    ht_region_carve(carver, &depot->free_bits, ht_bitmap_word_count(count), 8, 8);
    ht_region_carve(carver, &depot->warm_bits, ht_bitmap_word_count(count), 8, 8);
    if (depot->warm_bits.base) {
        ht_bitmap_zero(&depot->free_bits, count);
        ht_bitmap_zero(&depot->warm_bits, count);
    }
}

void ht_depot_free(ht_depot *depot) {
    ht_region_free(&depot->bytes);
    ht_region_free(&depot->free_bits);
    ht_region_free(&depot->warm_bits);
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

static bool grow(ht_depot *depot, size_t count) {
    if (count > HT_DEPOT_MOST_BLOCKS || ht_bitmap_fit(&depot->free_bits, count) < count ||
        ht_bitmap_fit(&depot->warm_bits, count) < count ||
        !ht_region_commit(&depot->bytes, count * HT_DEPOT_BLOCK_BYTES)) {
        return false;
    }
    ht_bitmap_set_range(ht_bitmap_words(&depot->free_bits), depot->count, count);
    depot->free_count += count - depot->count;
    depot->count = count;
    return true;
}

uint32_t ht_depot_take(ht_depot *depot, size_t count) {
    size_t first = depot->count;
    if (depot->warm_count >= count) {
        first = find_run(&depot->warm_bits, depot->count, count);
    }
    if (first + count > depot->count && depot->free_count) {
        first = find_run(&depot->free_bits, depot->count, count);
    }
    return ht_depot_take_at(depot, first, count) ? (uint32_t)first : HT_NO_BLOCK;
}

bool ht_depot_take_at(ht_depot *depot, size_t first, size_t count) {
    const size_t end = ht_min(first + count, depot->count);
    if (ht_bitmap_find(ht_bitmap_words(&depot->free_bits), first, end, false) < end ||
        (first + count > depot->count && !grow(depot, first + count))) {
        return false;
    }
    for (size_t block = first; block < first + count; block++) {
        depot->warm_count -= ht_bitmap_get(ht_bitmap_words(&depot->warm_bits), block);
        ht_bitmap_unset(ht_bitmap_words(&depot->warm_bits), block);
        ht_bitmap_unset(ht_bitmap_words(&depot->free_bits), block);
    }
    depot->free_count -= count;
    depot->taken_count += count;
    return true;
}

void ht_depot_give(ht_depot *depot, size_t first, size_t count) {
    ht_bitmap_set_range(ht_bitmap_words(&depot->free_bits), first, first + count);
    ht_bitmap_set_range(ht_bitmap_words(&depot->warm_bits), first, first + count);
    depot->free_count += count;
    depot->warm_count += count;
}

void ht_depot_give_all(ht_depot *depot) {
    const uint64_t *free_words = ht_bitmap_words(&depot->free_bits);
    for (size_t first = 0; depot->free_count < depot->count;) {
        first = ht_bitmap_find(free_words, first, depot->count, false);
        ht_depot_give(depot, first, ht_bitmap_find(free_words, first, depot->count, true) - first);
    }
}

/* Releases the highest warm blocks, with one system call for each run of them. */
static void cool(ht_depot *depot, size_t count) {
    uint64_t *warm = ht_bitmap_words(&depot->warm_bits);
    for (size_t first = depot->count; count;) {
        const size_t end = ht_bitmap_end(warm, first);
        for (first = end; count && first && ht_bitmap_get(warm, first - 1); count--) {
            ht_bitmap_unset(warm, --first);
            depot->warm_count--;
        }
        ht_region_discard(&depot->bytes, first * HT_DEPOT_BLOCK_BYTES,
                          (end - first) * HT_DEPOT_BLOCK_BYTES);
    }
    while (depot->count && ht_depot_is_free(depot, depot->count - 1) &&
           !ht_bitmap_get(warm, depot->count - 1)) {
        ht_bitmap_unset(ht_bitmap_words(&depot->free_bits), --depot->count);
        depot->free_count--;
    }
    ht_region_release(&depot->bytes, depot->count * HT_DEPOT_BLOCK_BYTES);
}

void ht_depot_trim(ht_depot *depot) {
    depot->demand = ht_max(depot->taken_count, depot->demand - (depot->demand + 7) / 8);
    depot->taken_count = 0;
    /* Returning every free page at once would have each tick pay to fault them in again. */
    const size_t reserve = 2 * depot->demand + 2 + (depot->count - depot->free_count) / 64;
    if (depot->bytes.is_borrowed) {
        return;
    }
    if (depot->free_count == depot->count) {
        cool(depot, depot->warm_count);
        ht_region_release(&depot->free_bits, 0);
        ht_region_release(&depot->warm_bits, 0);
    } else if (depot->warm_count > reserve) {
        cool(depot, (depot->warm_count - reserve + 7) / 8);
    }
}

bool ht_depot_is_free(const ht_depot *depot, size_t block) {
    return ht_bitmap_get(ht_bitmap_words(&depot->free_bits), block);
}

size_t ht_depot_held_bytes(const ht_depot *depot) {
    return depot->bytes.is_borrowed
               ? depot->bytes.committed_bytes
               : (depot->count - depot->free_count + depot->warm_count) * HT_DEPOT_BLOCK_BYTES;
}

const char *ht_depot_check(const ht_depot *depot) {
    if (ht_bitmap_count(ht_bitmap_words(&depot->free_bits), depot->count) != depot->free_count ||
        ht_bitmap_count(ht_bitmap_words(&depot->warm_bits), depot->count) != depot->warm_count) {
        return "the free blocks and their counts disagree";
    }
    return NULL;
}
