/* A mapping per object: where the router sends what is too large for any size class. */
#include "adapter.h"
#include "boxed.h"
#include "registry.h"

static void *allocate(void *state, size_t size, size_t alignment) {
    (void)state;
    (void)alignment;
    return ht_pages_map(size);
}

static void release(void *state, void *object, size_t size) {
    (void)state;
    ht_pages_unmap(object, size);
}

static void *open_table(const ht_table_config *config) {
    static const ht_allocator allocator = {.allocate = allocate, .free = release};
    return ht_boxed_open(&allocator, config, true);
}

static size_t mapping_bytes(const ht_boxed *boxed, size_t row) {
    return ht_round_up(ht_boxed_size_of_row(boxed, row), ht_page_bytes());
}

static void account(void *table, ht_usage *usage) {
    const ht_boxed *boxed = table;
    *usage = (ht_usage){.metadata_bytes = ht_boxed_metadata_bytes(boxed)};
    for (size_t row = 0; row < boxed->pointers.live; row++) {
        usage->object_bytes += mapping_bytes(boxed, row);
    }
    usage->footprint_bytes = usage->object_bytes + usage->metadata_bytes;
}

const ht_backend ht_mapped_backend = {
    HT_BOXED_CALLS,     .name = "mapped",        .flags = HT_EXACT,
    .open = open_table, .close = ht_boxed_close, .maintain = ht_boxed_maintain,
    .account = account,
};
