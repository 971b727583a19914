#include "harness/profile/sites/histogram.h"

#include "base/memory.h"
#include "traces/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEPT_BITS = 7 };

static uint32_t place_of(const ht_histogram *histogram, uint64_t key) {
    uint32_t low = 0;
    for (uint32_t high = histogram->length; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (histogram->entries[middle].key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void add(ht_histogram *histogram, uint64_t key, uint64_t value, uint64_t count) {
    if (!histogram->length || histogram->entries[histogram->latest].key != key) {
        const uint32_t place = histogram->latest = place_of(histogram, key);
        if (place == histogram->length || histogram->entries[place].key != key) {
            ht_histogram_entry *entries =
                ht_reallocate(histogram->entries, (size_t)histogram->length + 1, sizeof *entries);
            memmove(entries + place + 1, entries + place,
                    (histogram->length++ - place) * sizeof *entries);
            entries[place] = (ht_histogram_entry){.key = key};
            histogram->entries = entries;
        }
    }
    ht_histogram_entry *entry = &histogram->entries[histogram->latest];
    entry->count += count;
    entry->value = value > entry->value ? value : entry->value;
}

void ht_histogram_add_exactly(ht_histogram *histogram, uint64_t value, uint64_t count) {
    add(histogram, value, value, count);
}

void ht_histogram_add(ht_histogram *histogram, uint64_t value) {
    const size_t bits = ht_bucket_of(value);
    const size_t dropped = bits > KEPT_BITS ? bits - KEPT_BITS : 0;
    add(histogram, value >> dropped << dropped, value, 1);
}

static double nth_largest(const ht_histogram *histogram, uint64_t nth) {
    for (uint32_t index = histogram->length; index--; nth -= histogram->entries[index].count) {
        if (nth < histogram->entries[index].count) {
            return (double)histogram->entries[index].value;
        }
    }
    return 0;
}

double ht_histogram_median(const ht_histogram *histogram, uint64_t count) {
    return (nth_largest(histogram, (count - 1) / 2) + nth_largest(histogram, count / 2)) / 2;
}

uint64_t ht_histogram_max(const ht_histogram *histogram) {
    return histogram->length ? histogram->entries[histogram->length - 1].value : 0;
}
