/* A two-level segregated fit (TLSF) heap: objects of any size and lifetime, which never move.
 *
 * Free blocks are listed by length, in 32 lists for each power of two, and two levels of bitmaps
 * say which lists have any. Allocating and freeing take constant time, with no loop and no work put
 * off until later. A freed block merges with its free neighbours at once. A request succeeds
 * whenever one free block is 1/32 longer than the block that it needs.
 *
 * An object's block is its size plus 8 bytes, rounded up to the heap's alignment, and is at least
 * 32 bytes long. There are no handles, so freeing an object twice is undefined, as with malloc.
 *
 * A heap in a buffer makes no system call. Any other reserves address space in areas of 64 MiB or
 * more, and uses one more page only when no free block fits. The same calls give the same layout in
 * every run, for alignments up to 2 MiB. A heap is for one thread at a time. */
#ifndef HT_TLSF_H
#define HT_TLSF_H

#include "setup.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The most that a size, an alignment or a buffer may be: 256 GiB. */
#define HT_TLSF_MOST_BYTES ((size_t)1 << 38)

enum { HT_TLSF_LEVELS = 34, HT_TLSF_LISTS_PER_LEVEL = 32 };

typedef struct ht_tlsf {
    size_t grain;      /* every block's length is a multiple of it */
    size_t live;       /* objects */
    size_t used_bytes; /* in their blocks */
    size_t peak_bytes; /* the most used since the last trim */
    uint64_t moved_bytes;
    struct ht_tlsf_area *areas;
    struct ht_tlsf_area *growing; /* the area that takes more pages when nothing fits */
    bool is_in_buffer;
    uint64_t level_bits;
    uint32_t list_bits[HT_TLSF_LEVELS];
    struct ht_tlsf_block *lists[HT_TLSF_LEVELS * HT_TLSF_LISTS_PER_LEVEL];
} ht_tlsf;

/* Reads only `alignment`, which every object gets, `buffer` and `buffer_bytes`. Fails if the
 * alignment is invalid, or the buffer is too large or cannot hold one object. A buffer loses less
 * than 128 bytes plus twice the alignment to the heap's own records. */
bool ht_tlsf_create(ht_tlsf *heap, const ht_setup *setup);

/* Frees every object too. */
void ht_tlsf_destroy(ht_tlsf *heap);

/* Returns the uninitialised object, or NULL without room. An empty object has an address of its
 * own. `alignment` is 0 or a power of two. One above the heap's needs a free block that is longer
 * by `alignment` plus 32 bytes, though the excess stays free. */
void *ht_tlsf_allocate(ht_tlsf *heap, size_t size, size_t alignment);

/* The same, filled with zeros. It does not write to pages that are fresh from the system. */
void *ht_tlsf_allocate_zeroed(ht_tlsf *heap, size_t size, size_t alignment);

/* Ignores NULL. */
void ht_tlsf_free(ht_tlsf *heap, void *object);

/* Keeps the contents, and returns the object's address. NULL, for no room, changes nothing. A NULL
 * object is allocated.
 *
 * An object that has the alignment stays where it is, in constant time, if it shrinks or if enough
 * free bytes follow it. Otherwise it is copied. One of 16 KiB or more then goes where it can grow
 * by half; except in a buffer, it keeps that room until it shrinks to half of its block. */
void *ht_tlsf_resize(ht_tlsf *heap, void *object, size_t size, size_t alignment);

/* The bytes that the object may use, which are at least those asked for. */
size_t ht_tlsf_usable_bytes(const void *object);

/* Gives back free pages from the end of each area, and areas that are empty. It keeps enough to
 * repeat what was done since the last trim, so call it once a tick. Free blocks between objects are
 * never given back. This and `usage` take constant time for each area. */
void ht_tlsf_trim(ht_tlsf *heap);

ht_usage ht_tlsf_usage(const ht_tlsf *heap);

/* Returns NULL, or the invariant that is broken. Takes linear time. */
const char *ht_tlsf_check(const ht_tlsf *heap);

#ifdef __cplusplus
}
#endif

#endif
