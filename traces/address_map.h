/* Puts operations that name objects by address, or by any other number, into a flow. What does not
 * add up is counted as an oddity. */
#ifndef HT_ADDRESS_MAP_H
#define HT_ADDRESS_MAP_H

#include "traces/trace_builder.h"

/* Zero but for its first two fields, it is empty. */
typedef struct ht_addresses {
    ht_flow *flow;
    bool is_pooled;
    struct ht_address_cell *cells;
    size_t cell_count;
    size_t live;
} ht_addresses;

bool ht_addresses_hold(const ht_addresses *book, uint64_t address);
bool ht_addresses_birth(ht_addresses *book, uint64_t address, uint64_t size, ht_error *error);
void ht_addresses_death(ht_addresses *book, uint64_t address);
bool ht_addresses_resize(ht_addresses *book, uint64_t old_address, uint64_t address, uint64_t size,
                         ht_error *error);
void ht_addresses_kill_all(ht_addresses *book);
void ht_addresses_free(ht_addresses *book);

#endif
