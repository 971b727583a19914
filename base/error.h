/* Errors travel up as one line of text that names the cause. Only the programs' mains print them.
 */
#pragma once

#include "base/text.h"

typedef struct ht_error {
    char text[1024];
    bool is_bad_input; /* though it showed only once measuring had begun */
} ht_error;

void ht_error_set(ht_error *error, const char *format, ...) HT_PRINTF(2, 3);

/* Puts "CONTEXT: " in front of the text. */
void ht_error_prefix(ht_error *error, const char *format, ...) HT_PRINTF(2, 3);

/* Both are false, for `return HT_FAIL(error, ...)`. */
#define HT_FAIL(...) (ht_error_set(__VA_ARGS__), false)
#define HT_FAIL_IN(...) (ht_error_prefix(__VA_ARGS__), false)
