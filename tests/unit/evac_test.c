#include "allocators/evac.h"
#include "base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { COUNT = 20000, LARGEST_BYTES = 504 };

static ht_handle handles[COUNT];

static void spawn_marked(ht_evac *evac, size_t index, size_t size) {
    size_t *object = ht_evac_spawn(evac, size, &handles[index]);
    assert_non_null(object);
    memset(object, 0xEE, size);
    *object = index;
}

static void expect_marks(const ht_evac *evac, size_t first, size_t end, size_t step) {
    for (size_t index = first; index < end; index += step) {
        assert_int_equal(*(size_t *)ht_evac_get(evac, handles[index]), index);
    }
    assert_null(ht_evac_check(evac));
}

static void populate(ht_evac *evac, ht_random *random) {
    assert_true(ht_evac_create(evac, &(ht_setup){0}));
    for (size_t index = 0; index < COUNT; index++) {
        spawn_marked(evac, index, LARGEST_BYTES - ht_random_below(random, 400));
    }
}

/* Replaces objects at random, with sizes from `largest_bytes` down by `range_bytes`. Returns the
 * most that one tick moved. */
static uint64_t churn_sizes(ht_evac *evac, size_t budget_bytes, ht_random *random,
                            size_t largest_bytes, size_t range_bytes) {
    uint64_t most_bytes = 0;
    for (size_t tick = 0; tick < 200; tick++) {
        const uint64_t before = ht_evac_usage(evac).moved_bytes;
        for (size_t death = 0; death < 200; death++) {
            const size_t index = ht_random_below(random, COUNT);
            ht_evac_kill(evac, handles[index]);
            spawn_marked(evac, index, largest_bytes - ht_random_below(random, range_bytes));
        }
        ht_evac_defragment(evac, budget_bytes);
        most_bytes = ht_max(most_bytes, ht_evac_usage(evac).moved_bytes - before);
    }
    expect_marks(evac, 0, COUNT, 1);
    return most_bytes;
}

/* These newborns are too small for the holes of `populate`. */
static uint64_t churn(ht_evac *evac, size_t budget_bytes, ht_random *random) {
    return churn_sizes(evac, budget_bytes, random, 88, 40);
}

static size_t block_of(const ht_evac *evac, size_t index) {
    return (size_t)((unsigned char *)ht_evac_get(evac, handles[index]) -
                    evac->block_pool.bytes.base) /
           HT_EVAC_BLOCK_BYTES;
}

static void a_tick_moves_at_most_its_budget_and_one_object(void **state) {
    (void)state;
    static const size_t budgets[] = {0, 1, 1000, 50000};
    for (size_t index = 0; index < 4; index++) {
        ht_evac evac;
        ht_random random = {index};
        populate(&evac, &random);
        const size_t budget = budgets[index];
        const uint64_t most_bytes = churn(&evac, budget, &random);
        assert_in_range(most_bytes, (budget + 1) / 2,
                        budget ? budget + LARGEST_BYTES + LARGEST_BYTES / 8 : 0);
        ht_evac_destroy(&evac);
    }
}

static void the_holes_follow_the_slack(void **state) {
    (void)state;
    for (size_t percent = 5; percent <= 45; percent += 20) {
        ht_evac evac;
        ht_random random = {1};
        populate(&evac, &random);
        evac.slack = HT_SHARE_WHOLE / 100 * percent;
        churn(&evac, HT_EVAC_AUTO, &random);
        const ht_usage usage = ht_evac_usage(&evac);
        assert_in_range(100 * usage.hole_bytes / usage.object_bytes, percent - 1, percent + 6);
        ht_evac_destroy(&evac);
    }
}

static void a_steady_state_copies_nothing(void **state) {
    (void)state;
    ht_evac evac;
    ht_random random = {1};
    populate(&evac, &random);
    const uint64_t first_bytes = ht_evac_usage(&evac).footprint_bytes;
    assert_int_equal(churn_sizes(&evac, HT_EVAC_AUTO, &random, LARGEST_BYTES, 400), 0);
    assert_true(ht_evac_usage(&evac).footprint_bytes < first_bytes + first_bytes / 16);
    ht_evac_destroy(&evac);
}

static void a_newborn_fills_a_hole_of_its_class_or_the_next(void **state) {
    (void)state;
    static const size_t cases[][3] = {{100, 104, true},   {100, 96, true},     {100, 88, false},
                                      {100, 105, false},  {1000, 1024, true},  {1000, 961, true},
                                      {1000, 960, false}, {32768, 31000, true}};
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        ht_evac evac;
        assert_true(ht_evac_create(&evac, &(ht_setup){0}));
        spawn_marked(&evac, 0, cases[index][0]);
        const ht_handle dead = handles[0];
        const void *hole = ht_evac_get(&evac, dead);
        ht_evac_kill(&evac, dead);
        spawn_marked(&evac, 0, cases[index][1]);
        assert_int_equal(ht_evac_get(&evac, handles[0]) == hole, cases[index][2]);
        assert_null(ht_evac_get(&evac, dead));
        expect_marks(&evac, 0, 1, 1);
        ht_evac_destroy(&evac);
    }
}

static void holes_that_the_next_tick_fills_are_left_alone(void **state) {
    (void)state;
    ht_evac evac;
    assert_true(ht_evac_create(&evac, &(ht_setup){0}));
    for (size_t tick = 0; tick < 10; tick++) {
        for (size_t index = 0; index < COUNT; index++) {
            if (tick == 0 || index % 4) {
                spawn_marked(&evac, index, 200);
            }
        }
        for (size_t index = 0; index < COUNT; index++) {
            ht_evac_kill(&evac, index % 4 ? handles[index] : 0);
        }
        ht_evac_defragment(&evac, HT_EVAC_AUTO);
    }
    assert_int_equal(ht_evac_usage(&evac).moved_bytes, 0);
    ht_evac_defragment(&evac, HT_EVAC_AUTO);
    assert_int_not_equal(ht_evac_usage(&evac).moved_bytes, 0);
    expect_marks(&evac, 0, COUNT, 4);
    ht_evac_destroy(&evac);
}

static void count_visit(void *object, void *counts) {
    ((unsigned char *)counts)[*(size_t *)object]++;
}

static void count_visits(const ht_span *span, void *counts) {
    ht_span_each(span, count_visit, counts);
}

static void a_sparse_table_yields_each_object_once(void **state) {
    (void)state;
    enum { KEPT = COUNT / 10 };
    ht_evac evac;
    ht_random random = {1};
    populate(&evac, &random);
    ht_evac_kill_many(&evac, COUNT - 2 - KEPT, handles + KEPT + 1);
    for (size_t tick = 0; tick < 200; tick++) {
        static unsigned char counts[COUNT];
        for (size_t change = 0; change < 20; change++) {
            const size_t index = ht_random_below(&random, 50);
            const size_t size = 8 + ht_random_below(&random, change ? 2000 : 200000);
            if (change % 2) {
                assert_non_null(ht_evac_resize(&evac, handles[index], size));
            } else {
                ht_evac_kill(&evac, handles[index]);
                spawn_marked(&evac, index, size);
            }
        }
        ht_evac_defragment(&evac, 20000);
        memset(counts, 0, sizeof counts);
        ht_evac_visit(&evac, count_visits, counts);
        for (size_t index = 0; index < COUNT; index++) {
            assert_int_equal(counts[index], index <= KEPT || index == COUNT - 1);
        }
    }
    assert_true(evac.live < evac.map.slots.used / 4);
    ht_evac_destroy(&evac);
}

static void empty_blocks_come_back_without_a_budget(void **state) {
    (void)state;
    ht_evac evac;
    ht_random random = {1};
    populate(&evac, &random);
    const uint64_t peak_bytes = ht_evac_usage(&evac).footprint_bytes;
    ht_evac_kill_many(&evac, COUNT - 100, handles + 100);
    for (size_t tick = 0; tick < 100; tick++) {
        ht_evac_defragment(&evac, 0);
    }
    expect_marks(&evac, 0, 100, 1);
    assert_true(ht_evac_usage(&evac).footprint_bytes < peak_bytes / 10);
    ht_evac_destroy(&evac);
}

/* Two blocks, of which the first is 100 ticks older. Returns the one that is chosen. */
static uint32_t choose_between(uint32_t old_live_units, uint32_t young_live_units) {
    ht_tally tallies[] = {
        {.live_units = old_live_units, .filled_units = 8000},
        {.live_units = young_live_units, .filled_units = 8000, .filled_tick = 100}};
    ht_occupancy occupancy = {.tallies.base = (unsigned char *)tallies, .tick = 109};
    ht_occupancy_file(&occupancy, 0);
    ht_occupancy_file(&occupancy, 1);
    return ht_occupancy_choose(&occupancy, true);
}

static void blocks_are_chosen_by_emptiness_and_age(void **state) {
    (void)state;
    assert_int_equal(choose_between(6000, 4000), 0);
    assert_int_equal(choose_between(6000, 1000), 1);
    assert_int_equal(choose_between(7900, 7900), HT_NO_BLOCK);
}

static void memory_is_given_back(void **state) {
    (void)state;
    ht_evac evac;
    ht_random random = {1};
    populate(&evac, &random);
    const uint64_t peak_bytes = ht_evac_usage(&evac).footprint_bytes;
    for (size_t index = 0; index < COUNT; index++) {
        ht_evac_kill(&evac, index % 10 ? handles[index] : 0);
    }
    for (size_t tick = 0; tick < 100; tick++) {
        ht_evac_defragment(&evac, HT_EVAC_AUTO);
    }
    expect_marks(&evac, 0, COUNT, 10);
    assert_true(ht_evac_usage(&evac).footprint_bytes < peak_bytes / 5);
    ht_evac_clear(&evac);
    ht_evac_defragment(&evac, 0);
    assert_int_equal(ht_evac_usage(&evac).footprint_bytes, 0);
    ht_evac_destroy(&evac);
}

static void the_handle_table_shrinks_and_old_handles_stay_dead(void **state) {
    (void)state;
    static ht_handle stale_handles[COUNT];
    ht_evac evac;
    ht_random random = {1};
    populate(&evac, &random);
    memcpy(stale_handles, handles, sizeof stale_handles);
    for (size_t index = 0; index < COUNT; index++) {
        ht_evac_kill(&evac, index % 100 == 99 ? 0 : handles[index]);
    }
    for (size_t index = 99; index < COUNT; index += 100) {
        ht_evac_defragment(&evac, HT_EVAC_AUTO);
        ht_evac_kill(&evac, handles[index]);
        spawn_marked(&evac, index, 64);
        assert_null(ht_evac_check(&evac));
    }
    ht_evac_defragment(&evac, HT_EVAC_AUTO);
    assert_true(evac.map.entries.committed_bytes < COUNT * sizeof(ht_handle_entry) / 3);
    for (size_t index = 0; index < COUNT; index++) {
        spawn_marked(&evac, index, 64);
    }
    for (size_t index = 0; index < COUNT; index++) {
        assert_null(ht_evac_get(&evac, stale_handles[index]));
    }
    expect_marks(&evac, 0, COUNT, 1);
    ht_evac_destroy(&evac);
}

static void closed_slots_open_again_before_the_table_grows(void **state) {
    (void)state;
    ht_evac evac;
    ht_random random = {1};
    populate(&evac, &random);
    const size_t slots_before = evac.map.slots.used;
    ht_evac_kill_many(&evac, COUNT - 1, handles);
    ht_evac_defragment(&evac, HT_EVAC_AUTO);
    ht_evac_defragment(&evac, HT_EVAC_AUTO);
    assert_int_not_equal(evac.map.closed_from, 0);
    for (size_t index = 0; index < COUNT - 1; index++) {
        spawn_marked(&evac, index, 8);
    }
    assert_in_range(evac.map.slots.used, COUNT, slots_before);
    expect_marks(&evac, 0, COUNT, 1);
    ht_evac_destroy(&evac);
}

static void an_unsealed_object_keeps_its_parts_as_it_outgrows_a_block(void **state) {
    (void)state;
    ht_evac evac;
    ht_handle handle;
    size_t offsets[100];
    assert_true(ht_evac_create(&evac, &(ht_setup){.alignment = 16}));
    assert_null(ht_evac_alloc(&evac, 8, offsets));
    spawn_marked(&evac, 0, 30000);
    spawn_marked(&evac, 1, 30000);
    assert_non_null(ht_evac_begin(&evac, 3));
    assert_null(ht_evac_spawn(&evac, 8, &handle));
    for (size_t part = 0; part < 100; part++) {
        char *object = ht_evac_alloc(&evac, 2001, &offsets[part]);
        memset(object + offsets[part], (int)part, 2001);
    }
    const char *object = ht_evac_get(&evac, ht_evac_seal(&evac));
    for (size_t part = 0; part < 100; part++) {
        assert_int_equal(offsets[part] % 16, 0);
        assert_int_equal(object[offsets[part]] + object[offsets[part] + 2000], 2 * part);
    }
    assert_non_null(ht_evac_begin(&evac, 8));
    assert_null(ht_evac_alloc(&evac, SIZE_MAX, offsets));
    assert_int_equal(ht_evac_seal(&evac), 0);
    assert_int_equal(evac.live, 3);
    expect_marks(&evac, 0, 2, 1);
    ht_evac_destroy(&evac);
}

static void a_buffer_holds_its_capacity_through_any_churn(void **state) {
    (void)state;
    static const size_t sizes[] = {8, 300, 8192};
    for (size_t kind = 0; kind < 3; kind++) {
        const size_t count = ht_min(COUNT, 16000000 / sizes[kind]);
        ht_setup setup = {.capacity = count, .capacity_bytes = count * sizes[kind]};
        setup.buffer_bytes = ht_evac_buffer_bytes(&setup);
        setup.buffer = memset(malloc(setup.buffer_bytes), 0xA5, setup.buffer_bytes);
        ht_evac evac;
        ht_random random = {kind};
        assert_true(ht_evac_create(&evac, &setup));
        memset(handles, 0, sizeof handles);
        for (size_t step = 0; step < 5 * count; step++) {
            const size_t index = step < count ? step : ht_random_below(&random, count);
            ht_evac_kill(&evac, handles[index]);
            spawn_marked(&evac, index, sizes[kind]);
            if (step % 1000 == 0) {
                ht_evac_defragment(&evac, 100);
            }
        }
        expect_marks(&evac, 0, count, 1);
        ht_evac_destroy(&evac);
        free(setup.buffer);
    }
}

static void a_full_buffer_gives_the_slots_of_holes_to_other_sizes(void **state) {
    (void)state;
    ht_setup setup = {.capacity = 1000, .capacity_bytes = (size_t)1000 * 8192};
    setup.buffer_bytes = ht_evac_buffer_bytes(&setup);
    setup.buffer = malloc(setup.buffer_bytes);
    ht_evac evac;
    ht_random random = {1};
    assert_true(ht_evac_create(&evac, &setup));
    memset(handles, 0, sizeof handles);
    for (size_t step = 0; step < 30000; step++) {
        const size_t index = step < 1000 ? step : ht_random_below(&random, 1000);
        ht_evac_kill(&evac, handles[index]);
        spawn_marked(&evac, index, 8192 - ht_random_below(&random, step % 2 ? 8184 : 500));
    }
    assert_null(ht_evac_spawn(&evac, 8, &handles[1000]));
    expect_marks(&evac, 0, 1000, 1);
    ht_evac_destroy(&evac);
    free(setup.buffer);
}

static void the_check_notices_damage(void **state) {
    (void)state;
    ht_evac evac;
    ht_random random = {1};
    populate(&evac, &random);
    churn(&evac, HT_EVAC_AUTO, &random);
    ht_evac damaged = evac;
    damaged.live_bytes += 8;
    assert_non_null(strstr(ht_evac_check(&damaged), "live bytes"));
    damaged = evac;
    damaged.dead_bytes += 8;
    assert_non_null(strstr(ht_evac_check(&damaged), "dead bytes"));
    damaged = evac;
    damaged.occupancy.busy_queues = 0;
    assert_non_null(strstr(ht_evac_check(&damaged), "queue"));
    damaged = evac;
    damaged.hole_count++;
    assert_non_null(strstr(ht_evac_check(&damaged), "no list"));
    damaged = evac;
    damaged.first_holes[0] = (uint32_t)handles[0];
    assert_non_null(strstr(ht_evac_check(&damaged), "dead object"));
    damaged = evac;
    damaged.block_pool.warm_count++;
    assert_non_null(strstr(ht_evac_check(&damaged), "their counts"));
    ht_occupancy_tally(&evac.occupancy, block_of(&evac, 0))->live_units++;
    assert_non_null(strstr(ht_evac_check(&evac), "tally"));
    ht_block_pool_give(&evac.block_pool, block_of(&evac, 0), 1);
    assert_non_null(strstr(ht_evac_check(&evac), "free block"));
    ht_evac_destroy(&evac);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tick_moves_at_most_its_budget_and_one_object),
        cmocka_unit_test(the_holes_follow_the_slack),
        cmocka_unit_test(a_steady_state_copies_nothing),
        cmocka_unit_test(a_newborn_fills_a_hole_of_its_class_or_the_next),
        cmocka_unit_test(holes_that_the_next_tick_fills_are_left_alone),
        cmocka_unit_test(a_sparse_table_yields_each_object_once),
        cmocka_unit_test(empty_blocks_come_back_without_a_budget),
        cmocka_unit_test(a_full_buffer_gives_the_slots_of_holes_to_other_sizes),
        cmocka_unit_test(blocks_are_chosen_by_emptiness_and_age),
        cmocka_unit_test(memory_is_given_back),
        cmocka_unit_test(the_handle_table_shrinks_and_old_handles_stay_dead),
        cmocka_unit_test(closed_slots_open_again_before_the_table_grows),
        cmocka_unit_test(an_unsealed_object_keeps_its_parts_as_it_outgrows_a_block),
        cmocka_unit_test(a_buffer_holds_its_capacity_through_any_churn),
        cmocka_unit_test(the_check_notices_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
