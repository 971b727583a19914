#include "allocators/backends/registry.h"
#include "harness/worker/conformance/conformance.h"
#include "tests/unit/faults.h"
#include "tests/unit/presets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void expect_conformance(const ht_backend *backend, const char *option, int64_t number) {
    static uint64_t seed;
    ht_value values[HT_OPTIONS_MAX] = {{0}};
    assert_true(ht_presets_of(backend, values));
    if (option) {
        values[ht_option_named(backend->options, option) - backend->options].number = number;
    }
    ht_conformance result;
    if (!ht_conform(backend, values, ++seed, &result)) {
        fail_msg("%s, seed %d, %s: %s\n%s", backend->name, (int)result.breach.seed,
                 result.breach.setting, result.breach.rule, result.breach.steps);
    }
    assert_true(result.operations > 100000);
}

static void every_builtin_conforms(void **state) {
    (void)state;
    for (const ht_builtin *builtin = ht_builtins; builtin->backend; builtin++) {
        expect_conformance(builtin->backend, NULL, 0);
    }
}

static void the_model_conforms(void **state) {
    (void)state;
    expect_conformance(&ht_model_backend, NULL, 0);
}

static void option_variants_conform(void **state) {
    (void)state;
    expect_conformance(ht_builtin_named("append")->backend, "compact", 2);
    expect_conformance(ht_builtin_named("zone")->backend, "budget", 0);
    expect_conformance(ht_builtin_named("zone")->backend, "budget", 100);
    expect_conformance(ht_builtin_named("evac")->backend, "budget", 100);
    expect_conformance(ht_builtin_named("evac")->backend, "slack", 0);
    expect_conformance(ht_builtin_named("arena")->backend, "block", 0);
    expect_conformance(ht_builtin_named("malloc")->backend, "trim", 2);
}

static void the_wrapper_without_a_fault_conforms(void **state) {
    (void)state;
    expect_conformance(ht_faulty_backend(HT_FAULT_NONE), NULL, 0);
}

static const ht_backend *sound_columns;

/* The last column of the span starts one row late. */
static void shift_span(const ht_column_span *span, void *context) {
    void *const *next = context;
    void *const columns[] = {span->columns[0], (char *)span->columns[1] + 4};
    ((ht_column_visitor)next[0])(&(ht_column_span){span->count, columns, span->live}, next[1]);
}

static void visit_out_of_step(void *table, ht_column_visitor visitor, void *context) {
    sound_columns->visit_columns(table, shift_span, (void *[]){visitor, context});
}

static void columns_out_of_step_are_caught(void **state) {
    (void)state;
    ht_backend backend = *ht_builtin_named("dense")->backend;
    ht_backend columns = *(sound_columns = backend.columns);
    columns.visit_columns = visit_out_of_step;
    backend.columns = &columns;
    ht_conformance result;
    assert_false(ht_conform(&backend, NULL, 1, &result));
    assert_string_equal(result.breach.rule, "an object must have the same row in every column");
    assert_string_equal(result.breach.setting, "columns of 8 4 bytes");
}

static size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++) {
        count += *text == '\n';
    }
    return count;
}

static void each_fault_is_named_and_shown_in_a_few_steps(void **state) {
    (void)state;
    static const struct {
        ht_injected_fault fault;
        const char *rule;
        const char *step;
    } cases[] = {
        {HT_FAULT_LOSES_AN_OBJECT, "a live object must have an address", "end the tick\n"},
        {HT_FAULT_CORRUPTS_ON_A_MOVE, "contents must survive", "kill "},
        {HT_FAULT_REVIVES_A_HANDLE, "a stale handle must", "spawn #"},
        {HT_FAULT_MISALIGNS, "must be aligned", "spawn #0 (40 bytes)"},
        {HT_FAULT_OVERLAPS, "must not overlap, but #0 and #1", "#1 (32 bytes)\n"},
        {HT_FAULT_WRONG_FOOTPRINT, "must add up", "open\nspawn #0 (32 bytes)\n"},
        {HT_FAULT_HIDES_OBJECT_BYTES, "must cover", "open\nspawn #0 (32 bytes)\n"},
        {HT_FAULT_SKIPS_IN_A_VISIT, "yields 4 of 5", "#4 (32 bytes)\n"},
        {HT_FAULT_IGNORES_CLEAR, "a stale handle must", "spawn #0 (32 bytes)\nclear\n"},
        {HT_FAULT_REFUSES_WITH_ROOM, "must not refuse", " and 995 more\n"},
        {HT_FAULT_WRAPS_GENERATIONS, "must never repeat", "kill it, 6553"},
        {HT_FAULT_USES_TOP_BITS, "top 8 bits", "open\nspawn #0 (32 bytes)\n"},
        {HT_FAULT_FAILS_ITS_CHECK, "says: out of order", "open\nspawn #0 (32 bytes)\n"},
    };
    for (size_t index = 0; index < HT_LENGTH(cases); index++) {
        ht_conformance result;
        const ht_breach *breach = &result.breach;
        assert_false(ht_conform(ht_faulty_backend(cases[index].fault), NULL, 7, &result));
        assert_int_equal(breach->seed, 7);
        assert_non_null(strstr(breach->setting, "bytes, aligned to"));
        if (!strstr(breach->rule, cases[index].rule) || !strstr(breach->steps, cases[index].step) ||
            count_lines(breach->steps) > 5) {
            fail_msg("expected \"%s\", got: %s\n%s", cases[index].rule, breach->rule,
                     breach->steps);
        }
    }
}

static void a_seed_repeats_its_breach(void **state) {
    (void)state;
    ht_conformance first;
    ht_conformance second;
    assert_false(ht_conform(ht_faulty_backend(HT_FAULT_REVIVES_A_HANDLE), NULL, 3, &first));
    assert_false(ht_conform(ht_faulty_backend(HT_FAULT_REVIVES_A_HANDLE), NULL, 3, &second));
    assert_int_equal(first.operations, second.operations);
    assert_string_equal(first.breach.steps, second.breach.steps);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_builtin_conforms),
        cmocka_unit_test(the_model_conforms),
        cmocka_unit_test(columns_out_of_step_are_caught),
        cmocka_unit_test(option_variants_conform),
        cmocka_unit_test(the_wrapper_without_a_fault_conforms),
        cmocka_unit_test(each_fault_is_named_and_shown_in_a_few_steps),
        cmocka_unit_test(a_seed_repeats_its_breach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
