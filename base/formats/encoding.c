#include "base/formats/encoding.h"

#include "base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

const char *ht_encoding_of(const char *bytes, size_t length) {
    return length < 2                          ? NULL
           : memcmp(bytes, "\xFF\xFE", 2) == 0 ? "UTF-16LE"
           : memcmp(bytes, "\xFE\xFF", 2) == 0 ? "UTF-16BE"
                                               : NULL;
}

bool ht_decode(const char *encoding, const char **bytes, size_t *length, char **text) {
    if (!encoding) {
        *text = mempcpy(*text, *bytes, *length);
        *bytes += *length;
        *length = 0;
        return true;
    }
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return false;
    }
    size_t room = *length + *length / 2;
    const bool is_valid =
        iconv(converter, (char **)bytes, length, text, &room) == 0 || errno == EINVAL;
    iconv_close(converter);
    return is_valid;
}

char *ht_text_from_bytes(const char *bytes, size_t length, ht_error *error) {
    char *text = ht_allocate(length + length / 2 + 1, 1);
    char *end = text;
    const bool is_decoded =
        ht_decode(ht_encoding_of(bytes, length), &bytes, &length, &end) && !length;
    if (is_decoded && text + strlen(text) == end) {
        return text;
    }
    ht_error_set(error, is_decoded ? "not a text file: " HT_ZERO_BYTES : HT_BROKEN_UTF16);
    free(text);
    return NULL;
}
