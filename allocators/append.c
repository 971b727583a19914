#include "append.h"

#include "internal/bitmap.h"
#include "internal/headroom.h"

#define NO_ROW SIZE_MAX

static uint32_t *starts(const ht_append *append) {
    return (uint32_t *)(void *)append->starts.base;
}

static uint32_t *owners(const ht_append *append) {
    return (uint32_t *)(void *)append->owners.base;
}

static inline size_t row_offset(const ht_append *append, size_t row) {
    return append->stride ? row * append->stride : starts(append)[row] * append->alignment;
}

static inline size_t row_bytes(const ht_append *append, size_t row) {
    if (append->stride) {
        return append->stride;
    }
    const size_t end = row + 1 < append->rows ? row_offset(append, row + 1) : append->top_bytes;
    return end - row_offset(append, row);
}

static inline size_t find_row(const ht_append *append, ht_handle handle) {
    if (append->is_compactable) {
        const ht_handle_entry *entry = ht_handle_map_find(&append->map, handle);
        return entry ? entry->place : NO_ROW;
    }
    const size_t row = handle - append->first_serial;
    return row < append->rows && ht_bitmap_get(ht_bitmap_words(&append->live_bits), row) ? row
                                                                                         : NO_ROW;
}

/* For batch loops: asks for what `find_row` and `row_offset` will read a little later. */
HT_INLINE void prefetch_row(const ht_append *append, const ht_handle *handles, size_t left) {
    if (append->is_compactable) {
        ht_handle_map_prefetch(&append->map, handles, left, HT_LOOKAHEAD);
    } else if (HT_LOOKAHEAD < left && handles[HT_LOOKAHEAD] - append->first_serial < append->rows) {
        const size_t row = handles[HT_LOOKAHEAD] - append->first_serial;
        HT_PREFETCH_TO_READ(&ht_bitmap_words(&append->live_bits)[row / 64]);
        if (!append->stride) {
            HT_PREFETCH_TO_READ(&starts(append)[row]);
        }
    }
}

static size_t carve(ht_append *append, const ht_setup *setup, ht_carver carver) {
    const size_t capacity = setup->capacity;
    const size_t alignment = ht_setup_alignment(setup);
    if (setup->size) {
        ht_region_carve(&carver, &append->bytes, capacity, ht_setup_stride(setup), alignment);
    } else {
        ht_region_carve(&carver, &append->bytes, setup->capacity_bytes + capacity * alignment, 1,
                        alignment);
        ht_region_carve(&carver, &append->starts, capacity, sizeof(uint32_t), sizeof(uint32_t));
    }
    if (append->is_compactable) {
        ht_region_carve(&carver, &append->owners, capacity, sizeof(uint32_t), sizeof(uint32_t));
        ht_region_carve(&carver, &append->map.entries, capacity, sizeof(ht_handle_entry), 8);
    }
    ht_region_carve(&carver, &append->live_bits, ht_bitmap_word_count(capacity), sizeof(uint64_t),
                    sizeof(uint64_t));
    if (append->live_bits.base) {
        ht_bitmap_zero(&append->live_bits, capacity);
    }
    return carver.needed_bytes;
}

size_t ht_append_buffer_bytes(const ht_setup *setup, bool is_compactable) {
    return carve(&(ht_append){.is_compactable = is_compactable}, setup, (ht_carver){0});
}

bool ht_append_create(ht_append *append, const ht_setup *setup, bool is_compactable) {
    *append = (ht_append){.map.slots = ht_setup_slots(setup),
                          .is_compactable = is_compactable,
                          .stride = setup->size ? ht_setup_stride(setup) : 0,
                          .alignment = ht_setup_alignment(setup),
                          .first_serial = 1};
    return ht_setup_is_valid(setup) &&
           (!setup->buffer || carve(append, setup, ht_setup_carver(setup)) <= setup->buffer_bytes);
}

void ht_append_destroy(ht_append *append) {
    ht_region_free(&append->bytes);
    ht_region_free(&append->live_bits);
    ht_region_free(&append->starts);
    ht_region_free(&append->owners);
    ht_region_free(&append->map.entries);
}

/* Gives rows from `append->rows` up to `end` their places. Returns where that had to stop. */
static size_t place_rows(ht_append *append, size_t end, const size_t *sizes) {
    if (append->stride) {
        end = ht_region_fit(&append->bytes, end, append->stride);
        append->top_bytes = end * append->stride;
        return end;
    }
    end = ht_region_fit(&append->starts, end, sizeof(uint32_t));
    const int shift = HT_LOWEST_BIT(append->alignment);
    for (size_t row = append->rows; row < end; row++) {
        const size_t size = ht_max(*sizes++, 1);
        const size_t top = append->top_bytes + ht_round_up(size, append->alignment);
        if (size > SIZE_MAX / 4 || top >> shift > UINT32_MAX ||
            !ht_region_commit(&append->bytes, top)) {
            return row;
        }
        starts(append)[row] = (uint32_t)(append->top_bytes >> shift);
        append->top_bytes = top;
    }
    return end;
}

HT_INLINE void name_rows(ht_append *append, size_t end, ht_handle *handles, void **objects) {
    for (size_t row = append->rows; row < end; row++) {
        *handles++ = append->is_compactable
                         ? ht_handle_map_issue(&append->map, (uint32_t)row, &owners(append)[row])
                         : append->first_serial + row;
        *objects++ = append->bytes.base + row_offset(append, row);
    }
}

size_t ht_append_spawn_many(ht_append *append, size_t count, const size_t *sizes,
                            ht_handle *handles, void **objects) {
    const size_t first = append->rows;
    size_t end = first + ht_min(count, UINT32_MAX);
    if (append->is_compactable) {
        end = ht_min(first + ht_handle_map_fit(&append->map, count), UINT32_MAX);
        end = ht_region_fit(&append->owners, end, sizeof(uint32_t));
    }
    end = place_rows(append, ht_bitmap_fit(&append->live_bits, end), sizes);
    if (count <= HT_FEW) {
        name_rows(append, end, handles, objects);
    } else {
        ht_append local = *append;
        name_rows(&local, end, handles, objects);
        append->map = local.map;
    }
    ht_bitmap_set_range(ht_bitmap_words(&append->live_bits), first, end);
    append->rows = end;
    append->live += end - first;
    return end - first;
}

void ht_append_get_many(const ht_append *append, size_t count, const ht_handle *handles,
                        void **objects) {
    const ht_append local = *append;
    for (size_t index = 0; index < count; index++) {
        prefetch_row(&local, handles + index, count - index);
        const size_t row = find_row(&local, handles[index]);
        objects[index] = row == NO_ROW ? NULL : local.bytes.base + row_offset(&local, row);
    }
}

HT_INLINE void kill_each(ht_append *append, size_t count, const ht_handle *handles) {
    for (size_t index = 0; index < count; index++) {
        prefetch_row(append, handles + index, count - index);
        const size_t row = find_row(append, handles[index]);
        if (row == NO_ROW) {
            continue;
        }
        ht_bitmap_unset(ht_bitmap_words(&append->live_bits), row);
        append->live--;
        append->hole_bytes += row_bytes(append, row);
        if (append->is_compactable) {
            ht_handle_map_revoke(&append->map, ht_handle_map_find(&append->map, handles[index]));
        }
    }
}

void ht_append_kill_many(ht_append *append, size_t count, const ht_handle *handles) {
    if (count <= HT_FEW) {
        kill_each(append, count, handles);
        return;
    }
    ht_append local = *append;
    kill_each(&local, count, handles);
    *append = local;
}

void *ht_append_spawn(ht_append *append, size_t size, ht_handle *handle) {
    void *object = NULL;
    *handle = 0;
    ht_append_spawn_many(append, 1, &size, handle, &object);
    return object;
}

void *ht_append_get(const ht_append *append, ht_handle handle) {
    const size_t row = find_row(append, handle);
    return row == NO_ROW ? NULL : append->bytes.base + row_offset(append, row);
}

void ht_append_kill(ht_append *append, ht_handle handle) {
    ht_append_kill_many(append, 1, &handle);
}

void *ht_append_resize(ht_append *append, ht_handle handle, size_t size) {
    const size_t row = find_row(append, handle);
    if (row == NO_ROW || size > SIZE_MAX / 4 || (append->stride && size > append->stride)) {
        return NULL;
    }
    const size_t offset = row_offset(append, row);
    const size_t bytes = ht_round_up(ht_max(size, 1), append->alignment);
    if (!append->stride &&
        !ht_fits_with_headroom(row_bytes(append, row), bytes, append->alignment)) {
        if (row + 1 < append->rows || (offset + bytes) / append->alignment > UINT32_MAX ||
            !ht_region_commit(&append->bytes, offset + bytes)) {
            return NULL;
        }
        append->top_bytes = offset + bytes;
    }
    return append->bytes.base + offset;
}

void ht_append_visit(const ht_append *append, ht_visitor visitor, void *context) {
    const uint64_t *live_bits = ht_bitmap_words(&append->live_bits);
    if (append->stride) {
        const ht_span span = {.count = append->rows,
                              .rows = append->bytes.base,
                              .stride = append->stride,
                              .live = live_bits};
        visitor(&span, context);
        return;
    }
    const ht_append local = *append;
    const size_t words = ht_bitmap_word_count(local.rows);
    void *pointers[HT_BATCH_MAX];
    for (size_t word = 0; word < words;) {
        size_t count = 0;
        for (; word < words && count + 64 <= HT_BATCH_MAX; word++) {
            for (uint64_t bits = live_bits[word]; bits; bits &= bits - 1) {
                const size_t row = word * 64 + (size_t)HT_LOWEST_BIT(bits);
                pointers[count++] = local.bytes.base + row_offset(&local, row);
            }
        }
        const ht_span span = {.count = count, .pointers = pointers};
        visitor(&span, context);
    }
}

/* Moves a live row down to be row `kept`, at `offset`. Returns its size. */
static size_t move_row(ht_append *append, size_t row, size_t kept, size_t offset) {
    const size_t bytes = row_bytes(append, row);
    if (row != kept) {
        memmove(append->bytes.base + offset, append->bytes.base + row_offset(append, row), bytes);
        if (!append->stride) {
            starts(append)[kept] = (uint32_t)(offset / append->alignment);
        }
        owners(append)[kept] = owners(append)[row];
        ht_handle_map_entries(&append->map)[owners(append)[kept]].place = (uint32_t)kept;
        append->moved_bytes += bytes;
    }
    return bytes;
}

void ht_append_compact(ht_append *append) {
    if (!append->is_compactable || append->live == append->rows) {
        return;
    }
    uint64_t *live_bits = ht_bitmap_words(&append->live_bits);
    size_t kept = 0;
    size_t offset = 0;
    for (size_t word = 0; word < ht_bitmap_word_count(append->rows); word++) {
        for (uint64_t bits = live_bits[word]; bits; bits &= bits - 1) {
            offset += move_row(append, word * 64 + (size_t)HT_LOWEST_BIT(bits), kept++, offset);
        }
        live_bits[word] = 0;
    }
    ht_bitmap_set_range(live_bits, 0, kept);
    append->rows = kept;
    append->top_bytes = offset;
    append->hole_bytes = 0;
}

void ht_append_clear(ht_append *append) {
    ht_bitmap_zero(&append->live_bits, append->rows);
    ht_handle_map_clear(&append->map);
    append->first_serial += append->rows;
    append->rows = 0;
    append->live = 0;
    append->top_bytes = 0;
    append->hole_bytes = 0;
}

void ht_append_trim(ht_append *append) {
    ht_region_trim(&append->bytes, append->top_bytes);
    ht_region_trim(&append->live_bits, ht_bitmap_word_count(append->rows) * sizeof(uint64_t));
    ht_region_trim(&append->starts, append->rows * sizeof(uint32_t));
    ht_region_trim(&append->owners, append->rows * sizeof(uint32_t));
    ht_handle_map_trim(&append->map, append->live);
}

ht_usage ht_append_usage(const ht_append *append) {
    const size_t table_bytes = append->live_bits.committed_bytes + append->starts.committed_bytes +
                               append->owners.committed_bytes + append->map.entries.committed_bytes;
    ht_usage usage = ht_usage_of(&append->bytes, append->top_bytes - append->hole_bytes,
                                 append->hole_bytes, 0, table_bytes);
    usage.moved_bytes = append->moved_bytes;
    return usage;
}

const char *ht_append_check(const ht_append *append) {
    const uint64_t *live_bits = ht_bitmap_words(&append->live_bits);
    if (ht_bitmap_count(live_bits, append->rows) != append->live) {
        return "the liveness bitmap and the live count disagree";
    }
    size_t hole_bytes = 0;
    for (size_t row = 0; row < append->rows; row++) {
        if (!ht_bitmap_get(live_bits, row)) {
            hole_bytes += row_bytes(append, row);
        } else if (append->is_compactable &&
                   !ht_handle_map_holds(&append->map, owners(append)[row], row)) {
            return "a row's handle does not lead back to it";
        }
    }
    if (hole_bytes != append->hole_bytes) {
        return "the tombstones and the hole count disagree";
    }
    return append->is_compactable ? ht_handle_map_check(&append->map, append->live) : NULL;
}
