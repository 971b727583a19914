/* The harness's own memory inside a worker. It comes from shared mappings, which do not touch the
 * heap under test. It arrives zeroed and already paged in, so that no timer pays for its first
 * touch and its share of the RSS is known to the page. For the same reason a worker calls no
 * library function that allocates, such as qsort or fopen. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Never returns NULL: a pass cannot go on without its bookkeeping, so the process aborts. */
void *ht_scratch_take(size_t bytes);
void ht_scratch_give(void *memory, size_t bytes);

/* What is taken now, in whole pages. */
size_t ht_scratch_bytes(void);

/* `guard` is told of each request before it is met, and may end the process. */
void ht_scratch_guard(void (*guard)(size_t bytes, void *context), void *context);

/* A growing array in scratch memory. All zeros is empty. */
typedef struct ht_list {
    void *items;
    size_t count;
    size_t capacity_bytes;
} ht_list;

void ht_list_grow(ht_list *list, size_t bytes);

/* Makes room for `bytes` in all, keeping the contents, and returns the items. */
static inline void *ht_list_reserve(ht_list *list, size_t bytes) {
    if (bytes > list->capacity_bytes || !list->items) {
        ht_list_grow(list, bytes);
    }
    return list->items;
}

/* Adds one item and returns it. */
static inline void *ht_list_add(ht_list *list, size_t item_bytes) {
    unsigned char *items = ht_list_reserve(list, (list->count + 1) * item_bytes);
    return items + list->count++ * item_bytes;
}

#define HT_PUSH(list, type, value) (*(type *)ht_list_add(list, sizeof(type)) = (value))

void ht_list_free(ht_list *list);

typedef struct ht_keyed {
    uint64_t key;
    uint64_t value;
} ht_keyed;

/* Sorts a list of ht_keyed by key, stably and in linear time. `spare` is working space. */
void ht_list_sort(ht_list *list, ht_list *spare);
