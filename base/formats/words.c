#include "base/formats/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* `*text` is at a backslash, and is left at the last character used. */
static char unescape(const char **text, char quote) {
    const char *next = *text + 1;
    uint64_t byte = 0;
    if (quote && *next == 'x' && next[1] && next[2] &&
        ht_hex_parse(ht_str96_format("%.2s", next + 1).text, &byte) && byte) {
        *text += 3;
        return (char)byte;
    }
    *text += *next && (!quote || strchr("\"\\$", *next));
    return **text;
}

bool ht_words_split(const char *text, ht_texts *words, ht_error *error) {
    char *word = ht_allocate(strlen(text) + 1, 1);
    char quote = 0;
    while (*(text += strspn(text, " \t")) && !strchr("#;", *text)) {
        size_t length = 0;
        for (; *text && (quote || !isblank((unsigned char)*text)); text++) {
            if (*text == quote || (!quote && strchr("\"'", *text))) {
                quote = (char)(quote ? 0 : *text);
            } else {
                word[length++] =
                    (char)(*text == '\\' && quote != '\'' ? unescape(&text, quote) : *text);
            }
        }
        ht_texts_add(words, "%.*s", (int)length, word);
    }
    free(word);
    return !quote || HT_FAIL(error, "a quote (%c) is not closed", quote);
}

static void append_quoted(char **text, const char *word) {
    const bool is_printable = ht_text_is_printable(word);
    ht_append(text, "\"");
    for (; *word; word++) {
        if (is_printable || isprint((unsigned char)*word)) {
            ht_append(text, "%s%c", strchr("\"\\", *word) ? "\\" : "", *word);
        } else {
            ht_append(text, "\\x%02x", (unsigned char)*word);
        }
    }
    ht_append(text, "\"");
}

char *ht_words_join(char *const *words) {
    char *text = ht_duplicate("");
    for (char *const *word = words; *word; word++) {
        /* A scenario's reader would trim a no-break space from either end of the text. */
        const bool is_plain = **word && ht_text_is_printable(*word) &&
                              !strpbrk(*word, " \"'\\#;") &&
                              !ht_text_starts_with(*word, HT_NO_BREAK_SPACE) &&
                              !ht_text_ends_with(*word, HT_NO_BREAK_SPACE);
        ht_append(&text, "%s%s", word == words ? "" : " ", is_plain ? *word : "");
        if (!is_plain) {
            append_quoted(&text, *word);
        }
    }
    return text;
}
