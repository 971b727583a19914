#include "allocators/columns.h"
#include "base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { FIELDS = 5, MOST_LIVE = 3000, BATCH = 700, STRATEGIES = HT_COMPACTABLE_COLUMNS + 1 };

/* The first is wide, so that a pool of this many objects has several segments. */
static const size_t sizes[FIELDS] = {600, 4, 12, 1, 64};

typedef struct {
    ht_columns columns;
    ht_handle handles[MOST_LIVE];
    size_t live;
    size_t visited;
} subject;

static subject table;

static unsigned char mark(ht_handle handle, size_t field) {
    return (unsigned char)ht_scramble(handle * FIELDS + field);
}

static void spawn(size_t count) {
    void *firsts[MOST_LIVE];
    ht_handle *born = table.handles + table.live;
    assert_int_equal(ht_columns_spawn_many(&table.columns, count, born, firsts), count);
    for (size_t index = 0; index < count; index++) {
        for (size_t field = 0; field < FIELDS; field++) {
            void *place = ht_columns_get(&table.columns, born[index], field);
            assert_int_equal((uintptr_t)place % (sizes[field] & -sizes[field]), 0);
            memset(place, mark(born[index], field), sizes[field]);
        }
        memcpy(firsts[index], &born[index], sizeof(ht_handle));
    }
    table.live += count;
}

/* Each victim is named twice. */
static void kill_some(size_t count, ht_random *random) {
    ht_handle victims[2 * BATCH] = {0};
    for (size_t index = 0; index < count; index++) {
        ht_handle *victim = &table.handles[ht_random_below(random, table.live)];
        victims[index] = victims[count + index] = *victim;
        *victim = table.handles[--table.live];
    }
    ht_columns_kill_many(&table.columns, 2 * count, victims);
    void *second[BATCH];
    void *last[BATCH];
    void **const places[FIELDS] = {NULL, second, NULL, NULL, last};
    ht_columns_get_many(&table.columns, count, victims, places);
    for (size_t index = 0; index < count; index++) {
        assert_true(!second[index] && !last[index]);
    }
}

static void verify_row(size_t row, void *context) {
    const ht_column_span *span = context;
    ht_handle handle = 0;
    memcpy(&handle, (char *)span->columns[0] + row * sizes[0], sizeof handle);
    void *found[FIELDS];
    void **const places[FIELDS] = {NULL, &found[1], &found[2], &found[3], &found[4]};
    ht_columns_get_many(&table.columns, 1, &handle, places);
    for (size_t field = 1; field < FIELDS; field++) {
        const unsigned char *place = (unsigned char *)span->columns[field] + row * sizes[field];
        assert_ptr_equal(place, found[field]);
        assert_int_equal(place[0], mark(handle, field));
        assert_int_equal(place[sizes[field] - 1], mark(handle, field));
    }
    table.visited++;
}

static void verify_span(const ht_column_span *span, void *context) {
    (void)context;
    ht_column_span_each(span, verify_row, (void *)span);
}

static void verify(void) {
    table.visited = 0;
    ht_columns_visit(&table.columns, verify_span, NULL);
    assert_int_equal(table.visited, table.live);
    assert_null(ht_columns_check(&table.columns));
    const ht_usage usage = ht_columns_usage(&table.columns);
    assert_int_equal(usage.object_bytes, table.live * 681);
    assert_in_range(usage.spare_bytes, 0, usage.footprint_bytes - usage.object_bytes);
}

static ht_column_setup setup_for(int strategy) {
    return (ht_column_setup){strategy, FIELDS, sizes, {.capacity = MOST_LIVE}};
}

static void columns_stay_in_step(void **state) {
    (void)state;
    for (int strategy = 0; strategy < STRATEGIES; strategy++) {
        const ht_column_setup setup = setup_for(strategy);
        ht_random random = ht_random_for(1, 0, 0);
        table.live = 0;
        assert_true(ht_columns_create(&table.columns, &setup));
        for (int round = 0; round < 30; round++) {
            spawn(ht_random_below(&random, MOST_LIVE - table.live + 1));
            kill_some(ht_random_below(&random, ht_min(table.live, BATCH) + 1), &random);
            verify();
            ht_columns_compact(&table.columns);
            if (round == 20) {
                ht_columns_clear(&table.columns);
                table.live = 0;
            }
            ht_columns_trim(&table.columns);
            verify();
        }
        ht_columns_clear(&table.columns);
        ht_columns_trim(&table.columns);
        assert_true((ht_columns_usage(&table.columns).spare_bytes > 0) ==
                    (strategy == HT_FIXED_COLUMNS));
        ht_columns_destroy(&table.columns);
    }
}

static void columns_fill_a_buffer_and_stop(void **state) {
    (void)state;
    for (int strategy = 0; strategy < STRATEGIES; strategy++) {
        ht_column_setup setup = setup_for(strategy);
        const size_t bytes = ht_columns_buffer_bytes(&setup);
        unsigned char *memory = memset(malloc(bytes + 1), 0xA5, bytes + 1);
        setup.table.buffer = memory + 1;
        setup.table.buffer_bytes = bytes - 1;
        assert_false(ht_columns_create(&table.columns, &setup));
        setup.table.buffer_bytes = bytes;
        assert_true(ht_columns_create(&table.columns, &setup));
        table.live = 0;
        spawn(MOST_LIVE);
        assert_null(ht_columns_spawn(&table.columns, &(ht_handle){0}));
        ht_columns_kill(&table.columns, table.handles[--table.live]);
        ht_columns_compact(&table.columns);
        if (strategy != HT_APPEND_COLUMNS) {
            spawn(1);
        }
        verify();
        ht_columns_destroy(&table.columns);
        free(memory);
    }
}

static void a_pools_fields_never_move(void **state) {
    (void)state;
    const ht_column_setup setup = setup_for(HT_POOL_COLUMNS);
    table.live = 0;
    assert_true(ht_columns_create(&table.columns, &setup));
    spawn(1);
    const void *place = ht_columns_get(&table.columns, table.handles[0], 4);
    spawn(MOST_LIVE - 1);
    assert_ptr_equal(ht_columns_get(&table.columns, table.handles[0], 4), place);
    ht_columns_destroy(&table.columns);
}

static void bad_fields_are_refused(void **state) {
    (void)state;
    const size_t empty[] = {4, 0};
    const ht_column_setup setups[] = {{HT_DENSE_COLUMNS, 0, sizes},
                                      {HT_DENSE_COLUMNS, HT_FIELDS_MAX + 1, sizes},
                                      {HT_DENSE_COLUMNS, 2, empty}};
    for (size_t index = 0; index < 3; index++) {
        assert_false(ht_columns_create(&table.columns, &setups[index]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_stay_in_step), cmocka_unit_test(columns_fill_a_buffer_and_stop),
        cmocka_unit_test(a_pools_fields_never_move), cmocka_unit_test(bad_fields_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
