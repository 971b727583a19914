#include "pool.h"

#include "internal/bitmap.h"

static uint32_t *free_stack(const ht_pool *pool) {
    return (uint32_t *)(void *)pool->free_stack.base;
}

static size_t carve(ht_pool *pool, const ht_setup *setup, ht_carver carver) {
    pool->rows = ht_segments_make(ht_setup_stride(setup));
    ht_segments_carve(&pool->rows, &carver, setup->capacity, ht_setup_alignment(setup));
    ht_slab_carve_slots(&pool->slab, &carver, setup->capacity);
    ht_region_carve(&carver, &pool->free_stack, setup->capacity, sizeof(uint32_t),
                    sizeof(uint32_t));
    return carver.needed_bytes;
}

size_t ht_pool_buffer_bytes(const ht_setup *setup) {
    return carve(&(ht_pool){0}, setup, (ht_carver){0});
}

bool ht_pool_create(ht_pool *pool, const ht_setup *setup) {
    *pool =
        (ht_pool){.slab = ht_slab_make(setup), .rows = ht_segments_make(ht_setup_stride(setup))};
    return ht_setup_is_valid(setup) &&
           (!setup->buffer || carve(pool, setup, ht_setup_carver(setup)) <= setup->buffer_bytes);
}

void ht_pool_destroy(ht_pool *pool) {
    ht_segments_free(&pool->rows);
    ht_slab_free(&pool->slab);
    ht_region_free(&pool->free_stack);
}

/* Makes room for up to `count` new slots. The stack gets its room now, so that a kill never fails.
 */
static size_t grow(ht_pool *pool, size_t count) {
    const size_t used = pool->slab.slots.used;
    size_t total = used + ht_min(count, UINT32_MAX);
    if (!ht_region_reserve(&pool->free_stack, total * sizeof(uint32_t))) {
        total = pool->free_stack.reserved_bytes / sizeof(uint32_t);
    }
    return ht_segments_fit(&pool->rows, ht_slab_fit_slots(&pool->slab, total)) - used;
}

/* Brings `count` new slots to life, a segment at a time. */
static void extend(ht_pool *pool, size_t count, ht_handle *handles, void **objects) {
    size_t end = pool->rows.first_rows;
    for (size_t made = 0; made < count;) {
        const uint32_t first = pool->slab.slots.used;
        while (end <= first) {
            end *= 2;
        }
        const size_t length = ht_min(count - made, end - first);
        ht_slab_extend_over(&pool->slab, length,
                            ht_segments_row(&pool->rows, first, pool->slab.stride), handles + made,
                            objects + made);
        made += length;
    }
}

size_t ht_pool_spawn_many(ht_pool *pool, size_t count, ht_handle *handles, void **objects) {
    const size_t reused = ht_min(count, pool->free_count);
    const size_t fresh = reused < count ? grow(pool, count - reused) : 0;
    const ht_slab slab = pool->slab;
    const uint32_t *stack = free_stack(pool);
    const size_t top = pool->free_count;
    for (size_t index = 0; index < reused; index++) {
        const uint32_t slot = stack[top - 1 - index];
        ht_bitmap_set(ht_bitmap_words(&slab.live_bits), slot);
        handles[index] = ht_slots_handle(&slab.slots, slot, ht_slab_generations(&slab)[slot]);
        objects[index] = ht_segments_row(&pool->rows, slot, slab.stride);
    }
    pool->free_count -= reused;
    pool->slab.live += reused;
    if (fresh) {
        extend(pool, fresh, handles + reused, objects + reused);
    }
    return reused + fresh;
}

HT_INLINE void get_each(const ht_pool *pool, ht_slab slab, size_t count, const ht_handle *handles,
                        void **objects) {
    for (size_t index = 0; index < count; index++) {
        ht_slab_prefetch(&slab, handles + index, count - index);
        const uint32_t slot = ht_slots_slot(&slab.slots, handles[index]);
        objects[index] = ht_slab_holds(&slab, handles[index])
                             ? ht_segments_row(&pool->rows, slot, slab.stride)
                             : NULL;
    }
}

void ht_pool_get_many(const ht_pool *pool, size_t count, const ht_handle *handles, void **objects) {
    ht_slab slab = pool->slab;
    HT_WITH_CONSTANT_LAYOUT(slab.slots, get_each(pool, slab, count, handles, objects))
}

HT_INLINE void kill_each(ht_pool *pool, ht_slab slab, size_t count, const ht_handle *handles) {
    uint32_t *stack = free_stack(pool);
    size_t top = pool->free_count;
    for (size_t index = 0; index < count; index++) {
        ht_slab_prefetch(&slab, handles + index, count - index);
        if (!ht_slab_holds(&slab, handles[index])) {
            continue;
        }
        const uint32_t slot = ht_slots_slot(&slab.slots, handles[index]);
        ht_bitmap_unset(ht_bitmap_words(&slab.live_bits), slot);
        slab.live--;
        if (ht_slots_age(&slab.slots, &ht_slab_generations(&slab)[slot])) {
            stack[top++] = slot;
        }
    }
    pool->slab.slots = slab.slots;
    pool->slab.live = slab.live;
    pool->free_count = top;
    ht_region_commit(&pool->free_stack, top * sizeof(uint32_t));
}

void ht_pool_kill_many(ht_pool *pool, size_t count, const ht_handle *handles) {
    ht_slab slab = pool->slab;
    HT_WITH_CONSTANT_LAYOUT(slab.slots, kill_each(pool, slab, count, handles))
}

void *ht_pool_spawn(ht_pool *pool, ht_handle *handle) {
    void *object = NULL;
    *handle = 0;
    ht_pool_spawn_many(pool, 1, handle, &object);
    return object;
}

void ht_pool_kill(ht_pool *pool, ht_handle handle) {
    ht_pool_kill_many(pool, 1, &handle);
}

void ht_pool_visit(const ht_pool *pool, ht_visitor visitor, void *context) {
    const size_t used = pool->slab.slots.used;
    for (size_t segment = 0, first = 0; first < used; segment++) {
        const size_t end = ht_min(ht_segments_end(&pool->rows, segment), used);
        ht_slab_visit(&pool->slab, first, end, pool->rows.regions[segment].base, visitor, context);
        first = end;
    }
}

void ht_pool_clear(ht_pool *pool) {
    ht_slab_clear(&pool->slab);
    pool->free_count = 0;
}

void ht_pool_trim(ht_pool *pool) {
    if (pool->slab.slots.used == 0) {
        ht_segments_release(&pool->rows);
        ht_region_release(&pool->slab.generations, 0);
        ht_region_release(&pool->slab.live_bits, 0);
        ht_region_release(&pool->free_stack, 0);
    }
}

ht_usage ht_pool_usage(const ht_pool *pool) {
    return ht_slab_usage_over(&pool->slab, ht_segments_committed_bytes(&pool->rows),
                              pool->free_stack.committed_bytes);
}

const char *ht_pool_check(const ht_pool *pool) {
    for (size_t index = 0; index < pool->free_count; index++) {
        const uint32_t slot = free_stack(pool)[index];
        if (slot >= pool->slab.slots.used ||
            ht_bitmap_get(ht_bitmap_words(&pool->slab.live_bits), slot)) {
            return "the free stack holds a slot that is not free";
        }
    }
    return ht_slab_check(&pool->slab, pool->free_count);
}
