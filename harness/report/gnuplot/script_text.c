#include "harness/report/gnuplot/script_text.h"

#include "base/text.h"
#include "harness/report/gnuplot/fonts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* gnuplot runs what is in backticks, so all but plain characters are written in octal, as is a
 * digit that would lengthen such a code. Its SVG passes "&#x" and "]]>" on as markup, so an
 * invisible character parts them. */
static void put_quoted(FILE *stream, const char *text) {
    bool follows_code = false;
    fputc('"', stream);
    for (const char *cursor = text; *cursor; cursor++) {
        const unsigned char letter = (unsigned char)*cursor;
        const bool is_plain = (letter < 128 && isalpha(letter)) || strchr(" .,:=()/+-_%", letter) ||
                              (isdigit(letter) && !follows_code);
        fprintf(stream, is_plain ? "%c" : "\\%03o", letter);
        follows_code = !is_plain;
        if (ht_text_starts_with(cursor, "&#x") || ht_text_starts_with(cursor, "]]>")) {
            fputs("\\342\\200\\213", stream);
        }
    }
    fputc('"', stream);
}

void ht_put_gnuplot_text(FILE *stream, const char *text) {
    char *typed = ht_duplicate(text);
    ht_text_make_printable(typed);
    char *drawable = ht_fonts_replace_missing(typed);
    if (ht_text_equal(typed, drawable)) {
        put_quoted(stream, typed);
    } else {
        fputs("by_fonts(", stream);
        put_quoted(stream, typed);
        fputs(", ", stream);
        put_quoted(stream, drawable);
        fputc(')', stream);
    }
    free(drawable);
    free(typed);
}

void ht_wrap(ht_texts *lines, const char *text, size_t columns) {
    while (*text) {
        size_t end = 0;
        size_t last_space = 0;
        for (size_t used = 0; text[end] && used < columns;) {
            const size_t length = ht_utf8_length(text + end);
            last_space = text[end] == ' ' ? end : last_space;
            used += length > 1 ? 2 : 1;
            end += length ? length : 1;
        }
        end = text[end] && last_space ? last_space : end;
        ht_texts_add(lines, "%.*s", (int)end, text);
        text += end + (text[end] == ' ');
    }
}
