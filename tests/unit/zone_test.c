#include "allocators/internal/block.h"
#include "allocators/zone.h"
#include "base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { COUNT = 4000, LARGEST_BYTES = 500 };

static ht_handle handles[COUNT];

static void spawn_marked(ht_zone *zone, size_t index, size_t size) {
    size_t *object = ht_zone_spawn(zone, size, &handles[index]);
    assert_non_null(object);
    *object = index;
}

static void expect_marks(const ht_zone *zone, size_t first, size_t end, size_t step) {
    for (size_t index = first; index < end; index += step) {
        assert_int_equal(*(size_t *)ht_zone_get(zone, handles[index]), index);
    }
    assert_null(ht_zone_check(zone));
}

static void populate(ht_zone *zone, ht_random *random) {
    assert_true(ht_zone_create(zone, &(ht_setup){0}));
    for (size_t index = 0; index < COUNT; index++) {
        spawn_marked(zone, index, LARGEST_BYTES - ht_random_below(random, 400));
    }
}

/* Returns the most that one tick moved. */
static uint64_t churn(ht_zone *zone, size_t budget_bytes, ht_random *random) {
    uint64_t most_bytes = 0;
    for (size_t tick = 0; tick < 500; tick++) {
        const uint64_t before = ht_zone_usage(zone).moved_bytes;
        for (size_t death = 0; death < 40; death++) {
            const size_t index = ht_random_below(random, COUNT);
            ht_zone_kill(zone, handles[index]);
            spawn_marked(zone, index, LARGEST_BYTES - ht_random_below(random, 400));
        }
        ht_zone_defragment(zone, budget_bytes);
        most_bytes = ht_max(most_bytes, ht_zone_usage(zone).moved_bytes - before);
    }
    expect_marks(zone, 0, COUNT, 1);
    return most_bytes;
}

static void a_tick_moves_at_most_its_budget_and_one_object(void **state) {
    (void)state;
    static const size_t budgets[] = {0, 1, 1000, 50000};
    for (size_t index = 0; index < 4; index++) {
        ht_zone zone;
        ht_random random = {index};
        populate(&zone, &random);
        const size_t budget = budgets[index];
        const uint64_t most_bytes = churn(&zone, budget, &random);
        assert_true(most_bytes <= (budget ? budget + ht_block_bytes_for(LARGEST_BYTES, 8) : 0));
        assert_true(most_bytes >= (budget + 1) / 2);
        ht_zone_destroy(&zone);
    }
}

static void the_automatic_budget_keeps_the_holes_down(void **state) {
    (void)state;
    ht_zone zone;
    ht_random random = {1};
    populate(&zone, &random);
    churn(&zone, HT_ZONE_AUTO, &random);
    const ht_usage usage = ht_zone_usage(&zone);
    assert_in_range(usage.hole_bytes, 1, usage.object_bytes / 2);
    ht_zone_destroy(&zone);
}

static void memory_is_given_back(void **state) {
    (void)state;
    ht_zone zone;
    ht_random random = {1};
    populate(&zone, &random);
    const uint64_t peak_bytes = ht_zone_usage(&zone).footprint_bytes;
    for (size_t index = 0; index < COUNT; index++) {
        ht_zone_kill(&zone, index % 10 ? handles[index] : 0);
    }
    for (size_t tick = 0; tick < 100; tick++) {
        ht_zone_defragment(&zone, HT_ZONE_AUTO);
    }
    expect_marks(&zone, 0, COUNT, 10);
    assert_true(ht_zone_usage(&zone).footprint_bytes < peak_bytes / 5);
    ht_zone_clear(&zone);
    ht_zone_defragment(&zone, 0);
    assert_int_equal(ht_zone_usage(&zone).footprint_bytes, 0);
    ht_zone_destroy(&zone);
}

static void only_an_unsealed_object_can_grow(void **state) {
    (void)state;
    ht_zone zone;
    ht_handle handle;
    size_t offset;
    assert_true(ht_zone_create(&zone, &(ht_setup){0}));
    assert_null(ht_zone_alloc(&zone, 8, &offset));
    assert_non_null(ht_zone_begin(&zone, 8));
    assert_null(ht_zone_spawn(&zone, 8, &handle));
    assert_int_not_equal(ht_zone_seal(&zone), 0);
    assert_null(ht_zone_alloc(&zone, 8, &offset));
    assert_null(ht_zone_extend(&zone, 80));
    assert_int_equal(ht_zone_seal(&zone), 0);
    assert_non_null(ht_zone_begin(&zone, 8));
    assert_null(ht_zone_alloc(&zone, SIZE_MAX, &offset));
    assert_int_equal(ht_zone_seal(&zone), 0);
    assert_int_equal(ht_zone_usage(&zone).object_bytes, 8);
    ht_zone_destroy(&zone);
}

static void parts_read_back_after_a_move(void **state) {
    (void)state;
    static const char *const parts[] = {"start", "a gate", "the finishing line"};
    ht_zone zone;
    assert_true(ht_zone_create(&zone, &(ht_setup){.alignment = 16}));
    spawn_marked(&zone, 0, 1000);
    assert_non_null(ht_zone_begin(&zone, 3 * sizeof(size_t)));
    for (size_t index = 0; index < 3; index++) {
        size_t offset;
        size_t *object = ht_zone_alloc(&zone, strlen(parts[index]) + 1, &offset);
        assert_int_equal(offset % 16, 0);
        object[index] = offset;
        memcpy((char *)object + offset, parts[index], strlen(parts[index]) + 1);
    }
    const ht_handle race = ht_zone_seal(&zone);
    const void *before = ht_zone_get(&zone, race);
    ht_zone_kill(&zone, handles[0]);
    ht_zone_defragment(&zone, 4096);
    const size_t *after = ht_zone_get(&zone, race);
    assert_ptr_not_equal(after, before);
    for (size_t index = 0; index < 3; index++) {
        assert_string_equal((const char *)after + after[index], parts[index]);
    }
    ht_zone_destroy(&zone);
}

static void fill_and_kill_the_even(ht_zone *zone) {
    assert_true(ht_zone_create(zone, &(ht_setup){.capacity_bytes = 100 * 1000}));
    for (size_t index = 0; index < 100; index++) {
        spawn_marked(zone, index, 1000);
    }
    for (size_t index = 0; index < 100; index += 2) {
        ht_zone_kill(zone, handles[index]);
    }
    assert_int_equal(ht_zone_usage(zone).moved_bytes, 0);
}

static void scattered_free_bytes_are_gathered_at_once(void **state) {
    (void)state;
    ht_zone zone;
    fill_and_kill_the_even(&zone);
    const uint64_t full_bytes = ht_zone_usage(&zone).footprint_bytes;
    spawn_marked(&zone, 0, 50 * 1000);
    assert_int_equal(ht_zone_usage(&zone).hole_bytes, 0);
    assert_int_equal(ht_zone_usage(&zone).footprint_bytes, full_bytes);
    expect_marks(&zone, 1, 100, 2);
    ht_zone_destroy(&zone);
}

static void an_unsealed_object_survives_the_gathering(void **state) {
    (void)state;
    ht_zone zone;
    assert_true(ht_zone_create(&zone, &(ht_setup){.capacity_bytes = 100 * 1000}));
    spawn_marked(&zone, 0, 60 * 1000);
    ht_zone_kill(&zone, handles[0]);
    memcpy(ht_zone_begin(&zone, 5), "race", 5);
    assert_int_not_equal(ht_zone_usage(&zone).hole_bytes, 0);
    assert_string_equal(ht_zone_extend(&zone, 60 * 1000), "race");
    assert_int_equal(ht_zone_usage(&zone).hole_bytes, 0);
    ht_zone_destroy(&zone);
}

static void the_check_notices_damage(void **state) {
    (void)state;
    ht_zone zone;
    fill_and_kill_the_even(&zone);
    ht_zone damaged = zone;
    damaged.used_bytes += 8;
    assert_non_null(strstr(ht_zone_check(&damaged), "used bytes"));
    damaged = zone;
    damaged.first_hole = zone.top;
    assert_non_null(strstr(ht_zone_check(&damaged), "no sweep"));
    ht_block *header = (ht_block *)ht_zone_get(&zone, handles[1]) - 1;
    header->slot += 2;
    assert_non_null(strstr(ht_zone_check(&zone), "lead back"));
    header->units = UINT32_MAX;
    assert_non_null(strstr(ht_zone_check(&zone), "outside"));
    ht_zone_destroy(&zone);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tick_moves_at_most_its_budget_and_one_object),
        cmocka_unit_test(the_automatic_budget_keeps_the_holes_down),
        cmocka_unit_test(memory_is_given_back),
        cmocka_unit_test(only_an_unsealed_object_can_grow),
        cmocka_unit_test(parts_read_back_after_a_move),
        cmocka_unit_test(scattered_free_bytes_are_gathered_at_once),
        cmocka_unit_test(an_unsealed_object_survives_the_gathering),
        cmocka_unit_test(the_check_notices_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
