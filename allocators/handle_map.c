#include "handle_map.h"

void ht_handle_map_resolve(const ht_handle_map *map, unsigned char *origin, size_t scale,
                           size_t count, const ht_handle *handles, void **objects) {
    const ht_handle_map local = *map;
    for (size_t index = 0; index < count; index++) {
        ht_handle_map_prefetch(&local, handles + index, count - index, HT_LOOKAHEAD);
        const ht_handle_entry *entry = ht_handle_map_find(&local, handles[index]);
        objects[index] = entry ? origin + entry->place * scale : NULL;
    }
}

void ht_handle_map_visit(const ht_handle_map *map, unsigned char *origin, size_t scale,
                         ht_visitor visitor, void *context) {
    const ht_handle_entry *entries = ht_handle_map_entries(map);
    void *pointers[HT_BATCH_MAX];
    for (size_t first = 0; first < map->slots.used; first += HT_BATCH_MAX) {
        const size_t end = ht_min(first + HT_BATCH_MAX, map->slots.used);
        size_t count = 0;
        /* No branch on liveness, which the processor could not predict. */
        for (size_t slot = first; slot < end; slot++) {
            pointers[count] = origin + entries[slot].place * scale;
            count += !(entries[slot].generation & HT_ENTRY_VACANT);
        }
        const ht_span span = {.count = count, .pointers = pointers};
        visitor(&span, context);
    }
}

const char *ht_handle_map_check(const ht_handle_map *map, size_t live) {
    const ht_handle_entry *entries = ht_handle_map_entries(map);
    size_t occupied = 0;
    size_t retired = 0;
    for (size_t slot = 0; slot < map->slots.used; slot++) {
        occupied += !(entries[slot].generation & HT_ENTRY_VACANT);
        retired += (entries[slot].generation & ~HT_ENTRY_VACANT) > map->slots.last_generation;
    }
    if (occupied != live) {
        return "the handle table and the live count disagree";
    }
    if (occupied + retired + map->free_count != map->slots.used) {
        return "a handle slot is neither live, free nor retired";
    }
    uint32_t slot = map->first_free;
    for (size_t step = 0; step < map->free_count; step++) {
        if (slot >= map->slots.used || !(entries[slot].generation & HT_ENTRY_VACANT)) {
            return "the free list holds a slot that is not free";
        }
        slot = entries[slot].place;
    }
    return NULL;
}
