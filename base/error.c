#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void ht_error_set(ht_error *error, const char *format, ...) {
    ht_error fresh = {.is_bad_input = false};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    ht_text_make_printable(fresh.text);
    *error = fresh;
}

void ht_error_prefix(ht_error *error, const char *format, ...) {
    char context[sizeof error->text / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    ht_error_set(error, "%s: %s", context, error->text);
}
