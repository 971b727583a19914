/* How a strategy's table is set up. Zero is the default for every field. */
#ifndef HT_SETUP_H
#define HT_SETUP_H

#include "backend.h"
#include "internal/region.h"
#include "internal/slots.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_setup {
    size_t size;      /* of every object; 0 lets sizes vary in `append`, `zone` and `evac` */
    size_t alignment; /* a power of two up to 4096; 0 means 8 */
    /* The most objects, and where sizes vary the most bytes. A table in a buffer needs them, and
     * so does `fixed`. Other tables grow as long as the system gives them pages. */
    size_t capacity;
    size_t capacity_bytes;
    /* Memory to live in, of at least the strategy's `buffer_bytes()`. The table then makes no
     * system call. It needs no alignment and no zeroing. */
    void *buffer;
    size_t buffer_bytes;
    /* Uses of a slot before it is retired, up to 2^24-1. That is also the default, except that a
     * table that cannot grow gets up to 2^31-2, or 2^30-2 in `evac`. */
    uint32_t generations;
} ht_setup;

static inline size_t ht_setup_alignment(const ht_setup *setup) {
    return setup->alignment ? setup->alignment : 8;
}

/* The distance between rows. Even empty objects get addresses of their own. */
static inline size_t ht_setup_stride(const ht_setup *setup) {
    return ht_round_up(ht_max(setup->size, 1), ht_setup_alignment(setup));
}

static inline bool ht_setup_is_valid(const ht_setup *setup) {
    const size_t alignment = ht_setup_alignment(setup);
    return (alignment & (alignment - 1)) == 0 && alignment <= 4096 && setup->size < SIZE_MAX / 4 &&
           setup->capacity < UINT32_MAX && setup->capacity_bytes < SIZE_MAX / 4 &&
           (!setup->buffer || setup->capacity > 0);
}

static inline ht_slots ht_setup_slots(const ht_setup *setup) {
    return setup->buffer ? ht_slots_make_bounded(setup->generations, setup->capacity)
                         : ht_slots_make(setup->generations);
}

static inline ht_carver ht_setup_carver(const ht_setup *setup) {
    const ht_carver carver = {(unsigned char *)setup->buffer, setup->buffer_bytes, 0};
    return carver;
}

/* Completes an account from the region that holds the objects. `header_bytes` lie inside it, and
 * `table_bytes` outside. */
static inline ht_usage ht_usage_of(const ht_region *objects, size_t object_bytes, size_t hole_bytes,
                                   size_t header_bytes, size_t table_bytes) {
    const size_t spare_bytes = objects->committed_bytes - object_bytes - hole_bytes - header_bytes;
    const ht_usage usage = {object_bytes,
                            header_bytes + table_bytes,
                            hole_bytes,
                            spare_bytes,
                            objects->committed_bytes + table_bytes,
                            0};
    return usage;
}

#ifdef __cplusplus
}
#endif

#endif
