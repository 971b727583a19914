#include "harness/plan/conf.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t ht_conf_name_length(const char *text) {
    if (!isalpha((unsigned char)*text) && *text != '_') {
        return 0;
    }
    size_t length = 1;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_-.", text[length]))) {
        length++;
    }
    const char sign = text[length + strspn(text + length, " ")];
    return sign == '=' || sign == ':' ? length : 0;
}

size_t ht_conf_quoted_length(const char *text) {
    const char *end = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    return end ? (size_t)(end - text) + 1 : 0;
}

const char *ht_conf_value(const ht_heap_choice *heap, const char *name) {
    for (size_t index = 0; index < heap->setting_count; index++) {
        if (ht_text_equal(heap->settings[index].name, name)) {
            return heap->settings[index].value;
        }
    }
    return NULL;
}

bool ht_conf_equal(const ht_heap_choice *left, const ht_heap_choice *right) {
    bool is_equal = left->setting_count == right->setting_count;
    for (size_t index = 0; is_equal && index < left->setting_count; index++) {
        const char *other = ht_conf_value(right, left->settings[index].name);
        is_equal = other && ht_text_equal(other, left->settings[index].value);
    }
    return is_equal;
}

bool ht_conf_add(ht_heap_choice *heap, const char *name, const char *value, ht_error *error) {
    if (ht_conf_value(heap, name)) {
        return HT_FAIL(error, "%s is set twice", name);
    }
    if (heap->setting_count == HT_HEAP_SETTINGS_MAX) {
        return HT_FAIL(error, "a malloc takes at most %d settings", HT_HEAP_SETTINGS_MAX);
    }
    ht_heap_setting *setting = &heap->settings[heap->setting_count++];
    return (ht_text_copy(setting->name, sizeof setting->name, name) &&
            ht_text_copy(setting->value, sizeof setting->value, value)) ||
           HT_FAIL(error, "the setting %.60s is too long", name);
}

static void change_case(char *name, int (*change)(int)) {
    for (; *name; name++) {
        *name = (char)(*name == '-' ? '_' : change((unsigned char)*name));
    }
}

/* glibc's older variables, such as MALLOC_TOP_PAD_, are other names for its tunables. */
static ht_str96 glibc_name(char *name) {
    change_case(name, tolower);
    if (ht_text_starts_with(name, "glibc.")) {
        return ht_str96_format("%s", name);
    }
    if (ht_text_starts_with(name, "malloc_") || ht_text_starts_with(name, "malloc.")) {
        name += strlen("malloc_");
    }
    return ht_str96_format("glibc.malloc.%.*s", (int)strlen(name) - ht_text_ends_with(name, "_"),
                           name);
}

static ht_str96 native_name(const char *family, ht_str96 name) {
    if (ht_text_equal(family, "glibc")) {
        return glibc_name(name.text);
    }
    if (ht_text_equal(family, "jemalloc")) {
        change_case(name.text, tolower);
    } else if (*family) {
        ht_str96 prefix = ht_str96_format("%s_", family);
        change_case(prefix.text, toupper);
        change_case(name.text, toupper);
        return ht_str96_format(
            "%s%s", ht_text_starts_with(name.text, prefix.text) ? "" : prefix.text, name.text);
    }
    return name;
}

/* A colon or a plus sign may also lie inside a value, as in jemalloc's bin_shards:1-160:4. */
static size_t value_length(const char *text) {
    size_t length = 0;
    while (text[length] && !strchr(",; ", text[length]) &&
           !(strchr(":+", text[length]) && ht_conf_name_length(text + length + 1))) {
        length++;
    }
    return length;
}

static bool holds_all_settings(const char *family, const char *name) {
    return (ht_text_equal(family, "jemalloc") && ht_name_equal(name, "MALLOC_CONF")) ||
           (ht_text_equal(family, "glibc") && ht_name_equal(name, "GLIBC_TUNABLES"));
}

/* Takes the setting at `*cursor`, and moves past it. */
static bool take_setting(ht_heap_choice *heap, char **cursor, ht_error *error) {
    const size_t name_length = ht_conf_name_length(*cursor);
    if (!name_length) {
        return HT_FAIL(error, "expected NAME=VALUE or NAME:VALUE, not \"%.60s\"", *cursor);
    }
    const ht_str96 name = ht_str96_format("%.*s", (int)name_length, *cursor);
    char *value = *cursor + strcspn(*cursor, "=:") + 1;
    value += strspn(value, " ");
    const size_t quoted = ht_conf_quoted_length(value);
    if (holds_all_settings(heap->family, name.text)) {
        if (quoted) {
            value[0] = value[quoted - 1] = ' ';
        }
        *cursor = value;
        return true;
    }
    if (!*heap->family && ht_text_starts_with(name.text, "LD_")) {
        return HT_FAIL(error, "%s tunes the loader, not a malloc", name.text);
    }
    const size_t length = quoted ? quoted : value_length(value);
    char *bare = ht_format("%.*s", (int)(quoted ? length - 2 : length), value + (quoted > 0));
    const bool is_added = *bare
                              ? ht_conf_add(heap, native_name(heap->family, name).text, bare, error)
                              : HT_FAIL(error, "%s has no value", name.text);
    free(bare);
    *cursor = value + length;
    return is_added;
}

bool ht_conf_parse(ht_heap_choice *heap, const char *text, ht_error *error) {
    const size_t length = strlen(text);
    char *bare = length && ht_conf_quoted_length(text) == length
                     ? ht_format("%.*s", (int)length - 2, text + 1)
                     : ht_duplicate(text);
    bool is_valid = true;
    for (char *cursor = bare; is_valid && *(cursor += strspn(cursor, ",;+: "));) {
        is_valid = take_setting(heap, &cursor, error);
    }
    free(bare);
    return is_valid;
}
