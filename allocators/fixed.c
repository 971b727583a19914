#include "fixed.h"

#include "internal/bitmap.h"

static size_t carve(ht_fixed *fixed, const ht_setup *setup, ht_carver carver) {
    ht_slab_carve(&fixed->slab, &carver, setup);
    ht_region_carve(&carver, &fixed->free_bits, ht_bitmap_word_count(setup->capacity),
                    sizeof(uint64_t), sizeof(uint64_t));
    return carver.needed_bytes;
}

size_t ht_fixed_buffer_bytes(const ht_setup *setup) {
    return carve(&(ht_fixed){0}, setup, (ht_carver){0});
}

static void touch(const ht_region *region) {
    if (region->base) {
        memset(region->base, 0, region->committed_bytes);
    }
}

bool ht_fixed_create(ht_fixed *fixed, const ht_setup *setup) {
    const size_t capacity = setup->capacity;
    *fixed = (ht_fixed){.slab = {.slots = ht_slots_make_bounded(setup->generations, capacity),
                                 .stride = ht_setup_stride(setup)},
                        .capacity = capacity};
    if (!ht_setup_is_valid(setup) ||
        (setup->buffer && carve(fixed, setup, ht_setup_carver(setup)) > setup->buffer_bytes)) {
        return false;
    }
    if (ht_slab_fit(&fixed->slab, capacity) < capacity ||
        ht_bitmap_fit(&fixed->free_bits, capacity) < capacity) {
        ht_fixed_destroy(fixed);
        return false;
    }
    touch(&fixed->slab.rows);
    touch(&fixed->slab.generations);
    touch(&fixed->slab.live_bits);
    touch(&fixed->free_bits);
    return true;
}

void ht_fixed_destroy(ht_fixed *fixed) {
    ht_slab_free(&fixed->slab);
    ht_region_free(&fixed->free_bits);
}

static void reuse_lowest(ht_fixed *fixed, size_t count, ht_handle *handles, void **objects) {
    const ht_slab slab = fixed->slab;
    uint64_t *free_bits = ht_bitmap_words(&fixed->free_bits);
    unsigned char *rows = fixed->slab.rows.base;
    size_t word = fixed->first_free_word;
    for (size_t index = 0; index < count;) {
        while (!free_bits[word]) {
            word++;
        }
        uint64_t bits = free_bits[word];
        for (; bits && index < count; bits &= bits - 1, index++) {
            const uint32_t slot = (uint32_t)(word * 64) + (uint32_t)HT_LOWEST_BIT(bits);
            handles[index] = ht_slots_handle(&slab.slots, slot, ht_slab_generations(&slab)[slot]);
            objects[index] = rows + slot * slab.stride;
        }
        ht_bitmap_words(&slab.live_bits)[word] |= free_bits[word] ^ bits;
        free_bits[word] = bits;
    }
    fixed->first_free_word = word;
    fixed->free_count -= count;
    fixed->slab.live += count;
}

size_t ht_fixed_spawn_many(ht_fixed *fixed, size_t count, ht_handle *handles, void **objects) {
    const size_t reused = ht_min(count, fixed->free_count);
    const size_t limit = ht_min(fixed->capacity, ht_slots_limit(&fixed->slab.slots));
    const size_t fresh = ht_min(count - reused, limit - fixed->slab.slots.used);
    reuse_lowest(fixed, reused, handles, objects);
    if (fresh) {
        ht_slab_extend(&fixed->slab, fresh, handles + reused, objects + reused);
    }
    return reused + fresh;
}

void ht_fixed_get_many(const ht_fixed *fixed, size_t count, const ht_handle *handles,
                       void **objects) {
    ht_slab_resolve(&fixed->slab, count, handles, objects);
}

HT_INLINE void kill_each(ht_fixed *fixed, ht_slab slab, size_t count, const ht_handle *handles) {
    uint64_t *free_bits = ht_bitmap_words(&fixed->free_bits);
    size_t free_count = fixed->free_count;
    size_t first_free_word = free_count ? fixed->first_free_word : SIZE_MAX;
    for (size_t index = 0; index < count; index++) {
        ht_slab_prefetch(&slab, handles + index, count - index);
        if (!ht_slab_holds(&slab, handles[index])) {
            continue;
        }
        const uint32_t slot = ht_slots_slot(&slab.slots, handles[index]);
        ht_bitmap_unset(ht_bitmap_words(&slab.live_bits), slot);
        slab.live--;
        if (ht_slots_age(&slab.slots, &ht_slab_generations(&slab)[slot])) {
            ht_bitmap_set(free_bits, slot);
            first_free_word = ht_min(first_free_word, slot / 64);
            free_count++;
        }
    }
    fixed->slab.slots = slab.slots;
    fixed->slab.live = slab.live;
    fixed->free_count = free_count;
    fixed->first_free_word = first_free_word;
}

void ht_fixed_kill_many(ht_fixed *fixed, size_t count, const ht_handle *handles) {
    ht_slab slab = fixed->slab;
    HT_WITH_CONSTANT_LAYOUT(slab.slots, kill_each(fixed, slab, count, handles))
}

void *ht_fixed_spawn(ht_fixed *fixed, ht_handle *handle) {
    void *object = NULL;
    *handle = 0;
    ht_fixed_spawn_many(fixed, 1, handle, &object);
    return object;
}

void ht_fixed_kill(ht_fixed *fixed, ht_handle handle) {
    ht_fixed_kill_many(fixed, 1, &handle);
}

void ht_fixed_visit(const ht_fixed *fixed, ht_visitor visitor, void *context) {
    const ht_span span = ht_slab_span(&fixed->slab);
    visitor(&span, context);
}

void ht_fixed_clear(ht_fixed *fixed) {
    ht_bitmap_zero(&fixed->free_bits, fixed->slab.slots.used);
    ht_slab_clear(&fixed->slab);
    fixed->free_count = 0;
}

ht_usage ht_fixed_usage(const ht_fixed *fixed) {
    return ht_slab_usage(&fixed->slab, fixed->free_bits.committed_bytes);
}

const char *ht_fixed_check(const ht_fixed *fixed) {
    const uint64_t *free_bits = ht_bitmap_words(&fixed->free_bits);
    for (size_t word = 0; word < ht_bitmap_word_count(fixed->slab.slots.used); word++) {
        if (free_bits[word] & ht_bitmap_words(&fixed->slab.live_bits)[word]) {
            return "a slot is both live and free";
        }
        if (free_bits[word] && word < fixed->first_free_word) {
            return "a free slot lies below the search's start";
        }
    }
    if (ht_bitmap_count(free_bits, fixed->slab.slots.used) != fixed->free_count) {
        return "the free bitmap and the free count disagree";
    }
    return ht_slab_check(&fixed->slab, fixed->free_count);
}
