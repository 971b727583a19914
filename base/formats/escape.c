#include "base/formats/escape.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static char *printable_copy(const char *text) {
    char *copy = ht_duplicate(text);
    ht_text_make_printable(copy);
    return copy;
}

void ht_put_plain(FILE *stream, const char *text) {
    char *copy = printable_copy(text);
    fputs(copy, stream);
    free(copy);
}

void ht_put_xml(FILE *stream, const char *text) {
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    char *copy = printable_copy(text);
    for (size_t index = 0; text[index]; index++) {
        const char *found = strchr(special, copy[index]);
        if (found) {
            fputs(entities[found - special], stream);
        } else {
            fputc(text[index] == '\n' ? '\n' : copy[index], stream);
        }
    }
    free(copy);
}

/* Whether Markdown could read this character as markup, where it stands. */
static bool is_markup(const char *text, size_t index) {
    const char letter = text[index];
    if (letter == '_') {
        return !(index && isalnum((unsigned char)text[index - 1]) &&
                 isalnum((unsigned char)text[index + 1]));
    }
    const bool ends_a_number =
        index && index == strspn(text, "0123456789") && text[index + 1] == ' ';
    return strchr("\\`*[]|#~$@!", letter) || (index == 0 && text[1] && strchr("-+=", letter)) ||
           (ends_a_number && strchr(".)", letter)) || (letter == ':' && text[index + 1] == '/');
}

void ht_put_markdown(FILE *stream, const char *text) {
    char *copy = printable_copy(text);
    for (size_t index = 0; copy[index]; index++) {
        if (strchr("&<>", copy[index])) {
            ht_put_xml(stream, (const char[]){copy[index], '\0'});
        } else {
            fprintf(stream, "%s%c", is_markup(copy, index) ? "\\" : "", copy[index]);
        }
    }
    free(copy);
}

void ht_put_csv(FILE *stream, const char *text) {
    const bool is_quoted = strpbrk(text, ",;\"\r\n") != NULL;
    fputs(is_quoted ? "\"" : "", stream);
    fputs(*text && strchr("=+-@\t\r", *text) ? "'" : "", stream);
    for (; *text; text++) {
        fprintf(stream, "%s%c", *text == '"' ? "\"" : "", *text);
    }
    fputs(is_quoted ? "\"" : "", stream);
}

void ht_put_shell_word(FILE *stream, const char *text) {
    bool is_plain = *text != '\0';
    for (const char *letter = text; *letter; letter++) {
        is_plain = is_plain && (isalnum((unsigned char)*letter) || strchr("_-+=:,./%@", *letter));
    }
    fputs(is_plain ? "" : "'", stream);
    for (; *text; text++) {
        fprintf(stream, "%s%c", *text == '\'' ? "'\\'" : "", *text);
    }
    fputs(is_plain ? "" : "'", stream);
}
