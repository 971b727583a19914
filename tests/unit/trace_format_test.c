#include "base/random.h"
#include "base/temporary.h"
#include "traces/import/read.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
    char *bytes;
    size_t length;
    FILE *stream;
} buffer;

static FILE *open_buffer(buffer *file) {
    file->stream = open_memstream(&file->bytes, &file->length);
    return file->stream;
}

static bool read_bytes(const char *bytes, size_t length, ht_trace_builder *trace, ht_error *error) {
    const int file = ht_temporary_file();
    assert_int_equal(write(file, bytes, length), length);
    const bool is_read = ht_trace_read(ht_descriptor_path(file).text, trace, error);
    close(file);
    return is_read;
}

static void add_code(ht_trace_builder *trace, ht_random *random) {
    ht_call_stacks *stacks = &trace->stacks;
    const ht_str96 name = ht_str96_format("n\xc3\xa9 %u", (unsigned)ht_random_below(random, 9));
    if (!ht_random_below(random, 4)) {
        ht_add_module(stacks, &trace->writer, name.text, "ab12");
        ht_add_wrapper(stacks, &trace->writer, name.text);
    }
    const uint32_t location = ht_add_location(
        stacks, &trace->writer, (uint32_t)ht_random_below(random, stacks->module_count + 1),
        ht_random_next(random));
    for (uint64_t count = ht_random_below(random, 3); count > 0; count--) {
        ht_add_symbol(stacks, &trace->writer, location, name.text, "a.c", (uint32_t)count);
    }
    const uint32_t locations[] = {location, 1 + (uint32_t)ht_random_below(random, location)};
    ht_add_call_stack(stacks, &trace->writer, locations, ht_random_below(random, 3));
}

static void add_operation(ht_trace_builder *trace, ht_random *random) {
    ht_error error;
    uint32_t slot = (uint32_t)ht_random_below(random, trace->slot_count + 3);
    const uint64_t size = ht_random_below(random, (uint64_t)1 << ht_random_below(random, 24));
    const uint64_t choice = ht_random_below(random, 4);
    const bool is_live = ht_trace_is_live(trace, slot);
    trace->stack = (uint32_t)ht_random_below(random, trace->stacks.stack_count + 1);
    if (is_live && choice < 2) {
        ht_trace_death(trace, slot);
    } else if (is_live && choice == 2) {
        ht_trace_touch(trace, slot, size / 2, size);
    } else {
        trace->traits = ht_random_below(random, 2) ? 0 : (unsigned)ht_random_next(random) & 0xC7;
        assert_true(is_live ? ht_trace_resize(trace, slot, size, &error)
                            : ht_trace_birth(trace, size, choice == 0, &slot, &error));
    }
}

static void add_step(ht_trace_builder *trace, ht_random *random, uint64_t thread_keys) {
    ht_error error;
    const uint64_t number = ht_random_below(random, 1000);
    const uint64_t key = ht_scramble(ht_random_below(random, thread_keys));
    const uint64_t choice = ht_random_below(random, 30);
    if (choice == 0) {
        add_code(trace, random);
    } else if (choice == 1) {
        ht_trace_tick_work(trace, number);
        ht_trace_tick_wait(trace, number / 2);
        assert_true(ht_trace_ticks(trace, (ht_trace_measure)(number % 2), number % 3, &error));
    } else if (choice == 2) {
        ht_trace_end_thread(trace, key);
    } else if (choice == 3) {
        ht_trace_start_phase(trace, ht_str96_format("level %u", (unsigned)number).text);
        ht_trace_arena_reset(trace, 0);
    } else if (choice == 4) {
        ht_trace_set_fact(trace, (ht_trace_fact)(number % HT_FACT_COUNT), number);
        ht_trace_oddity(trace, HT_ODD_FAILED_CALL, number);
    } else if (choice < 12) {
        ht_trace_set_thread(trace, key);
    } else {
        add_operation(trace, random);
    }
}

static buffer write_random(ht_trace_builder *trace, uint64_t seed, int steps, uint64_t threads) {
    buffer file;
    ht_random random = {seed};
    ht_trace_write_to(trace, open_buffer(&file));
    for (int step = 0; step < steps; step++) {
        add_step(trace, &random, threads);
    }
    ht_trace_write_end(trace);
    fclose(file.stream);
    return file;
}

static void expect_same_stacks(const ht_call_stacks *left, const ht_call_stacks *right) {
    assert_int_equal(left->stack_count, right->stack_count);
    for (size_t number = 1; number <= left->stack_count; number++) {
        assert_memory_equal(&left->stacks[number].allocations, &right->stacks[number].allocations,
                            sizeof(ht_call_stack) - offsetof(ht_call_stack, allocations));
    }
}

static void what_is_read_is_written_again_byte_for_byte(void **state) {
    (void)state;
    uint64_t merged = 0;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        ht_trace_builder first = {0};
        ht_trace_builder second = {0};
        buffer file = write_random(&first, seed, 4000, seed % 3 ? seed : 600);
        buffer copy;
        ht_error error;
        ht_trace_write_to(&second, open_buffer(&copy));
        assert_true(read_bytes(file.bytes, file.length, &second, &error));
        ht_trace_write_end(&second);
        fclose(copy.stream);
        assert_int_equal(copy.length, file.length);
        assert_memory_equal(copy.bytes, file.bytes, file.length);
        assert_memory_equal(&first.summary, &second.summary, sizeof first.summary);
        expect_same_stacks(&first.stacks, &second.stacks);
        merged += first.summary.oddities[HT_ODD_MERGED_THREAD];
        ht_trace_free(&first);
        ht_trace_free(&second);
        free(file.bytes);
        free(copy.bytes);
    }
    assert_true(merged > 0);
}

static void a_filtered_copy_reads_back_with_its_own_figures(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        ht_trace_builder kept = {0};
        ht_trace_builder whole = {.next = &kept, .filter = {16, 5000, true, seed % 2}};
        ht_trace_builder again = {0};
        buffer copy;
        ht_error error;
        ht_trace_write_to(&kept, open_buffer(&copy));
        free(write_random(&whole, seed, 2000, seed).bytes);
        ht_trace_write_end(&kept);
        fclose(copy.stream);
        assert_true(read_bytes(copy.bytes, copy.length, &again, &error));
        assert_in_range(kept.summary.allocations, 1, whole.summary.elapsed[HT_BY_OPERATION]);
        assert_memory_equal(&again.summary, &kept.summary, offsetof(ht_trace_summary, facts));
        assert_int_equal(again.summary.threads, kept.summary.threads);
        assert_int_equal(again.summary.cross_thread_frees, kept.summary.cross_thread_frees);
        ht_trace_free(&whole);
        ht_trace_free(&kept);
        ht_trace_free(&again);
        free(copy.bytes);
    }
}

static void a_trace_cut_at_any_byte_gives_what_came_before(void **state) {
    (void)state;
    ht_trace_builder whole = {0};
    buffer file = write_random(&whole, 7, 300, 4);
    uint64_t operations = 0;
    for (size_t length = 0; length < file.length; length++) {
        ht_trace_builder part = {0};
        ht_error error;
        const bool is_read = read_bytes(file.bytes, length, &part, &error);
        assert_int_equal(is_read, length >= HT_TRACE_HEADER_BYTES);
        assert_int_equal(part.summary.oddities[HT_ODD_CUT_SHORT], is_read);
        assert_in_range(part.summary.elapsed[HT_BY_OPERATION], operations, operations + 1);
        operations = part.summary.elapsed[HT_BY_OPERATION];
        ht_trace_free(&part);
    }
    assert_int_equal(operations, whole.summary.elapsed[HT_BY_OPERATION]);
    ht_trace_free(&whole);
    free(file.bytes);
}

static void a_changed_byte_never_passes_for_a_whole_trace(void **state) {
    (void)state;
    ht_trace_builder whole = {0};
    buffer file = write_random(&whole, 8, 300, 4);
    ht_random random = {8};
    for (size_t at = HT_TRACE_HEADER_BYTES; at < file.length; at++) {
        const char sound = file.bytes[at];
        ht_trace_builder trace = {0};
        ht_error error;
        file.bytes[at] = (char)(sound ^ 1 << ht_random_below(&random, 8));
        assert_true(!read_bytes(file.bytes, file.length, &trace, &error) ||
                    trace.summary.oddities[HT_ODD_CUT_SHORT]);
        file.bytes[at] = sound;
        ht_trace_free(&trace);
    }
    ht_trace_free(&whole);
    free(file.bytes);
}

typedef struct {
    uint64_t tag;
    size_t count;
    uint64_t numbers[4]; /* in a payload, a 0 also serves as an empty text */
} tagged;

/* Puts the record after one module, location, stack and object, and before one more object. */
static bool read_with(tagged record, ht_trace_summary *summary, ht_error *error) {
    buffer file;
    ht_trace_builder trace = {0};
    uint32_t slot = 0;
    ht_trace_write_to(&trace, open_buffer(&file));
    ht_add_module(&trace.stacks, &trace.writer, "game", "");
    const uint32_t location = ht_add_location(&trace.stacks, &trace.writer, 1, 16);
    ht_add_call_stack(&trace.stacks, &trace.writer, &location, 1);
    assert_true(ht_trace_birth(&trace, 100, false, &slot, error));
    if (record.tag % 2) {
        ht_write_payload(&trace.writer, (ht_record_tag)record.tag, record.numbers, record.count,
                         NULL);
    } else {
        ht_write_record(&trace.writer, HT_RECORD_TAGGED, record.tag, record.numbers[0]);
    }
    assert_true(ht_trace_birth(&trace, 11, false, &slot, error));
    ht_trace_write_end(&trace);
    fclose(file.stream);
    ht_trace_free(&trace);
    trace = (ht_trace_builder){0};
    const bool is_read = read_bytes(file.bytes, file.length, &trace, error);
    *summary = trace.summary;
    ht_trace_free(&trace);
    free(file.bytes);
    return is_read;
}

static void unknown_tags_and_added_fields_are_skipped(void **state) {
    (void)state;
    const tagged records[] = {{62, 1, {UINT64_MAX}},
                              {HT_TAG_FIRST_FACT + 2 * HT_FACT_COUNT, 1, {5}},
                              {63, 0, {0}},
                              {1001, 4, {7, UINT64_MAX, 0, 7}},
                              {HT_TAG_TRAITS, 1, {1024}},
                              {HT_TAG_LOCATION, 4, {1, 32, 9, 9}},
                              {HT_TAG_TOUCH, 4, {0, 0, 10, 9}}};
    for (size_t index = 0; index < HT_LENGTH(records); index++) {
        ht_trace_summary summary;
        ht_error error;
        assert_true(read_with(records[index], &summary, &error));
        assert_int_equal(summary.live_bytes, 111);
        assert_int_equal(summary.oddities[HT_ODD_CUT_SHORT], 0);
    }
}

static void references_to_nothing_and_short_payloads_are_refused(void **state) {
    (void)state;
    const tagged records[] = {{HT_TAG_THREAD, 1, {HT_TRACE_MOST_THREADS}},
                              {HT_TAG_THREAD_END, 1, {HT_TRACE_MOST_THREADS}},
                              {HT_TAG_STACK, 1, {2}},
                              {HT_TAG_STACK, 1, {((uint64_t)1 << 32) + 1}},
                              {HT_TAG_TRAITS, 1, {63}},
                              {HT_TAG_TOUCH, 3, {1, 0, 10}},
                              {HT_TAG_TOUCH, 2, {0, 0}},
                              {HT_TAG_MODULE, 2, {0, 'a'}},
                              {HT_TAG_LOCATION, 2, {2, 16}},
                              {HT_TAG_LOCATION, 1, {1}},
                              {HT_TAG_CALLERS, 2, {1, 2}},
                              {HT_TAG_CALLERS, 1, {0}},
                              {HT_TAG_SYMBOL, 4, {2, 1, 0, 0}},
                              {HT_TAG_SYMBOL, 4, {0, 1, 0, 0}},
                              {HT_TAG_SYMBOL, 3, {1, 1, 0}},
                              {HT_TAG_PHASE, 1, {'a'}},
                              {HT_TAG_WRAPPER, 0, {0}}};
    for (size_t index = 0; index < HT_LENGTH(records); index++) {
        ht_trace_summary summary;
        ht_error error;
        assert_false(read_with(records[index], &summary, &error));
        assert_non_null(strstr(error.text, "is incomplete, or names something"));
    }
}

static void a_thread_that_takes_an_ended_threads_number_is_another_thread(void **state) {
    (void)state;
    ht_trace_builder trace = {0};
    ht_error error;
    uint32_t slots[3];
    for (uint64_t index = 0; index < 3; index++) {
        ht_trace_set_thread(&trace, index ? 77 : 5);
        assert_true(ht_trace_birth(&trace, 8, false, &slots[index], &error));
    }
    ht_trace_death(&trace, slots[1]);
    assert_int_equal(trace.summary.cross_thread_frees, 0);
    ht_trace_end_thread(&trace, 77);
    ht_trace_death(&trace, slots[2]);
    assert_int_equal(trace.summary.threads, 3);
    assert_int_equal(trace.threads.used, 2);
    assert_int_equal(trace.summary.cross_thread_frees, 1);
    ht_trace_free(&trace);
}

static void the_longest_texts_and_stacks_fit_their_records(void **state) {
    (void)state;
    char *text = ht_format("%9000s", "");
    uint32_t locations[2 * HT_MOST_STACK_DEPTH];
    ht_trace_builder trace = {0};
    ht_trace_builder again = {0};
    buffer file;
    ht_error error;
    ht_trace_write_to(&trace, open_buffer(&file));
    ht_add_module(&trace.stacks, &trace.writer, text, text);
    for (size_t index = 0; index < HT_LENGTH(locations); index++) {
        locations[index] = ht_add_location(&trace.stacks, &trace.writer, 1, UINT64_MAX);
    }
    ht_add_symbol(&trace.stacks, &trace.writer, 300, text, text, UINT32_MAX);
    ht_add_call_stack(&trace.stacks, &trace.writer, locations, HT_LENGTH(locations));
    ht_trace_write_end(&trace);
    fclose(file.stream);
    assert_true(read_bytes(file.bytes, file.length, &again, &error));
    assert_int_equal(again.stacks.stacks[1].depth, HT_MOST_STACK_DEPTH);
    assert_int_equal(again.stacks.locations[300].offset, UINT64_MAX);
    assert_int_equal(strlen(again.stacks.locations[300].symbols[0].file), 2000);
    ht_trace_free(&trace);
    ht_trace_free(&again);
    free(file.bytes);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_read_is_written_again_byte_for_byte),
        cmocka_unit_test(a_filtered_copy_reads_back_with_its_own_figures),
        cmocka_unit_test(a_trace_cut_at_any_byte_gives_what_came_before),
        cmocka_unit_test(a_changed_byte_never_passes_for_a_whole_trace),
        cmocka_unit_test(unknown_tags_and_added_fields_are_skipped),
        cmocka_unit_test(references_to_nothing_and_short_payloads_are_refused),
        cmocka_unit_test(a_thread_that_takes_an_ended_threads_number_is_another_thread),
        cmocka_unit_test(the_longest_texts_and_stacks_fit_their_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
