#include "router.h"

#include "registry.h"
#include "strategy_adapter.h"

#include <string.h>

/* A handle's top byte is its class plus one. The extra lane takes handles that name no class. */
enum { CLASS_SHIFT = 56, NO_LANE = HT_CLASS_COUNT, LANE_COUNT = HT_CLASS_COUNT + 1 };

/* Regrouping costs more than it saves for so few, as in a trace, which mostly goes one by one. */
enum { FEW = 8 };

#define INNER_MASK (((ht_handle)1 << CLASS_SHIFT) - 1)

typedef struct {
    const ht_backend *backend;
    ht_table_config config;
    ht_value options[HT_OPTIONS_MAX];
    ht_instance lanes[LANE_COUNT]; /* opened when first needed */
    uint64_t moved_bytes;          /* copied from one class to another */
} router;

/* A batch, regrouped so that each lane gets one call. */
typedef struct {
    uint8_t lane_of[HT_BATCH_MAX];
    uint16_t place_of[HT_BATCH_MAX];
    uint16_t lane_starts[LANE_COUNT + 1];
    ht_handle handles[HT_BATCH_MAX];
    void *objects[HT_BATCH_MAX];
} batch;

static void group(batch *sorted, size_t count) {
    uint16_t next[LANE_COUNT] = {0};
    for (size_t index = 0; index < count; index++) {
        sorted->place_of[index] = next[sorted->lane_of[index]]++;
    }
    sorted->lane_starts[0] = 0;
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        sorted->lane_starts[lane + 1] = (uint16_t)(sorted->lane_starts[lane] + next[lane]);
    }
    for (size_t index = 0; index < count; index++) {
        sorted->place_of[index] += sorted->lane_starts[sorted->lane_of[index]];
    }
}

static size_t lane_length(const batch *sorted, size_t lane) {
    return (size_t)(sorted->lane_starts[lane + 1] - sorted->lane_starts[lane]);
}

static size_t lane_of_handle(ht_handle handle) {
    return ht_min((handle >> CLASS_SHIFT) - 1, NO_LANE);
}

static void group_handles(batch *sorted, size_t count, const ht_handle *handles) {
    for (size_t index = 0; index < count; index++) {
        sorted->lane_of[index] = (uint8_t)lane_of_handle(handles[index]);
    }
    group(sorted, count);
    for (size_t index = 0; index < count; index++) {
        sorted->handles[sorted->place_of[index]] = handles[index] & INNER_MASK;
    }
}

static bool open_lane(router *table, size_t lane, size_t capacity) {
    ht_table_config config = table->config;
    const bool is_oversize = lane == HT_OVERSIZE_CLASS;
    if (!is_oversize) {
        config.min_size = ht_class_bytes(lane);
        config.max_size = config.min_size;
    }
    config.capacity = capacity;
    config.capacity_bytes = 0;
    table->lanes[lane].calls = is_oversize ? &ht_mapped_backend : table->backend;
    table->lanes[lane].table = table->lanes[lane].calls->open(&config);
    return table->lanes[lane].table != NULL;
}

__attribute__((noinline)) static void kill_grouped(const router *table, size_t count,
                                                   const ht_handle *handles) {
    batch sorted;
    group_handles(&sorted, count, handles);
    for (size_t lane = 0; lane < HT_CLASS_COUNT; lane++) {
        const ht_instance *inner = &table->lanes[lane];
        if (lane_length(&sorted, lane) && inner->table) {
            inner->calls->kill(inner->table, lane_length(&sorted, lane),
                               sorted.handles + sorted.lane_starts[lane]);
        }
    }
}

static void kill_objects(void *state, size_t count, const ht_handle *handles) {
    const router *table = state;
    if (count > FEW) {
        kill_grouped(table, count, handles);
        return;
    }
    for (size_t index = 0; index < count; index++) {
        const ht_instance *inner = &table->lanes[lane_of_handle(handles[index])];
        if (inner->table) {
            inner->calls->kill(inner->table, 1, &(ht_handle){handles[index] & INNER_MASK});
        }
    }
}

static void resolve_grouped(const router *table, size_t count, const ht_handle *handles,
                            void **objects) {
    batch sorted;
    group_handles(&sorted, count, handles);
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        const ht_instance *inner = &table->lanes[lane];
        const size_t first = sorted.lane_starts[lane];
        const size_t length = lane_length(&sorted, lane);
        if (length && inner->table) {
            inner->calls->resolve(inner->table, length, sorted.handles + first,
                                  sorted.objects + first);
        } else if (length) {
            memset(sorted.objects + first, 0, length * sizeof(void *));
        }
    }
    for (size_t index = 0; index < count; index++) {
        objects[index] = sorted.objects[sorted.place_of[index]];
    }
}

static void resolve(void *state, size_t count, const ht_handle *handles, void **objects) {
    const router *table = state;
    if (count > FEW) {
        resolve_grouped(table, count, handles, objects);
        return;
    }
    for (size_t index = 0; index < count; index++) {
        const ht_instance *inner = &table->lanes[lane_of_handle(handles[index])];
        objects[index] = NULL;
        if (inner->table) {
            inner->calls->resolve(inner->table, 1, &(ht_handle){handles[index] & INNER_MASK},
                                  &objects[index]);
        }
    }
}

/* Leaves a zero handle for each object that the lane had no room for. */
static inline void spawn_in_lane(router *table, size_t lane, size_t count, const size_t *sizes,
                                 ht_handle *handles, void **objects) {
    const ht_instance *inner = &table->lanes[lane];
    size_t made = 0;
    if (inner->table || open_lane(table, lane, 0)) {
        made = inner->calls->spawn(inner->table, count, sizes, handles, objects);
    }
    for (size_t index = 0; index < count; index++) {
        handles[index] = index < made ? handles[index] | (ht_handle)(lane + 1) << CLASS_SHIFT : 0;
    }
}

static size_t size_in_lane(size_t lane, size_t size) {
    return lane == HT_OVERSIZE_CLASS ? size : ht_class_bytes(lane);
}

static void spawn_grouped(router *table, size_t count, const size_t *sizes, ht_handle *handles,
                          void **objects) {
    batch sorted;
    size_t lane_sizes[HT_BATCH_MAX];
    for (size_t index = 0; index < count; index++) {
        sorted.lane_of[index] = (uint8_t)ht_size_class(sizes[index]);
    }
    group(&sorted, count);
    for (size_t index = 0; index < count; index++) {
        lane_sizes[sorted.place_of[index]] = size_in_lane(sorted.lane_of[index], sizes[index]);
    }
    for (size_t lane = 0; lane < HT_CLASS_COUNT; lane++) {
        const size_t first = sorted.lane_starts[lane];
        if (lane_length(&sorted, lane)) {
            spawn_in_lane(table, lane, lane_length(&sorted, lane), lane_sizes + first,
                          sorted.handles + first, sorted.objects + first);
        }
    }
    for (size_t index = 0; index < count; index++) {
        handles[index] = sorted.handles[sorted.place_of[index]];
        objects[index] = sorted.objects[sorted.place_of[index]];
    }
}

/* Returns whether a lane was called twice, which may have moved its earlier newborn. */
static bool spawn_singly(router *table, size_t count, const size_t *sizes, ht_handle *handles,
                         void **objects) {
    _Static_assert(HT_CLASS_COUNT <= 64, "each lane has a bit");
    uint64_t called = 0;
    uint64_t called_again = 0;
    for (size_t index = 0; index < count; index++) {
        const size_t lane = ht_size_class(sizes[index]);
        spawn_in_lane(table, lane, 1, &(size_t){size_in_lane(lane, sizes[index])}, &handles[index],
                      &objects[index]);
        called_again |= called & (uint64_t)1 << lane;
        called |= (uint64_t)1 << lane;
    }
    return called_again != 0;
}

__attribute__((noinline)) static size_t
spawn_several(void *table, size_t count, const size_t *sizes, ht_handle *handles, void **objects) {
    bool may_have_moved = false;
    if (count > FEW) {
        spawn_grouped(table, count, sizes, handles, objects);
    } else {
        may_have_moved = spawn_singly(table, count, sizes, handles, objects);
    }
    size_t made = 0;
    while (made < count && handles[made]) {
        made++;
    }
    if (made < count) {
        /* Only a leading run may succeed, and undoing the rest may move it. */
        kill_objects(table, count - made, handles + made);
    }
    if (made < count || may_have_moved) {
        resolve(table, made, handles, objects);
    }
    return made;
}

static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    if (count != 1) {
        return spawn_several(table, count, sizes, handles, objects);
    }
    const size_t lane = ht_size_class(*sizes);
    spawn_in_lane(table, lane, 1, &(size_t){size_in_lane(lane, *sizes)}, handles, objects);
    return *handles != 0;
}

/* Steps through the lanes that are open; `inner` starts as NULL. */
static const ht_instance *next_lane(const router *table, const ht_instance *inner) {
    for (inner = inner ? inner + 1 : table->lanes; inner < table->lanes + NO_LANE; inner++) {
        if (inner->table) {
            return inner;
        }
    }
    return NULL;
}

static void visit(void *table, ht_visitor visitor, void *context) {
    for (const ht_instance *inner = NULL; (inner = next_lane(table, inner));) {
        inner->calls->visit(inner->table, visitor, context);
    }
}

static void clear(void *table) {
    for (const ht_instance *inner = NULL; (inner = next_lane(table, inner));) {
        inner->calls->clear(inner->table);
    }
}

static void maintain(void *table) {
    for (const ht_instance *inner = NULL; (inner = next_lane(table, inner));) {
        if (inner->calls->maintain) {
            inner->calls->maintain(inner->table);
        }
    }
}

static void close_table(void *table) {
    for (const ht_instance *inner = NULL; (inner = next_lane(table, inner));) {
        inner->calls->close(inner->table);
    }
    ht_pages_unmap(table, sizeof(router));
}

static void account(void *state, ht_usage *usage) {
    const router *table = state;
    *usage = ht_usage_with_struct((ht_usage){.moved_bytes = table->moved_bytes}, sizeof *table);
    for (const ht_instance *inner = NULL; (inner = next_lane(table, inner));) {
        *usage = ht_usage_sum(*usage, ht_instance_usage(inner));
    }
}

static const char *check(void *table) {
    const char *broken = NULL;
    for (const ht_instance *inner = NULL; !broken && (inner = next_lane(table, inner));) {
        broken = inner->calls->check ? inner->calls->check(inner->table) : NULL;
    }
    return broken;
}

typedef struct {
    ht_extent_visitor visitor;
    void *context;
    uint32_t lane;
} extent_relay;

static void relay_extent(uint32_t key, const void *start, size_t bytes, void *context) {
    const extent_relay *relay = context;
    relay->visitor(relay->lane << 24 | key, start, bytes, relay->context);
}

static void extents(void *state, ht_extent_visitor visitor, void *context) {
    const router *table = state;
    for (const ht_instance *inner = NULL; (inner = next_lane(table, inner));) {
        extent_relay relay = {visitor, context, (uint32_t)(inner - table->lanes)};
        if (inner->calls->extents) {
            inner->calls->extents(inner->table, relay_extent, &relay);
        }
    }
}

/* A handle names its class, so a change of class is declined. The copy that the caller then makes
 * is part of what size classes cost, and is counted here. */
static void *resize(void *state, ht_handle handle, size_t old_size, size_t new_size) {
    router *table = state;
    const size_t lane = ht_size_class(new_size);
    const ht_instance *inner = &table->lanes[lane];
    const ht_handle inner_handle = handle & INNER_MASK;
    void *object = NULL;
    if (lane != lane_of_handle(handle) || !inner->table) {
        table->moved_bytes += ht_min(old_size, new_size);
    } else if (lane == HT_OVERSIZE_CLASS) {
        object = inner->calls->resize(inner->table, inner_handle, old_size, new_size);
    } else {
        inner->calls->resolve(inner->table, 1, &inner_handle, &object);
    }
    return object;
}

static const ht_backend router_calls = {
    .close = close_table,
    .spawn = spawn,
    .kill = kill_objects,
    .resolve = resolve,
    .visit = visit,
    .clear = clear,
    .maintain = maintain,
    .account = account,
    .check = check,
    .extents = extents,
    .resize = resize,
};

static router *open_router(const ht_backend *backend, const ht_table_config *config,
                           const size_t class_peaks[HT_CLASS_COUNT]) {
    router *table = ht_pages_map(sizeof *table);
    if (!table) {
        return NULL;
    }
    table->backend = backend;
    table->config = *config;
    table->config.options = table->options;
    for (size_t index = 0; backend->options && backend->options[index].name; index++) {
        table->options[index] = config->options[index];
    }
    for (size_t lane = 0; (backend->flags & HT_NEVER_GROWS) && lane < HT_OVERSIZE_CLASS; lane++) {
        if (class_peaks[lane] && !open_lane(table, lane, class_peaks[lane])) {
            close_table(table);
            return NULL;
        }
    }
    return table;
}

bool ht_instance_open(ht_instance *instance, const ht_backend *backend,
                      const ht_table_config *config, const size_t class_peaks[HT_CLASS_COUNT]) {
    if (config->field_count) {
        *instance = (ht_instance){backend->columns, backend->columns->open(config)};
    } else if ((backend->flags & HT_SAME_SIZE) && config->min_size != config->max_size) {
        *instance = (ht_instance){&router_calls, open_router(backend, config, class_peaks)};
    } else {
        *instance = (ht_instance){backend, backend->open(config)};
    }
    return instance->table != NULL;
}

ht_usage ht_instance_usage(const ht_instance *instance) {
    ht_usage usage = HT_USAGE_UNKNOWN;
    if (instance->calls->account) {
        instance->calls->account(instance->table, &usage);
    }
    return usage;
}
