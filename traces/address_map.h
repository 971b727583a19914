/* Puts operations that name objects by address, or by any other number, into a trace builder. What
 * does not add up is counted as an oddity. */
#pragma once

#include "traces/trace_builder.h"

/* Zero but for its first two fields, it is empty. */
typedef struct ht_address_map {
    ht_trace_builder *trace;
    bool is_pooled;
    struct ht_address_cell *cells;
    size_t cell_count;
    size_t live;
} ht_address_map;

bool ht_addresses_hold(const ht_address_map *map, uint64_t address);
bool ht_addresses_birth(ht_address_map *map, uint64_t address, uint64_t size, ht_error *error);
void ht_addresses_death(ht_address_map *map, uint64_t address);
bool ht_addresses_resize(ht_address_map *map, uint64_t old_address, uint64_t address, uint64_t size,
                         ht_error *error);
void ht_addresses_touch(const ht_address_map *map, uint64_t address, uint64_t offset,
                        uint64_t bytes);
void ht_addresses_kill_all(ht_address_map *map);
void ht_addresses_free(ht_address_map *map);
