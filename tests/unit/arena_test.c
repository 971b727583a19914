#include "allocators/arena.h"
#include "allocators/backends/allocator_adapter.h"
#include "allocators/backends/registry.h"
#include "base/random.h"
#include "tests/unit/presets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#define BLOCK HT_ARENA_BLOCK_BYTES
#define MIB ((size_t)1 << 20)

enum { SIZE = 64, PER_BLOCK = BLOCK / SIZE, MANY = 20 * PER_BLOCK };

static ht_arena arena;
static ht_arena_cursor cursor;
static ht_arena_cursor other;
static void *objects[MANY];

static int create(void **state) {
    (void)state;
    cursor = other = (ht_arena_cursor){0};
    return !ht_arena_create(&arena, &(ht_setup){0}, BLOCK);
}

static int destroy(void **state) {
    (void)state;
    assert_null(ht_arena_check(&arena));
    ht_arena_destroy(&arena);
    return 0;
}

static size_t held_bytes(void) {
    const ht_usage usage = ht_arena_usage(&arena);
    return usage.footprint_bytes - usage.metadata_bytes;
}

static void fill(size_t count) {
    for (size_t index = 0; index < count; index++) {
        objects[index] = ht_arena_alloc(&arena, &cursor, SIZE, 0);
        assert_non_null(objects[index]);
        memset(objects[index], 1, SIZE);
    }
}

static void free_range(ht_arena_cursor *through, size_t first, size_t end) {
    for (; first < end; first++) {
        ht_arena_free(&arena, through, objects[first], SIZE);
    }
}

static void trim(size_t ticks) {
    while (ticks--) {
        ht_arena_trim(&arena);
    }
}

static void objects_lie_end_to_end_and_the_last_is_reused(void **state) {
    (void)state;
    char *first = ht_arena_alloc(&arena, &cursor, 20, 0);
    char *empty = ht_arena_alloc(&arena, &cursor, 0, 0);
    assert_ptr_equal(empty, first + 24);
    assert_ptr_equal(ht_arena_alloc(&arena, &cursor, 100, 8), empty + 8);
    ht_arena_free(&arena, &cursor, empty + 8, 100);
    ht_arena_free(&arena, &cursor, empty, 0);
    assert_ptr_equal(ht_arena_alloc(&arena, &cursor, 1, 0), empty);
}

static void a_ring_reuses_its_blocks_within_a_tick(void **state) {
    (void)state;
    fill(2 * PER_BLOCK);
    for (size_t step = 0; step < 100 * PER_BLOCK; step++) {
        void **oldest = &objects[step % (2 * PER_BLOCK)];
        ht_arena_free(&arena, step % 3 ? &cursor : &other, *oldest, SIZE);
        *oldest = ht_arena_alloc(&arena, &cursor, SIZE, 0);
    }
    assert_int_equal(held_bytes(), 3 * BLOCK);
}

static void a_survivor_pins_its_block_as_holes(void **state) {
    (void)state;
    fill(MANY);
    free_range(&cursor, 1, MANY);
    trim(100);
    assert_int_equal(ht_arena_usage(&arena).object_bytes, SIZE);
    assert_int_equal(ht_arena_usage(&arena).hole_bytes, BLOCK - SIZE);
    assert_int_equal(ht_arena_usage(&arena).spare_bytes, BLOCK);
    free_range(&cursor, 0, 1);
    trim(100);
    assert_int_equal(ht_arena_usage(&arena).footprint_bytes, 0);
}

static bool is_resident(void *object) {
    unsigned char flag = 0;
    assert_int_equal(mincore((char *)object - (uintptr_t)object % ht_page_bytes(), 1, &flag), 0);
    return flag & 1;
}

static void trimming_keeps_what_recent_ticks_needed(void **state) {
    (void)state;
    for (int tick = 0; tick < 100; tick++) {
        fill(tick % 16 ? 1 : MANY);
        free_range(&cursor, tick == 99, tick % 16 ? 1 : MANY);
        trim(1);
        assert_int_equal(held_bytes(), 20 * BLOCK);
    }
    trim(60);
    size_t resident = 0;
    for (size_t index = 1; index < MANY; index += PER_BLOCK) {
        resident += is_resident(objects[index]);
    }
    assert_int_equal(held_bytes(), 2 * BLOCK);
    assert_int_equal(resident, 2);
}

static void a_reset_frees_everything_and_keeps_the_blocks(void **state) {
    (void)state;
    for (int frame = 0; frame < 50; frame++) {
        fill(MANY);
        assert_non_null(ht_arena_alloc(&arena, &other, 1, 0));
        assert_non_null(ht_arena_alloc(&arena, &other, 3 * BLOCK, 0));
        assert_non_null(ht_arena_alloc(&arena, &other, 40 * MIB, 0));
        ht_arena_reset(&arena);
        trim(1);
        assert_null(ht_arena_check(&arena));
        assert_int_equal(ht_arena_usage(&arena).spare_bytes, 24 * BLOCK);
        assert_int_equal(held_bytes(), 24 * BLOCK);
    }
}

static void any_size_takes_any_alignment(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 5000, BLOCK / 2, BLOCK + 1, 15 * MIB, 70 * MIB};
    for (size_t alignment = 1; alignment <= 256 * MIB; alignment *= 2) {
        for (size_t index = 0; index < sizeof sizes / sizeof *sizes; index++) {
            char *object = ht_arena_alloc(&arena, &cursor, sizes[index], alignment);
            assert_true(object && (uintptr_t)object % alignment == 0);
            object[0] = object[sizes[index] - 1] = 1;
            assert_true(ht_arena_usage(&arena).object_bytes >= sizes[index]);
            assert_null(ht_arena_check(&arena));
            ht_arena_free(&arena, &cursor, object, sizes[index]);
            assert_int_equal(ht_arena_usage(&arena).object_bytes, 0);
        }
    }
}

static void impossible_requests_are_refused(void **state) {
    (void)state;
    fill(1);
    assert_null(ht_arena_alloc(&arena, &cursor, SIZE_MAX, 0));
    assert_null(ht_arena_alloc(&arena, &cursor, SIZE_MAX - 9, 0));
    assert_null(ht_arena_alloc(&arena, &cursor, 8, SIZE_MAX / 2 + 1));
    assert_null(ht_arena_alloc(&arena, &cursor, 8, 24));
    assert_false(ht_arena_resize(&arena, &cursor, objects[0], SIZE, SIZE_MAX));
    ht_arena refused;
    assert_false(ht_arena_create(&refused, &(ht_setup){.alignment = 24}, BLOCK));
    assert_false(ht_arena_create(&refused, &(ht_setup){0}, BLOCK + 8));
    assert_false(ht_arena_create(&refused, &(ht_setup){0}, 0));
    assert_false(
        ht_arena_create(&refused, &(ht_setup){.buffer = objects, .buffer_bytes = BLOCK}, BLOCK));
}

static void the_last_object_and_large_ones_grow_in_place(void **state) {
    (void)state;
    fill(2);
    assert_false(ht_arena_resize(&arena, &cursor, objects[0], SIZE, 2 * SIZE));
    assert_false(ht_arena_resize(&arena, &other, objects[1], SIZE, 2 * SIZE));
    assert_true(ht_arena_resize(&arena, &cursor, objects[1], SIZE, BLOCK - SIZE));
    assert_false(ht_arena_resize(&arena, &cursor, objects[1], BLOCK - SIZE, BLOCK));
    assert_true(ht_arena_resize(&arena, &other, objects[0], SIZE, 8));
    assert_int_equal(ht_arena_usage(&arena).hole_bytes, SIZE - 8);

    char *large = ht_arena_alloc(&arena, &cursor, BLOCK, 0);
    assert_true(ht_arena_resize(&arena, &cursor, large, BLOCK, 5 * BLOCK));
    assert_true(ht_arena_resize(&arena, &cursor, large, 5 * BLOCK, 2 * BLOCK));
    assert_ptr_equal(ht_arena_alloc(&arena, &cursor, 2 * BLOCK, 0), large + 2 * BLOCK);
    assert_false(ht_arena_resize(&arena, &cursor, large, 2 * BLOCK, 3 * BLOCK));

    char *huge = ht_arena_alloc(&arena, &cursor, 20 * MIB, 0);
    assert_true(ht_arena_resize(&arena, &cursor, huge, 20 * MIB, 40 * MIB));
    huge[40 * MIB - 1] = 1;
    assert_false(ht_arena_resize(&arena, &cursor, huge, 40 * MIB, 50 * MIB));
    assert_true(ht_arena_resize(&arena, &cursor, huge, 40 * MIB, MIB));
    assert_false(is_resident(huge + 40 * MIB - 1));
}

static void blocks_outlive_the_cursor_that_filled_them(void **state) {
    (void)state;
    fill(PER_BLOCK + 1);
    ht_arena_leave(&arena, &cursor);
    free_range(&other, 0, PER_BLOCK + 1);
    assert_non_null(ht_arena_alloc(&arena, &other, 2 * BLOCK, 0));
    assert_int_equal(held_bytes(), 2 * BLOCK);
}

static void a_buffer_holds_its_capacity_however_it_is_aligned(void **state) {
    static unsigned char buffer[5 * BLOCK];
    destroy(state);
    for (size_t shift = 0; shift < 300; shift += 37) {
        ht_setup setup = {.alignment = SIZE, .capacity_bytes = 4 * BLOCK, .buffer = buffer + shift};
        setup.buffer_bytes = ht_arena_buffer_bytes(&setup, BLOCK);
        memset(buffer, 0xAB, sizeof buffer);
        cursor = (ht_arena_cursor){0};
        assert_true(ht_arena_create(&arena, &setup, BLOCK));
        fill(4 * PER_BLOCK);
        assert_null(ht_arena_alloc(&arena, &cursor, 1, 0));
        assert_int_equal((uintptr_t)objects[0] % SIZE, 0);
        free_range(&cursor, 0, 4 * PER_BLOCK);
        assert_ptr_equal(ht_arena_alloc(&arena, &cursor, 4 * BLOCK, 0), objects[0]);
        ht_arena_reset(&arena);
        trim(100);
        assert_null(ht_arena_alloc(&arena, &cursor, 40 * MIB, 0));
        assert_int_equal(*(char *)objects[0], 1);
        assert_int_equal(buffer[shift + setup.buffer_bytes], 0xAB);
        destroy(state);
    }
    create(state);
}

/* ---- Threads ---- */

enum { THREADS = 4, MAILBOXES = 512, STEPS = 100000 };

static size_t *mailboxes[MAILBOXES];
static size_t damaged;

/* Every word of a message holds its length in words. */
static void consume(ht_arena_cursor *own, size_t *message) {
    const size_t words = message[0];
    for (size_t word = 0; word < words; word++) {
        if (message[word] != words) {
            __atomic_add_fetch(&damaged, 1, __ATOMIC_RELAXED);
        }
    }
    ht_arena_free(&arena, own, message, words * sizeof *message);
}

static void *swap_messages(void *seed) {
    ht_random random = {*(const uint64_t *)seed};
    ht_arena_cursor own = {0};
    for (size_t step = 0; step < STEPS; step++) {
        size_t words = 1 + ht_random_below(&random, step % 500 ? 40 : 4000);
        size_t *message = ht_arena_alloc(&arena, &own, words * sizeof words, step % 9 ? 0 : 128);
        const size_t wanted = 1 + ht_random_below(&random, 2 * words);
        if (ht_arena_resize(&arena, &own, message, words * sizeof words, wanted * sizeof words)) {
            words = wanted;
        }
        for (size_t word = 0; word < words; word++) {
            message[word] = words;
        }
        size_t **mailbox = &mailboxes[ht_random_below(&random, MAILBOXES)];
        message = __atomic_exchange_n(mailbox, message, __ATOMIC_ACQ_REL);
        if (message) {
            consume(&own, message);
        }
    }
    ht_arena_leave(&arena, &own);
    return NULL;
}

static void threads_free_each_others_objects(void **state) {
    destroy(state);
    assert_true(ht_arena_create(&arena, &(ht_setup){0}, 4096));
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS] = {1, 2, 3, 4};
    for (size_t index = 0; index < THREADS; index++) {
        assert_int_equal(pthread_create(&threads[index], NULL, swap_messages, &seeds[index]), 0);
    }
    for (size_t index = 0; index < THREADS; index++) {
        pthread_join(threads[index], NULL);
    }
    assert_null(ht_arena_check(&arena));
    assert_in_range(held_bytes(), 1, 8 * MIB);
    for (size_t index = 0; index < MAILBOXES; index++) {
        consume(&cursor, mailboxes[index]);
    }
    assert_int_equal(damaged, 0);
    trim(100);
    assert_int_equal(ht_arena_usage(&arena).footprint_bytes, 0);
}

static void *allocate_one(void *table) {
    const ht_allocator_adapter *adapter = table;
    return adapter->allocator->allocate(adapter->state, 16, 16);
}

static void the_backend_passes_an_ended_threads_block_to_the_next(void **state) {
    (void)state;
    const ht_backend *backend = ht_builtin_named("arena")->backend;
    ht_value values[HT_OPTIONS_MAX] = {{0}};
    assert_true(ht_presets_of(backend, values));
    void *table =
        backend->open(&(ht_table_config){.max_size = 16, .alignment = 16, .options = values});
    const char *own = allocate_one(table);
    for (size_t index = 0; index < 1100; index++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, allocate_one, table), 0);
        pthread_join(thread, &objects[index]);
        assert_ptr_equal(objects[index], own + BLOCK + 16 * index);
    }
    backend->close(table);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create, destroy)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(objects_lie_end_to_end_and_the_last_is_reused),
        TEST(a_ring_reuses_its_blocks_within_a_tick),
        TEST(a_survivor_pins_its_block_as_holes),
        TEST(trimming_keeps_what_recent_ticks_needed),
        TEST(a_reset_frees_everything_and_keeps_the_blocks),
        TEST(any_size_takes_any_alignment),
        TEST(impossible_requests_are_refused),
        TEST(the_last_object_and_large_ones_grow_in_place),
        TEST(blocks_outlive_the_cursor_that_filled_them),
        TEST(a_buffer_holds_its_capacity_however_it_is_aligned),
        TEST(threads_free_each_others_objects),
        TEST(the_backend_passes_an_ended_threads_block_to_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
