#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

ht_str96 ht_str96_format(const char *format, ...) {
    ht_str96 result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

bool ht_text_copy(char *to, size_t capacity, const char *from) {
    return (size_t)snprintf(to, capacity, "%s", from) < capacity;
}

bool ht_text_append(char *to, size_t capacity, const char *format, ...) {
    const size_t used = strlen(to);
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(to + used, capacity - used, format, arguments);
    va_end(arguments);
    return (size_t)length < capacity - used;
}

bool ht_text_equal(const char *left, const char *right) {
    return strcmp(left, right) == 0;
}

bool ht_text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ht_text_ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text);
    return length >= strlen(suffix) && ht_text_equal(text + length - strlen(suffix), suffix);
}

static int fold(char letter) {
    return letter == '-' ? '_' : tolower((unsigned char)letter);
}

bool ht_name_equal(const char *left, const char *right) {
    while (*left && fold(*left) == fold(*right)) {
        left++;
        right++;
    }
    return !*left && !*right;
}

char *ht_text_trim(char *text) {
    while (isspace((unsigned char)*text)) {
        text++;
    }
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1])) {
        text[--length] = '\0';
    }
    return text;
}

bool ht_hex_parse(const char *word, uint64_t *value) {
    word += word[0] == '0' && (word[1] | 0x20) == 'x' ? 2 : 0;
    size_t length = 0;
    for (*value = 0; word[length]; length++) {
        const unsigned digit = (unsigned)(word[length] - '0');
        const unsigned letter = (unsigned)((word[length] | 0x20) - 'a');
        if (digit > 9 && letter > 5) {
            return false;
        }
        *value = *value << 4 | (digit <= 9 ? digit : letter + 10);
    }
    return length >= 1 && length <= 16;
}

size_t ht_utf8_length(const char *text) {
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) {
        return 1;
    }
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4) {
        return 0;
    }
    const size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    unsigned code = bytes[0] & (0x7FU >> length);
    for (size_t index = 1; index < length; index++) {
        if ((bytes[index] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[index] & 0x3FU);
    }
    const bool is_surrogate = code >= 0xD800 && code < 0xE000;
    const bool is_character = code <= 0x10FFFF && code != 0xFFFE && code != 0xFFFF;
    return code >= least[length] && is_character && !is_surrogate ? length : 0;
}

static size_t printable_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    const bool is_control = iscntrl(bytes[0]) || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
    return is_control ? 0 : ht_utf8_length(text);
}

bool ht_text_is_printable(const char *text) {
    while (*text && printable_length(text)) {
        text += printable_length(text);
    }
    return !*text;
}

void ht_text_make_printable(char *text) {
    while (*text) {
        if (!printable_length(text)) {
            *text = isspace((unsigned char)*text) ? ' ' : '?';
        }
        text += printable_length(text);
    }
}

enum { LONGEST_GUESS = 63 };

/* Insertions, deletions, changes and swaps of neighbours each count one. */
static size_t edit_distance(const char *left, const char *right) {
    const size_t rows = strnlen(left, LONGEST_GUESS);
    const size_t columns = strnlen(right, LONGEST_GUESS);
    unsigned char cost[LONGEST_GUESS + 1][LONGEST_GUESS + 1] = {{0}};
    for (size_t row = 0; row <= rows; row++) {
        for (size_t column = 0; column <= columns; column++) {
            size_t best = row + column;
            if (row && column) {
                const bool differs = fold(left[row - 1]) != fold(right[column - 1]);
                best = MIN(cost[row - 1][column], cost[row][column - 1]) + 1U;
                best = MIN(best, (size_t)cost[row - 1][column - 1] + differs);
            }
            if (row > 1 && column > 1 && fold(left[row - 1]) == fold(right[column - 2]) &&
                fold(left[row - 2]) == fold(right[column - 1])) {
                best = MIN(best, (size_t)cost[row - 2][column - 2] + 1);
            }
            cost[row][column] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

void ht_guess_offer(ht_guess *guess, const char *candidate) {
    const size_t distance = edit_distance(guess->typed, candidate);
    if (!guess->nearest[0] || distance < guess->distance) {
        ht_text_copy(guess->nearest, sizeof guess->nearest, candidate);
        guess->distance = distance;
    }
    if (ht_text_ends_with(guess->known, ", ...")) {
        return;
    }
    if (strlen(guess->known) + strlen(candidate) + 8 < sizeof guess->known) {
        ht_text_append(guess->known, sizeof guess->known, "%s%s", guess->known[0] ? ", " : "",
                       candidate);
    } else {
        ht_text_append(guess->known, sizeof guess->known, ", ...");
    }
}

const char *ht_guess_hint(ht_guess *guess) {
    if (!guess->nearest[0]) {
        return " (there are none)";
    }
    if (guess->distance <= 1 + strlen(guess->typed) / 4) {
        snprintf(guess->hint, sizeof guess->hint, " (did you mean \"%s\"?)", guess->nearest);
    } else {
        snprintf(guess->hint, sizeof guess->hint, " (known: %s)", guess->known);
    }
    return guess->hint;
}
