/* Handles for objects that move: 8 bytes a slot, holding its generation and where the object is.
 *
 * A slot cannot move, so the table shrinks by attrition: after a great fall its upper slots are
 * closed to newborns, and are cut off as their objects die. */
#ifndef HT_HANDLE_MAP_H
#define HT_HANDLE_MAP_H

#include "slots.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Set in the generation of a slot that has no object. */
#define HT_ENTRY_VACANT 0x80000000U

/* Set as well while the owner keeps the slot, with its place, for a later object. An owner that
 * does so lets generations go no higher than HT_ENTRY_PARKED - 2. */
#define HT_ENTRY_PARKED 0x40000000U

#define HT_FREE_LISTS 8

typedef struct ht_handle_entry {
    uint32_t generation;
    uint32_t place; /* the owner's to define; in a free slot, the next free slot */
} ht_handle_entry;

typedef struct ht_handle_map {
    ht_region entries;
    ht_slots slots;
    /* One stack of free slots, dealt over several lists, so that taking a slot need not wait to
     * read the one taken just before. Slot n of the stack is on list n % HT_FREE_LISTS. */
    uint32_t free_lists[HT_FREE_LISTS];
    uint32_t free_count;
    uint32_t closed_from; /* the first slot that is kept off the free list, or 0 for none */
} ht_handle_map;

static inline ht_handle_entry *ht_handle_map_entries(const ht_handle_map *map) {
    return (ht_handle_entry *)(void *)map->entries.base;
}

/* Opens closed slots until `count` are free, or none is closed. */
void ht_handle_map_reopen(ht_handle_map *map, size_t count);

/* Makes room to issue `count` handles, or as many as fit, and returns how many that is. */
static inline size_t ht_handle_map_fit(ht_handle_map *map, size_t count) {
    if (count > map->free_count && map->closed_from) {
        ht_handle_map_reopen(map, count);
    }
    if (count <= map->free_count) {
        return count;
    }
    const size_t wanted = map->slots.used + ht_min(count - map->free_count, UINT32_MAX);
    const size_t granted = ht_region_fit(&map->entries, ht_min(wanted, ht_slots_limit(&map->slots)),
                                         sizeof(ht_handle_entry));
    return granted - map->slots.used + map->free_count;
}

/* The slot that will be issued next. */
static inline uint32_t ht_handle_map_next(const ht_handle_map *map) {
    return map->free_count ? map->free_lists[(map->free_count - 1) % HT_FREE_LISTS]
                           : map->slots.used;
}

/* Needs room from `ht_handle_map_fit`. */
static inline ht_handle ht_handle_map_issue(ht_handle_map *map, uint32_t place, uint32_t *slot) {
    ht_handle_entry *entries = ht_handle_map_entries(map);
    const uint32_t taken = ht_handle_map_next(map);
    uint32_t generation = map->slots.first_generation;
    if (map->free_count) {
        map->free_lists[--map->free_count % HT_FREE_LISTS] = entries[taken].place;
        generation = entries[taken].generation & ~HT_ENTRY_VACANT;
    } else {
        map->slots.used++;
    }
    entries[taken].generation = generation;
    entries[taken].place = place;
    *slot = taken;
    return ht_slots_handle(&map->slots, taken, generation);
}

/* Returns NULL for a stale handle. */
static inline ht_handle_entry *ht_handle_map_find(const ht_handle_map *map, ht_handle handle) {
    const uint32_t slot = ht_slots_slot(&map->slots, handle);
    if (slot >= map->slots.used) {
        return NULL;
    }
    ht_handle_entry *entry = ht_handle_map_entries(map) + slot;
    return entry->generation == ht_slots_generation(&map->slots, handle) ? entry : NULL;
}

/* For batch loops: asks for the entry that will be wanted `distance` handles from now. */
HT_INLINE void ht_handle_map_prefetch(const ht_handle_map *map, const ht_handle *handles,
                                      size_t left, size_t distance) {
    if (distance < left) {
        const uint32_t slot = ht_slots_slot(&map->slots, handles[distance]);
        if (slot < map->slots.used) {
            HT_PREFETCH_TO_READ(ht_handle_map_entries(map) + slot);
        }
    }
}

/* For batch loops: the entry of the handle HT_LOOKAHEAD from now, so that its object can be asked
 * for in turn. */
HT_INLINE const ht_handle_entry *ht_handle_map_peek(const ht_handle_map *map,
                                                    const ht_handle *handles, size_t left) {
    ht_handle_map_prefetch(map, handles, left, (size_t)2 * HT_LOOKAHEAD);
    return HT_LOOKAHEAD < left ? ht_handle_map_find(map, handles[HT_LOOKAHEAD]) : NULL;
}

static inline void ht_handle_map_push_free(ht_handle_map *map, uint32_t slot) {
    const size_t list = map->free_count++ % HT_FREE_LISTS;
    ht_handle_map_entries(map)[slot].place = map->free_lists[list];
    map->free_lists[list] = slot;
}

static inline void ht_handle_map_revoke(ht_handle_map *map, ht_handle_entry *entry) {
    const uint32_t slot = (uint32_t)(entry - ht_handle_map_entries(map));
    if (ht_slots_age(&map->slots, &entry->generation) && slot <= map->closed_from - 1) {
        ht_handle_map_push_free(map, slot);
    }
    entry->generation |= HT_ENTRY_VACANT;
}

/* Revokes a handle, and returns whether its slot is parked. A closed or retired one is not. */
static inline bool ht_handle_map_park(ht_handle_map *map, ht_handle_entry *entry) {
    const uint32_t slot = (uint32_t)(entry - ht_handle_map_entries(map));
    const bool is_parked =
        ht_slots_age(&map->slots, &entry->generation) && slot <= map->closed_from - 1;
    entry->generation |= HT_ENTRY_VACANT | (is_parked ? HT_ENTRY_PARKED : 0);
    return is_parked;
}

static inline ht_handle ht_handle_map_reissue(ht_handle_map *map, uint32_t parked_slot) {
    ht_handle_entry *entry = ht_handle_map_entries(map) + parked_slot;
    entry->generation &= ~(HT_ENTRY_VACANT | HT_ENTRY_PARKED);
    return ht_slots_handle(&map->slots, parked_slot, entry->generation);
}

static inline void ht_handle_map_unpark(ht_handle_map *map, uint32_t slot) {
    ht_handle_map_entries(map)[slot].generation &= ~HT_ENTRY_PARKED;
    if (slot <= map->closed_from - 1) {
        ht_handle_map_push_free(map, slot);
    }
}

/* Whether `slot` is live and points at `place`. */
static inline bool ht_handle_map_holds(const ht_handle_map *map, uint32_t slot, size_t place) {
    const ht_handle_entry *entries = ht_handle_map_entries(map);
    return slot < map->slots.used && !(entries[slot].generation & HT_ENTRY_VACANT) &&
           entries[slot].place == place;
}

static inline void ht_handle_map_clear(ht_handle_map *map) {
    ht_slots_clear(&map->slots);
    map->free_count = 0;
    map->closed_from = 0;
}

/* Shrinks the table as far as its `live` objects allow. */
void ht_handle_map_trim(ht_handle_map *map, size_t live);

/* For objects that lie at `origin + place * scale`: resolves a batch. */
void ht_handle_map_resolve(const ht_handle_map *map, unsigned char *origin, size_t scale,
                           size_t count, const ht_handle *handles, void **objects);

/* Visits them all, where the scale is HT_BLOCK_UNIT. */
void ht_handle_map_visit(const ht_handle_map *map, unsigned char *origin, ht_visitor visitor,
                         void *context);

/* Returns NULL, or the invariant that is broken. */
const char *ht_handle_map_check(const ht_handle_map *map, size_t live);

#ifdef __cplusplus
}
#endif

#endif
