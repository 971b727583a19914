#include "dense.h"

#include <string.h>

static uint32_t *owners(const ht_dense *dense) {
    return (uint32_t *)(void *)dense->owners.base;
}

static size_t carve(ht_dense *dense, const ht_setup *setup, ht_carver carver) {
    const size_t capacity = setup->capacity;
    ht_region_carve(&carver, &dense->rows, capacity, ht_setup_stride(setup),
                    ht_setup_alignment(setup));
    ht_region_carve(&carver, &dense->owners, capacity, sizeof(uint32_t), sizeof(uint32_t));
    ht_region_carve(&carver, &dense->map.entries, capacity, sizeof(ht_handle_entry), 8);
    return carver.needed_bytes;
}

size_t ht_dense_buffer_bytes(const ht_setup *setup) {
    return carve(&(ht_dense){0}, setup, (ht_carver){0});
}

bool ht_dense_create(ht_dense *dense, const ht_setup *setup) {
    *dense = (ht_dense){.map.slots = ht_setup_slots(setup), .stride = ht_setup_stride(setup)};
    return ht_setup_is_valid(setup) &&
           (!setup->buffer || carve(dense, setup, ht_setup_carver(setup)) <= setup->buffer_bytes);
}

void ht_dense_destroy(ht_dense *dense) {
    ht_region_free(&dense->rows);
    ht_region_free(&dense->owners);
    ht_region_free(&dense->map.entries);
}

HT_INLINE void add_rows(ht_dense *dense, size_t total, ht_handle *handles, void **objects) {
    for (size_t row = dense->live; row < total; row++) {
        *handles++ = ht_handle_map_issue(&dense->map, (uint32_t)row, &owners(dense)[row]);
        *objects++ = dense->rows.base + row * dense->stride;
    }
    dense->live = total;
}

size_t ht_dense_spawn_many(ht_dense *dense, size_t count, ht_handle *handles, void **objects) {
    const size_t before = dense->live;
    size_t total = before + ht_handle_map_fit(&dense->map, count);
    total = ht_region_fit(&dense->owners, total, sizeof(uint32_t));
    total = ht_region_fit(&dense->rows, total, dense->stride);
    if (count <= HT_FEW) {
        add_rows(dense, total, handles, objects);
    } else {
        ht_dense local = *dense;
        add_rows(&local, total, handles, objects);
        *dense = local;
    }
    return total - before;
}

/* For short rows, a call to memcpy would cost more than the copy. */
static inline void copy_row(unsigned char *to, const unsigned char *from, size_t bytes) {
    if (bytes >= 8 && bytes <= 16) {
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes > 16 && bytes <= 32) {
        memcpy(to, from, 16);
        memcpy(to + bytes - 16, from + bytes - 16, 16);
    } else if (bytes > 32 && bytes <= 64) {
        memcpy(to, from, 32);
        memcpy(to + bytes - 32, from + bytes - 32, 32);
    } else {
        memcpy(to, from, bytes);
    }
}

/* With `taken`, rows are pointers. `stride` is apart so that a caller can make it a constant. */
HT_INLINE void remove_each(ht_dense *dense, size_t count, const ht_handle *handles, size_t stride,
                           ht_dense_taken *taken, uint32_t *gaps) {
    ht_handle_entry *entries = ht_handle_map_entries(&dense->map);
    uint32_t *owner = owners(dense);
    for (size_t index = 0; index < count; index++) {
        const ht_handle_entry *soon =
            ht_handle_map_peek(&dense->map, handles + index, count - index);
        if (soon) {
            HT_PREFETCH_TO_WRITE(dense->rows.base + soon->place * stride);
            HT_PREFETCH_TO_WRITE(&owner[soon->place]);
            HT_PREFETCH_TO_WRITE(&entries[owner[dense->live - ht_min(dense->live, HT_LOOKAHEAD)]]);
        }
        ht_handle_entry *entry = ht_handle_map_find(&dense->map, handles[index]);
        if (!entry) {
            continue;
        }
        const uint32_t row = entry->place;
        const size_t last = --dense->live;
        if (taken) {
            memcpy(&taken->pointer, dense->rows.base + row * stride, sizeof(void *));
            taken++->slot = owner[row];
        }
        if (gaps) {
            *gaps++ = row;
        }
        if (row != last) {
            copy_row(dense->rows.base + row * stride, dense->rows.base + last * stride, stride);
            owner[row] = owner[last];
            entries[owner[last]].place = row;
            dense->moved_bytes += stride;
        }
        ht_handle_map_revoke(&dense->map, entry);
    }
}

HT_INLINE void remove_rows(ht_dense *dense, size_t count, const ht_handle *handles, size_t stride,
                           ht_dense_taken *taken, uint32_t *gaps) {
    if (count <= HT_FEW) {
        remove_each(dense, count, handles, stride, taken, gaps);
        return;
    }
    ht_dense local = *dense;
    remove_each(&local, count, handles, stride, taken, gaps);
    *dense = local;
}

void ht_dense_kill_many(ht_dense *dense, size_t count, const ht_handle *handles) {
    remove_rows(dense, count, handles, dense->stride, NULL, NULL);
}

size_t ht_dense_kill_listing_rows(ht_dense *dense, size_t count, const ht_handle *handles,
                                  uint32_t *gaps) {
    const size_t before = dense->live;
    remove_rows(dense, count, handles, dense->stride, NULL, gaps);
    return before - dense->live;
}

size_t ht_dense_take_pointers(ht_dense *dense, size_t count, const ht_handle *handles,
                              ht_dense_taken *taken) {
    const size_t before = dense->live;
    remove_rows(dense, count, handles, sizeof(void *), taken, NULL);
    return before - dense->live;
}

void *ht_dense_spawn(ht_dense *dense, ht_handle *handle) {
    void *object = NULL;
    *handle = 0;
    ht_dense_spawn_many(dense, 1, handle, &object);
    return object;
}

void ht_dense_kill(ht_dense *dense, ht_handle handle) {
    ht_dense_kill_many(dense, 1, &handle);
}

void ht_dense_visit(const ht_dense *dense, ht_visitor visitor, void *context) {
    const ht_span span = {.count = dense->live, .rows = dense->rows.base, .stride = dense->stride};
    visitor(&span, context);
}

void ht_dense_clear(ht_dense *dense) {
    ht_handle_map_clear(&dense->map);
    dense->live = 0;
}

void ht_dense_trim(ht_dense *dense) {
    ht_region_trim(&dense->rows, dense->live * dense->stride);
    ht_region_trim(&dense->owners, dense->live * sizeof(uint32_t));
    ht_handle_map_trim(&dense->map, dense->live);
}

ht_usage ht_dense_usage(const ht_dense *dense) {
    ht_usage usage =
        ht_usage_of(&dense->rows, dense->live * dense->stride, 0, 0,
                    dense->owners.committed_bytes + dense->map.entries.committed_bytes);
    usage.moved_bytes = dense->moved_bytes;
    return usage;
}

const char *ht_dense_check(const ht_dense *dense) {
    for (size_t row = 0; row < dense->live; row++) {
        if (!ht_handle_map_holds(&dense->map, owners(dense)[row], row)) {
            return "a row's handle does not lead back to it";
        }
    }
    return ht_handle_map_check(&dense->map, dense->live);
}
