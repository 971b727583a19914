/* Where a recorded process's mappings and large blocks lie, and whose they are. */
#pragma once

#include "harness/program/protocol/ring.h"
#include "harness/program/recording/address_ranges.h"
#include "traces/address_map.h"

/* Real addresses lie below this. While a block is being resized, it goes by this plus its thread.
 */
#define HT_ADDRESS_END ((uint64_t)1 << 63)

/* A mapping's kind is its ht_mapping_owner, or this. Only the program's are in the trace. */
enum { HT_BY_DRIVER = HT_BY_RECORDER + 1 };

/* Set the first two fields, and zero the rest. */
typedef struct ht_address_space {
    ht_trace_builder *trace;
    const ht_address_map *heap;

    ht_ranges mappings; /* the program's have their numbers in the trace */
    ht_ranges blocks;   /* with their slots: those that may have pages which were never touched */
    ht_ranges dropped;  /* pages that would be resident but for the recorder */
    uint64_t resident_bytes; /* in the program's mappings */
    bool has_all_blocks; /* since an engine has marked an object, which may lie in any of them */
} ht_address_space;

/* These take an address of the heap's, just after it is given out and just before it is given up.
 */
void ht_space_add_block(ht_address_space *space, uint64_t address);
void ht_space_remove_block(ht_address_space *space, uint64_t address);

/* A mapping has the trace's current stack. */
void ht_space_map(ht_address_space *space, uint64_t start, uint64_t bytes, ht_mapping_owner owner);
void ht_space_unmap(ht_address_space *space, uint64_t start, uint64_t bytes);
void ht_space_set_resident(ht_address_space *space, uint64_t start, uint64_t bytes);

/* The block or the program's mapping that has the whole object, or 0. */
ht_host ht_space_host_of(ht_address_space *space, uint64_t address, uint64_t size);

/* After malloc_trim, only those dropped pages that lie in live blocks would be resident. */
void ht_space_trim(ht_address_space *space);

void ht_space_free(ht_address_space *space);
