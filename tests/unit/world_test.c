/* The rules of a tick, and each policy on a case small enough to work out by hand. */
#include "tests/unit/test_world.h"
#include "workloads/world/snapshot.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define LIMITED(policy) "size = 8\n[table entities]\ncapacity = 4\non_full = " policy "\n"

/* A churn object starts with its seed: here, its id. */
static void queue_births(test_world *set, size_t count) {
    ht_table *table = &set->world.tables[0];
    while (count--) {
        const uint64_t id = table->next_id;
        memcpy(ht_table_birth(table, 8), &id, sizeof id);
    }
}

static ht_tick_counts commit_births(test_world *set, size_t count) {
    queue_births(set, count);
    return test_world_commit(set);
}

static void note_object(void *object, void *ids) {
    *(uint64_t *)ids |= (uint64_t)1 << *(uint64_t *)object;
}

static void note_span(const ht_span *span, void *ids) {
    ht_span_each(span, note_object, ids);
}

/* Bit n says that a system would see object n. */
static uint64_t visible(const test_world *set) {
    uint64_t ids = 0;
    set->world.tables[0].instance.calls->visit(set->world.tables[0].instance.table, note_span,
                                               &ids);
    return ids;
}

static void changes_wait_for_the_boundary(void **state) {
    (void)state;
    test_world *set = test_world_open("size = 8", "dense");
    ht_table *table = &set->world.tables[0];
    commit_births(set, 3);
    const ht_handle held = ht_table_handle(table, 1);
    assert_true(ht_table_queue_death(table, 1));
    assert_false(ht_table_queue_death(table, 1));
    queue_births(set, 1);
    assert_int_equal(visible(set), 0x7);
    assert_non_null(test_world_object(set, 0, held));

    assert_int_equal(test_world_commit(set).deaths, 1);
    assert_int_equal(visible(set), 0xD);
    assert_null(test_world_object(set, 0, held));
    assert_false(ht_table_queue_death(table, 1));
    test_world_close(set);
}

static void deaths_come_first_and_in_id_order(void **state) {
    (void)state;
    test_world *set = test_world_open(LIMITED("fail"), "pool");
    ht_table *table = &set->world.tables[0];
    commit_births(set, 4);
    const void *place_of_0 = test_world_object(set, 0, ht_table_handle(table, 0));
    const void *place_of_2 = test_world_object(set, 0, ht_table_handle(table, 2));
    ht_table_queue_death(table, 2);
    ht_table_queue_death(table, 0);
    assert_int_equal(commit_births(set, 2).births, 2);
    /* 0 was freed before 2, so the pool's stack gives back 2's slot first. */
    assert_ptr_equal(test_world_object(set, 0, ht_table_handle(table, 4)), place_of_2);
    assert_ptr_equal(test_world_object(set, 0, ht_table_handle(table, 5)), place_of_0);
    test_world_close(set);
}

static void victims_are_the_oldest_or_the_newest(void **state) {
    (void)state;
    test_world *set = test_world_open("size = 8", "zone");
    commit_births(set, 8);
    ht_table_queue_deaths(&set->world, &set->world.tables[0], HT_OLDEST, 2);
    ht_table_queue_deaths(&set->world, &set->world.tables[0], HT_NEWEST, 3);
    test_world_commit(set);
    assert_int_equal(visible(set), 0x1C);
    ht_table_queue_deaths(&set->world, &set->world.tables[0], HT_RANDOM, 100);
    assert_int_equal(test_world_commit(set).deaths, 3);
    test_world_close(set);
}

static void grow_doubles(void **state) {
    (void)state;
    test_world *set = test_world_open(LIMITED("grow"), "pool");
    assert_int_equal(commit_births(set, 4).growths, 0);
    assert_int_equal(commit_births(set, 5).growths, 2); /* 4 to 8 at the 5th, to 16 at the 9th */
    assert_int_equal(visible(set), 0x1FF);
    test_world_close(set);
}

static void drop_refuses_the_newcomers(void **state) {
    (void)state;
    test_world *set = test_world_open(LIMITED("drop"), "pool");
    assert_int_equal(commit_births(set, 6).dropped, 2);
    ht_table_queue_death(&set->world.tables[0], 0);
    const ht_tick_counts counts = commit_births(set, 3);
    assert_int_equal(counts.births, 1);
    assert_int_equal(counts.dropped, 2);
    assert_int_equal(visible(set), 0x4E); /* 1, 2, 3 and 6 */
    test_world_close(set);
}

static void evict_takes_the_oldest_even_among_newborns(void **state) {
    (void)state;
    test_world *set = test_world_open(LIMITED("evict"), "append");
    commit_births(set, 3);
    assert_int_equal(commit_births(set, 2).evicted, 1);
    assert_int_equal(visible(set), 0x1E);
    assert_int_equal(commit_births(set, 9).evicted, 9);
    assert_int_equal(visible(set), 0x3C00); /* 10 to 13 */
    test_world_close(set);
}

static void evict_can_take_the_least_recently_used(void **state) {
    (void)state;
    test_world *set = test_world_open(LIMITED("evict") "victim = lru", "malloc");
    ht_object_index *object_index = &set->world.tables[0].object_index;
    commit_births(set, 4);
    ht_index_touch(object_index, ht_index_find(object_index, 0));
    assert_int_equal(commit_births(set, 2).evicted, 2);
    assert_int_equal(visible(set), 0x39); /* 0, 3, 4 and 5 */
    test_world_close(set);
}

static void a_byte_limit_evicts_until_there_is_room_and_drops_what_never_fits(void **state) {
    (void)state;
    test_world *set = test_world_open("size = uniform 8 64\n[table entities]\ncapacity_bytes = 40\n"
                                      "on_full = evict\nvictim = random",
                                      "zone");
    commit_births(set, 5);
    ht_table_birth(&set->world.tables[0], 20);
    ht_table_birth(&set->world.tables[0], 41);
    const ht_tick_counts counts = test_world_commit(set);
    assert_int_equal(counts.evicted, 3);
    assert_int_equal(counts.dropped, 1);
    assert_int_equal(set->world.tables[0].object_index.live_bytes, 2 * 8 + 20);
    test_world_close(set);
}

static void snapshot_keeps_every_entry(void **state) {
    (void)state;
    test_world *set = test_world_open(LIMITED("snapshot"), "pool");
    commit_births(set, 3);
    const ht_tick_counts counts = commit_births(set, 7);
    assert_int_equal(counts.snapshots, 2);
    assert_int_equal(counts.deaths, 8);
    assert_int_equal(visible(set), 0x300);
    for (uint64_t id = 0, found = 0; id < 8; id++) {
        assert_true(ht_snapshot_read(&set->world, &set->world.tables[0], id, &found));
        assert_int_equal(found, id);
    }
    test_world_close(set);
}

static void fail_ends_the_case(void **state) {
    (void)state;
    test_world *set = test_world_open(LIMITED("fail"), "pool");
    commit_births(set, 4);
    assert_int_equal(set->world.fault, HT_NO_FAULT);
    commit_births(set, 1);
    assert_int_equal(set->world.fault, HT_FAULT_FULL);
    test_world_close(set);
}

static void a_tenth_of_the_held_handles_are_stale(void **state) {
    (void)state;
    test_world *set = test_world_open("live = 500", "dense");
    test_world_tick(set);
    assert_int_equal(test_world_tick(set).stale_lookups, 0); /* nobody has died yet */
    assert_int_equal(test_world_tick(set).stale_lookups, 100);
    test_world_close(set);
}

static void founders_come_from_the_steady_state_of_the_lifetimes(void **state) {
    (void)state;
    test_world *set =
        test_world_open("live = 9900\nvictims = lifetimes\nlifetimes = 90% 10, 10% 900\n"
                        "update = no\nlookups = 0",
                        "model");
    for (int tick = 0; tick <= 30; tick++) {
        test_world_tick(set);
    }
    /* The 900 short-lived founders are gone, and 10 of the long-lived in each tick. */
    size_t founders = 0;
    for (uint64_t id = 0; id < 9900; id++) {
        founders += ht_table_handle(&set->world.tables[0], id) != 0;
    }
    assert_in_range(founders, 8600, 8800);
    test_world_close(set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_wait_for_the_boundary),
        cmocka_unit_test(deaths_come_first_and_in_id_order),
        cmocka_unit_test(victims_are_the_oldest_or_the_newest),
        cmocka_unit_test(grow_doubles),
        cmocka_unit_test(drop_refuses_the_newcomers),
        cmocka_unit_test(evict_takes_the_oldest_even_among_newborns),
        cmocka_unit_test(evict_can_take_the_least_recently_used),
        cmocka_unit_test(a_byte_limit_evicts_until_there_is_room_and_drops_what_never_fits),
        cmocka_unit_test(snapshot_keeps_every_entry),
        cmocka_unit_test(fail_ends_the_case),
        cmocka_unit_test(a_tenth_of_the_held_handles_are_stale),
        cmocka_unit_test(founders_come_from_the_steady_state_of_the_lifetimes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
