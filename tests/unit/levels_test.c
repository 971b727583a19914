#include "allocators/backends/registry.h"
#include "tests/unit/test_world.h"
#include "workloads/levels/entity.h"
#include "workloads/world/systems.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The tables of the entities. Each zone's static table follows its own. */
enum { SHARED = 0, EAST = 2, WEST = 4, MOST_ENTITIES = 1000 };

static const char two_zones[] =
    "workload = levels\nstay = 10\n"
    "[zone shared]\ntextures = 4KiB\nentities = 8KiB\n"
    "[zone east]\nmodels = 300KiB\nentities = 64KiB\noverlays = shared\n"
    "[zone west]\nentities = 64KiB\noverlays = shared\n"
    "[load first]\nzones = east\n[load second]\nzones = west\n";

static void run_to_the_end_of(test_world *set, uint64_t tick) {
    while (set->world.tick <= tick) {
        test_world_tick(set);
    }
}

static size_t live_in(const test_world *set, size_t table) {
    return ht_index_count(&set->world.tables[table].object_index);
}

static const ht_object_info *entry_of(const test_world *set, size_t table, size_t position) {
    const ht_object_index *object_index = &set->world.tables[table].object_index;
    return ht_index_info(object_index, ht_index_at(object_index, position));
}

static void expect_stale_for_ever(const char *backend) {
    test_world *set = test_world_open(two_zones, backend);
    ht_handle handles[MOST_ENTITIES];
    run_to_the_end_of(set, 9);
    const size_t count = live_in(set, EAST);
    const ht_handle image = entry_of(set, EAST + 1, 0)->handle;
    const ht_handle overlay = entry_of(set, SHARED + 1, 0)->handle;
    assert_in_range(count, 100, MOST_ENTITIES);
    for (size_t index = 0; index < count; index++) {
        handles[index] = entry_of(set, EAST, index)->handle;
    }
    for (uint64_t tick = 10; tick < 45; tick++) {
        run_to_the_end_of(set, tick);
        assert_int_equal(live_in(set, EAST) > 0, (tick > 20 && tick < 30) || tick > 40);
        for (size_t index = 0; index < count; index++) {
            assert_null(test_world_object(set, EAST, handles[index]));
        }
        assert_null(test_world_object(set, EAST + 1, image));
        assert_non_null(test_world_object(set, SHARED + 1, overlay));
    }
    test_world_close(set);
}

static void handles_into_an_unloaded_zone_stay_null_and_overlays_stay_loaded(void **state) {
    (void)state;
    for (const ht_builtin *builtin = ht_builtins; builtin->backend; builtin++) {
        if (!(builtin->backend->flags & HT_NEVER_GROWS)) {
            expect_stale_for_ever(builtin->backend->name);
        }
    }
}

static void expect_whole(const ht_entity *entity, const ht_object_info *entry) {
    const unsigned char *start = (const unsigned char *)entity;
    unsigned char script[2048];
    assert_int_equal(entity->id, entry->id);
    assert_int_equal(ht_entity_bytes(entity->gate_count, entity->script_bytes), entry->size);
    for (uint32_t number = 0; number < entity->gate_count; number++) {
        const ht_gate gate = ht_gate_for(entity->id, number);
        assert_memory_equal(start + entity->gates_offset + number * sizeof gate, &gate,
                            sizeof gate);
    }
    ht_fill(script, entity->script_bytes, entity->id);
    assert_memory_equal(start + entity->script_offset, script, entity->script_bytes);
}

static void parts_read_back_whole_after_a_move(void **state) {
    (void)state;
    test_world *set = test_world_open(two_zones, "zone");
    const void *first_places[MOST_ENTITIES] = {0};
    size_t moved_races = 0;
    run_to_the_end_of(set, 0);
    for (size_t index = 0; index < live_in(set, EAST); index++) {
        first_places[index] =
            test_world_object(set, EAST, ht_table_handle(&set->world.tables[EAST], index));
    }
    run_to_the_end_of(set, 9);
    for (size_t index = 0; index < live_in(set, EAST); index++) {
        const ht_object_info *entry = entry_of(set, EAST, index);
        const ht_entity *entity = test_world_object(set, EAST, entry->handle);
        expect_whole(entity, entry);
        moved_races +=
            entity->gate_count && first_places[entry->id] && first_places[entry->id] != entity;
    }
    assert_true(moved_races > 10);
    test_world_close(set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handles_into_an_unloaded_zone_stay_null_and_overlays_stay_loaded),
        cmocka_unit_test(parts_read_back_whole_after_a_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
