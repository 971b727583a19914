#include "workloads/churn/expiry_queue.h"

#include <stdbool.h>

static bool is_before(ht_keyed left, ht_keyed right) {
    return (left.key < right.key) | ((left.key == right.key) & (left.value < right.value));
}

static void rise(ht_keyed *entries, size_t place, ht_keyed entry) {
    for (; place > 0 && is_before(entry, entries[(place - 1) / 2]); place = (place - 1) / 2) {
        entries[place] = entries[(place - 1) / 2];
    }
    entries[place] = entry;
}

void ht_expiry_add(ht_list *expiry_queue, uint64_t tick, uint64_t id) {
    ht_list_add(expiry_queue, sizeof(ht_keyed));
    rise(expiry_queue->items, expiry_queue->count - 1, (ht_keyed){tick, id});
}

uint64_t ht_expiry_take(ht_list *expiry_queue) {
    ht_keyed *entries = expiry_queue->items;
    const uint64_t id = entries[0].value;
    const size_t count = --expiry_queue->count;
    size_t place = 0;
    for (size_t child = 1; child < count; child = 2 * place + 1) {
        __builtin_prefetch(&entries[4 * child + 3]);
        __builtin_prefetch(&entries[4 * child + 7]);
        child += is_before(entries[child + 1], entries[child]) & (child + 1 < count);
        entries[place] = entries[child];
        place = child;
    }
    rise(entries, place, entries[count]);
    return id;
}
