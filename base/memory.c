#include "base/memory.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *or_stop(void *memory) {
    enum { EXIT_NOT_MEASURED = 3 };
    if (!memory) {
        fputs("heaptick: out of memory\n", stderr);
        _Exit(EXIT_NOT_MEASURED);
    }
    return memory;
}

void *ht_allocate(size_t count, size_t item_bytes) {
    return or_stop(calloc(count ? count : 1, item_bytes));
}

void *ht_reallocate(void *memory, size_t count, size_t item_bytes) {
    return or_stop(reallocarray(memory, count ? count : 1, item_bytes));
}

void *ht_make_room(void *items, size_t *room, size_t index, size_t item_bytes) {
    if (index < *room) {
        return items;
    }
    *room = 2 * index + 1024;
    return ht_reallocate(items, *room, item_bytes);
}

char *ht_duplicate(const char *text) {
    return or_stop(strdup(text));
}

static HT_PRINTF(1, 0) char *format_list(const char *format, va_list arguments) {
    char *text = NULL;
    return or_stop(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *ht_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void ht_set_text(char **text, const char *value) {
    char *earlier = *text;
    *text = ht_duplicate(value ? value : "");
    free(earlier);
}

void ht_append(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *end = format_list(format, arguments);
    va_end(arguments);
    char *whole = ht_format("%s%s", *text ? *text : "", end);
    free(end);
    free(*text);
    *text = whole;
}

void ht_texts_add(ht_texts *texts, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    texts->items = ht_reallocate(texts->items, texts->count + 2, sizeof(char *));
    texts->items[texts->count++] = text;
    texts->items[texts->count] = NULL;
}

void ht_texts_add_once(ht_texts *texts, const char *text) {
    if (!ht_texts_contain(texts, text)) {
        ht_texts_add(texts, "%s", text);
    }
}

void ht_texts_make_printable(const ht_texts *texts) {
    for (size_t index = 0; index < texts->count; index++) {
        ht_text_make_printable(texts->items[index]);
    }
}

bool ht_texts_contain(const ht_texts *texts, const char *text) {
    for (size_t index = 0; index < texts->count; index++) {
        if (ht_text_equal(texts->items[index], text)) {
            return true;
        }
    }
    return false;
}

void ht_texts_add_all(ht_texts *texts, const ht_texts *more) {
    for (size_t index = 0; index < more->count; index++) {
        ht_texts_add(texts, "%s", more->items[index]);
    }
}

char *ht_texts_join(const ht_texts *texts, const char *separator) {
    char *joined = ht_duplicate("");
    for (size_t index = 0; index < texts->count; index++) {
        ht_append(&joined, "%s%s", index ? separator : "", texts->items[index]);
    }
    return joined;
}

void ht_texts_split(ht_texts *texts, const char *text, char separator) {
    const char separators[] = {separator, '\0'};
    char *copy = ht_duplicate(text);
    for (char *rest = copy; rest;) {
        ht_texts_add(texts, "%s", ht_text_trim(strsep(&rest, separators)));
    }
    free(copy);
}

void ht_texts_free(ht_texts *texts) {
    for (size_t index = 0; index < texts->count; index++) {
        free(texts->items[index]);
    }
    free(texts->items);
    *texts = (ht_texts){0};
}
