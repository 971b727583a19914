#include "internal/slab.h"

#include "internal/bitmap.h"

ht_slab ht_slab_make(const ht_setup *setup) {
    return (ht_slab){.slots = ht_setup_slots(setup), .stride = ht_setup_stride(setup)};
}

void ht_slab_carve(ht_slab *slab, ht_carver *carver, const ht_setup *setup) {
    ht_region_carve(carver, &slab->rows, setup->capacity, ht_setup_stride(setup),
                    ht_setup_alignment(setup));
    ht_slab_carve_slots(slab, carver, setup->capacity);
}

void ht_slab_carve_slots(ht_slab *slab, ht_carver *carver, size_t capacity) {
    ht_region_carve(carver, &slab->generations, capacity, sizeof(uint32_t), sizeof(uint32_t));
    ht_region_carve(carver, &slab->live_bits, ht_bitmap_word_count(capacity), sizeof(uint64_t),
                    sizeof(uint64_t));
    if (slab->live_bits.base) {
        ht_bitmap_zero(&slab->live_bits, capacity);
    }
}

void ht_slab_free(ht_slab *slab) {
    ht_region_free(&slab->rows);
    ht_region_free(&slab->generations);
    ht_region_free(&slab->live_bits);
}

size_t ht_slab_fit(ht_slab *slab, size_t count) {
    return ht_region_fit(&slab->rows, ht_slab_fit_slots(slab, count), slab->stride);
}

size_t ht_slab_fit_slots(ht_slab *slab, size_t count) {
    count = ht_min(count, ht_slots_limit(&slab->slots));
    count = ht_region_fit(&slab->generations, count, sizeof(uint32_t));
    return ht_bitmap_fit(&slab->live_bits, count);
}

void ht_slab_extend(ht_slab *slab, size_t count, ht_handle *handles, void **objects) {
    ht_slab_extend_over(slab, count, slab->rows.base + slab->slots.used * slab->stride, handles,
                        objects);
}

void ht_slab_extend_over(ht_slab *slab, size_t count, unsigned char *rows, ht_handle *handles,
                         void **objects) {
    const ht_slab local = *slab;
    const uint32_t first = local.slots.used;
    for (uint32_t index = 0; index < count; index++) {
        ht_slab_generations(&local)[first + index] = local.slots.first_generation;
        handles[index] = ht_slots_handle(&local.slots, first + index, local.slots.first_generation);
        objects[index] = rows + index * local.stride;
    }
    ht_bitmap_set_range(ht_bitmap_words(&local.live_bits), first, first + count);
    slab->slots.used += (uint32_t)count;
    slab->live += count;
}

HT_INLINE void resolve_each(ht_slab slab, size_t count, const ht_handle *handles, void **objects) {
    for (size_t index = 0; index < count; index++) {
        ht_slab_prefetch(&slab, handles + index, count - index);
        objects[index] = ht_slab_get(&slab, handles[index]);
    }
}

void ht_slab_resolve(const ht_slab *slab, size_t count, const ht_handle *handles, void **objects) {
    ht_slab local = *slab;
    HT_WITH_CONSTANT_LAYOUT(local.slots, resolve_each(local, count, handles, objects))
}

ht_span ht_slab_span(const ht_slab *slab) {
    const bool is_full = slab->live == slab->slots.used;
    return (ht_span){.count = slab->slots.used,
                     .rows = slab->rows.base,
                     .stride = slab->stride,
                     .live = is_full ? NULL : ht_bitmap_words(&slab->live_bits)};
}

void ht_slab_visit(const ht_slab *slab, size_t first, size_t end, void *rows, ht_visitor visitor,
                   void *context) {
    ht_span span = {.count = end - first, .rows = rows, .stride = slab->stride};
    uint64_t part_of_word = 0;
    if (slab->live < slab->slots.used) {
        span.live = ht_bitmap_words(&slab->live_bits) + first / 64;
        if (span.count < 64) {
            part_of_word = (*span.live >> first % 64) & (((uint64_t)1 << span.count) - 1);
            span.live = &part_of_word;
        }
    }
    visitor(&span, context);
}

void ht_slab_clear(ht_slab *slab) {
    ht_bitmap_zero(&slab->live_bits, slab->slots.used);
    ht_slots_clear(&slab->slots);
    slab->live = 0;
}

ht_usage ht_slab_usage(const ht_slab *slab, size_t other_metadata_bytes) {
    return ht_slab_usage_over(slab, slab->rows.committed_bytes, other_metadata_bytes);
}

ht_usage ht_slab_usage_over(const ht_slab *slab, size_t row_bytes, size_t other_metadata_bytes) {
    const ht_region rows = {.committed_bytes = row_bytes};
    const size_t end = ht_bitmap_end(ht_bitmap_words(&slab->live_bits), slab->slots.used);
    return ht_usage_of(&rows, slab->live * slab->stride, (end - slab->live) * slab->stride, 0,
                       slab->generations.committed_bytes + slab->live_bits.committed_bytes +
                           other_metadata_bytes);
}

const char *ht_slab_check(const ht_slab *slab, size_t free_count) {
    const uint64_t *live_bits = ht_bitmap_words(&slab->live_bits);
    if (ht_bitmap_count(live_bits, slab->slots.used) != slab->live) {
        return "the liveness bitmap and the live count disagree";
    }
    size_t retired = 0;
    for (size_t slot = 0; slot < slab->slots.used; slot++) {
        retired += ht_slab_generations(slab)[slot] > slab->slots.last_generation;
    }
    if (slab->live + free_count + retired != slab->slots.used) {
        return "a slot is neither live, free nor retired";
    }
    return NULL;
}
