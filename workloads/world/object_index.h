/* The harness's own books on one table's live objects: who they are, how large, and in what order
 * they came. It is never touched inside a timer, and is the same whatever the backend. */
#pragma once

#include "allocators/backend.h"
#include "allocators/backends/size_class.h"
#include "allocators/internal/sizes.h"
#include "base/scratch.h"

#include <stdbool.h>

/* Entries are numbered from 1, and a newcomer takes the number that was given up last. */
#define HT_NO_ENTRY 0

typedef enum { HT_BY_AGE, HT_BY_USE, HT_ORDER_COUNT } ht_order;

typedef struct ht_link {
    uint32_t earlier;
    uint32_t later;
} ht_link;

typedef struct ht_object_info {
    ht_handle handle; /* 0 until the backend has made it */
    uint64_t id;
    uint32_t size;
    bool is_live : 1;
    bool is_dying : 1;
    bool is_sparse : 1; /* only its head is sure to be written */
    uint8_t thread;     /* that made it */
    uint8_t store;      /* if not 0, a route has put it in the table so many further on */
    uint8_t
        padding_bits; /* if not 0, the backend was asked for 2 to this power more, to align it */
} ht_object_info;

/* What only deciding needs. */
typedef struct ht_object_links {
    uint32_t position; /* in the list of the live */
    uint32_t next;     /* in its id's bucket, or among the unused entries */
    ht_link in_order[HT_ORDER_COUNT];
} ht_object_links;

/* All zeros is empty. */
typedef struct ht_object_index {
    ht_list entries; /* ht_object_info, live or not */
    size_t count;
    size_t live_bytes;

    ht_list links; /* by entry; entry 0 closes each order into a ring */
    ht_list live;
    ht_list buckets;
    uint32_t first_unused;
    bool tracks_use;
    size_t peak_count;
    size_t class_counts[HT_CLASS_COUNT];
    size_t class_peaks[HT_CLASS_COUNT];
} ht_object_index;

enum { HT_SPARSE_HEAD_BYTES = 64 };

static inline size_t ht_padded_size(size_t size, uint8_t padding_bits) {
    return size + (padding_bits ? (size_t)1 << padding_bits : 0);
}

static inline size_t ht_index_count(const ht_object_index *object_index) {
    return object_index->count;
}

/* Lasts until the next `ht_index_add`. */
static inline ht_object_info *ht_index_info(const ht_object_index *object_index, uint32_t entry) {
    return (ht_object_info *)object_index->entries.items + entry;
}

static inline uint32_t ht_index_at(const ht_object_index *object_index, size_t position) {
    return ((const uint32_t *)object_index->live.items)[position];
}

/* The neighbours in an order. Starting from HT_NO_ENTRY gives the first or the last. */
uint32_t ht_index_later(const ht_object_index *object_index, ht_order order, uint32_t entry);
uint32_t ht_index_earlier(const ht_object_index *object_index, ht_order order, uint32_t entry);

uint32_t ht_index_add_padded(ht_object_index *object_index, uint64_t id, size_t size,
                             uint8_t padding_bits);

static inline uint32_t ht_index_add(ht_object_index *object_index, uint64_t id, size_t size) {
    return ht_index_add_padded(object_index, id, size, 0);
}

void ht_index_remove(ht_object_index *object_index, uint32_t entry);

/* Makes room for so many objects at once. */
void ht_index_reserve(ht_object_index *object_index, size_t count);

/* For a schedule, which names the entries itself and fills them in reserved room. These keep no
 * links, so such an index cannot be searched or put in order. */
static inline void ht_index_note_occupied(ht_object_index *object_index, size_t count, size_t bytes,
                                          uint32_t highest_entry) {
    if (count) {
        object_index->entries.count =
            ht_max(object_index->entries.count, highest_entry + (size_t)1);
    }
    object_index->count += count;
    object_index->live_bytes += bytes;
}

static inline void ht_index_vacate(ht_object_index *object_index, uint32_t entry) {
    ht_index_info(object_index, entry)->is_live = false;
    object_index->count--;
    object_index->live_bytes -= ht_index_info(object_index, entry)->size;
}

/* Asks for the memory that removing an entry will touch. */
void ht_index_prefetch_removal(const ht_object_index *object_index, uint32_t entry);
uint32_t ht_index_find(const ht_object_index *object_index, uint64_t id);

/* It also takes any padding away. */
void ht_index_resize(ht_object_index *object_index, uint32_t entry, size_t size);

/* Makes an entry the most recently used. */
void ht_index_touch(ht_object_index *object_index, uint32_t entry);
void ht_index_swap(ht_object_index *object_index, size_t position, size_t other_position);
void ht_index_free(ht_object_index *object_index);
