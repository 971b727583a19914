/* The slots of rows that never move, each with a generation and a liveness bit. `pool` and `fixed`
 * are both slabs, and differ in which free slot they take and in where they keep their rows. */
#ifndef HT_SLAB_H
#define HT_SLAB_H

#include "../setup.h"
#include "slots.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_slab {
    ht_region rows; /* empty where the owner keeps the rows */
    ht_region generations;
    ht_region live_bits;
    ht_slots slots;
    size_t stride;
    size_t live;
} ht_slab;

static inline uint32_t *ht_slab_generations(const ht_slab *slab) {
    return (uint32_t *)(void *)slab->generations.base;
}

static inline bool ht_slab_holds(const ht_slab *slab, ht_handle handle) {
    const uint32_t slot = ht_slots_slot(&slab->slots, handle);
    return slot < slab->slots.used &&
           ht_slab_generations(slab)[slot] == ht_slots_generation(&slab->slots, handle);
}

static inline void *ht_slab_get(const ht_slab *slab, ht_handle handle) {
    return ht_slab_holds(slab, handle)
               ? slab->rows.base + ht_slots_slot(&slab->slots, handle) * slab->stride
               : NULL;
}

/* For batch loops: asks for the generation that will be wanted HT_LOOKAHEAD handles from now. */
HT_INLINE void ht_slab_prefetch(const ht_slab *slab, const ht_handle *handles, size_t left) {
    if (HT_LOOKAHEAD < left) {
        const uint32_t slot = ht_slots_slot(&slab->slots, handles[HT_LOOKAHEAD]);
        if (slot < slab->slots.used) {
            HT_PREFETCH_TO_READ(ht_slab_generations(slab) + slot);
        }
    }
}

ht_slab ht_slab_make(const ht_setup *setup);
void ht_slab_carve(ht_slab *slab, ht_carver *carver, const ht_setup *setup);
void ht_slab_free(ht_slab *slab);

/* Makes room for `count` slots in all, or as many as fit, and returns how many that is. */
size_t ht_slab_fit(ht_slab *slab, size_t count);

/* Brings `count` slots that were never used to life. Needs room from `ht_slab_fit`. */
void ht_slab_extend(ht_slab *slab, size_t count, ht_handle *handles, void **objects);

void ht_slab_resolve(const ht_slab *slab, size_t count, const ht_handle *handles, void **objects);
ht_span ht_slab_span(const ht_slab *slab);

void ht_slab_clear(ht_slab *slab);
ht_usage ht_slab_usage(const ht_slab *slab, size_t other_metadata_bytes);
const char *ht_slab_check(const ht_slab *slab, size_t free_count);

/* The same for an owner that keeps the rows. The new slots' rows lie end to end from `rows`. */
void ht_slab_carve_slots(ht_slab *slab, ht_carver *carver, size_t capacity);
size_t ht_slab_fit_slots(ht_slab *slab, size_t count);
void ht_slab_extend_over(ht_slab *slab, size_t count, unsigned char *rows, ht_handle *handles,
                         void **objects);
ht_usage ht_slab_usage_over(const ht_slab *slab, size_t row_bytes, size_t other_metadata_bytes);

/* Yields the slots from `first` to `end`, whose rows lie end to end from `rows`. They must start on
 * a word of the bitmap or lie within one, and likewise end on a word unless they are the last. */
void ht_slab_visit(const ht_slab *slab, size_t first, size_t end, void *rows, ht_visitor visitor,
                   void *context);

#ifdef __cplusplus
}
#endif

#endif
