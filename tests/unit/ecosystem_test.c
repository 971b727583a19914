#include "tests/unit/test_world.h"
#include "workloads/event_log.h"
#include "workloads/world/snapshot.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { CREATURES = 0, BORN = 4, DEAD = 5 };

static size_t population(const test_world *set) {
    return ht_index_count(&set->world.tables[CREATURES].object_index);
}

/* It must swing twofold, and turn over half a percent a tick, without dying out. */
static void expect_a_lively_world(size_t live, int seed, size_t ticks) {
    const ht_str96 text =
        ht_str96_format("workload = ecosystem\nlive = %zu\nseed = %d\n", live, seed);
    test_world *set = test_world_open(text.text, "dense");
    size_t least = SIZE_MAX;
    size_t most = 0;
    size_t creature_ticks = 0;
    for (size_t tick = 0; tick <= ticks; tick++) {
        test_world_tick(set);
        least = population(set) < least ? population(set) : least;
        most = population(set) > most ? population(set) : most;
        creature_ticks += population(set);
    }
    const uint64_t deaths = set->world.tables[CREATURES].death_count;
    assert_true(least >= live / 10);
    assert_true(most >= 2 * least);
    assert_true(deaths * 200 >= creature_ticks);
    assert_in_range(creature_ticks / ticks, live * 3 / 4, live * 5 / 4);
    test_world_close(set);
}

static void a_hundred_creatures_survive_ten_thousand_ticks(void **state) {
    (void)state;
    for (int seed = 1; seed <= 5; seed++) {
        expect_a_lively_world(100, seed, 10000);
    }
}

static void a_larger_world_behaves_alike(void **state) {
    (void)state;
    expect_a_lively_world(5000, 1, 1000);
}

static bool read_event(ht_world *world, const ht_table *log, uint64_t position, ht_event *event) {
    if (position < log->archived_count) {
        return ht_snapshot_read(world, log, position, event);
    }
    const ht_handle handle = ht_table_handle(log, position);
    void *object = NULL;
    log->instance.calls->resolve(log->instance.table, 1, &handle, &object);
    if (object) {
        *event = *(const ht_event *)object;
    }
    return object != NULL;
}

static void replay(test_world *set, size_t log, bool *is_alive, bool becomes) {
    const ht_table *table = &set->world.tables[log];
    assert_true(table->archived_count > 0);
    assert_true(table->archived_count < table->next_id);
    for (uint64_t position = 0; position < table->next_id; position++) {
        ht_event event = {0};
        assert_true(read_event(&set->world, table, position, &event));
        assert_int_not_equal(is_alive[event.entity], becomes);
        is_alive[event.entity] = becomes;
    }
}

static void replaying_born_and_dead_across_snapshots_gives_the_living(void **state) {
    (void)state;
    test_world *set =
        test_world_open("workload = ecosystem\nlive = 500\n[table born]\ncapacity = 300\n"
                        "[table dead]\ncapacity = 70\n",
                        "append");
    for (int tick = 0; tick <= 600; tick++) {
        test_world_tick(set);
    }
    const ht_table *creatures = &set->world.tables[CREATURES];
    bool *is_alive = ht_allocate(creatures->next_id, sizeof *is_alive);
    replay(set, BORN, is_alive, true);
    replay(set, DEAD, is_alive, false);
    for (uint64_t id = 0; id < creatures->next_id; id++) {
        assert_int_equal(test_world_object(set, CREATURES, ht_table_handle(creatures, id)) != NULL,
                         is_alive[id]);
    }
    free(is_alive);
    test_world_close(set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_creatures_survive_ten_thousand_ticks),
        cmocka_unit_test(a_larger_world_behaves_alike),
        cmocka_unit_test(replaying_born_and_dead_across_snapshots_gives_the_living),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
