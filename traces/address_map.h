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

/* For a caller that knows what is coming: a large map is slow mostly for its cache misses. */
void ht_addresses_prefetch(const ht_address_map *map, uint64_t address);

bool ht_addresses_hold(const ht_address_map *map, uint64_t address);
bool ht_addresses_birth(ht_address_map *map, uint64_t address, uint64_t size, ht_error *error);
void ht_addresses_death(ht_address_map *map, uint64_t address);
bool ht_addresses_resize(ht_address_map *map, uint64_t old_address, uint64_t address, uint64_t size,
                         ht_error *error);
void ht_addresses_touch(const ht_address_map *map, uint64_t address, uint64_t offset,
                        uint64_t bytes);
void ht_addresses_kill_all(ht_address_map *map);

/* Ends the objects in a range of addresses, as one reset of an arena. */
void ht_addresses_reset(ht_address_map *map, uint64_t start, uint64_t bytes);

/* These leave the trace alone, so a map also serves as a plain table of numbers. The first two
 * return HT_NO_SLOT for an address that is not there, and the third needs such an address. */
uint32_t ht_addresses_find(const ht_address_map *map, uint64_t address);
uint32_t ht_addresses_take(ht_address_map *map, uint64_t address);
void ht_addresses_put(ht_address_map *map, uint64_t address, uint32_t slot);

/* Lists those in a range, in order. The list is to be freed. */
uint64_t *ht_addresses_list(const ht_address_map *map, uint64_t start, uint64_t bytes,
                            size_t *count);

void ht_addresses_free(ht_address_map *map);
