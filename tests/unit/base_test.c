#include "base/memory.h"
#include "base/os/machine.h"
#include "base/random.h"
#include "base/scratch.h"
#include "base/settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const ht_option options[] = {
    {"births", HT_OPTION_COUNT, "1k", 1, 5000, NULL, ""},
    {"budget", HT_OPTION_BYTES, "auto", 0, 1 << 20, "auto|never", ""},
    {"on_full", HT_OPTION_CHOICE, NULL, 0, 0, "grow|drop|evict", ""},
    {"title", HT_OPTION_TEXT, NULL, 0, 0, NULL, ""},
    {"file", HT_OPTION_PATH, NULL, 0, 0, NULL, ""},
    {"size", HT_OPTION_SIZES, NULL, 0, 0, NULL, ""},
    {0},
};

static void expect_reading(const char *name, const char *text, int64_t number,
                           const char *spelling) {
    ht_parsed value;
    ht_error error;
    assert_true(ht_option_parse(ht_option_named(options, name), text, "/dev", &value, &error));
    assert_int_equal(value.number, number);
    assert_string_equal(value.text, spelling);
}

static void expect_refusal(const char *name, const char *text, const char *words) {
    ht_parsed value;
    ht_error error;
    assert_false(ht_option_parse(ht_option_named(options, name), text, "/dev", &value, &error));
    assert_non_null(strstr(error.text, words));
}

static void options_get_a_number_and_one_spelling(void **state) {
    (void)state;
    expect_reading("births", "5k", 5000, "5000");
    expect_reading("budget", "0", 0, "0");
    expect_reading("budget", "AUTO", -1, "auto");
    expect_reading("budget", "never", -2, "never");
    expect_reading("On-Full", "Evict", 2, "evict");
    expect_reading("title", "", 0, "");
    expect_reading("file", "./null", 0, "/dev/null");
    expect_reading("size", "Uniform 1k 2048", 0, "uniform 1KiB 2KiB");
}

static void a_bad_option_is_refused_with_its_cause(void **state) {
    (void)state;
    expect_refusal("births", "5001", "5001 is not between 1 and 5000");
    expect_refusal("births", "0", "not between");
    expect_refusal("births", "", "no value");
    expect_refusal("budget", "lots", "(or: auto, never)");
    expect_refusal("on_full", "dorp", "did you mean \"drop\"?");
    expect_refusal("title", "two\nlines", "control character");
    expect_refusal("file", "no-such-file", "cannot open /dev/no-such-file");
}

static void settings_get_presets_and_errors_say_where(void **state) {
    (void)state;
    static ht_settings settings;
    const ht_option *const tables[] = {options, NULL};
    const ht_origin origin = {"boss.ini", 7};
    ht_error error;
    ht_settings_init(&settings, "boss.ini");
    assert_true(ht_setting_put(&settings, HT_TOP, "Budget", "4k", origin, &error));
    assert_true(ht_section_check(&settings, HT_TOP, tables, NULL, &error));
    assert_int_equal(ht_setting_number(&settings, HT_TOP, "births"), 1000);
    assert_string_equal(ht_setting_text(&settings, HT_TOP, "budget"), "4KiB");
    assert_null(ht_setting_find(&settings, HT_TOP, "on_full"));
    assert_true(ht_setting_put(&settings, HT_TOP, "birhts", "1", origin, &error));
    assert_false(ht_section_check(&settings, HT_TOP, tables, NULL, &error));
    assert_string_equal(error.text,
                        "boss.ini:7: unknown key \"birhts\" (did you mean \"births\"?)");
}

static void a_guess_is_made_only_when_it_is_near(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"pol", " (did you mean \"pool\"?)"},
        {"ZOEN", " (did you mean \"zone\"?)"},
        {"buddy", " (known: pool, dense, zone)"},
    };
    for (size_t index = 0; index < HT_LENGTH(cases); index++) {
        ht_guess guess = {.typed = cases[index][0]};
        assert_string_equal(ht_guess_hint(&guess), " (there are none)");
        ht_guess_offer(&guess, "pool");
        ht_guess_offer(&guess, "dense");
        ht_guess_offer(&guess, "zone");
        assert_string_equal(ht_guess_hint(&guess), cases[index][1]);
    }
}

static void a_long_list_of_names_is_cut_once(void **state) {
    (void)state;
    ht_guess guess = {.typed = "nothing like any of them"};
    for (int index = 0; index < 300; index++) {
        ht_guess_offer(&guess, index % 2 ? "z" : "a_rather_long_name_of_a_key");
    }
    assert_string_equal(strstr(ht_guess_hint(&guess), ", ..."), ", ...)");
}

static void an_error_is_one_line_of_valid_text(void **state) {
    (void)state;
    ht_error error;
    ht_error_set(&error, "%s", "caf\xC3\xA9\n\x1B[0m \xC0\x80 \xED\xA0\x80 \xE2\x82");
    ht_error_prefix(&error, "line %d", 3);
    assert_string_equal(error.text, "line 3: caf\xC3\xA9 ?[0m ?? ??? ??");
}

static void cutting_a_text_is_reported(void **state) {
    (void)state;
    char text[6];
    assert_true(ht_text_copy(text, sizeof text, "abc"));
    assert_true(ht_text_append(text, sizeof text, "%d", 12));
    assert_false(ht_text_append(text, sizeof text, "3"));
    assert_string_equal(text, "abc12");
    assert_false(ht_text_copy(text, sizeof text, "abcdef"));
}

static void splitting_trims_and_keeps_empty_parts(void **state) {
    (void)state;
    ht_texts parts = {0};
    ht_texts_split(&parts, " pool ,,zone", ',');
    assert_int_equal(parts.count, 3);
    assert_string_equal(parts.items[0], "pool");
    assert_string_equal(parts.items[1], "");
    assert_null(parts.items[3]);
    ht_texts_free(&parts);
}

static void expect_stable_sort(size_t count, uint64_t key_mask) {
    ht_list list = {0};
    ht_list spare = {0};
    for (size_t index = 0; index < count; index++) {
        HT_PUSH(&list, ht_keyed, ((ht_keyed){ht_scramble(index) & key_mask, index}));
    }
    ht_list_sort(&list, &spare);
    const ht_keyed *items = list.items;
    assert_int_equal(list.count, count);
    for (size_t index = 0; index < count; index++) {
        const ht_keyed *item = &items[index];
        assert_int_equal(item->key, ht_scramble(item->value) & key_mask);
        assert_true(index == 0 || item[-1].key < item->key ||
                    (item[-1].key == item->key && item[-1].value < item->value));
    }
    ht_list_free(&list);
    ht_list_free(&spare);
}

static void sorting_is_stable_whichever_bytes_differ(void **state) {
    (void)state;
    static const uint64_t masks[] = {0, 0xF, 0xFF00FF, 0xF0000000000F0F00, UINT64_MAX};
    for (size_t index = 0; index < HT_LENGTH(masks); index++) {
        expect_stable_sort(0, masks[index]);
        expect_stable_sort(1, masks[index]);
        expect_stable_sort(10000, masks[index]);
    }
}

/* The unit tests are built with sanitizers, except for another architecture. */
static void a_debug_build_gets_a_warning_that_says_what_to_do(void **state) {
    (void)state;
    ht_texts warnings = {0};
    size_t found = 0;
    ht_find_warnings(&warnings);
    for (size_t index = 0; index < warnings.count; index++) {
        found += strstr(warnings.items[index], "debug build") &&
                 strstr(warnings.items[index], "CFLAGS=-O2");
    }
    assert_int_equal(found, strstr(ht_this_build.flags, "-fsanitize") != NULL);
    ht_texts_free(&warnings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_get_a_number_and_one_spelling),
        cmocka_unit_test(a_bad_option_is_refused_with_its_cause),
        cmocka_unit_test(settings_get_presets_and_errors_say_where),
        cmocka_unit_test(a_guess_is_made_only_when_it_is_near),
        cmocka_unit_test(a_long_list_of_names_is_cut_once),
        cmocka_unit_test(an_error_is_one_line_of_valid_text),
        cmocka_unit_test(cutting_a_text_is_reported),
        cmocka_unit_test(splitting_trims_and_keeps_empty_parts),
        cmocka_unit_test(a_debug_build_gets_a_warning_that_says_what_to_do),
        cmocka_unit_test(sorting_is_stable_whichever_bytes_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
