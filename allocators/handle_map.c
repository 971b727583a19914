#include "internal/handle_map.h"

#include "internal/block.h"

enum { LEAST_OPEN_SLOTS = 2048 };

/* Whether a slot has no object, and has not used more than `generations`. */
static bool is_unused(const ht_handle_entry *entry, uint32_t generations) {
    return entry->generation - HT_ENTRY_VACANT <= generations;
}

static void offer(ht_handle_map *map, uint32_t slot) {
    if (is_unused(&ht_handle_map_entries(map)[slot], map->slots.last_generation)) {
        ht_handle_map_push_free(map, slot);
    }
}

void ht_handle_map_reopen(ht_handle_map *map, size_t count) {
    while (map->free_count < count && map->closed_from < map->slots.used) {
        offer(map, map->closed_from++);
    }
    map->closed_from = map->closed_from < map->slots.used ? map->closed_from : 0;
}

/* New slots start at the generation of any that was cut off, so a worn one must stay. */
static void cut_off_closed(ht_handle_map *map) {
    ht_slots *slots = &map->slots;
    const ht_handle_entry *entries = ht_handle_map_entries(map);
    slots->most_used = (uint32_t)ht_max(slots->most_used, slots->used);
    while (slots->used > map->closed_from &&
           is_unused(&entries[slots->used - 1], slots->last_generation / 2)) {
        const uint32_t generation = entries[--slots->used].generation - HT_ENTRY_VACANT;
        slots->first_generation = (uint32_t)ht_max(slots->first_generation, generation);
    }
    map->closed_from = map->closed_from < slots->used ? map->closed_from : 0;
}

void ht_handle_map_trim(ht_handle_map *map, size_t live) {
    const size_t wanted = ht_max(2 * live, LEAST_OPEN_SLOTS);
    if (map->free_count > wanted + wanted / 2) {
        map->closed_from = (uint32_t)wanted;
        map->free_count = 0;
        for (uint32_t slot = map->closed_from; slot > 0; slot--) {
            offer(map, slot - 1);
        }
    }
    if (map->closed_from) {
        cut_off_closed(map);
    }
    ht_region_trim(&map->entries, map->slots.used * sizeof(ht_handle_entry));
}

HT_INLINE void resolve_each(const ht_handle_map *map, unsigned char *origin, size_t scale,
                            size_t count, const ht_handle *handles, void **objects) {
    for (size_t index = 0; index < count; index++) {
        ht_handle_map_prefetch(map, handles + index, count - index, HT_LOOKAHEAD);
        const ht_handle_entry *entry = ht_handle_map_find(map, handles[index]);
        objects[index] = entry ? origin + entry->place * scale : NULL;
    }
}

void ht_handle_map_resolve(const ht_handle_map *map, unsigned char *origin, size_t scale,
                           size_t count, const ht_handle *handles, void **objects) {
    ht_handle_map local = *map;
    HT_WITH_CONSTANT_LAYOUT(local.slots,
                            resolve_each(&local, origin, scale, count, handles, objects))
}

/* Spans are short, and each is asked for while the one before it is visited, so that listing the
 * objects overlaps with waiting for them. */
void ht_handle_map_visit(const ht_handle_map *map, unsigned char *origin, ht_visitor visitor,
                         void *context) {
    enum { SLOTS_AT_ONCE = 64 };
    const ht_handle_entry *entries = ht_handle_map_entries(map);
    const size_t used = map->slots.used;
    void *lists[2][2 * SLOTS_AT_ONCE];
    ht_span waiting = {.pointers = lists[1]};
    for (size_t slot = 0; slot < used;) {
        void **pointers = lists[waiting.pointers == lists[0]];
        size_t count = 0;
        while (count < SLOTS_AT_ONCE / 2 && slot < used) {
            /* No branch on liveness, which the processor could not predict. */
            const size_t end = ht_min(slot + SLOTS_AT_ONCE, used);
            HT_UNROLL(4)
            for (; slot < end; slot++) {
                const ht_handle_entry entry = entries[slot];
                pointers[count] = origin + entry.place * HT_BLOCK_UNIT;
                HT_PREFETCH_TO_WRITE(pointers[count]);
                count += !(entry.generation & HT_ENTRY_VACANT);
            }
        }
        visitor(&waiting, context);
        waiting.count = count;
        waiting.pointers = pointers;
    }
    visitor(&waiting, context);
}

const char *ht_handle_map_check(const ht_handle_map *map, size_t live) {
    const ht_handle_entry *entries = ht_handle_map_entries(map);
    size_t occupied = 0;
    size_t withheld = 0;
    for (size_t slot = 0; slot < map->slots.used; slot++) {
        occupied += !(entries[slot].generation & HT_ENTRY_VACANT);
        const bool is_closed = map->closed_from && slot >= map->closed_from;
        withheld += (entries[slot].generation & HT_ENTRY_VACANT) &&
                    (is_closed || !is_unused(&entries[slot], map->slots.last_generation));
    }
    if (occupied != live) {
        return "the handle table and the live count disagree";
    }
    if (occupied + withheld + map->free_count != map->slots.used) {
        return "a handle slot is neither live, free nor retired";
    }
    for (ht_handle_map walk = *map; walk.free_count;) {
        const uint32_t slot = ht_handle_map_next(&walk);
        if (slot >= map->slots.used || !(entries[slot].generation & HT_ENTRY_VACANT)) {
            return "the free list holds a slot that is not free";
        }
        walk.free_lists[--walk.free_count % HT_FREE_LISTS] = entries[slot].place;
    }
    return NULL;
}
