#include "base/distribution.h"
#include "base/quantity.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    COUNT = HT_OPTION_COUNT,
    BYTES = HT_OPTION_BYTES,
    TIME = HT_OPTION_TIME,
    SHARE = HT_OPTION_SHARE,
    DRAWS = 400000
};

static void expect_words(const ht_error *error, const char *words) {
    if (!strstr(error->text, words)) {
        fail_msg("expected \"%s\" in: %s", words, error->text);
    }
}

static void quantities_are_read_exactly_and_spelt_one_way(void **state) {
    (void)state;
    static const struct {
        uint32_t type;
        const char *text;
        int64_t value;
        const char *spelling;
    } cases[] = {
        {COUNT, "100k", 100000, "100000"},
        {COUNT, " 1_500 ", 1500, "1500"},
        {COUNT, "1.5M", 1500000, "1500000"},
        {COUNT, "1e6", 1000000, "1000000"},
        {BYTES, "0", 0, "0"},
        {BYTES, "1.5 MiB", 1572864, "1536KiB"},
        {BYTES, "4kb", 4096, "4KiB"},
        {BYTES, "33 bytes", 33, "33"},
        {TIME, "0", 0, "0"},
        {TIME, "0.5ms", 500000, "500us"},
        {TIME, "60Hz", 16666667, "16666667ns"},
        {TIME, "120s", 120000000000, "2min"},
        {SHARE, "12.5%", 125000, "12.5%"},
        {SHARE, "0.25", 250000, "25%"},
        {SHARE, "0.0001%", 1, "0.0001%"},
    };
    for (size_t index = 0; index < HT_LENGTH(cases); index++) {
        int64_t value = -1;
        ht_error error;
        assert_true(ht_quantity_parse(cases[index].text, cases[index].type, &value, &error));
        assert_int_equal(value, cases[index].value);
        assert_string_equal(ht_quantity_spell(cases[index].type, value).text,
                            cases[index].spelling);
    }
}

static void every_spelling_reads_back(void **state) {
    (void)state;
    ht_random random = {1};
    for (uint32_t round = 0; round < 20000; round++) {
        const uint32_t type = COUNT + round % 4;
        const int64_t value =
            (int64_t)(ht_random_below(&random, 5000) << ht_random_below(&random, 50));
        int64_t read = -1;
        ht_error error;
        assert_true(ht_quantity_parse(ht_quantity_spell(type, value).text, type, &read, &error));
        assert_int_equal(read, value);
    }
}

static void a_bad_quantity_is_refused_with_its_cause(void **state) {
    (void)state;
    static const struct {
        uint32_t type;
        const char *text;
        const char *words;
    } cases[] = {
        {COUNT, "", "expected a count"},
        {COUNT, "-3", "negative"},
        {COUNT, "1,000", "ambiguous"},
        {COUNT, "1.000", "ambiguous"},
        {COUNT, "2.5", "whole"},
        {COUNT, "5 6", "expected a count"},
        {COUNT, "9223372036854775808", "too large"},
        {COUNT, "99999999999999999999999", "out of range"},
        {COUNT, "1e400", "out of range"},
        {BYTES, "4ms", "expected a size"},
        {BYTES, "9999999999TiB", "too large"},
        {TIME, "5", "needs a unit"},
        {TIME, "0Hz", "too large"},
        {TIME, "0.1ns", "too small"},
        {SHARE, "nan", "expected a share"},
    };
    for (size_t index = 0; index < HT_LENGTH(cases); index++) {
        int64_t value;
        ht_error error;
        assert_false(ht_quantity_parse(cases[index].text, cases[index].type, &value, &error));
        expect_words(&error, cases[index].words);
    }
}

static void figures_are_rounded_for_a_reader(void **state) {
    (void)state;
    assert_string_equal(ht_show_bytes(32).text, "32 B");
    assert_string_equal(ht_show_bytes(1310720).text, "1.25 MiB");
    assert_string_equal(ht_show_ns(310400).text, "310 us");
    assert_string_equal(ht_show_ns(999700).text, "1.00 ms");
    assert_string_equal(ht_show_share(0.125).text, "12.5%");
    assert_string_equal(ht_show_count(-1234567).text, "-1,234,567");
    assert_string_equal(ht_show_count(-0.2).text, "0");
    assert_string_equal(ht_show_bytes(__builtin_nan("")).text, "-");
}

static void expect_draws(const char *text, size_t least, size_t most, double mean) {
    ht_sizes sizes;
    ht_error error;
    ht_random random = {1};
    char spelling[256];
    assert_true(ht_sizes_parse(text, &sizes, &error));
    assert_int_equal(sizes.min, least);
    assert_int_equal(sizes.max, most);
    ht_sizes_spell(&sizes, spelling, sizeof spelling);
    assert_string_equal(spelling, text);
    size_t total = 0;
    for (size_t draw = 0; draw < DRAWS; draw++) {
        const size_t size = ht_sizes_draw(&sizes, &random);
        assert_in_range(size, least, most);
        total += size;
    }
    assert_in_range(total, (size_t)(0.993 * mean * DRAWS), (size_t)(1.007 * mean * DRAWS));
}

static void sizes_keep_to_their_range_and_mean(void **state) {
    (void)state;
    expect_draws("32", 32, 32, 32);
    expect_draws("uniform 1 2", 1, 2, 1.5);
    expect_draws("uniform 100 150", 100, 150, 125);
    expect_draws("90% 32, 10% 256", 32, 256, 54.4);
    expect_draws("lognormal 32 4KiB mean 256", 32, 4096, 256);
    expect_draws("lognormal 128 16KiB mean 1KiB", 128, 16384, 1024);
    expect_draws("lognormal 32 4KiB mean 64", 32, 4096, 64);
    expect_draws("lognormal 32 4KiB mean 3000", 32, 4096, 3000);
    expect_draws("lognormal 16 64KiB mean 64", 16, 65536, 64);
    expect_draws("lognormal 8 1MiB mean 2KiB", 8, 1048576, 2048);
    expect_draws("lognormal 8 1MiB mean 100", 8, 1048576, 100);
}

static void a_bad_distribution_is_refused_with_its_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"0", "not between"},
        {"3GiB", "not between"},
        {"gaussian 1 2", "expected a size"},
        {"uniform 9 3", "come first"},
        {"uniform 1 2 3", "unexpected"},
        {"lognormal 32 4KiB", "a mean must"},
        {"lognormal 32 64 mean 64", "well between"},
        {"lognormal 8 8 mean 8", "well between"},
        {"50% 1, 40% 2", "add up to 90%"},
        {"32 90%, 64 10%", "a share and then"},
    };
    for (size_t index = 0; index < HT_LENGTH(cases); index++) {
        ht_sizes sizes;
        ht_error error;
        assert_false(ht_sizes_parse(cases[index][0], &sizes, &error));
        expect_words(&error, cases[index][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_are_read_exactly_and_spelt_one_way),
        cmocka_unit_test(every_spelling_reads_back),
        cmocka_unit_test(a_bad_quantity_is_refused_with_its_cause),
        cmocka_unit_test(figures_are_rounded_for_a_reader),
        cmocka_unit_test(sizes_keep_to_their_range_and_mean),
        cmocka_unit_test(a_bad_distribution_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
