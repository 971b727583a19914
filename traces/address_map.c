#include "traces/address_map.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

/* Open addressing with linear probing, never more than half full. */
typedef struct ht_address_cell {
    uint64_t address;
    uint32_t slot;
    bool is_used;
} cell;

static size_t home_of(const ht_address_map *map, uint64_t address) {
    return ht_scramble(address) & (map->cell_count - 1);
}

/* The address's cell, or the empty one where it would go. */
static cell *probe(const ht_address_map *map, uint64_t address) {
    size_t index = home_of(map, address);
    while (map->cells[index].is_used && map->cells[index].address != address) {
        index = (index + 1) & (map->cell_count - 1);
    }
    return &map->cells[index];
}

static cell *find(const ht_address_map *map, uint64_t address) {
    cell *found = map->live ? probe(map, address) : NULL;
    return found && found->is_used ? found : NULL;
}

static void grow(ht_address_map *map) {
    const ht_address_map old = *map;
    map->cell_count = old.cell_count ? 2 * old.cell_count : 1024;
    map->cells = ht_allocate(map->cell_count, sizeof(cell));
    for (size_t index = 0; index < old.cell_count; index++) {
        if (old.cells[index].is_used) {
            *probe(map, old.cells[index].address) = old.cells[index];
        }
    }
    free(old.cells);
}

/* Moves later cells back into the gap, so that no probe stops short of them. */
static uint32_t take_out(ht_address_map *map, cell *taken) {
    const uint32_t slot = taken->slot;
    const size_t mask = map->cell_count - 1;
    size_t gap = (size_t)(taken - map->cells);
    for (size_t next = (gap + 1) & mask; map->cells[next].is_used; next = (next + 1) & mask) {
        if (((next - home_of(map, map->cells[next].address)) & mask) >= ((next - gap) & mask)) {
            map->cells[gap] = map->cells[next];
            gap = next;
        }
    }
    map->cells[gap].is_used = false;
    map->live--;
    return slot;
}

/* An object that still has the address must have been freed unseen. */
static cell *claim(ht_address_map *map, uint64_t address) {
    if (2 * map->live >= map->cell_count) {
        grow(map);
    }
    cell *claimed = probe(map, address);
    if (claimed->is_used) {
        ht_trace_oddity(map->trace, HT_ODD_LIVE_TWICE, 1);
        ht_trace_death(map->trace, claimed->slot);
    } else {
        map->live++;
    }
    *claimed = (cell){address, HT_NO_SLOT, true};
    return claimed;
}

void ht_addresses_prefetch(const ht_address_map *map, uint64_t address) {
    if (map->cells) {
        __builtin_prefetch(&map->cells[home_of(map, address)]);
    }
}

bool ht_addresses_hold(const ht_address_map *map, uint64_t address) {
    return find(map, address) != NULL;
}

bool ht_addresses_birth(ht_address_map *map, uint64_t address, uint64_t size, ht_error *error) {
    return ht_trace_birth(map->trace, size, map->is_pooled, &claim(map, address)->slot, error);
}

void ht_addresses_death(ht_address_map *map, uint64_t address) {
    cell *found = find(map, address);
    if (found) {
        ht_trace_death(map->trace, take_out(map, found));
    } else {
        ht_trace_oddity(map->trace, HT_ODD_UNKNOWN_FREE, 1);
    }
}

bool ht_addresses_resize(ht_address_map *map, uint64_t old_address, uint64_t address, uint64_t size,
                         ht_error *error) {
    cell *found = find(map, old_address);
    if (!found) {
        ht_trace_oddity(map->trace, HT_ODD_UNKNOWN_REALLOC, 1);
        return ht_addresses_birth(map, address, size, error);
    }
    const uint32_t slot = take_out(map, found);
    claim(map, address)->slot = slot;
    return ht_trace_resize(map->trace, slot, size, error);
}

void ht_addresses_touch(const ht_address_map *map, uint64_t address, uint64_t offset,
                        uint64_t bytes) {
    const cell *found = find(map, address);
    ht_trace_touch(map->trace, found ? found->slot : HT_NO_SLOT, offset, bytes);
}

void ht_addresses_kill_all(ht_address_map *map) {
    for (size_t index = 0; index < map->cell_count; index++) {
        if (map->cells[index].is_used) {
            ht_trace_death(map->trace, map->cells[index].slot);
        }
    }
    ht_addresses_free(map);
}

uint32_t ht_addresses_find(const ht_address_map *map, uint64_t address) {
    const cell *found = find(map, address);
    return found ? found->slot : HT_NO_SLOT;
}

uint32_t ht_addresses_take(ht_address_map *map, uint64_t address) {
    cell *found = find(map, address);
    return found ? take_out(map, found) : HT_NO_SLOT;
}

void ht_addresses_put(ht_address_map *map, uint64_t address, uint32_t slot) {
    claim(map, address)->slot = slot;
}

static int compare_addresses(const void *left, const void *right) {
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

uint64_t *ht_addresses_list(const ht_address_map *map, uint64_t start, uint64_t bytes,
                            size_t *count) {
    uint64_t *list = ht_reallocate(NULL, map->live + 1, sizeof *list);
    *count = 0;
    for (size_t index = 0; index < map->cell_count; index++) {
        if (map->cells[index].is_used && map->cells[index].address - start < bytes) {
            list[(*count)++] = map->cells[index].address;
        }
    }
    qsort(list, *count, sizeof *list, compare_addresses);
    return list;
}

void ht_addresses_reset(ht_address_map *map, uint64_t start, uint64_t bytes) {
    size_t count = 0;
    uint64_t *list = ht_addresses_list(map, start, bytes, &count);
    ht_trace_arena_reset(map->trace, count);
    for (size_t index = 0; index < count; index++) {
        ht_addresses_death(map, list[index]);
    }
    free(list);
}

void ht_addresses_free(ht_address_map *map) {
    free(map->cells);
    *map = (ht_address_map){.trace = map->trace, .is_pooled = map->is_pooled};
}
