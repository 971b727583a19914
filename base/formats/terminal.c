#include "base/formats/terminal.h"

#include "base/text.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

bool ht_is_terminal(FILE *stream) {
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && ht_text_equal(kind, "dumb"));
}

const char *ht_ansi_code(FILE *stream, ht_ansi_style kind) {
    static const char *const codes[] = {"\033[0m",  "\033[1m",  "\033[2m",
                                        "\033[31m", "\033[32m", "\033[33m"};
    const char *no_color = getenv("NO_COLOR");
    return ht_is_terminal(stream) && !(no_color && *no_color) ? codes[kind] : "";
}

/* The process stays in the C locale, so that no locale can change how a number is written. */
size_t ht_terminal_width_of(const char *text) {
    static locale_t utf8;
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t before = uselocale(utf8);
    size_t width = 0;
    while (*text) {
        const size_t length = ht_utf8_length(text);
        wchar_t letter = 0;
        const bool is_known =
            length > 1 && mbtowc(&letter, text, length) > 0 && wcwidth(letter) >= 0;
        width += is_known ? (size_t)wcwidth(letter) : 1;
        text += length ? length : 1;
    }
    uselocale(before);
    return width;
}
