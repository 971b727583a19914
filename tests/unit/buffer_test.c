#include "allocators/append.h"
#include "allocators/dense.h"
#include "allocators/evac.h"
#include "allocators/fixed.h"
#include "allocators/pool.h"
#include "allocators/zone.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { CAPACITY = 131, SIZE = 21, ALIGNMENT = 32, DIRT = 0xA5 };

static _Alignas(ALIGNMENT) unsigned char arena[512 * 1024];

typedef union {
    ht_pool pool;
    ht_fixed fixed;
    ht_dense dense;
    ht_append append;
    ht_zone zone;
    ht_evac evac;
} any_table;

/* Each strategy under one set of signatures. */
typedef struct {
    size_t (*buffer_bytes)(const ht_setup *setup);
    bool (*create)(any_table *table, const ht_setup *setup);
    void *(*spawn)(any_table *table, ht_handle *handle);
    void *(*get)(any_table *table, ht_handle handle);
    void (*kill)(any_table *table, ht_handle handle);
    const char *(*check_and_destroy)(any_table *table);
} strategy;

#define STRATEGY(name, sized, created, spawned, after_kill)                                        \
    static size_t name##_bytes(const ht_setup *setup) {                                            \
        return sized;                                                                              \
    }                                                                                              \
    static bool name##_create(any_table *table, const ht_setup *setup) {                           \
        return created;                                                                            \
    }                                                                                              \
    static void *name##_spawn(any_table *table, ht_handle *handle) {                               \
        return spawned;                                                                            \
    }                                                                                              \
    static void *name##_get(any_table *table, ht_handle handle) {                                  \
        return ht_##name##_get(&table->name, handle);                                              \
    }                                                                                              \
    static void name##_kill(any_table *table, ht_handle handle) {                                  \
        ht_##name##_kill(&table->name, handle);                                                    \
        after_kill;                                                                                \
    }                                                                                              \
    static const char *name##_end(any_table *table) {                                              \
        const char *broken = ht_##name##_check(&table->name);                                      \
        ht_##name##_destroy(&table->name);                                                         \
        return broken;                                                                             \
    }                                                                                              \
    static const strategy name##_calls = {name##_bytes, name##_create, name##_spawn,               \
                                          name##_get,   name##_kill,   name##_end}

STRATEGY(pool, ht_pool_buffer_bytes(setup), ht_pool_create(&table->pool, setup),
         ht_pool_spawn(&table->pool, handle), ht_pool_trim(&table->pool));
STRATEGY(fixed, ht_fixed_buffer_bytes(setup), ht_fixed_create(&table->fixed, setup),
         ht_fixed_spawn(&table->fixed, handle), (void)0);
STRATEGY(dense, ht_dense_buffer_bytes(setup), ht_dense_create(&table->dense, setup),
         ht_dense_spawn(&table->dense, handle), ht_dense_trim(&table->dense));
STRATEGY(append, ht_append_buffer_bytes(setup, true), ht_append_create(&table->append, setup, true),
         ht_append_spawn(&table->append, SIZE, handle), ht_append_compact(&table->append));
STRATEGY(zone, ht_zone_buffer_bytes(setup), ht_zone_create(&table->zone, setup),
         ht_zone_spawn(&table->zone, SIZE, handle), ht_zone_defragment(&table->zone, 0));

STRATEGY(evac, ht_evac_buffer_bytes(setup), ht_evac_create(&table->evac, setup),
         ht_evac_spawn(&table->evac, SIZE, handle), ht_evac_defragment(&table->evac, 0));

static void expect_bytes(const unsigned char *bytes, size_t count, size_t value) {
    assert_true(!count || (bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0));
}

static void spawn_marked(const strategy *calls, any_table *table, ht_handle *handles,
                         size_t index) {
    unsigned char *object = calls->spawn(table, &handles[index]);
    assert_in_range((uintptr_t)object, (uintptr_t)arena, (uintptr_t)arena + sizeof arena);
    assert_int_equal((uintptr_t)object % ALIGNMENT, 0);
    memset(object, (int)index, SIZE);
}

static void live_at(const strategy *calls, ht_setup setup, size_t offset) {
    any_table table;
    ht_handle handles[CAPACITY + 1];
    memset(arena, DIRT, sizeof arena);
    setup.buffer = arena + offset;
    setup.buffer_bytes = calls->buffer_bytes(&setup) - 1;
    assert_false(calls->create(&table, &setup));
    setup.buffer_bytes++;
    assert_true(calls->create(&table, &setup));
    for (size_t index = 0; index < CAPACITY; index++) {
        spawn_marked(calls, &table, handles, index);
    }
    assert_null(calls->spawn(&table, &handles[CAPACITY]));
    for (size_t index = 0; index < CAPACITY; index += 2) {
        calls->kill(&table, handles[index]);
        spawn_marked(calls, &table, handles, index);
    }
    for (size_t index = 0; index < CAPACITY; index++) {
        expect_bytes(calls->get(&table, handles[index]), SIZE, index);
    }
    assert_null(calls->check_and_destroy(&table));
    const size_t end = offset + setup.buffer_bytes;
    expect_bytes(arena, offset, DIRT);
    expect_bytes(arena + end, sizeof arena - end, DIRT);
}

static void live_at_every_offset(const strategy *calls, size_t size) {
    const ht_setup setup = {.size = size,
                            .alignment = ALIGNMENT,
                            .capacity = CAPACITY,
                            .capacity_bytes = CAPACITY * SIZE};
    for (size_t offset = 0; offset < ALIGNMENT; offset++) {
        live_at(calls, setup, offset);
    }
}

static void rows_of_one_size_live_in_a_dirty_misaligned_buffer(void **state) {
    (void)state;
    live_at_every_offset(&pool_calls, SIZE);
    live_at_every_offset(&fixed_calls, SIZE);
    live_at_every_offset(&dense_calls, SIZE);
    live_at_every_offset(&append_calls, SIZE);
    live_at_every_offset(&zone_calls, SIZE);
    live_at_every_offset(&evac_calls, SIZE);
}

static void varying_sizes_live_in_a_dirty_misaligned_buffer(void **state) {
    (void)state;
    live_at_every_offset(&append_calls, 0);
    live_at_every_offset(&zone_calls, 0);
    live_at_every_offset(&evac_calls, 0);
}

/* Starts the table's slot near the 2^24th generation, which would take seconds to reach. */
static void outlast(const strategy *calls, any_table *table, ht_slots *slots) {
    ht_handle uses[8];
    const ht_setup setup = {
        .size = SIZE, .capacity = 1, .buffer = arena, .buffer_bytes = sizeof arena};
    assert_true(calls->create(table, &setup));
    slots->first_generation = HT_LAST_GENERATION - 2;
    for (size_t use = 0; use < 8; use++) {
        assert_non_null(calls->spawn(table, &uses[use]));
        assert_non_null(calls->get(table, uses[use]));
        for (size_t earlier = 0; earlier < use; earlier++) {
            assert_null(calls->get(table, uses[earlier]));
        }
        calls->kill(table, uses[use]);
    }
    assert_null(calls->check_and_destroy(table));
}

static void a_buffer_keeps_its_capacity_past_16_million_uses_of_a_slot(void **state) {
    (void)state;
    any_table table;
    outlast(&pool_calls, &table, &table.pool.slab.slots);
    outlast(&fixed_calls, &table, &table.fixed.slab.slots);
    outlast(&dense_calls, &table, &table.dense.map.slots);
    outlast(&append_calls, &table, &table.append.map.slots);
    outlast(&zone_calls, &table, &table.zone.map.slots);
    outlast(&evac_calls, &table, &table.evac.map.slots);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_of_one_size_live_in_a_dirty_misaligned_buffer),
        cmocka_unit_test(varying_sizes_live_in_a_dirty_misaligned_buffer),
        cmocka_unit_test(a_buffer_keeps_its_capacity_past_16_million_uses_of_a_slot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
