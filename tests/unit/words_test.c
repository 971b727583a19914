#include "base/formats/ini.h"
#include "base/formats/words.h"
#include "base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void add_random_word(ht_texts *words, ht_random *random) {
    static const char awkward[] = " \t\n\"'\\#;$x41\xc3\xa9";
    unsigned char word[9] = {0};
    for (size_t length = ht_random_below(random, sizeof word); length-- > 0;) {
        word[length] = ht_random_below(random, 4)
                           ? (unsigned char)awkward[ht_random_below(random, sizeof awkward - 1)]
                           : (unsigned char)(1 + ht_random_below(random, 255));
    }
    ht_texts_add(words, "%s", (const char *)word);
}

static void expect_words(const char *text, char *const *expected, size_t count) {
    ht_texts words = {0};
    ht_error error;
    assert_true(ht_words_split(text, &words, &error));
    assert_int_equal(words.count, count);
    for (size_t index = 0; index < count; index++) {
        assert_string_equal(words.items[index], expected[index]);
    }
    ht_texts_free(&words);
}

static void joined_words_are_printable_and_split_into_the_same(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20000; seed++) {
        ht_random random = ht_random_for(seed, 0, 0);
        ht_texts words = {0};
        for (uint64_t count = 0; count <= seed % 4; count++) {
            add_random_word(&words, &random);
        }
        char *text = ht_words_join(words.items);
        assert_true(ht_text_is_printable(text));
        expect_words(text, words.items, words.count);
        free(text);
        ht_texts_free(&words);
    }
}

static void quotes_protect_and_nothing_is_expanded(void **state) {
    (void)state;
    ht_texts words = {0};
    ht_error error;
    expect_words(" a\\ b 'c\\ \"' \"\\x41\\n\"d $HOME* '' e#f # comment",
                 (char *[]){"a b", "c\\ \"", "A\\nd", "$HOME*", "", "e#f"}, 6);
    assert_false(ht_words_split("a 'b", &words, &error));
    assert_non_null(strstr(error.text, "not closed"));
    ht_texts_free(&words);
}

#define GAP HT_NO_BREAK_SPACE

static void only_a_command_keeps_its_no_break_spaces(void **state) {
    (void)state;
    char *const words[] = {GAP "game", "a" GAP "b", "c" GAP, NULL};
    char *command = ht_words_join(words);
    char *text = ht_format(GAP "command" GAP "=" GAP " %s " GAP "\ntitle = a" GAP "b\n", command);
    ht_settings *settings = calloc(1, sizeof *settings);
    ht_error error;
    assert_true(ht_ini_parse(settings, text, strlen(text), "test", &error));
    expect_words(ht_setting_text(settings, HT_TOP, "command"), words, 3);
    assert_string_equal(ht_setting_text(settings, HT_TOP, "title"), "a b");
    free(settings);
    free(text);
    free(command);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joined_words_are_printable_and_split_into_the_same),
        cmocka_unit_test(quotes_protect_and_nothing_is_expanded),
        cmocka_unit_test(only_a_command_keeps_its_no_break_spaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
