#include "harness/report/tables/short_name.h"

#include "base/formats/terminal.h"
#include "base/memory.h"
#include "base/text.h"
#include "traces/sites/function_name.h"

#include <stdlib.h>
#include <string.h>

/* Where the " (file:line)" at its end starts, or else its end. */
static const char *place_in(const char *name) {
    const char *bracket = ht_text_ends_with(name, ")") ? strrchr(name, '(') : NULL;
    return bracket && bracket > name && bracket[-1] == ' ' ? bracket - 1 : name + strlen(name);
}

/* A lambda's own name says nothing, so it keeps the function that holds it. */
static const char *without_outer_scope(const char *function) {
    const char *colons = strstr(function, "::");
    return colons && colons[2] && colons[2] != '{' && !ht_text_starts_with(colons, "::operator")
               ? colons + 2
               : NULL;
}

static char *cut_to(const char *text, size_t columns) {
    if (ht_terminal_width_of(text) <= columns) {
        return ht_duplicate(text);
    }
    size_t length = 0;
    for (size_t used = 0; text[length];) {
        const size_t letter = ht_utf8_length(text + length);
        used += letter > 1 ? 2 : 1;
        if (used + strlen("..") > columns) {
            break;
        }
        length += letter ? letter : 1;
    }
    return ht_format("%.*s..", (int)length, text);
}

char *ht_shorten_name(const char *name, size_t columns) {
    char *whole = ht_duplicate(name);
    ht_text_make_printable(whole);
    if (ht_terminal_width_of(whole) <= columns) {
        return whole;
    }
    const char *place = place_in(whole);
    const size_t place_width = ht_terminal_width_of(place);
    char *function = ht_format("%.*s", (int)(place - whole), whole);
    char *plain = ht_name_without_template_arguments(function);
    const char *kept = plain;
    while (ht_terminal_width_of(kept) + place_width > columns && without_outer_scope(kept)) {
        kept = without_outer_scope(kept);
    }
    char *shortened = ht_terminal_width_of(kept) + place_width <= columns
                          ? ht_format("%s%s", kept, place)
                          : cut_to(kept, columns);
    free(plain);
    free(function);
    free(whole);
    return shortened;
}
