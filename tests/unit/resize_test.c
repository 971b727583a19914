#include "allocators/backends/registry.h"
#include "allocators/backends/router.h"
#include "allocators/evac.h"
#include "allocators/zone.h"
#include "base/random.h"
#include "tests/unit/presets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { MIB = 1024 * 1024, STEP_BYTES = 1000, MOST_BUFFERS = 3, OTHER_BYTES = 200 };

static const char *const strategies[] = {"fixed", "pool", "dense", "append", "zone", "evac"};

static ht_instance open_table(const char *name, size_t other_count) {
    const ht_backend *backend = ht_builtin_named(name)->backend;
    static ht_value options[HT_OPTIONS_MAX];
    size_t peaks[HT_CLASS_COUNT];
    for (size_t lane = 0; lane < HT_CLASS_COUNT; lane++) {
        peaks[lane] = MOST_BUFFERS + (lane == ht_size_class(OTHER_BYTES) ? other_count : 0);
    }
    assert_true(ht_presets_of(backend, options));
    const ht_table_config config = {.struct_size = sizeof config,
                                    .name = "growing",
                                    .max_size = 64 * MIB,
                                    .alignment = 16,
                                    .options = options};
    ht_instance table;
    assert_true(ht_instance_open(&table, backend, &config, peaks));
    return table;
}

static ht_handle spawn(const ht_instance *table, size_t size) {
    ht_handle handle;
    void *object;
    assert_int_equal(table->calls->spawn(table->table, 1, &size, &handle, &object), 1);
    return handle;
}

static unsigned char *get(const ht_instance *table, ht_handle handle) {
    void *object;
    table->calls->resolve(table->table, 1, &handle, &object);
    return object;
}

/* Grows a buffer as a replay does. Returns the bytes that it had to copy itself. */
static size_t grow(const ht_instance *table, ht_handle *handle, size_t size) {
    if (table->calls->resize(table->table, *handle, size, size + STEP_BYTES)) {
        return 0;
    }
    const ht_handle old = *handle;
    *handle = spawn(table, size + STEP_BYTES);
    memcpy(get(table, *handle), get(table, old), size);
    table->calls->kill(table->table, 1, &old);
    return size;
}

/* Grows `count` buffers in turn to `final_bytes` each, and returns the bytes moved. */
static uint64_t grow_buffers(const char *name, size_t count, size_t final_bytes, bool has_others) {
    const size_t steps = final_bytes / STEP_BYTES;
    const ht_instance table = open_table(name, steps);
    ht_handle handles[MOST_BUFFERS];
    uint64_t copied_bytes = 0;
    for (size_t buffer = 0; buffer < count; buffer++) {
        handles[buffer] = spawn(&table, 1);
    }
    for (size_t step = 0; step < steps; step++) {
        for (size_t buffer = 0; buffer < count; buffer++) {
            copied_bytes += grow(&table, &handles[buffer], 1 + step * STEP_BYTES);
            get(&table, handles[buffer])[(step + 1) * STEP_BYTES] = (unsigned char)(step + buffer);
        }
        if (has_others) {
            spawn(&table, OTHER_BYTES);
        }
        if (step % 16 == 0 && table.calls->maintain) {
            table.calls->maintain(table.table);
        }
        const ht_usage usage = ht_instance_usage(&table);
        assert_in_range(usage.object_bytes, count * (step + 1) * STEP_BYTES, usage.footprint_bytes);
        assert_in_range(usage.moved_bytes, copied_bytes, 8 * count * final_bytes);
    }
    for (size_t step = 0; step < steps * count; step++) {
        assert_int_equal(get(&table, handles[step % count])[(step / count + 1) * STEP_BYTES],
                         (unsigned char)(step / count + step % count));
    }
    assert_null(table.calls->check(table.table));
    const uint64_t moved_bytes = ht_instance_usage(&table).moved_bytes;
    table.calls->close(table.table);
    return moved_bytes;
}

/* What is left is the climb through the size classes, up to 256 KiB. */
static void a_lone_buffer_grows_without_being_copied(void **state) {
    (void)state;
    for (size_t index = 0; index < sizeof strategies / sizeof *strategies; index++) {
        assert_in_range(grow_buffers(strategies[index], 1, 16 * MIB, false), 0, 2 * MIB);
    }
}

static void buffers_among_other_objects_are_copied_a_few_times_at_most(void **state) {
    (void)state;
    for (size_t index = 0; index < sizeof strategies / sizeof *strategies; index++) {
        for (size_t count = 1; count <= MOST_BUFFERS; count++) {
            assert_int_not_equal(grow_buffers(strategies[index], count, 4 * MIB, true), 0);
        }
    }
}

static void a_copy_made_to_resize_is_counted(void **state) {
    (void)state;
    for (size_t index = 0; index < sizeof strategies / sizeof *strategies; index++) {
        const ht_instance table = open_table(strategies[index], 1);
        ht_handle handle = spawn(&table, 1024);
        spawn(&table, OTHER_BYTES);
        const unsigned char *before = get(&table, handle);
        grow(&table, &handle, 1024);
        assert_ptr_not_equal(get(&table, handle), before);
        /* A zone copies its header too, and the rounding after the object. */
        assert_in_range(ht_instance_usage(&table).moved_bytes, 1024, 1024 + 16);
        table.calls->close(table.table);
    }
}

static void shrinking_a_large_buffer_copies_nothing_and_frees_its_tail(void **state) {
    (void)state;
    for (size_t index = 0; index < sizeof strategies / sizeof *strategies; index++) {
        const ht_instance table = open_table(strategies[index], 0);
        const ht_handle handle = spawn(&table, 8 * MIB);
        const unsigned char *before = get(&table, handle);
        assert_ptr_equal(table.calls->resize(table.table, handle, 8 * MIB, MIB), before);
        assert_in_range(ht_instance_usage(&table).object_bytes, MIB, MIB + 16);
        assert_int_equal(ht_instance_usage(&table).moved_bytes, 0);
        table.calls->close(table.table);
    }
}

static unsigned char memory[4 * MIB];

static void a_lone_buffer_can_fill_a_table_in_the_callers_memory(void **state) {
    (void)state;
    const ht_setup setup = {
        .capacity = 1, .capacity_bytes = 2 * MIB, .buffer = memory, .buffer_bytes = sizeof memory};
    ht_handle handle = 0;
    ht_zone zone;
    ht_evac evac;
    assert_true(ht_zone_create(&zone, &setup) && ht_zone_spawn(&zone, 1, &handle));
    for (size_t size = 4096; size <= 2 * MIB; size += 4096) {
        assert_non_null(ht_zone_resize(&zone, handle, size));
    }
    assert_true(ht_evac_create(&evac, &setup) && ht_evac_spawn(&evac, 1, &handle));
    for (size_t size = 4096; size <= 2 * MIB; size += 4096) {
        assert_non_null(ht_evac_resize(&evac, handle, size));
    }
    assert_null(ht_evac_check(&evac));
}

/* A small budget keeps a sweep under way, so that resizes meet holes, the gap and the top. */
static void random_resizes_keep_a_zone_whole(void **state) {
    (void)state;
    enum { COUNT = 12, LARGEST_BYTES = 400 };
    for (size_t is_limited = 0; is_limited < 2; is_limited++) {
        ht_zone zone;
        ht_random random = {is_limited};
        ht_handle handles[COUNT] = {0};
        size_t sizes[COUNT] = {0};
        const ht_setup setup = {.capacity_bytes = is_limited * COUNT * LARGEST_BYTES};
        assert_true(ht_zone_create(&zone, &setup));
        for (size_t step = 0; step < 100000; step++) {
            const size_t index = ht_random_below(&random, COUNT);
            const size_t size = 1 + ht_random_below(&random, LARGEST_BYTES);
            unsigned char *object = ht_zone_resize(&zone, handles[index], size);
            if (object) {
                assert_int_equal(object[0], index);
                assert_int_equal(object[ht_min(size, sizes[index]) - 1], index);
            } else {
                object = ht_zone_spawn(&zone, size, &handles[index]);
            }
            memset(object, (int)index, size);
            sizes[index] = size;
            ht_zone_kill(&zone, step % 5 ? 0 : handles[ht_random_below(&random, COUNT)]);
            ht_zone_defragment(&zone, ht_random_below(&random, 3) * 150);
            assert_null(ht_zone_check(&zone));
        }
        ht_zone_destroy(&zone);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_buffer_grows_without_being_copied),
        cmocka_unit_test(buffers_among_other_objects_are_copied_a_few_times_at_most),
        cmocka_unit_test(a_copy_made_to_resize_is_counted),
        cmocka_unit_test(shrinking_a_large_buffer_copies_nothing_and_frees_its_tail),
        cmocka_unit_test(a_lone_buffer_can_fill_a_table_in_the_callers_memory),
        cmocka_unit_test(random_resizes_keep_a_zone_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
