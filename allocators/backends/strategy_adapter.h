/* What the descriptors share in putting a strategy behind the backend interface. */
#pragma once

#include "../setup.h"

static inline ht_setup ht_setup_for(const ht_table_config *config) {
    const bool is_uniform = config->min_size == config->max_size;
    return (ht_setup){.size = is_uniform ? ht_max(config->max_size, 1) : 0,
                      .alignment = config->alignment,
                      .capacity = config->capacity,
                      .capacity_bytes = config->capacity_bytes,
                      .generations = config->generations};
}

/* A table's own struct lives in pages of its own, away from any heap under test. */
static inline ht_usage ht_usage_with_struct(ht_usage usage, size_t struct_bytes) {
    const size_t bytes = ht_round_up(struct_bytes, ht_page_bytes());
    usage.metadata_bytes += bytes;
    usage.footprint_bytes += usage.footprint_bytes == HT_UNKNOWN ? 0 : bytes;
    return usage;
}

static inline void ht_region_extent(const ht_region *region, ht_extent_visitor visitor,
                                    void *context) {
    visitor(0, region->base, region->committed_bytes, context);
}

#define HT_USAGE_UNKNOWN                                                                           \
    ((ht_usage){HT_UNKNOWN, HT_UNKNOWN, HT_UNKNOWN, HT_UNKNOWN, HT_UNKNOWN, HT_UNKNOWN})

/* A sum with an unknown part is unknown. */
static inline uint64_t ht_known_sum(uint64_t left, uint64_t right) {
    return left == HT_UNKNOWN || right == HT_UNKNOWN ? HT_UNKNOWN : left + right;
}

static inline ht_usage ht_usage_sum(ht_usage left, ht_usage right) {
    return (ht_usage){ht_known_sum(left.object_bytes, right.object_bytes),
                      ht_known_sum(left.metadata_bytes, right.metadata_bytes),
                      ht_known_sum(left.hole_bytes, right.hole_bytes),
                      ht_known_sum(left.spare_bytes, right.spare_bytes),
                      ht_known_sum(left.footprint_bytes, right.footprint_bytes),
                      ht_known_sum(left.moved_bytes, right.moved_bytes)};
}

/* Defines the interface's calls that need no more than a cast, for the strategy `ht_NAME`, and
 * HT_FORWARDED lists them in its descriptor. `table_type` starts with the strategy's struct. */
#define HT_FORWARD(name, table_type)                                                               \
    static void close_table(void *table) {                                                         \
        ht_##name##_destroy(table);                                                                \
        ht_pages_unmap(table, sizeof(table_type));                                                 \
    }                                                                                              \
    static void kill_objects(void *table, size_t count, const ht_handle *handles) {                \
        ht_##name##_kill_many(table, count, handles);                                              \
    }                                                                                              \
    static void visit(void *table, ht_visitor visitor, void *context) {                            \
        ht_##name##_visit(table, visitor, context);                                                \
    }                                                                                              \
    static void clear(void *table) {                                                               \
        ht_##name##_clear(table);                                                                  \
    }                                                                                              \
    static void account(void *table, ht_usage *usage) {                                            \
        *usage = ht_usage_with_struct(ht_##name##_usage(table), sizeof(table_type));               \
    }                                                                                              \
    static const char *check(void *table) {                                                        \
        return ht_##name##_check(table);                                                           \
    }

/* Defines `extents`, for a strategy whose objects all lie in its region `objects`. */
#define HT_FORWARD_EXTENT(name, objects)                                                           \
    static void extents(void *table, ht_extent_visitor visitor, void *context) {                   \
        ht_region_extent(&((const ht_##name *)table)->objects, visitor, context);                  \
    }

#define HT_FORWARDED                                                                               \
    .abi = HT_ABI, .struct_size = sizeof(ht_backend), .close = close_table, .kill = kill_objects,  \
    .visit = visit, .clear = clear, .account = account, .check = check, .extents = extents

/* Defines `open_table` and `spawn`, for a strategy of one size that has no options. */
#define HT_FORWARD_SAME_SIZE(name)                                                                 \
    static void *open_table(const ht_table_config *config) {                                       \
        const ht_setup setup = ht_setup_for(config);                                               \
        ht_##name *table = ht_pages_map(sizeof *table);                                            \
        return ht_keep_if(table && ht_##name##_create(table, &setup), table, sizeof *table);       \
    }                                                                                              \
    static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,        \
                        void **objects) {                                                          \
        (void)sizes;                                                                               \
        return ht_##name##_spawn_many(table, count, handles, objects);                             \
    }

/* The further calls of a strategy with the verbs of zone.h. `table_type` has a `budget_bytes`, and
 * the strategy's field `building` is not 0 while an object is unsealed. */
#define HT_FORWARD_ZONE(name, table_type, building)                                                \
    static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,        \
                        void **objects) {                                                          \
        return ht_##name##_spawn_many(table, count, sizes, handles, objects);                      \
    }                                                                                              \
    static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {     \
        ht_##name##_get_many(table, count, handles, objects);                                      \
    }                                                                                              \
    static void maintain(void *table) {                                                            \
        ht_##name##_defragment(table, ((const table_type *)table)->budget_bytes);                  \
    }                                                                                              \
    static void *resize(void *table, ht_handle handle, size_t old_size, size_t new_size) {         \
        (void)old_size;                                                                            \
        return ht_##name##_resize(table, handle, new_size);                                        \
    }                                                                                              \
    static void *build(void *table, size_t size) {                                                 \
        return ((const ht_##name *)table)->building ? ht_##name##_extend(table, size)              \
                                                    : ht_##name##_begin(table, size);              \
    }                                                                                              \
    static ht_handle seal(void *table) {                                                           \
        return ht_##name##_seal(table);                                                            \
    }

#define HT_FORWARDED_ZONE                                                                          \
    .spawn = spawn, .resolve = resolve, .maintain = maintain, .resize = resize, .build = build,    \
    .seal = seal

/* Ends an `open`: returns the table if its strategy was created, and frees it otherwise. */
static inline void *ht_keep_if(bool is_created, void *table, size_t struct_bytes) {
    if (!is_created) {
        ht_pages_unmap(table, struct_bytes);
        return NULL;
    }
    return table;
}
