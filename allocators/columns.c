#include "columns.h"

#include "internal/bitmap.h"

enum { MOST_ALIGNMENT = 4096, BATCH = 256 };

/* Calls the function that `fixed`, `pool`, `dense` and `append` all have under one name. */
#define ON_FIRST(columns, verb, ...)                                                               \
    ((columns)->strategy == HT_FIXED_COLUMNS                                                       \
         ? ht_fixed_##verb(&(columns)->first.fixed __VA_ARGS__)                                    \
     : (columns)->strategy == HT_POOL_COLUMNS ? ht_pool_##verb(&(columns)->first.pool __VA_ARGS__) \
     : (columns)->strategy == HT_DENSE_COLUMNS                                                     \
         ? ht_dense_##verb(&(columns)->first.dense __VA_ARGS__)                                    \
         : ht_append_##verb(&(columns)->first.append __VA_ARGS__))

static bool is_pool(const ht_columns *columns) {
    return columns->strategy == HT_POOL_COLUMNS;
}

/* Holes included. */
static size_t rows_in_use(const ht_columns *columns) {
    switch (columns->strategy) {
    case HT_FIXED_COLUMNS:
        return columns->first.fixed.slab.slots.used;
    case HT_POOL_COLUMNS:
        return columns->first.pool.slab.slots.used;
    case HT_DENSE_COLUMNS:
        return columns->first.dense.live;
    default:
        return columns->first.append.rows;
    }
}

/* Not for a pool. */
static const ht_region *array_of(const ht_columns *columns, size_t field) {
    return field                                   ? &columns->later.arrays[field - 1]
           : columns->strategy == HT_FIXED_COLUMNS ? &columns->first.fixed.slab.rows
           : columns->strategy == HT_DENSE_COLUMNS ? &columns->first.dense.rows
                                                   : &columns->first.append.bytes;
}

static const ht_segments *segments_of(const ht_columns *columns, size_t field) {
    return field ? &columns->later.segments[field - 1] : &columns->first.pool.rows;
}

/* Makes room for `rows` in each later column, or as many as fit, and returns how many that is. */
static size_t fit_later(ht_columns *columns, size_t rows) {
    for (size_t field = 1; field < columns->field_count; field++) {
        rows = is_pool(columns) ? ht_segments_fit(&columns->later.segments[field - 1], rows)
                                : ht_region_fit(&columns->later.arrays[field - 1], rows,
                                                columns->field_sizes[field]);
    }
    return rows;
}

/* ---- Setting up ---- */

/* A type's alignment divides its size. */
static size_t alignment_for(size_t size) {
    return ht_min(size & -size, MOST_ALIGNMENT);
}

static bool is_valid(const ht_column_setup *setup) {
    bool is_good = setup->strategy <= HT_COMPACTABLE_COLUMNS && setup->field_count > 0 &&
                   setup->field_count <= HT_FIELDS_MAX;
    for (size_t field = 0; is_good && field < setup->field_count; field++) {
        is_good = setup->field_sizes[field] > 0 && setup->field_sizes[field] <= UINT32_MAX;
    }
    return is_good;
}

static ht_setup first_setup(const ht_column_setup *setup) {
    ht_setup first = setup->table;
    first.size = setup->field_sizes[0];
    first.alignment = alignment_for(first.size);
    return first;
}

/* Touches only as much of the struct as the fields need. A pool's columns all break into segments
 * at the same rows, so that a span lies within one segment of each. */
static void start_later(ht_columns *columns, const ht_column_setup *setup) {
    columns->strategy = setup->strategy;
    columns->field_count = setup->field_count;
    columns->field_sizes[0] = setup->field_sizes[0];
    columns->later_bytes = 0;
    for (size_t field = 1; field < setup->field_count; field++) {
        const size_t size = setup->field_sizes[field];
        columns->field_sizes[field] = size;
        columns->later_bytes += size;
        if (is_pool(columns)) {
            columns->later.segments[field - 1] = (ht_segments){
                .stride = size, .first_rows = ht_segments_make(setup->field_sizes[0]).first_rows};
        } else {
            columns->later.arrays[field - 1] = (ht_region){0};
        }
    }
}

static size_t carve_later(ht_columns *columns, size_t capacity, ht_carver carver) {
    for (size_t field = 1; field < columns->field_count; field++) {
        const size_t size = columns->field_sizes[field];
        if (is_pool(columns)) {
            ht_segments_carve(&columns->later.segments[field - 1], &carver, capacity,
                              alignment_for(size));
        } else {
            ht_region_carve(&carver, &columns->later.arrays[field - 1], capacity, size,
                            alignment_for(size));
        }
    }
    return carver.needed_bytes;
}

size_t ht_columns_buffer_bytes(const ht_column_setup *setup) {
    if (!is_valid(setup)) {
        return SIZE_MAX;
    }
    const ht_setup first = first_setup(setup);
    ht_carver carver = {0};
    carver.needed_bytes =
        setup->strategy == HT_FIXED_COLUMNS  ? ht_fixed_buffer_bytes(&first)
        : setup->strategy == HT_POOL_COLUMNS ? ht_pool_buffer_bytes(&first)
        : setup->strategy == HT_DENSE_COLUMNS
            ? ht_dense_buffer_bytes(&first)
            : ht_append_buffer_bytes(&first, setup->strategy == HT_COMPACTABLE_COLUMNS);
    ht_columns columns;
    start_later(&columns, setup);
    return carve_later(&columns, first.capacity, carver);
}

static bool create_fixed(ht_columns *columns, const ht_setup *first) {
    if (!ht_fixed_create(&columns->first.fixed, first)) {
        return false;
    }
    if (fit_later(columns, first->capacity) < first->capacity) {
        ht_columns_destroy(columns);
        return false;
    }
    for (size_t field = 1; first->capacity && field < columns->field_count; field++) {
        memset(array_of(columns, field)->base, 0, array_of(columns, field)->committed_bytes);
    }
    return true;
}

bool ht_columns_create(ht_columns *columns, const ht_column_setup *setup) {
    if (!is_valid(setup)) {
        return false;
    }
    ht_setup first = first_setup(setup);
    start_later(columns, setup);
    if (first.buffer) {
        const size_t taken = carve_later(columns, first.capacity, ht_setup_carver(&first));
        if (taken > first.buffer_bytes) {
            return false;
        }
        first.buffer = (unsigned char *)first.buffer + taken;
        first.buffer_bytes -= taken;
    }
    switch (setup->strategy) {
    case HT_FIXED_COLUMNS:
        return create_fixed(columns, &first);
    case HT_POOL_COLUMNS:
        return ht_pool_create(&columns->first.pool, &first);
    case HT_DENSE_COLUMNS:
        return ht_dense_create(&columns->first.dense, &first);
    default:
        return ht_append_create(&columns->first.append, &first,
                                setup->strategy == HT_COMPACTABLE_COLUMNS);
    }
}

void ht_columns_destroy(ht_columns *columns) {
    ON_FIRST(columns, destroy, );
    for (size_t field = 1; field < columns->field_count; field++) {
        if (is_pool(columns)) {
            ht_segments_free(&columns->later.segments[field - 1]);
        } else {
            ht_region_free(&columns->later.arrays[field - 1]);
        }
    }
}

/* ---- Births and lookups ---- */

size_t ht_columns_spawn_many(ht_columns *columns, size_t count, ht_handle *handles,
                             void **objects) {
    if (columns->strategy == HT_FIXED_COLUMNS) {
        return ht_fixed_spawn_many(&columns->first.fixed, count, handles, objects);
    }
    const size_t taken =
        rows_in_use(columns) - (is_pool(columns) ? columns->first.pool.free_count : 0);
    count = fit_later(columns, taken + ht_min(count, UINT32_MAX)) - taken;
    return is_pool(columns) ? ht_pool_spawn_many(&columns->first.pool, count, handles, objects)
           : columns->strategy == HT_DENSE_COLUMNS
               ? ht_dense_spawn_many(&columns->first.dense, count, handles, objects)
               : ht_append_spawn_many(&columns->first.append, count, NULL, handles, objects);
}

void *ht_columns_spawn(ht_columns *columns, ht_handle *handle) {
    void *object = NULL;
    *handle = 0;
    ht_columns_spawn_many(columns, 1, handle, &object);
    return object;
}

static void get_first(const ht_columns *columns, size_t count, const ht_handle *handles,
                      void **firsts) {
    const ht_dense *dense = &columns->first.dense;
    if (columns->strategy == HT_FIXED_COLUMNS) {
        ht_fixed_get_many(&columns->first.fixed, count, handles, firsts);
    } else if (is_pool(columns)) {
        ht_pool_get_many(&columns->first.pool, count, handles, firsts);
    } else if (columns->strategy == HT_DENSE_COLUMNS) {
        ht_handle_map_resolve(&dense->map, dense->rows.base, dense->stride, count, handles, firsts);
    } else {
        ht_append_get_many(&columns->first.append, count, handles, firsts);
    }
}

/* Modulo 2^64, by Newton's method: each step doubles the bits that are right. */
static uint64_t inverse_of(uint64_t odd) {
    uint64_t inverse = odd;
    for (int bits = 3; bits < 64; bits *= 2) {
        inverse *= 2 - odd * inverse;
    }
    return inverse;
}

/* An offset in the first column is a multiple of its size, so a product can stand for the division
 * that finds the row. */
static void follow_in_array(const ht_columns *columns, size_t field, size_t count,
                            void *const *firsts, void **places) {
    const int shift = HT_LOWEST_BIT(columns->field_sizes[0]);
    const uint64_t scale =
        inverse_of(columns->field_sizes[0] >> shift) * columns->field_sizes[field];
    const uintptr_t origin = (uintptr_t)array_of(columns, 0)->base;
    unsigned char *const base = array_of(columns, field)->base;
    for (size_t index = 0; index < count; index++) {
        places[index] =
            firsts[index] ? base + (((uintptr_t)firsts[index] - origin) >> shift) * scale : NULL;
    }
}

static void follow_in_pool(const ht_columns *columns, size_t field, size_t count,
                           const ht_handle *handles, void *const *firsts, void **places) {
    const ht_slots slots = columns->first.pool.slab.slots;
    const ht_segments *segments = segments_of(columns, field);
    const size_t size = segments->stride;
    for (size_t index = 0; index < count; index++) {
        const uint32_t row = ht_slots_slot(&slots, handles[index]);
        places[index] = firsts[index] ? ht_segments_row(segments, row, size) : NULL;
    }
}

void ht_columns_get_many(const ht_columns *columns, size_t count, const ht_handle *handles,
                         void **const *places) {
    size_t lead = 0;
    while (lead < columns->field_count && !places[lead]) {
        lead++;
    }
    if (lead == columns->field_count) {
        return;
    }
    /* The lowest field asked for lends its array to the first fields, and so is filled in last. */
    get_first(columns, count, handles, places[lead]);
    for (size_t field = columns->field_count - 1; field > 0; field--) {
        if (places[field] && is_pool(columns)) {
            follow_in_pool(columns, field, count, handles, places[lead], places[field]);
        } else if (places[field]) {
            follow_in_array(columns, field, count, places[lead], places[field]);
        }
    }
}

void *ht_columns_get(const ht_columns *columns, ht_handle handle, size_t field) {
    void *place = NULL;
    get_first(columns, 1, &handle, &place);
    if (field && is_pool(columns)) {
        follow_in_pool(columns, field, 1, &handle, &place, &place);
    } else if (field) {
        follow_in_array(columns, field, 1, &place, &place);
    }
    return place;
}

/* ---- Deaths ---- */

/* Repeats in one column what `dense` did in the first: each gap took the row that was then last. */
HT_INLINE void fill_gaps(unsigned char *base, size_t size, size_t rows, size_t count,
                         const uint32_t *gaps) {
    for (size_t index = 0; index < count; index++) {
        if (index + HT_LOOKAHEAD < count) {
            HT_PREFETCH_TO_WRITE(base + gaps[index + HT_LOOKAHEAD] * size);
        }
        if (gaps[index] != --rows) {
            memcpy(base + gaps[index] * size, base + rows * size, size);
        }
    }
}

static void swap_remove(ht_columns *columns, size_t count, const ht_handle *handles) {
    uint32_t gaps[BATCH];
    const size_t rows = columns->first.dense.live;
    count = ht_dense_kill_listing_rows(&columns->first.dense, count, handles, gaps);
    for (size_t field = 1; field < columns->field_count; field++) {
        HT_WITH_CONSTANT_SIZE(size, columns->field_sizes[field],
                              fill_gaps(array_of(columns, field)->base, size, rows, count, gaps))
    }
}

void ht_columns_kill_many(ht_columns *columns, size_t count, const ht_handle *handles) {
    if (columns->strategy == HT_FIXED_COLUMNS) {
        ht_fixed_kill_many(&columns->first.fixed, count, handles);
    } else if (is_pool(columns)) {
        ht_pool_kill_many(&columns->first.pool, count, handles);
    } else if (columns->strategy != HT_DENSE_COLUMNS) {
        ht_append_kill_many(&columns->first.append, count, handles);
    } else {
        for (size_t first = 0; first < count; first += BATCH) {
            swap_remove(columns, ht_min(count - first, BATCH), handles + first);
        }
    }
}

void ht_columns_kill(ht_columns *columns, ht_handle handle) {
    ht_columns_kill_many(columns, 1, &handle);
}

static void squeeze(unsigned char *base, size_t size, const uint64_t *live, size_t rows) {
    size_t kept = ht_bitmap_find(live, 0, rows, false);
    for (size_t first = kept; (first = ht_bitmap_find(live, first, rows, true)) < rows;) {
        const size_t end = ht_bitmap_find(live, first, rows, false);
        memmove(base + kept * size, base + first * size, (end - first) * size);
        kept += end - first;
        first = end;
    }
}

void ht_columns_compact(ht_columns *columns) {
    ht_append *append = &columns->first.append;
    if (columns->strategy != HT_COMPACTABLE_COLUMNS || append->live == append->rows) {
        return;
    }
    for (size_t field = 1; field < columns->field_count; field++) {
        squeeze(array_of(columns, field)->base, columns->field_sizes[field],
                ht_bitmap_words(&append->live_bits), append->rows);
    }
    ht_append_compact(append);
}

void ht_columns_clear(ht_columns *columns) {
    ON_FIRST(columns, clear, );
}

void ht_columns_trim(ht_columns *columns) {
    if (columns->strategy == HT_FIXED_COLUMNS) {
        return;
    }
    if (is_pool(columns)) {
        ht_pool_trim(&columns->first.pool);
    } else if (columns->strategy == HT_DENSE_COLUMNS) {
        ht_dense_trim(&columns->first.dense);
    } else {
        ht_append_trim(&columns->first.append);
    }
    const size_t rows = rows_in_use(columns);
    for (size_t field = 1; field < columns->field_count; field++) {
        if (!is_pool(columns)) {
            ht_region_trim(&columns->later.arrays[field - 1], rows * columns->field_sizes[field]);
        } else if (rows == 0) {
            ht_segments_release(&columns->later.segments[field - 1]);
        }
    }
}

/* ---- Reading ---- */

typedef struct {
    const ht_columns *columns;
    ht_column_visitor visitor;
    void *context;
    size_t segment;
} relay;

/* A pool yields a span for each segment, in order, and the others yield one. */
static void widen_span(const ht_span *span, void *context) {
    relay *next = context;
    const ht_columns *columns = next->columns;
    void *starts[HT_FIELDS_MAX];
    for (size_t field = 0; field < columns->field_count; field++) {
        starts[field] = is_pool(columns) ? segments_of(columns, field)->regions[next->segment].base
                                         : array_of(columns, field)->base;
    }
    next->segment++;
    next->visitor(&(ht_column_span){span->count, starts, span->live}, next->context);
}

void ht_columns_visit(const ht_columns *columns, ht_column_visitor visitor, void *context) {
    relay next = {columns, visitor, context, 0};
    ON_FIRST(columns, visit, , widen_span, &next);
}

void ht_columns_extents(const ht_columns *columns, ht_extent_visitor visitor, void *context) {
    for (size_t field = 0; field < columns->field_count; field++) {
        const ht_region *regions =
            is_pool(columns) ? segments_of(columns, field)->regions : array_of(columns, field);
        const size_t count = is_pool(columns) ? segments_of(columns, field)->count : 1;
        for (size_t index = 0; index < count; index++) {
            visitor((uint32_t)(field * HT_ROW_BITS + index), regions[index].base,
                    regions[index].committed_bytes, context);
        }
    }
}

static size_t committed_bytes(const ht_columns *columns, size_t field) {
    return is_pool(columns) ? ht_segments_committed_bytes(segments_of(columns, field))
                            : array_of(columns, field)->committed_bytes;
}

/* The later columns have the first one's live rows, holes and moves. */
ht_usage ht_columns_usage(const ht_columns *columns) {
    ht_usage usage = ON_FIRST(columns, usage, );
    const size_t first_bytes = columns->field_sizes[0];
    const size_t row_bytes = first_bytes + columns->later_bytes;
    usage.object_bytes = usage.object_bytes / first_bytes * row_bytes;
    usage.hole_bytes = usage.hole_bytes / first_bytes * row_bytes;
    usage.moved_bytes = usage.moved_bytes / first_bytes * row_bytes;
    for (size_t field = 1; field < columns->field_count; field++) {
        usage.footprint_bytes += committed_bytes(columns, field);
    }
    usage.spare_bytes =
        usage.footprint_bytes - usage.object_bytes - usage.hole_bytes - usage.metadata_bytes;
    return usage;
}

const char *ht_columns_check(const ht_columns *columns) {
    for (size_t field = 1; field < columns->field_count; field++) {
        if (committed_bytes(columns, field) / columns->field_sizes[field] < rows_in_use(columns)) {
            return "a column is shorter than the table";
        }
    }
    return ON_FIRST(columns, check, );
}
