#include "allocators/append.h"
#include "allocators/backends/size_class.h"
#include "allocators/dense.h"
#include "allocators/fixed.h"
#include "allocators/pool.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { COUNT = 1000, ROW_BYTES = 32 };

static const ht_setup rows = {.size = ROW_BYTES, .capacity = COUNT};
static ht_handle handles[COUNT];
static void *objects[COUNT];

/* Changes one field, expects the check to name the damage, and repairs it. */
#define EXPECT_NOTICED(check, field, wrong, words)                                                 \
    do {                                                                                           \
        const __typeof__(field) right = (field);                                                   \
        assert_null(check);                                                                        \
        (field) = (wrong);                                                                         \
        assert_non_null(check);                                                                    \
        assert_non_null(strstr(check, words));                                                     \
        (field) = right;                                                                           \
    } while (0)

static void the_pool_reuses_the_slot_freed_last_and_does_not_grow(void **state) {
    (void)state;
    ht_pool pool;
    assert_true(ht_pool_create(&pool, &rows));
    assert_int_equal(ht_pool_spawn_many(&pool, COUNT, handles, objects), COUNT);
    ht_pool_kill_many(&pool, 500, handles);
    const ht_usage before = ht_pool_usage(&pool);
    assert_int_equal(before.hole_bytes, 500 * ROW_BYTES);
    for (size_t slot = 500; slot-- > 0;) {
        ht_handle handle;
        assert_ptr_equal(ht_pool_spawn(&pool, &handle), (char *)objects[0] + slot * ROW_BYTES);
        assert_null(ht_pool_get(&pool, handles[slot]));
    }
    assert_int_equal(ht_pool_usage(&pool).footprint_bytes, before.footprint_bytes);
    assert_int_equal(ht_pool_usage(&pool).hole_bytes, 0);
    ht_pool_clear(&pool);
    ht_pool_trim(&pool);
    assert_int_equal(ht_pool_usage(&pool).footprint_bytes, 0);
    ht_pool_destroy(&pool);
}

static void count_and_mark(void *object, void *count) {
    *(size_t *)object += 1;
    ++*(size_t *)count;
}

static void mark_span(const ht_span *span, void *count) {
    ht_span_each(span, count_and_mark, count);
}

/* The largest rows make segments that are shorter than a word of the bitmap. */
static void a_pool_keeps_every_address_as_it_grows(void **state) {
    (void)state;
    static const size_t sizes[] = {1000, 5000, 40000, 200000};
    for (size_t kind = 0; kind < sizeof sizes / sizeof *sizes; kind++) {
        ht_pool pool;
        size_t visited = 0;
        assert_true(ht_pool_create(&pool, &(ht_setup){.size = sizes[kind]}));
        for (size_t first = 0; first < COUNT; first += 25) {
            assert_int_equal(ht_pool_spawn_many(&pool, 25, handles + first, objects + first), 25);
        }
        for (size_t row = 0; row < COUNT; row++) {
            assert_ptr_equal(ht_pool_get(&pool, handles[row]), objects[row]);
            *(size_t *)objects[row] = row;
            ((char *)objects[row])[sizes[kind] - 1] = 1;
            ht_pool_kill(&pool, row % 5 ? 0 : handles[row]);
        }
        ht_pool_visit(&pool, mark_span, &visited);
        assert_int_equal(visited, COUNT - COUNT / 5);
        for (size_t row = 0; row < COUNT; row++) {
            assert_int_equal(*(size_t *)objects[row], row + (row % 5 != 0));
        }
        assert_in_range(ht_pool_usage(&pool).spare_bytes, 0, 10 * ht_page_bytes());
        ht_pool_destroy(&pool);
    }
}

static void a_pool_takes_address_space_in_step_with_its_rows(void **state) {
    (void)state;
    for (size_t size_class = 0; size_class < HT_OVERSIZE_CLASS; size_class++) {
        const size_t size = ht_class_bytes(size_class);
        ht_pool pool;
        assert_true(ht_pool_create(&pool, &(ht_setup){.size = size}));
        for (size_t count = 1; count <= 100; count++) {
            size_t reserved_bytes = 0;
            assert_non_null(ht_pool_spawn(&pool, handles));
            for (size_t segment = 0; segment < pool.rows.count; segment++) {
                reserved_bytes += pool.rows.regions[segment].reserved_bytes;
            }
            assert_in_range(reserved_bytes, count * size, 2 * count * size + 512 * 1024);
        }
        ht_pool_destroy(&pool);
    }
}

static void one_slot_of_fixed_outlasts_17_million_objects(void **state) {
    (void)state;
    ht_fixed fixed;
    ht_handle first;
    assert_true(ht_fixed_create(&fixed, &(ht_setup){.size = ROW_BYTES, .capacity = 1}));
    bool is_sound = ht_fixed_spawn(&fixed, &first);
    ht_handle handle = first;
    for (size_t use = 0; is_sound && use < 17000000; use++) {
        const ht_handle last = handle;
        ht_fixed_kill(&fixed, last);
        is_sound = ht_fixed_spawn(&fixed, &handle) && handle > last && handle >> 56 == 0 &&
                   !ht_fixed_get(&fixed, first) && !ht_fixed_get(&fixed, last);
    }
    assert_true(is_sound);
    ht_fixed_destroy(&fixed);
}

static void the_last_handle_of_a_bounded_table_leaves_the_top_byte_free(void **state) {
    (void)state;
    for (size_t capacity = 1; capacity < UINT32_MAX; capacity *= 2) {
        const ht_slots slots = ht_slots_make_bounded(0, capacity);
        const uint32_t slot = (uint32_t)capacity - 1;
        const ht_handle handle = ht_slots_handle(&slots, slot, slots.last_generation);
        assert_true(ht_slots_limit(&slots) >= capacity);
        assert_true(slots.last_generation + 1 < HT_ENTRY_VACANT);
        assert_int_equal(handle >> 56, 0);
        assert_int_equal(ht_slots_slot(&slots, handle), slot);
        assert_int_equal(ht_slots_generation(&slots, handle), slots.last_generation);
    }
}

static void a_slot_is_retired_when_its_generations_run_out(void **state) {
    (void)state;
    ht_pool pool;
    assert_true(ht_pool_create(&pool, &(ht_setup){.size = ROW_BYTES, .generations = 3}));
    for (size_t use = 0; use < 7; use++) {
        objects[use] = ht_pool_spawn(&pool, &handles[use]);
        assert_ptr_equal(objects[use], (char *)objects[0] + use / 3 * ROW_BYTES);
        ht_pool_kill(&pool, handles[use]);
    }
    ht_pool_destroy(&pool);
}

static void fixed_takes_the_lowest_slot_and_never_grows(void **state) {
    (void)state;
    static const size_t freed[] = {700, 3, 999, 64, 63};
    static const size_t taken[] = {3, 63, 64, 700, 999};
    ht_fixed fixed;
    ht_handle handle;
    assert_true(ht_fixed_create(&fixed, &rows));
    const uint64_t footprint_bytes = ht_fixed_usage(&fixed).footprint_bytes;
    assert_int_equal(ht_fixed_spawn_many(&fixed, COUNT, handles, objects), COUNT);
    for (size_t index = 0; index < 5; index++) {
        ht_fixed_kill(&fixed, handles[freed[index]]);
    }
    for (size_t index = 0; index < 5; index++) {
        assert_ptr_equal(ht_fixed_spawn(&fixed, &handle), objects[taken[index]]);
    }
    assert_null(ht_fixed_spawn(&fixed, &handle));
    assert_int_equal(handle, 0);
    assert_int_equal(ht_fixed_usage(&fixed).footprint_bytes, footprint_bytes);
    ht_fixed_destroy(&fixed);
}

static void dense_moves_the_last_row_into_the_gap(void **state) {
    (void)state;
    ht_dense dense;
    assert_true(ht_dense_create(&dense, &rows));
    assert_int_equal(ht_dense_spawn_many(&dense, COUNT, handles, objects), COUNT);
    for (size_t gap = 0; gap < 400; gap++) {
        const size_t last = COUNT - 1 - gap;
        *(size_t *)objects[last] = last;
        ht_dense_kill(&dense, handles[gap]);
        assert_ptr_equal(ht_dense_get(&dense, handles[last]), objects[gap]);
        assert_int_equal(*(size_t *)objects[gap], last);
    }
    const ht_usage usage = ht_dense_usage(&dense);
    assert_int_equal(usage.object_bytes, 600 * ROW_BYTES);
    assert_int_equal(usage.hole_bytes, 0);
    assert_int_equal(usage.moved_bytes, 400 * ROW_BYTES);
    ht_dense_destroy(&dense);
}

static void fill_and_kill_the_even(ht_append *append, bool is_compactable) {
    assert_true(ht_append_create(append, &rows, is_compactable));
    assert_int_equal(ht_append_spawn_many(append, COUNT, NULL, handles, objects), COUNT);
    for (size_t row = 0; row < COUNT; row++) {
        *(size_t *)objects[row] = row;
        ht_append_kill(append, row % 2 ? 0 : handles[row]);
    }
}

static void append_keeps_its_holes_until_cleared(void **state) {
    (void)state;
    ht_append append;
    ht_handle handle;
    fill_and_kill_the_even(&append, false);
    ht_append_compact(&append);
    assert_ptr_equal(ht_append_spawn(&append, 0, &handle), (char *)objects[0] + COUNT * ROW_BYTES);
    assert_int_equal(ht_append_usage(&append).hole_bytes, 500 * ROW_BYTES);
    ht_append_clear(&append);
    ht_append_trim(&append);
    assert_int_equal(ht_append_usage(&append).footprint_bytes, 0);
    ht_append_destroy(&append);
}

static void compacting_append_keeps_the_order(void **state) {
    (void)state;
    ht_append append;
    fill_and_kill_the_even(&append, true);
    ht_append_compact(&append);
    for (size_t row = 1; row < COUNT; row += 2) {
        assert_ptr_equal(ht_append_get(&append, handles[row]), objects[row / 2]);
        assert_int_equal(*(size_t *)objects[row / 2], row);
    }
    assert_int_equal(ht_append_usage(&append).hole_bytes, 0);
    assert_int_equal(ht_append_usage(&append).moved_bytes, 500 * ROW_BYTES);
    ht_append_destroy(&append);
}

static void the_check_of_a_pool_notices_damage(void **state) {
    (void)state;
    ht_pool pool;
    assert_true(ht_pool_create(&pool, &rows));
    ht_pool_spawn_many(&pool, COUNT, handles, objects);
    ht_pool_kill_many(&pool, 10, handles);
    EXPECT_NOTICED(ht_pool_check(&pool), pool.slab.live, 5, "live count");
    EXPECT_NOTICED(ht_pool_check(&pool), pool.free_count, 9, "neither");
    EXPECT_NOTICED(ht_pool_check(&pool), pool.free_stack.base[0], 77, "not free");
    ht_pool_destroy(&pool);
}

static void the_check_of_fixed_notices_damage(void **state) {
    (void)state;
    ht_fixed fixed;
    assert_true(ht_fixed_create(&fixed, &rows));
    ht_fixed_spawn_many(&fixed, COUNT, handles, objects);
    ht_fixed_kill_many(&fixed, 10, handles);
    EXPECT_NOTICED(ht_fixed_check(&fixed), fixed.free_bits.base[20], 1, "both");
    EXPECT_NOTICED(ht_fixed_check(&fixed), fixed.first_free_word, 1, "below");
    EXPECT_NOTICED(ht_fixed_check(&fixed), fixed.free_count, 9, "free count");
    ht_fixed_destroy(&fixed);
}

static void the_check_of_dense_notices_damage(void **state) {
    (void)state;
    ht_dense dense;
    assert_true(ht_dense_create(&dense, &rows));
    ht_dense_spawn_many(&dense, COUNT, handles, objects);
    ht_dense_kill_many(&dense, 10, handles);
    EXPECT_NOTICED(ht_dense_check(&dense), dense.owners.base[0], 77, "lead back");
    EXPECT_NOTICED(ht_dense_check(&dense), dense.live, 5, "live count");
    EXPECT_NOTICED(ht_dense_check(&dense), dense.map.free_count, 9, "neither");
    EXPECT_NOTICED(ht_dense_check(&dense), dense.map.free_lists[0], 500, "not free");
    ht_dense_destroy(&dense);
}

static void the_check_of_append_notices_damage(void **state) {
    (void)state;
    ht_append append;
    fill_and_kill_the_even(&append, true);
    EXPECT_NOTICED(ht_append_check(&append), append.live_bits.base[0], 0, "live count");
    EXPECT_NOTICED(ht_append_check(&append), append.hole_bytes, 0, "hole count");
    EXPECT_NOTICED(ht_append_check(&append), append.owners.base[4], 3, "lead back");
    ht_append_destroy(&append);
}

static void an_invalid_setup_is_refused(void **state) {
    (void)state;
    ht_pool pool;
    ht_fixed fixed;
    assert_false(ht_pool_create(&pool, &(ht_setup){.size = 8, .alignment = 24}));
    assert_false(ht_pool_create(&pool, &(ht_setup){.size = 8, .alignment = 8192}));
    assert_false(ht_pool_create(&pool, &(ht_setup){.size = SIZE_MAX}));
    assert_false(ht_fixed_create(&fixed, &(ht_setup){.size = SIZE_MAX / 8, .capacity = 1000}));
}

static void each_size_gets_the_smallest_class_that_holds_it(void **state) {
    (void)state;
    for (size_t size = 0; size <= HT_LARGEST_CLASS_BYTES; size++) {
        const size_t size_class = ht_size_class(size);
        assert_true(size_class < HT_OVERSIZE_CLASS && ht_class_bytes(size_class) >= size);
        assert_true(size_class == 0 || ht_class_bytes(size_class - 1) < size);
    }
    assert_int_equal(ht_class_bytes(ht_size_class(129)), 160);
    assert_int_equal(ht_class_bytes(ht_size_class(4097)), 5120);
    assert_int_equal(ht_class_bytes(HT_OVERSIZE_CLASS - 1), HT_LARGEST_CLASS_BYTES);
    assert_int_equal(ht_size_class(HT_LARGEST_CLASS_BYTES + 1), HT_OVERSIZE_CLASS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pool_reuses_the_slot_freed_last_and_does_not_grow),
        cmocka_unit_test(a_pool_keeps_every_address_as_it_grows),
        cmocka_unit_test(a_pool_takes_address_space_in_step_with_its_rows),
        cmocka_unit_test(one_slot_of_fixed_outlasts_17_million_objects),
        cmocka_unit_test(the_last_handle_of_a_bounded_table_leaves_the_top_byte_free),
        cmocka_unit_test(a_slot_is_retired_when_its_generations_run_out),
        cmocka_unit_test(fixed_takes_the_lowest_slot_and_never_grows),
        cmocka_unit_test(dense_moves_the_last_row_into_the_gap),
        cmocka_unit_test(append_keeps_its_holes_until_cleared),
        cmocka_unit_test(compacting_append_keeps_the_order),
        cmocka_unit_test(the_check_of_a_pool_notices_damage),
        cmocka_unit_test(the_check_of_fixed_notices_damage),
        cmocka_unit_test(the_check_of_dense_notices_damage),
        cmocka_unit_test(the_check_of_append_notices_damage),
        cmocka_unit_test(an_invalid_setup_is_refused),
        cmocka_unit_test(each_size_gets_the_smallest_class_that_holds_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
