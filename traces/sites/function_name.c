#include "traces/sites/function_name.h"

#include "base/memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)"

char *demangle(const char *name, char *buffer, size_t *length,
               int *status) __asm__("__cxa_demangle");

/* Of the bracketed group that starts the text. Within other brackets, < and > may be operators. */
static size_t group_length(const char *text) {
    size_t length = 0;
    int angles = 0;
    int others = 0;
    do {
        const char letter = text[length++];
        others += (strchr("([{", letter) != NULL) - (strchr(")]}", letter) != NULL);
        angles += others ? 0 : (letter == '<') - (letter == '>');
    } while (text[length] && (angles > 0 || others > 0));
    return length;
}

/* Of the piece that starts the text: a word, an operator's name, a group or a single sign. */
static size_t piece_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    if (length == strlen("operator") && ht_text_starts_with(text, "operator")) {
        const char *rest = text + length;
        length += ht_text_starts_with(rest, "()") ? 2
                  : *rest == ' '                  ? strcspn(rest, "(")
                                                  : strspn(rest, "+-*/%^&|~!=<>,[]\" ");
    }
    return length ? length : strchr("<([{", *text) ? group_length(text) : 1;
}

static const char *skip_qualifiers(const char *text) {
    while (ht_text_starts_with(text, " const") || ht_text_starts_with(text, " volatile") ||
           ht_text_starts_with(text, " &")) {
        text += 1 + strcspn(text + 1, " :");
    }
    return text;
}

/* Rust's names end with a hash, and spell signs as words. */
static void tidy_rust(char *name) {
    static const char *const signs[][2] = {
        {"_$LT$", "<"}, {"$LT$", "<"},   {"$GT$", ">"},  {"$RF$", "&"},  {"$C$", ","},
        {"$u20$", " "}, {"_$u7b$", "{"}, {"$u7b$", "{"}, {"$u7d$", "}"}, {"..", "::"}};
    char *hash = strrchr(name, ':');
    if (!hash || hash == name || strlen(hash) != 18 || hash[1] != 'h' ||
        strspn(hash + 2, "0123456789abcdef") != 16) {
        return;
    }
    hash[-1] = '\0';
    for (char *at = name; *at; at++) {
        for (size_t sign = 0; sign < HT_LENGTH(signs); sign++) {
            if (ht_text_starts_with(at, signs[sign][0])) {
                const char *rest = at + strlen(signs[sign][0]);
                memmove(mempcpy(at, signs[sign][1], strlen(signs[sign][1])), rest,
                        strlen(rest) + 1);
            }
        }
    }
}

char *ht_name_from_signature(const char *signature) {
    char *name = ht_allocate(strlen(signature) + 1, 1);
    char *end = name;
    for (const char *at = signature; *at && !ht_text_starts_with(at, " [clone ");) {
        const char *piece = at;
        at += piece_length(piece);
        if (*piece == ' ') {
            end = name; /* that was a return type */
        } else if (*piece == '(' && !ht_text_starts_with(piece, ANONYMOUS)) {
            at = skip_qualifiers(at);
        } else if (!ht_text_starts_with(piece, "[abi:")) {
            end = mempcpy(end, piece, (size_t)(at - piece));
        }
    }
    *end = '\0';
    if (end == name) {
        memcpy(name, signature, strlen(signature) + 1);
    }
    tidy_rust(name);
    return name;
}

/* Copies that the compiler makes, such as "load.cold" or "load.part.0", count as the function. */
char *ht_name_from_symbol(const char *symbol) {
    const size_t length = strcspn(symbol, strchr(symbol, '$') ? "@" : ".@");
    char *plain = ht_format("%.*s", (int)length, symbol);
    int status = 0;
    char *signature =
        ht_text_starts_with(plain, "_Z") ? demangle(plain, NULL, NULL, &status) : NULL;
    char *name = ht_name_from_signature(signature ? signature : plain);
    free(signature);
    free(plain);
    return name;
}

char *ht_name_without_template_arguments(const char *name) {
    char *plain = ht_allocate(strlen(name) + 1, 1);
    char *end = plain;
    for (const char *at = name; *at;) {
        const size_t length = piece_length(at);
        /* In Rust, a name may start with its type: "<Vec<T> as Clone>::clone". */
        end = *at == '<' && at != name ? end : mempcpy(end, at, length);
        at += length;
    }
    return plain;
}

bool ht_matches_a_tail(const char *pattern, const char *name, const char *separator) {
    while (!ht_text_equal(pattern, name) && fnmatch(pattern, name, 0) != 0) {
        name = strstr(name, separator);
        if (!name) {
            return false;
        }
        name += strlen(separator);
    }
    return true;
}
