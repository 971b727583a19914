#include "base/formats/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

/* Text that starts with an ASCII character shows UTF-16 by a zero byte, even without the mark. */
const char *ht_encoding_of(const char *bytes, size_t length) {
    if (length < 2) {
        return NULL;
    }
    if (memcmp(bytes, "\xFF\xFE", 2) == 0 || (bytes[0] && !bytes[1])) {
        return "UTF-16LE";
    }
    return memcmp(bytes, "\xFE\xFF", 2) == 0 || (!bytes[0] && bytes[1]) ? "UTF-16BE" : NULL;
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
