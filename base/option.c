#include "base/option.h"

#include "base/distribution.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(HT_VALUE_BYTES >= PATH_MAX, "realpath writes into a value");

size_t ht_option_count(const ht_option *options) {
    size_t count = 0;
    while (options && options[count].name) {
        count++;
    }
    return count;
}

const ht_option *ht_option_named(const ht_option *options, const char *name) {
    for (; options && options->name; options++) {
        if (ht_name_equal(options->name, name)) {
            return options;
        }
    }
    return NULL;
}

void ht_option_offer_all(const ht_option *options, ht_guess *guess) {
    for (; options && options->name; options++) {
        ht_guess_offer(guess, options->name);
    }
}

/* Returns the word's position and spells it in `value`, or returns -1. */
static int64_t find_word(const char *words, ht_guess *guess, ht_parsed *value) {
    for (int64_t position = 0; words && *words; position++) {
        const size_t length = strcspn(words, "|");
        const ht_str96 word = ht_str96_format("%.*s", (int)length, words);
        if (ht_name_equal(word.text, guess->typed)) {
            ht_text_copy(value->text, sizeof value->text, word.text);
            return position;
        }
        ht_guess_offer(guess, word.text);
        words += length + (words[length] == '|');
    }
    return -1;
}

static bool parse_choice(const ht_option *option, const char *text, ht_parsed *value,
                         ht_error *error) {
    ht_guess guess = {.typed = text};
    value->number = find_word(option->words, &guess, value);
    return value->number >= 0 ||
           HT_FAIL(error, "unknown value \"%.60s\"%s", text, ht_guess_hint(&guess));
}

static bool parse_number(const ht_option *option, const char *text, ht_parsed *value,
                         ht_error *error) {
    ht_guess guess = {.typed = text};
    value->number = -1 - find_word(option->words, &guess, value);
    if (value->number < 0) {
        return true;
    }
    if (!ht_quantity_parse(text, option->type, &value->number, error)) {
        if (option->words) {
            ht_text_append(error->text, sizeof error->text, " (or: %s)", guess.known);
        }
        return false;
    }
    if (value->number < option->min || value->number > option->max) {
        return HT_FAIL(error, "%.60s is not between %s and %s", text,
                       ht_quantity_spell(option->type, option->min).text,
                       ht_quantity_spell(option->type, option->max).text);
    }
    return ht_text_copy(value->text, sizeof value->text,
                        ht_quantity_spell(option->type, value->number).text);
}

static bool parse_path(const char *text, const char *folder, ht_parsed *value, ht_error *error) {
    char path[PATH_MAX] = "";
    const bool is_relative = folder && text[0] != '/';
    if (!ht_text_append(path, sizeof path, "%s%s%s", is_relative ? folder : "",
                        is_relative ? "/" : "", text)) {
        return HT_FAIL(error, "the path is too long");
    }
    /* A pipe such as /dev/fd/63 can be opened, but has no real path. */
    return realpath(path, value->text) ||
           (errno == ENOENT && *path == '/' && access(path, R_OK) == 0 &&
            ht_text_copy(value->text, sizeof value->text, path)) ||
           HT_FAIL(error, "cannot open %s: %s", path, strerror(errno));
}

static bool parse_distribution(uint32_t type, const char *text, ht_parsed *value, ht_error *error) {
    ht_sizes sizes;
    if (type == HT_OPTION_SIZES && ht_sizes_parse(text, &sizes, error)) {
        ht_sizes_spell(&sizes, value->text, sizeof value->text);
        return true;
    }
    if (type == HT_OPTION_COUNT_MIX && ht_mix_parse(text, HT_OPTION_COUNT, &sizes.mix, error)) {
        ht_mix_spell(&sizes.mix, HT_OPTION_COUNT, value->text, sizeof value->text);
        return true;
    }
    return false;
}

bool ht_option_parse(const ht_option *option, const char *text, const char *folder,
                     ht_parsed *value, ht_error *error) {
    value->number = 0;
    if (!*text && option->type != HT_OPTION_TEXT) {
        return HT_FAIL(error, "no value is given");
    }
    switch (option->type) {
    case HT_OPTION_COUNT:
    case HT_OPTION_BYTES:
    case HT_OPTION_TIME:
    case HT_OPTION_SHARE:
        return parse_number(option, text, value, error);
    case HT_OPTION_CHOICE:
        return parse_choice(option, text, value, error);
    case HT_OPTION_PATH:
        return parse_path(text, folder, value, error);
    case HT_OPTION_SIZES:
    case HT_OPTION_COUNT_MIX:
        return parse_distribution(option->type, text, value, error);
    case HT_OPTION_TEXT:
        return (ht_text_is_printable(text) ||
                HT_FAIL(error, "the text has a control character, or is not UTF-8")) &&
               (ht_text_copy(value->text, sizeof value->text, text) ||
                HT_FAIL(error, "the text is longer than %d bytes", HT_VALUE_BYTES - 1));
    default:
        return HT_FAIL(error, "the option's type, %u, is unknown", option->type);
    }
}

ht_str96 ht_option_kind(const ht_option *option) {
    static const char *const names[] = {"?", "count", "size", "time", "share", "", "text", "path"};
    const char *name = option->type == HT_OPTION_SIZES       ? "sizes"
                       : option->type == HT_OPTION_COUNT_MIX ? "list"
                       : option->type < HT_LENGTH(names)     ? names[option->type]
                                                             : names[0];
    return ht_str96_format("%s%s%s", name, *name && option->words ? "|" : "",
                           option->words ? option->words : "");
}
