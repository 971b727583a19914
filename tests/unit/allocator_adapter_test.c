/* The handle table must keep any address, however far from the others or however aligned. */
#include "allocators/backends/allocator_adapter.h"
#include "base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { OBJECTS = 300, STEPS = 20000 };

/* The table never reads an object, so these addresses need not be mapped. */
static uintptr_t next_address;
static uintptr_t freed_sum;

static void *give(void *state, size_t size, size_t alignment) {
    (void)state, (void)size, (void)alignment;
    return (void *)next_address; /* NOLINT(performance-no-int-to-ptr) */
}

static void *move(void *state, void *object, size_t old_size, size_t size, size_t alignment) {
    (void)old_size;
    freed_sum += (uintptr_t)object;
    return give(state, size, alignment);
}

static void take(void *state, void *object, size_t size) {
    (void)state, (void)size;
    freed_sum += (uintptr_t)object;
}

static void add_span(const ht_span *span, void *sum) {
    for (size_t index = 0; index < span->count; index++) {
        *(uintptr_t *)sum += (uintptr_t)span->pointers[index];
    }
}

static const ht_allocator allocator = {.allocate = give, .free = take, .resize = move};
static const ht_table_config config = {.min_size = 8, .max_size = 8, .alignment = 1};
static const uintptr_t first_address = (uintptr_t)1 << 44;

static void any_address_comes_back(void **state) {
    (void)state;
    const intptr_t edge = (intptr_t)8 << 30;
    const intptr_t offsets[] = {0, 8, 3, -edge, -edge - 8, edge - 8, edge, edge * 4096};
    ht_allocator_adapter *adapter = ht_adapter_open(&allocator, &config, false);
    ht_handle handles[OBJECTS] = {0};
    uintptr_t addresses[OBJECTS] = {0};
    uintptr_t given_sum = 0;
    freed_sum = 0;
    for (uint64_t step = 0; step < STEPS; step++) {
        const uint64_t dice = ht_scramble(step + 1);
        const size_t which = dice % OBJECTS;
        void *object = NULL;
        next_address = first_address + (uintptr_t)offsets[step ? (dice >> 20) % 8 : 0];
        if (!addresses[which]) {
            assert_int_equal(ht_adapter_spawn(adapter, 1, &(size_t){8}, &handles[which], &object),
                             1);
        } else if (dice >> 63) {
            assert_non_null(ht_adapter_resize(adapter, handles[which], 8, 8));
        } else {
            ht_adapter_kill(adapter, 1, &handles[which]);
            next_address = 0;
        }
        addresses[which] = next_address;
        given_sum += next_address;
        const size_t other = (dice >> 32) % OBJECTS;
        uintptr_t live_sum = 0;
        ht_adapter_resolve(adapter, 1, &handles[other], &object);
        ht_adapter_visit(adapter, add_span, &live_sum);
        assert_int_equal((uintptr_t)object, addresses[other]);
        assert_int_equal(live_sum, given_sum - freed_sum);
        assert_null(ht_adapter_check(adapter));
    }
    ht_adapter_close(adapter);
    assert_int_equal(freed_sum, given_sum);
}

static void an_object_costs_under_nine_bytes(void **state) {
    (void)state;
    enum { MANY = 200000 };
    ht_allocator_adapter *adapter = ht_adapter_open(&allocator, &config, false);
    for (size_t index = 0; index < MANY; index++) {
        next_address = first_address + 8 * index;
        ht_adapter_spawn(adapter, 1, &(size_t){8}, &(ht_handle){0}, &(void *){NULL});
    }
    assert_in_range(ht_adapter_metadata_bytes(adapter), 8 * MANY, 9 * MANY);
    ht_adapter_close(adapter);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_address_comes_back),
                                       cmocka_unit_test(an_object_costs_under_nine_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
