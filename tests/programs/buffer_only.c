/* Churns every strategy inside a static buffer, in plain C11. It prints where the objects landed,
 * as one number, and exits with 1 if a table is broken. */
#include "allocators/append.h"
#include "allocators/arena.h"
#include "allocators/columns.h"
#include "allocators/dense.h"
#include "allocators/evac.h"
#include "allocators/fixed.h"
#include "allocators/pool.h"
#include "allocators/tlsf.h"
#include "allocators/zone.h"

#include <stdio.h>
#include <stdlib.h>

enum { LIVE = 700, STEPS = 20000, SIZE = 48, BUFFER_BYTES = 4 << 20, PAGE_BYTES = 4096 };

static unsigned char memory[BUFFER_BYTES + PAGE_BYTES];
static unsigned char *buffer;
static uint64_t layout;

static void require(bool is_so, const char *name) {
    if (!is_so) {
        fprintf(stderr, "%s is broken\n", name);
        exit(1);
    }
}

static void note(void *object, const char *name) {
    require(object != NULL, name);
    layout = layout * 1000003 + (uint64_t)((unsigned char *)object - buffer);
}

static size_t victim(size_t step) {
    return step < LIVE ? step : step * step / 7 % LIVE;
}

#define CHURN(name, create, spawn, tidy)                                                           \
    static void churn_##name(ht_setup setup) {                                                     \
        static ht_##name table;                                                                    \
        static ht_handle handles[LIVE];                                                            \
        require(create, #name);                                                                    \
        for (size_t step = 0; step < STEPS; step++) {                                              \
            ht_handle *handle = &handles[victim(step)];                                            \
            ht_##name##_kill(&table, *handle);                                                     \
            tidy;                                                                                  \
            note(spawn, #name);                                                                    \
        }                                                                                          \
        require(!ht_##name##_check(&table), #name);                                                \
        ht_##name##_destroy(&table);                                                               \
    }

CHURN(pool, ht_pool_create(&table, &setup), ht_pool_spawn(&table, handle), ht_pool_trim(&table))
CHURN(fixed, ht_fixed_create(&table, &setup), ht_fixed_spawn(&table, handle), (void)0)
CHURN(dense, ht_dense_create(&table, &setup), ht_dense_spawn(&table, handle), ht_dense_trim(&table))
CHURN(append, ht_append_create(&table, &setup, true), ht_append_spawn(&table, SIZE, handle),
      ht_append_compact(&table))
CHURN(zone, ht_zone_create(&table, &setup), ht_zone_spawn(&table, 1 + step % SIZE, handle),
      ht_zone_defragment(&table, 0))
CHURN(evac, ht_evac_create(&table, &setup), ht_evac_spawn(&table, 1 + step % SIZE, handle),
      ht_evac_defragment(&table, 0))

static void churn_tlsf(ht_setup setup) {
    static ht_tlsf heap;
    static void *objects[LIVE];
    require(ht_tlsf_create(&heap, &setup), "tlsf");
    for (size_t step = 0; step < STEPS; step++) {
        if (objects[victim(step)]) {
            ht_tlsf_free(&heap, objects[victim(step)]);
        }
        note(objects[victim(step)] = ht_tlsf_allocate(&heap, 1 + step % 3000, 0), "tlsf");
    }
    require(!ht_tlsf_check(&heap), "tlsf");
}

static void churn_arena(ht_setup setup) {
    static ht_arena arena;
    static ht_arena_cursor cursors[2];
    static void *objects[LIVE];
    require(ht_arena_create(&arena, &setup, PAGE_BYTES), "arena");
    for (size_t step = 0; step < STEPS; step++) {
        if (step >= LIVE) {
            ht_arena_free(&arena, &cursors[step % 3 == 0], objects[step % LIVE], SIZE);
        }
        note(objects[step % LIVE] = ht_arena_alloc(&arena, cursors, SIZE, 0), "arena");
        ht_arena_trim(&arena);
    }
    require(!ht_arena_check(&arena), "arena");
}

int main(void) {
    buffer = memory + (PAGE_BYTES - (uintptr_t)memory % PAGE_BYTES);
    ht_setup setup = {.size = SIZE,
                      .capacity = LIVE,
                      .capacity_bytes = (size_t)4 * LIVE * SIZE,
                      .buffer = buffer,
                      .buffer_bytes = BUFFER_BYTES};
    churn_pool(setup);
    churn_fixed(setup);
    churn_dense(setup);
    churn_append(setup);
    setup.size = 0;
    churn_zone(setup);
    churn_evac(setup);
    churn_tlsf(setup);
    churn_arena(setup);
    printf("%llu\n", (unsigned long long)layout);
    return 0;
}
