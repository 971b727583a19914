/* Counts of values, in memory that follows how many different ones there are. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct ht_tally_entry {
    uint64_t key;
    uint64_t count;
    uint64_t value; /* the largest with this key */
} ht_tally_entry;

/* All zeros is empty. Free its entries, which are in the order of their keys. */
typedef struct ht_tally {
    ht_tally_entry *entries;
    uint32_t length;
    uint32_t latest;
} ht_tally;

void ht_tally_add_exactly(ht_tally *tally, uint64_t value, uint64_t count);

/* Values past 127 share an entry with others that are within 2% of them. */
void ht_tally_add(ht_tally *tally, uint64_t value);

/* Of its values and enough zeros to make `count`. Both are 0 if there are none. */
double ht_tally_median(const ht_tally *tally, uint64_t count);
uint64_t ht_tally_max(const ht_tally *tally);
