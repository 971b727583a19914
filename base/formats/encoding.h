/* Turns the bytes of a file into UTF-8 text. Only a byte order mark makes a file UTF-16. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

#define HT_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Causes, for errors. */
#define HT_ZERO_BYTES                                                                              \
    "it holds zero bytes; if it is UTF-16 without a byte order mark, save it as UTF-8"
#define HT_BROKEN_UTF16 "it starts as UTF-16, but is not text in that encoding"

/* The name of UTF-16 in the byte order of the mark that the bytes start with, or else NULL. */
const char *ht_encoding_of(const char *bytes, size_t length);

/* Moves on through the bytes and the text, which needs room for half as many again. A last
 * character that is not whole is left unread. Fails on broken UTF-16. With no encoding the bytes
 * pass unchecked, so that a Latin-1 comment does no harm. */
bool ht_decode(const char *encoding, const char **bytes, size_t *length, char **text);

/* The same for a whole file. Returns a text to free, which keeps any mark, or NULL. */
char *ht_text_from_bytes(const char *bytes, size_t length, ht_error *error);
