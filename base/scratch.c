#include "base/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t taken_bytes;
static void (*request_guard)(size_t bytes, void *context);
static void *guard_context;

static size_t in_whole_pages(size_t bytes) {
    const size_t page_bytes = (size_t)getpagesize();
    return bytes ? (bytes + page_bytes - 1) / page_bytes * page_bytes : page_bytes;
}

size_t ht_scratch_bytes(void) {
    return taken_bytes;
}

void ht_scratch_guard(void (*guard)(size_t bytes, void *context), void *context) {
    request_guard = guard;
    guard_context = context;
}

void *ht_scratch_take(size_t bytes) {
    if (request_guard) {
        request_guard(bytes, guard_context);
    }
    void *memory = mmap(NULL, in_whole_pages(bytes), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED) {
        fprintf(stderr, "the system refused %zu bytes for heaptick's own books\n", bytes);
        abort();
    }
    taken_bytes += in_whole_pages(bytes);
    return memory;
}

void ht_scratch_give(void *memory, size_t bytes) {
    if (memory) {
        munmap(memory, in_whole_pages(bytes));
        taken_bytes -= in_whole_pages(bytes);
    }
}

void ht_list_grow(ht_list *list, size_t bytes) {
    size_t capacity_bytes = list->capacity_bytes ? 2 * list->capacity_bytes : 4096;
    capacity_bytes = bytes > capacity_bytes ? bytes : capacity_bytes;
    void *items = ht_scratch_take(capacity_bytes);
    if (list->items) {
        memcpy(items, list->items, list->capacity_bytes);
    }
    ht_scratch_give(list->items, list->capacity_bytes);
    list->items = items;
    list->capacity_bytes = capacity_bytes;
}

void ht_list_free(ht_list *list) {
    ht_scratch_give(list->items, list->capacity_bytes);
    *list = (ht_list){0};
}

static void sort_by_byte(const ht_keyed *from, ht_keyed *to, size_t count, unsigned shift) {
    size_t starts[257] = {0};
    for (size_t index = 0; index < count; index++) {
        starts[(from[index].key >> shift & 0xFF) + 1]++;
    }
    for (size_t digit = 1; digit < 256; digit++) {
        starts[digit] += starts[digit - 1];
    }
    for (size_t index = 0; index < count; index++) {
        to[starts[from[index].key >> shift & 0xFF]++] = from[index];
    }
}

void ht_list_sort(ht_list *list, ht_list *spare) {
    const size_t count = list->count;
    ht_keyed *from = list->items;
    ht_keyed *to = ht_list_reserve(spare, count * sizeof *to);
    uint64_t differing_bits = 0;
    for (size_t index = 1; index < count; index++) {
        differing_bits |= from[index].key ^ from[0].key;
    }
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (differing_bits >> shift & 0xFF) {
            sort_by_byte(from, to, count, shift);
            ht_keyed *sorted = to;
            to = from;
            from = sorted;
        }
    }
    if (from != list->items) {
        memcpy(list->items, from, count * sizeof *from);
    }
}
