/* Ranges of addresses that do not overlap, in order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct ht_range {
    uint64_t start;
    uint64_t end;
    uint32_t kind; /* these two are the owner's */
    uint32_t number;
} ht_range;

/* All zeros is empty. */
typedef struct ht_ranges {
    void *root;
} ht_ranges;

/* Any one that overlaps these addresses, or NULL. It lasts until it is removed. */
ht_range *ht_ranges_find(const ht_ranges *ranges, uint64_t start, uint64_t end);

/* An empty range is left out. Older ones lose the addresses that it has. */
void ht_ranges_add(ht_ranges *ranges, ht_range range);
void ht_ranges_cut(ht_ranges *ranges, uint64_t start, uint64_t end);
void ht_ranges_remove(ht_ranges *ranges, ht_range *range);

void ht_ranges_visit(const ht_ranges *ranges, void (*visit)(void *context, const ht_range *range),
                     void *context);
void ht_ranges_free(ht_ranges *ranges);
