/* The harness's own books on one table's live objects: who they are, how large, and in what order
 * they came. It is never touched inside a timer, and is the same whatever the backend. */
#ifndef HT_OBJECT_INDEX_H
#define HT_OBJECT_INDEX_H

#include "allocators/backend.h"
#include "allocators/backends/size_class.h"
#include "base/scratch.h"

#include <stdbool.h>

/* Members are numbered from 1, and a newcomer takes the number that was given up last. */
#define HT_NOBODY 0

typedef enum { HT_BY_AGE, HT_BY_USE, HT_ORDER_COUNT } ht_order;

typedef struct ht_link {
    uint32_t earlier;
    uint32_t later;
} ht_link;

typedef struct ht_member {
    ht_handle handle; /* 0 until the backend has made it */
    uint64_t id;
    uint32_t size;
    uint32_t position; /* in the list of the live */
    uint32_t next;     /* in its id's bucket, or among the unused members */
    bool is_doomed;
    ht_link links[HT_ORDER_COUNT];
} ht_member;

/* All zeros is empty. */
typedef struct ht_roster {
    ht_list members; /* member 0 closes each order into a ring */
    ht_list live;
    ht_list buckets;
    uint32_t first_unused;
    bool tracks_use;
    size_t live_bytes;
    size_t peak_count;
    size_t class_counts[HT_CLASS_COUNT];
    size_t class_peaks[HT_CLASS_COUNT];
} ht_roster;

static inline size_t ht_roster_count(const ht_roster *roster) {
    return roster->live.count;
}

/* Lasts until the next `ht_roster_add`. */
static inline ht_member *ht_roster_member(const ht_roster *roster, uint32_t member) {
    return (ht_member *)roster->members.items + member;
}

static inline uint32_t ht_roster_at(const ht_roster *roster, size_t position) {
    return ((const uint32_t *)roster->live.items)[position];
}

/* The neighbours in an order. Starting from HT_NOBODY gives the first or the last. */
uint32_t ht_roster_later(const ht_roster *roster, ht_order order, uint32_t member);
uint32_t ht_roster_earlier(const ht_roster *roster, ht_order order, uint32_t member);

uint32_t ht_roster_add(ht_roster *roster, uint64_t id, size_t size);
void ht_roster_remove(ht_roster *roster, uint32_t member);

/* Asks for the memory that removing a member will touch. */
void ht_roster_prefetch_removal(const ht_roster *roster, uint32_t member);
uint32_t ht_roster_find(const ht_roster *roster, uint64_t id);
void ht_roster_resize(ht_roster *roster, uint32_t member, size_t size);

/* Makes a member the most recently used. */
void ht_roster_touch(ht_roster *roster, uint32_t member);
void ht_roster_swap(ht_roster *roster, size_t position, size_t other_position);
void ht_roster_free(ht_roster *roster);

#endif
