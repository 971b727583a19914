#include "harness/profile/sites/tally.h"

#include "base/memory.h"
#include "traces/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEPT_BITS = 7 };

static uint32_t place_of(const ht_tally *tally, uint64_t key) {
    uint32_t low = 0;
    for (uint32_t high = tally->length; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (tally->entries[middle].key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void add(ht_tally *tally, uint64_t key, uint64_t value, uint64_t count) {
    if (!tally->length || tally->entries[tally->latest].key != key) {
        const uint32_t place = tally->latest = place_of(tally, key);
        if (place == tally->length || tally->entries[place].key != key) {
            ht_tally_entry *entries =
                ht_reallocate(tally->entries, (size_t)tally->length + 1, sizeof *entries);
            memmove(entries + place + 1, entries + place,
                    (tally->length++ - place) * sizeof *entries);
            entries[place] = (ht_tally_entry){.key = key};
            tally->entries = entries;
        }
    }
    ht_tally_entry *entry = &tally->entries[tally->latest];
    entry->count += count;
    entry->value = value > entry->value ? value : entry->value;
}

void ht_tally_add_exactly(ht_tally *tally, uint64_t value, uint64_t count) {
    add(tally, value, value, count);
}

void ht_tally_add(ht_tally *tally, uint64_t value) {
    const size_t bits = ht_bucket_of(value);
    const size_t dropped = bits > KEPT_BITS ? bits - KEPT_BITS : 0;
    add(tally, value >> dropped << dropped, value, 1);
}

static double nth_largest(const ht_tally *tally, uint64_t nth) {
    for (uint32_t index = tally->length; index--; nth -= tally->entries[index].count) {
        if (nth < tally->entries[index].count) {
            return (double)tally->entries[index].value;
        }
    }
    return 0;
}

double ht_tally_median(const ht_tally *tally, uint64_t count) {
    return (nth_largest(tally, (count - 1) / 2) + nth_largest(tally, count / 2)) / 2;
}

uint64_t ht_tally_max(const ht_tally *tally) {
    return tally->length ? tally->entries[tally->length - 1].value : 0;
}
