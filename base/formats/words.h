/* A command line as one text. Spaces part the words, and quotes and backslashes protect them, as in
 * a shell; but nothing is expanded. Inside double quotes, \xHH stands for any byte. */
#pragma once

#include "base/memory.h"

/* It parts no words. */
#define HT_NO_BREAK_SPACE "\xC2\xA0"

/* A word that starts with # or ; begins a comment. */
bool ht_words_split(const char *text, ht_texts *words, ht_error *error);

/* The printable text that splits into these words, to free. NULL ends them. */
char *ht_words_join(char *const *words);
