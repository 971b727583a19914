/* Small helpers for text. None of them allocates, so a worker may use them all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define HT_LENGTH(array) (sizeof(array) / sizeof *(array))
#define HT_ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* A short text, returned by value: `printf("%s", ht_show_bytes(n).text)`. */
typedef struct ht_str96 {
    char text[96];
} ht_str96;

ht_str96 ht_str96_format(const char *format, ...) HT_PRINTF(1, 2);

/* Both return false if the text had to be cut. */
bool ht_text_copy(char *to, size_t capacity, const char *from);
bool ht_text_append(char *to, size_t capacity, const char *format, ...) HT_PRINTF(3, 4);

bool ht_text_equal(const char *left, const char *right);
bool ht_text_starts_with(const char *text, const char *prefix);
bool ht_text_ends_with(const char *text, const char *suffix);

/* Ignores letter case, and takes `-` for `_`. */
bool ht_name_equal(const char *left, const char *right);

/* Cuts white space from both ends, in place. */
char *ht_text_trim(char *text);

/* Reads a whole word of hexadecimal digits, with or without "0x". */
bool ht_hex_parse(const char *word, uint64_t *value);

/* The length of the UTF-8 character at `text`, or 0 if it is not a valid one. */
size_t ht_utf8_length(const char *text);

/* Whether it is valid UTF-8 with no control characters; and the means to make it so. */
bool ht_text_is_printable(const char *text);
void ht_text_make_printable(char *text);

/* Finds the known name nearest to a misspelt one. Offer it each candidate, then ask for the hint:
 * ` (did you mean "births"?)`, or else ` (known: a, b, c)`. */
typedef struct ht_guess {
    const char *typed;
    char nearest[64];
    size_t distance;
    char known[512];
    char hint[544];
} ht_guess;

void ht_guess_offer(ht_guess *guess, const char *candidate);
const char *ht_guess_hint(ht_guess *guess);
