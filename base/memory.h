/* Heap memory for everything but the workers. None of it returns NULL: without memory for its own
 * small records heaptick can only stop, and what it has saved stays whole. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Zeroed. */
void *ht_allocate(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
void *ht_reallocate(void *memory, size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* Returns the array with a place for `index`. `*room` is its length, which grows by doubling. */
void *ht_make_room(void *items, size_t *room, size_t index, size_t item_bytes)
    __attribute__((returns_nonnull));

char *ht_duplicate(const char *text) __attribute__((returns_nonnull));
char *ht_format(const char *format, ...) HT_PRINTF(1, 2) __attribute__((returns_nonnull));

/* Frees `*text`, which may be NULL, and puts a copy of `value` there. NULL stands for "". */
void ht_set_text(char **text, const char *value);

/* Lengthens a text that is to be freed, and that may start as NULL. */
void ht_append(char **text, const char *format, ...) HT_PRINTF(2, 3);

/* A growing list of texts that it owns. All zeros is empty; once it has items, a NULL follows
 * them, so it serves as an argument list. */
typedef struct ht_texts {
    char **items;
    size_t count;
} ht_texts;

void ht_texts_add(ht_texts *texts, const char *format, ...) HT_PRINTF(2, 3);
void ht_texts_add_all(ht_texts *texts, const ht_texts *more);
void ht_texts_add_once(ht_texts *texts, const char *text);
void ht_texts_make_printable(const ht_texts *texts);
bool ht_texts_contain(const ht_texts *texts, const char *text);

/* A text to free. */
char *ht_texts_join(const ht_texts *texts, const char *separator);

/* Adds each part of `text` between separators, trimmed. */
void ht_texts_split(ht_texts *texts, const char *text, char separator);
void ht_texts_free(ht_texts *texts);
