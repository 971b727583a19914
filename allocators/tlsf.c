#include "tlsf.h"

#include <string.h>

/* An object starts right after `header`. Only a free block has the links, and it repeats its length
 * in its last word, so that the block above can find its start. */
typedef struct ht_tlsf_block {
    size_t header; /* the length, header included, and the flags */
    struct ht_tlsf_block *next;
    struct ht_tlsf_block *previous; /* not kept up while the block is first in its list */
} tlsf_block;

/* An area is this record, then blocks end to end, then a fence. */
typedef struct ht_tlsf_area {
    ht_region pages; /* they start up to AREA_ALIGNMENT before this record */
    struct ht_tlsf_area *next;
    size_t most_bytes; /* from this record on */
    struct tlsf_fence *fence;
} tlsf_area;

/* It reads as a used block of no length, so nothing merges past it. */
typedef struct tlsf_fence {
    size_t header;
    tlsf_area *area;
} tlsf_fence;

enum { IS_FREE = 1, FOLLOWS_FREE = 2, HAS_HEADROOM = 4, FLAGS = 7 };

enum {
    HEADER_BYTES = sizeof(size_t),
    LEAST_BLOCK_BYTES = sizeof(tlsf_block) + sizeof(size_t),
    UNIT_BITS = 3,
    LIST_BITS = 5,
    LIST_COUNT = HT_TLSF_LEVELS * HT_TLSF_LISTS_PER_LEVEL,
    AREA_BYTES = 64 << 20,
    AREA_ALIGNMENT = 2 << 20, /* so that where the system puts an area does not shape it */
    HUGE_BYTES = AREA_BYTES / 2,
    LEAST_BYTES_FOR_HEADROOM = 16 << 10,
    LEAST_RESERVE_BYTES = 16 << 10
};

_Static_assert(FLAGS < 1 << UNIT_BITS && HEADER_BYTES == 1 << UNIT_BITS,
               "the flags lie in the bits that a length leaves 0");
_Static_assert(HT_TLSF_LISTS_PER_LEVEL == 1 << LIST_BITS, "a level's lists fill its bitmap");
_Static_assert(8 * HT_TLSF_MOST_BYTES <= (size_t)1 << (HT_TLSF_LEVELS + LIST_BITS + UNIT_BITS - 1),
               "the longest area has a list");

/* ---- Blocks ---- */

HT_INLINE size_t length_of(const tlsf_block *block) {
    return block->header & ~(size_t)FLAGS;
}

HT_INLINE tlsf_block *block_at(const void *start, size_t offset) {
    return (tlsf_block *)(void *)((unsigned char *)start + offset);
}

HT_INLINE tlsf_block *block_of(const void *object) {
    return (tlsf_block *)(void *)((unsigned char *)object - HEADER_BYTES);
}

HT_INLINE void *object_of(tlsf_block *block) {
    return (unsigned char *)block + HEADER_BYTES;
}

HT_INLINE size_t distance(const void *from, const void *to) {
    return (size_t)((const unsigned char *)to - (const unsigned char *)from);
}

HT_INLINE size_t free_bytes_below(const void *block) {
    const size_t *header = block;
    return *header & FOLLOWS_FREE ? header[-1] : 0;
}

/* Returns the block itself unless the one below is free. */
HT_INLINE tlsf_block *free_start_below(const void *block) {
    return (tlsf_block *)(void *)((unsigned char *)block - free_bytes_below(block));
}

HT_INLINE size_t free_bytes_at(const tlsf_block *block) {
    return block->header & IS_FREE ? length_of(block) : 0;
}

HT_INLINE size_t length_for(const ht_tlsf *heap, size_t size) {
    return ht_round_up(ht_max(size + HEADER_BYTES, LEAST_BLOCK_BYTES), heap->grain);
}

/* ---- Free lists ---- */

/* Lengths under 512 bytes have a list each. */
HT_INLINE size_t list_for(size_t length) {
    const size_t units = length >> UNIT_BITS;
    const size_t shift = (size_t)(HT_HIGHEST_BIT(units | 1U << LIST_BITS) - LIST_BITS);
    return (shift << LIST_BITS) + (units >> shift);
}

/* Returns LIST_COUNT if every list from `list` on is empty. */
HT_INLINE size_t first_filled_list(const ht_tlsf *heap, size_t list) {
    size_t level = list >> LIST_BITS;
    const uint32_t lists = heap->list_bits[level] >> list % HT_TLSF_LISTS_PER_LEVEL;
    if (lists) {
        return list + (size_t)HT_LOWEST_BIT(lists);
    }
    const uint64_t levels = heap->level_bits >> ++level;
    if (!levels) {
        return LIST_COUNT;
    }
    level += (size_t)HT_LOWEST_BIT(levels);
    return (level << LIST_BITS) + (size_t)HT_LOWEST_BIT(heap->list_bits[level]);
}

/* Whether a list empties is hard to predict, so the bitmaps are updated without a branch. */
HT_INLINE void remove_first(ht_tlsf *heap, size_t list, const tlsf_block *block) {
    const size_t level = list >> LIST_BITS;
    tlsf_block *next = block->next;
    heap->lists[list] = next;
    heap->list_bits[level] ^= (uint32_t)!next << list % HT_TLSF_LISTS_PER_LEVEL;
    heap->level_bits ^= (uint64_t)!heap->list_bits[level] << level;
}

HT_INLINE void remove_free(ht_tlsf *heap, tlsf_block *block, size_t length) {
    const size_t list = list_for(length);
    if (heap->lists[list] == block) {
        remove_first(heap, list, block);
        return;
    }
    tlsf_block *previous = block->previous;
    previous->next = block->next;
    (block->next ? block->next : block)->previous = previous;
}

/* The caller sets FOLLOWS_FREE in the block above. */
HT_INLINE void insert_free(ht_tlsf *heap, tlsf_block *block, size_t length) {
    const size_t list = list_for(length);
    tlsf_block *first = heap->lists[list];
    block->header = length | IS_FREE;
    block->next = first;
    block_at(block, length - sizeof(size_t))->header = length;
    (first ? first : block)->previous = block;
    heap->lists[list] = block;
    heap->list_bits[list >> LIST_BITS] |= 1U << list % HT_TLSF_LISTS_PER_LEVEL;
    heap->level_bits |= (uint64_t)1 << (list >> LIST_BITS);
}

/* Any block of a later list is long enough. The first of the length's own list may be, and is then
 * the closer fit. */
HT_INLINE tlsf_block *take_free(ht_tlsf *heap, size_t length) {
    size_t list = first_filled_list(heap, list_for(length));
    if (list < LIST_COUNT && length_of(heap->lists[list]) < length) {
        list = first_filled_list(heap, list + 1);
    }
    if (list == LIST_COUNT) {
        return NULL;
    }
    tlsf_block *block = heap->lists[list];
    remove_first(heap, list, block);
    HT_PREFETCH_TO_WRITE(block->next);
    return block;
}

/* Makes a used block of `length` from the `room` at `block`, and lists the rest. The room is in no
 * list, and the block above it is used and has FOLLOWS_FREE. */
HT_INLINE void *occupy(ht_tlsf *heap, tlsf_block *block, size_t room, size_t length, size_t flags) {
    if (room - length >= LEAST_BLOCK_BYTES) {
        insert_free(heap, block_at(block, length), room - length);
    } else {
        length = room;
        block_at(block, room)->header &= ~(size_t)FOLLOWS_FREE;
    }
    block->header = length | flags;
    heap->used_bytes += length;
    heap->peak_bytes = ht_max(heap->peak_bytes, heap->used_bytes);
    return object_of(block);
}

/* The reverse: returns the room that a used block makes with the free one above it, if any. */
HT_INLINE size_t vacate(ht_tlsf *heap, tlsf_block *block) {
    const size_t length = length_of(block);
    tlsf_block *above = block_at(block, length);
    heap->used_bytes -= length;
    if (above->header & IS_FREE) {
        remove_free(heap, above, length_of(above));
        return length + length_of(above);
    }
    above->header |= FOLLOWS_FREE;
    return length;
}

/* ---- Areas ---- */

static size_t held_bytes(const tlsf_area *area) {
    return area->pages.committed_bytes -
           (area->pages.is_borrowed ? 0 : distance(area->pages.base, area));
}

static unsigned char *end_of(const tlsf_area *area) {
    return area->pages.base + area->pages.committed_bytes;
}

static tlsf_block *first_block(const ht_tlsf *heap, const tlsf_area *area) {
    const size_t object = ht_round_up((uintptr_t)(area + 1) + HEADER_BYTES, heap->grain);
    return block_at(area, object - HEADER_BYTES - (uintptr_t)area);
}

static void put_fence(tlsf_area *area, tlsf_block *place, size_t flags) {
    area->fence = (tlsf_fence *)(void *)place;
    *area->fence = (tlsf_fence){flags, area};
}

/* Ends the area as late as its pages allow, and returns the room from `start` to there. */
static size_t fence_off(const ht_tlsf *heap, tlsf_area *area, tlsf_block *start) {
    const size_t room = (distance(start, end_of(area)) - sizeof(tlsf_fence)) & ~(heap->grain - 1);
    put_fence(area, block_at(start, room), FOLLOWS_FREE);
    return room;
}

/* Takes the pages for a block of `length` at `start`, if the area has the addresses. */
static bool commit(tlsf_area *area, const tlsf_block *start, size_t length) {
    const size_t bytes = length + sizeof(tlsf_fence);
    return distance(area, start) + bytes <= area->most_bytes &&
           ht_region_commit(&area->pages, distance(area->pages.base, start) + bytes);
}

/* The area has a fence and no block. It has the addresses for `length` to double, if it can. */
static tlsf_area *add_area(ht_tlsf *heap, size_t length) {
    const size_t least_bytes =
        length + sizeof(tlsf_area) + HEADER_BYTES + heap->grain + sizeof(tlsf_fence);
    size_t bytes = ht_max(2 * least_bytes, AREA_BYTES);
    ht_region pages = {0};
    if (!ht_region_reserve(&pages, bytes + AREA_ALIGNMENT)) {
        bytes = least_bytes;
        if (length < HUGE_BYTES || !ht_region_reserve(&pages, bytes + AREA_ALIGNMENT)) {
            return NULL;
        }
    }
    const size_t skipped = -(uintptr_t)pages.base % AREA_ALIGNMENT;
    tlsf_area *area = (tlsf_area *)(void *)(pages.base + skipped);
    *area = (tlsf_area){.pages = pages, .next = heap->areas, .most_bytes = bytes};
    put_fence(area, first_block(heap, area), 0);
    heap->areas = area;
    return area;
}

/* Like `take_free`, from the area's end. `fresh` receives where the untouched pages begin. */
static tlsf_block *take_end(ht_tlsf *heap, tlsf_area *area, size_t length, void **fresh) {
    tlsf_block *block = free_start_below(area->fence);
    *fresh = area->pages.committed_bytes ? end_of(area) : (void *)(area->fence + 1);
    if (!commit(area, block, length)) {
        return NULL;
    }
    if (free_bytes_at(block)) {
        remove_free(heap, block, length_of(block));
    }
    block->header = fence_off(heap, area, block);
    return block;
}

/* A huge object gets an area to itself, which can be given back when it dies. */
static tlsf_block *take_pages(ht_tlsf *heap, size_t length, void **fresh) {
    if (heap->is_in_buffer) {
        return NULL;
    }
    const bool is_huge = length >= HUGE_BYTES;
    tlsf_block *block =
        heap->growing && !is_huge ? take_end(heap, heap->growing, length, fresh) : NULL;
    tlsf_area *area = block ? NULL : add_area(heap, length);
    if (!area) {
        return block;
    }
    heap->growing = is_huge ? heap->growing : area;
    return take_end(heap, area, length, fresh);
}

static bool adopt_buffer(ht_tlsf *heap, unsigned char *buffer, size_t bytes) {
    const size_t skipped = -(uintptr_t)buffer % _Alignof(tlsf_area);
    if (bytes > HT_TLSF_MOST_BYTES || bytes < skipped + sizeof(tlsf_area)) {
        return false;
    }
    tlsf_area *area = (tlsf_area *)(void *)(buffer + skipped);
    tlsf_block *block = first_block(heap, area);
    if (bytes < distance(buffer, block) + length_for(heap, 0) + sizeof(tlsf_fence)) {
        return false;
    }
    *area = (tlsf_area){.pages = {buffer, bytes, bytes, true}};
    insert_free(heap, block, fence_off(heap, area, block));
    heap->areas = area;
    heap->is_in_buffer = true;
    return true;
}

bool ht_tlsf_create(ht_tlsf *heap, const ht_setup *setup) {
    const ht_setup aligned = {.alignment = setup->alignment};
    memset(heap, 0, sizeof *heap);
    heap->grain = ht_max(ht_setup_alignment(setup), HEADER_BYTES);
    return ht_setup_is_valid(&aligned) &&
           (!setup->buffer || adopt_buffer(heap, setup->buffer, setup->buffer_bytes));
}

static void drop_area(tlsf_area **link) {
    ht_region pages = (*link)->pages;
    *link = (*link)->next;
    ht_region_free(&pages);
}

void ht_tlsf_destroy(ht_tlsf *heap) {
    while (heap->areas) {
        drop_area(&heap->areas);
    }
    memset(heap, 0, sizeof *heap);
}

/* ---- Allocating and freeing ---- */

static bool is_possible(size_t size, size_t alignment) {
    return size <= HT_TLSF_MOST_BYTES && alignment <= HT_TLSF_MOST_BYTES &&
           (alignment & (alignment - 1)) == 0;
}

/* The bytes to skip are none, or enough to be a free block. */
static size_t gap_to_align(tlsf_block *block, size_t alignment) {
    const size_t address = (uintptr_t)object_of(block);
    return address & (alignment - 1) ? ht_round_up(address + LEAST_BLOCK_BYTES, alignment) - address
                                     : 0;
}

/* Sets `fresh` only if it takes new pages. */
static void *allocate_anyhow(ht_tlsf *heap, size_t size, size_t alignment, void **fresh) {
    if (!is_possible(size, alignment)) {
        return NULL;
    }
    const bool is_overaligned = alignment > heap->grain;
    size_t length = length_for(heap, size);
    const size_t wanted =
        is_overaligned ? ht_round_up(length + alignment + LEAST_BLOCK_BYTES, heap->grain) : length;
    tlsf_block *block = take_free(heap, wanted);
    const bool takes_pages = !block;
    if (takes_pages && !(block = take_pages(heap, wanted, fresh))) {
        return NULL;
    }
    const size_t gap = is_overaligned ? gap_to_align(block, alignment) : 0;
    const size_t room = length_of(block) - gap;
    if (gap) {
        insert_free(heap, block, gap);
    }
    /* A small object in the rest of its last page would pin a huge object's area. */
    if (takes_pages && wanted >= HUGE_BYTES) {
        length = room;
    }
    heap->live++;
    return occupy(heap, block_at(block, gap), room, length, gap ? FOLLOWS_FREE : 0);
}

void *ht_tlsf_allocate(ht_tlsf *heap, size_t size, size_t alignment) {
    if (HT_EXPECT(is_possible(size, alignment) && alignment <= heap->grain, true)) {
        const size_t length = length_for(heap, size);
        tlsf_block *block = take_free(heap, length);
        if (HT_EXPECT(block != NULL, true)) {
            heap->live++;
            return occupy(heap, block, length_of(block), length, 0);
        }
    }
    void *fresh = NULL;
    return allocate_anyhow(heap, size, alignment, &fresh);
}

void *ht_tlsf_allocate_zeroed(ht_tlsf *heap, size_t size, size_t alignment) {
    void *fresh = NULL;
    void *object = allocate_anyhow(heap, size, alignment, &fresh);
    if (object && (!fresh || fresh > object)) {
        memset(object, 0, fresh ? ht_min(size, distance(object, fresh)) : size);
    }
    return object;
}

void ht_tlsf_free(ht_tlsf *heap, void *object) {
    if (!object) {
        return;
    }
    tlsf_block *block = block_of(object);
    size_t room = vacate(heap, block);
    if (block->header & FOLLOWS_FREE) {
        const size_t below = free_bytes_below(block);
        block = free_start_below(block);
        remove_free(heap, block, below);
        room += below;
    }
    insert_free(heap, block, room);
    heap->live--;
}

size_t ht_tlsf_usable_bytes(const void *object) {
    return length_of(block_of(object)) - HEADER_BYTES;
}

/* ---- Resizing ---- */

static size_t room_at(const tlsf_block *block) {
    return length_of(block) + free_bytes_at(block_at(block, length_of(block)));
}

static bool resize_in_place(ht_tlsf *heap, tlsf_block *block, size_t length) {
    const size_t old_length = length_of(block);
    if ((block->header & HAS_HEADROOM) && length <= old_length && length > old_length / 2) {
        return true;
    }
    size_t room = room_at(block);
    const tlsf_fence *fence = (const tlsf_fence *)(void *)block_at(block, room);
    tlsf_area *area = room < length && !length_of(block_at(block, room)) ? fence->area : NULL;
    if (room < length && !(area && commit(area, block, length))) {
        return false;
    }
    vacate(heap, block);
    if (area) {
        room = fence_off(heap, area, block);
    }
    const bool fills_area = area && length >= HUGE_BYTES;
    occupy(heap, block, room, fills_area ? room : length,
           (block->header & FOLLOWS_FREE) | (fills_area ? HAS_HEADROOM : 0));
    return true;
}

/* Without headroom, two buffers that grow by turns would each be copied at every step. In a buffer
 * the headroom stays free, so that it never makes another request fail. */
static void *allocate_to_grow(ht_tlsf *heap, size_t old_size, size_t size, size_t alignment) {
    const size_t roomy_size = old_size + old_size / 2;
    const bool wants_headroom =
        old_size >= LEAST_BYTES_FOR_HEADROOM && size > old_size && size < roomy_size;
    void *object = wants_headroom ? ht_tlsf_allocate(heap, roomy_size, alignment) : NULL;
    if (!object) {
        return ht_tlsf_allocate(heap, size, alignment);
    }
    if (heap->is_in_buffer) {
        resize_in_place(heap, block_of(object), length_for(heap, size));
    } else {
        block_of(object)->header |= HAS_HEADROOM;
    }
    return object;
}

/* The last resort: the object's own bytes and the free block below may be enough together. */
static void *slide_down(ht_tlsf *heap, tlsf_block *block, size_t length) {
    const size_t below = free_bytes_below(block);
    const size_t bytes = length_of(block) - HEADER_BYTES;
    if (below + room_at(block) < length) {
        return NULL;
    }
    tlsf_block *start = free_start_below(block);
    const size_t room = below + vacate(heap, block);
    remove_free(heap, start, below);
    memmove(object_of(start), object_of(block), bytes);
    heap->moved_bytes += bytes;
    return occupy(heap, start, room, length, 0);
}

void *ht_tlsf_resize(ht_tlsf *heap, void *object, size_t size, size_t alignment) {
    if (!object || !is_possible(size, alignment)) {
        return object ? NULL : ht_tlsf_allocate(heap, size, alignment);
    }
    const size_t length = length_for(heap, size);
    const bool is_aligned = !((uintptr_t)object & (ht_max(alignment, 1) - 1));
    if (is_aligned && resize_in_place(heap, block_of(object), length)) {
        return object;
    }
    const size_t old_size = ht_tlsf_usable_bytes(object);
    void *moved = allocate_to_grow(heap, old_size, size, alignment);
    if (!moved) {
        return alignment <= heap->grain ? slide_down(heap, block_of(object), length) : NULL;
    }
    memcpy(moved, object, ht_min(old_size, size));
    heap->moved_bytes += ht_min(old_size, size);
    ht_tlsf_free(heap, object);
    return moved;
}

/* ---- Giving back, and accounting ---- */

static void shorten(ht_tlsf *heap, tlsf_area *area, size_t kept_bytes) {
    tlsf_block *last = free_start_below(area->fence);
    remove_free(heap, last, length_of(last));
    ht_region_release(&area->pages, distance(area->pages.base, last) +
                                        length_for(heap, kept_bytes) + sizeof(tlsf_fence));
    insert_free(heap, last, fence_off(heap, area, last));
}

/* Up to twice the reserve may stay, so that a heap that hovers around one size keeps its pages. */
void ht_tlsf_trim(ht_tlsf *heap) {
    const size_t reserve =
        heap->peak_bytes - heap->used_bytes + ht_max(heap->used_bytes / 16, LEAST_RESERVE_BYTES);
    size_t allowance = 2 * reserve;
    heap->peak_bytes = heap->used_bytes;
    for (tlsf_area **link = &heap->areas; *link && !heap->is_in_buffer;) {
        tlsf_area *area = *link;
        const size_t spare_bytes = free_bytes_below(area->fence);
        if (spare_bytes > allowance && area != heap->growing &&
            free_start_below(area->fence) == first_block(heap, area)) {
            remove_free(heap, first_block(heap, area), spare_bytes);
            drop_area(link);
            continue;
        }
        if (spare_bytes > allowance) {
            shorten(heap, area, allowance / 2);
        }
        allowance -= ht_min(allowance, free_bytes_below(area->fence));
        link = &area->next;
    }
}

ht_usage ht_tlsf_usage(const ht_tlsf *heap) {
    ht_usage usage = {.object_bytes = heap->used_bytes - heap->live * HEADER_BYTES,
                      .moved_bytes = heap->moved_bytes};
    size_t block_bytes = 0;
    for (const tlsf_area *area = heap->areas; area; area = area->next) {
        block_bytes += distance(first_block(heap, area), area->fence);
        usage.spare_bytes += free_bytes_below(area->fence);
        usage.footprint_bytes += held_bytes(area);
    }
    usage.hole_bytes = block_bytes - heap->used_bytes - usage.spare_bytes;
    usage.metadata_bytes = usage.footprint_bytes - block_bytes + heap->live * HEADER_BYTES;
    return usage;
}

/* ---- Checking ---- */

typedef struct {
    size_t live;
    size_t used_bytes;
    size_t free_blocks;
    uintptr_t free_address_sum;
} tlsf_tally;

static const char *check_area(const ht_tlsf *heap, const tlsf_area *area, tlsf_tally *tally) {
    bool follows_free = false;
    for (const tlsf_block *block = first_block(heap, area);;) {
        const size_t length = length_of(block);
        const bool is_free = block->header & IS_FREE;
        if (follows_free != ((block->header & FOLLOWS_FREE) != 0)) {
            return "a block is wrong about whether the one below is free";
        }
        if ((const void *)block == area->fence) {
            return length || is_free || area->fence->area != area ? "an area's end is overwritten"
                                                                  : NULL;
        }
        if (length < LEAST_BLOCK_BYTES || length % heap->grain ||
            length > distance(block, area->fence)) {
            return "a block's length is impossible";
        }
        if (is_free && follows_free) {
            return "two free blocks are neighbours";
        }
        if (is_free && block_at(block, length - sizeof(size_t))->header != length) {
            return "a free block's two lengths differ";
        }
        tally->live += !is_free;
        tally->used_bytes += is_free ? 0 : length;
        tally->free_blocks += is_free;
        tally->free_address_sum += is_free ? (uintptr_t)block : 0;
        follows_free = is_free;
        block = block_at(block, length);
    }
}

static bool lies_in_heap(const ht_tlsf *heap, const tlsf_block *block) {
    const tlsf_area *area = heap->areas;
    while (area && ((uintptr_t)block < (uintptr_t)(area + 1) ||
                    (uintptr_t)block > (uintptr_t)area->fence - LEAST_BLOCK_BYTES)) {
        area = area->next;
    }
    return area && (uintptr_t)block % HEADER_BYTES == 0;
}

/* Takes the list's blocks off the tally. */
static const char *check_list(const ht_tlsf *heap, size_t list, tlsf_tally *tally) {
    const uint32_t bits = heap->list_bits[list >> LIST_BITS];
    if ((bits >> list % HT_TLSF_LISTS_PER_LEVEL & 1) != (heap->lists[list] != NULL) ||
        (heap->level_bits >> (list >> LIST_BITS) & 1) != (bits != 0)) {
        return "the bitmaps and the free lists disagree";
    }
    const tlsf_block *previous = NULL;
    for (const tlsf_block *block = heap->lists[list]; block; block = block->next) {
        if (tally->free_blocks-- == 0 || !lies_in_heap(heap, block) ||
            (previous && block->previous != previous)) {
            return "a free list's links are broken";
        }
        if (!(block->header & IS_FREE) || list_for(length_of(block)) != list) {
            return "a block is in the wrong free list";
        }
        tally->free_address_sum -= (uintptr_t)block;
        previous = block;
    }
    return NULL;
}

const char *ht_tlsf_check(const ht_tlsf *heap) {
    tlsf_tally tally = {0};
    const char *broken = NULL;
    for (const tlsf_area *area = heap->areas; area && !broken; area = area->next) {
        broken = check_area(heap, area, &tally);
    }
    for (size_t list = 0; list < LIST_COUNT && !broken; list++) {
        broken = check_list(heap, list, &tally);
    }
    if (broken) {
        return broken;
    }
    if (tally.free_blocks || tally.free_address_sum) {
        return "a free block is in no list";
    }
    return tally.live == heap->live && tally.used_bytes == heap->used_bytes
               ? NULL
               : "the counts of objects and bytes are wrong";
}
