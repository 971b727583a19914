/* Counts of values, in memory that follows how many different ones there are. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct ht_histogram_entry {
    uint64_t key;
    uint64_t count;
    uint64_t value; /* the largest with this key */
} ht_histogram_entry;

/* All zeros is empty. Free its entries, which are in the order of their keys. */
typedef struct ht_histogram {
    ht_histogram_entry *entries;
    uint32_t length;
    uint32_t latest;
} ht_histogram;

void ht_histogram_add_exactly(ht_histogram *histogram, uint64_t value, uint64_t count);

/* Values past 127 share an entry with others that are within 2% of them. */
void ht_histogram_add(ht_histogram *histogram, uint64_t value);

/* Of its values and enough zeros to make `count`. Both are 0 if there are none. */
double ht_histogram_median(const ht_histogram *histogram, uint64_t count);
uint64_t ht_histogram_max(const ht_histogram *histogram);
