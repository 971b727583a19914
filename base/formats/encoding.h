/* Turns the bytes of a file into UTF-8 text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define HT_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The name of UTF-16 in the byte order that a file's first bytes show, or else NULL. */
const char *ht_encoding_of(const char *bytes, size_t length);

/* Moves on through the bytes and the text, which needs room for half as many again. A last
 * character that is not whole is left unread. Fails on broken UTF-16. With no encoding the bytes
 * pass unchecked, so that a Latin-1 comment does no harm. */
bool ht_decode(const char *encoding, const char **bytes, size_t *length, char **text);
