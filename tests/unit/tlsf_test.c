#include "allocators/tlsf.h"
#include "base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

enum { SLOTS = 300, STEPS = 6000 };

typedef struct {
    unsigned char *bytes;
    size_t size;
    unsigned char mark;
} object;

static ht_tlsf heap;

static void create(size_t alignment, void *buffer, size_t buffer_bytes) {
    const ht_setup setup = {.alignment = alignment, .buffer = buffer, .buffer_bytes = buffer_bytes};
    assert_true(ht_tlsf_create(&heap, &setup));
}

static void expect_filled(const unsigned char *bytes, size_t size, unsigned char mark) {
    assert_true(size == 0 || (bytes[0] == mark && memcmp(bytes, bytes + 1, size - 1) == 0));
}

static ht_usage sound_usage(void) {
    const char *broken = ht_tlsf_check(&heap);
    assert_string_equal(broken ? broken : "", "");
    const ht_usage usage = ht_tlsf_usage(&heap);
    assert_true(usage.hole_bytes <= usage.footprint_bytes);
    assert_true(usage.metadata_bytes <= usage.footprint_bytes);
    return usage;
}

/* Returns false if the heap had no room. */
static bool take_step(object *slot, ht_random *random, size_t least_alignment) {
    const size_t size = ht_random_below(random, (size_t)2 << ht_random_below(random, 16));
    const size_t alignment =
        ht_random_below(random, 4) ? 0 : (size_t)1 << ht_random_below(random, 15);
    const size_t choice = ht_random_below(random, 3);
    unsigned char *bytes = NULL;
    expect_filled(slot->bytes, slot->size, slot->mark);
    if (slot->bytes && choice) {
        ht_tlsf_free(&heap, slot->bytes);
        *slot = (object){0};
        return true;
    }
    if (choice == 0) {
        bytes = ht_tlsf_resize(&heap, slot->bytes, size, alignment);
        expect_filled(bytes, bytes ? ht_min(size, slot->size) : 0, slot->mark);
    } else if (choice == 1) {
        bytes = ht_tlsf_allocate_zeroed(&heap, size, alignment);
        expect_filled(bytes, bytes ? size : 0, 0);
    } else {
        bytes = ht_tlsf_allocate(&heap, size, alignment);
    }
    if (bytes) {
        assert_int_equal((uintptr_t)bytes % ht_max(alignment, least_alignment), 0);
        assert_true(ht_tlsf_usable_bytes(bytes) >= size);
        *slot = (object){bytes, size, (unsigned char)(1 + ht_random_below(random, 255))};
        memset(bytes, slot->mark, ht_tlsf_usable_bytes(bytes));
    }
    return bytes != NULL;
}

/* Returns how many requests were refused. */
static size_t play(uint64_t seed, size_t alignment) {
    object slots[SLOTS] = {{0}};
    ht_random random = {seed};
    size_t refusals = 0;
    for (size_t step = 0; step < STEPS; step++) {
        refusals += !take_step(&slots[ht_random_below(&random, SLOTS)], &random, alignment);
        if (step % 16 == 0) {
            ht_tlsf_trim(&heap);
            sound_usage();
        }
    }
    size_t usable_bytes = 0;
    const size_t object_bytes = sound_usage().object_bytes;
    for (object *slot = slots; slot < slots + SLOTS; slot++) {
        expect_filled(slot->bytes, slot->size, slot->mark);
        usable_bytes += slot->bytes ? ht_tlsf_usable_bytes(slot->bytes) : 0;
        ht_tlsf_free(&heap, slot->bytes);
    }
    assert_int_equal(object_bytes, usable_bytes);
    assert_int_equal(sound_usage().hole_bytes, 0);
    return refusals;
}

static void random_calls_keep_contents_and_invariants(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 13; seed++) {
        create((size_t)1 << seed, NULL, 0);
        assert_int_equal(play(seed, (size_t)1 << seed), 0);
        ht_tlsf_destroy(&heap);
    }
}

static void a_full_buffer_refuses_and_becomes_one_block_again(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 13; seed++) {
        const size_t alignment = (size_t)1 << seed;
        const size_t bytes = 200 * KIB + 5 * seed;
        unsigned char *buffer = memset(malloc(seed + bytes), 0xEE, seed + bytes);
        create(alignment, buffer + seed, bytes);
        assert_true(play(seed, alignment) > 0);
        assert_int_equal(sound_usage().footprint_bytes, bytes);
        assert_null(ht_tlsf_allocate(&heap, bytes, 0));
        assert_non_null(ht_tlsf_allocate(&heap, bytes - 128 - 2 * alignment - 8, 0));
        ht_tlsf_destroy(&heap);
        free(buffer);
    }
}

static void a_tiny_buffer_is_refused_or_holds_an_object(void **state) {
    (void)state;
    for (size_t bytes = 1; bytes < 200; bytes++) {
        void *buffer = malloc(bytes);
        const bool is_created =
            ht_tlsf_create(&heap, &(ht_setup){.buffer = buffer, .buffer_bytes = bytes});
        assert_true(is_created ? ht_tlsf_allocate(&heap, 24, 0) != NULL : bytes < 128);
        sound_usage();
        free(buffer);
    }
}

static void impossible_requests_change_nothing(void **state) {
    (void)state;
    assert_false(ht_tlsf_create(&heap, &(ht_setup){.alignment = 24}));
    create(0, NULL, 0);
    void *kept = ht_tlsf_allocate(&heap, 10, 0);
    const ht_usage before = sound_usage();
    const size_t requests[][2] = {
        {SIZE_MAX, 0}, {SIZE_MAX - 7, 0}, {8, 3}, {8, 48}, {8, SIZE_MAX / 2 + 1}};
    for (size_t index = 0; index < sizeof requests / sizeof *requests; index++) {
        assert_null(ht_tlsf_allocate(&heap, requests[index][0], requests[index][1]));
        assert_null(ht_tlsf_allocate_zeroed(&heap, requests[index][0], requests[index][1]));
        assert_null(ht_tlsf_resize(&heap, kept, requests[index][0], requests[index][1]));
    }
    const ht_usage after = sound_usage();
    assert_memory_equal(&before, &after, sizeof after);
    ht_tlsf_destroy(&heap);
}

static void a_hole_a_thirty_second_longer_is_always_found(void **state) {
    (void)state;
    static unsigned char buffer[128 * KIB];
    for (size_t length = 32; length < 50 * KIB; length += 8) {
        create(0, buffer, sizeof buffer);
        void *fitting = ht_tlsf_allocate(&heap, length + length / 32 - 8, 0);
        ht_tlsf_allocate(&heap, 1, 0);
        void *too_short = length > 32 ? ht_tlsf_allocate(&heap, length - 16, 0) : NULL;
        assert_non_null(ht_tlsf_allocate(&heap, ht_tlsf_usage(&heap).spare_bytes - 8, 0));
        ht_tlsf_free(&heap, fitting);
        ht_tlsf_free(&heap, too_short);
        assert_ptr_equal(ht_tlsf_allocate(&heap, length - 8, 0), fitting);
    }
}

static void resizing_uses_the_free_bytes_on_both_sides(void **state) {
    (void)state;
    static unsigned char buffer[4 * KIB];
    create(0, buffer, sizeof buffer);
    void *below = ht_tlsf_allocate(&heap, 1000, 0);
    void *middle = memset(ht_tlsf_allocate(&heap, 1000, 0), 7, 1000);
    assert_ptr_equal(ht_tlsf_resize(&heap, middle, 2900, 0), middle);
    assert_ptr_equal(ht_tlsf_resize(&heap, middle, 1000, 0), middle);
    assert_int_equal(sound_usage().moved_bytes, 0);
    assert_null(ht_tlsf_resize(&heap, middle, 3900, 0));
    ht_tlsf_free(&heap, below);
    assert_ptr_equal(ht_tlsf_resize(&heap, middle, 3900, 0), below);
    expect_filled(below, 1000, 7);
    assert_int_equal(sound_usage().moved_bytes, 1000);
}

static void buffers_that_grow_by_turns_are_seldom_copied(void **state) {
    (void)state;
    void *buffers[3] = {0};
    create(16, NULL, 0);
    for (size_t size = 4 * KIB; size <= 40 * MIB; size += 4 * KIB) {
        for (size_t index = 0; index < 3; index++) {
            buffers[index] = ht_tlsf_resize(&heap, buffers[index], size, 0);
            assert_non_null(buffers[index]);
        }
        assert_true(ht_tlsf_usage(&heap).moved_bytes <= 3 * (4 * size + 64 * KIB));
    }
    sound_usage();
    ht_tlsf_destroy(&heap);
}

static void huge_objects_grow_in_place_and_are_given_back(void **state) {
    (void)state;
    create(0, NULL, 0);
    unsigned char *huge = ht_tlsf_allocate(&heap, 100 * MIB, 4 * MIB);
    assert_int_equal((uintptr_t)huge % (4 * MIB), 0);
    assert_ptr_equal(ht_tlsf_resize(&heap, huge, 190 * MIB, 0), huge);
    huge[190 * MIB - 1] = 1;
    ht_tlsf_free(&heap, huge);
    ht_tlsf_trim(&heap);
    ht_tlsf_trim(&heap);
    assert_int_equal(sound_usage().footprint_bytes, 0);
    huge = ht_tlsf_allocate(&heap, 100 * MIB, 0);
    assert_non_null(ht_tlsf_allocate(&heap, 1, 0));
    ht_tlsf_free(&heap, huge);
    ht_tlsf_trim(&heap);
    ht_tlsf_trim(&heap);
    assert_int_equal(sound_usage().footprint_bytes, ht_page_bytes());
    ht_tlsf_destroy(&heap);
}

static void trimming_keeps_what_every_tick_uses_and_no_more(void **state) {
    (void)state;
    void *objects[200];
    create(0, NULL, 0);
    for (size_t tick = 0; tick < 3; tick++) {
        for (size_t index = 0; index < 200; index++) {
            objects[index] = ht_tlsf_allocate(&heap, MIB, 0);
        }
        const uint64_t full_bytes = sound_usage().footprint_bytes;
        for (size_t index = 0; index < 200; index++) {
            ht_tlsf_free(&heap, objects[index]);
        }
        ht_tlsf_trim(&heap);
        assert_int_equal(sound_usage().footprint_bytes, full_bytes);
    }
    ht_tlsf_trim(&heap);
    assert_true(sound_usage().footprint_bytes < 128 * KIB);
    ht_tlsf_destroy(&heap);
}

static void zeroing_leaves_fresh_pages_untouched(void **state) {
    (void)state;
    unsigned char is_resident = 0;
    create(0, NULL, 0);
    unsigned char *bytes = ht_tlsf_allocate_zeroed(&heap, 16 * MIB, ht_page_bytes());
    assert_int_equal(mincore(bytes + 8 * MIB, 1, &is_resident), 0);
    assert_false(is_resident & 1);
    expect_filled(bytes, 16 * MIB, 0);
    ht_tlsf_destroy(&heap);
}

static void the_check_notices_an_overrun_and_a_write_after_free(void **state) {
    (void)state;
    /* From the freed object: its header, its link, its last word, and the next one's header. */
    const ptrdiff_t offsets[] = {-8, 0, 96, 104};
    for (size_t index = 0; index < sizeof offsets / sizeof *offsets; index++) {
        create(0, NULL, 0);
        unsigned char *freed = ht_tlsf_allocate(&heap, 104, 0);
        ht_tlsf_allocate(&heap, 104, 0);
        ht_tlsf_free(&heap, freed);
        assert_null(ht_tlsf_check(&heap));
        memset(freed + offsets[index], 0x40, 8);
        assert_non_null(ht_tlsf_check(&heap));
        ht_tlsf_destroy(&heap);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_calls_keep_contents_and_invariants),
        cmocka_unit_test(a_full_buffer_refuses_and_becomes_one_block_again),
        cmocka_unit_test(a_tiny_buffer_is_refused_or_holds_an_object),
        cmocka_unit_test(impossible_requests_change_nothing),
        cmocka_unit_test(a_hole_a_thirty_second_longer_is_always_found),
        cmocka_unit_test(resizing_uses_the_free_bytes_on_both_sides),
        cmocka_unit_test(buffers_that_grow_by_turns_are_seldom_copied),
        cmocka_unit_test(huge_objects_grow_in_place_and_are_given_back),
        cmocka_unit_test(trimming_keeps_what_every_tick_uses_and_no_more),
        cmocka_unit_test(zeroing_leaves_fresh_pages_untouched),
        cmocka_unit_test(the_check_notices_an_overrun_and_a_write_after_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
