#include "traces/sites/function_name.h"

#include "base/memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#ifndef HT_WITHOUT_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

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

/* Of an operator's signs, which template arguments may follow, with a space between or without. */
static size_t signs_length(const char *text) {
    static const char *const operators[] = {"()", "[]", "<=>", "<<=", "<<", "<=", "<"};
    size_t length = strspn(text, "+-*/%^&|~!=>,\"");
    for (size_t index = 0; !length && index < HT_LENGTH(operators); index++) {
        length = ht_text_starts_with(text, operators[index]) ? strlen(operators[index]) : 0;
    }
    return length + (text[length] == ' ');
}

/* Of the piece that starts the text: a word, an operator's name, a group or a single sign. */
static size_t piece_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    if (length == strlen("operator") && ht_text_starts_with(text, "operator")) {
        const char *rest = text + length;
        length += *rest == ' ' ? strcspn(rest, "(") : signs_length(rest);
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
    return name;
}

/* NULL unless it is in one of Rust's two schemes. Neither a hash nor LLVM's ending is kept. */
static char *rust_name(const char *symbol) {
#ifdef HT_WITHOUT_LIBIBERTY
    (void)symbol;
    return NULL;
#else
    const char *ending = strstr(symbol, ".llvm.");
    char *plain =
        ht_format("%.*s", (int)(ending ? (size_t)(ending - symbol) : strlen(symbol)), symbol);
    char *name = rust_demangle(plain, DMGL_RUST);
    free(plain);
    return name;
#endif
}

/* A demangler for C++ leaves Rust's older scheme with its hash, and its signs spelt as words. Such
 * a name is put together again, and read as Rust. */
static char *rust_name_in_parts(const char *signature) {
    const char *hash = strrchr(signature, ':');
    if (!hash || strspn(hash, ":h0123456789abcdef") != strlen(":h0123456789abcdef") ||
        hash[1] != 'h') {
        return NULL;
    }
    char *symbol = ht_duplicate("_ZN");
    for (const char *part = signature; *part && part <= hash + 1;) {
        const size_t length = strcspn(part, ": ");
        ht_append(&symbol, "%zu%.*s", length, (int)length, part);
        part += length + strspn(part + length, ": ");
    }
    ht_append(&symbol, "E");
    char *name = rust_name(symbol);
    free(symbol);
    return name;
}

bool ht_is_mangled(const char *name) {
    return name && (ht_text_starts_with(name, "_Z") || ht_text_starts_with(name, "_R"));
}

char *ht_name_from_either(const char *text) {
    char *name = ht_is_mangled(text) ? ht_name_from_symbol(text) : rust_name_in_parts(text);
    return name ? name : ht_name_from_signature(text);
}

/* Copies that the compiler makes, such as "load.cold" or "load.part.0", count as the function. */
char *ht_name_from_symbol(const char *symbol) {
    char *rust = rust_name(symbol);
    if (rust) {
        return rust;
    }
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
