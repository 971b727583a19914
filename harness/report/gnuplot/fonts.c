#include "harness/report/gnuplot/fonts.h"

#include "base/os/files.h"
#include "base/os/process.h"

#include <stdlib.h>
#include <string.h>

#define QUESTION_TIMEOUT_NS UINT64_C(30000000000)

enum { CODE_COUNT = 0x110000 };
enum { UNASKED, PRESENT, MISSING };

static const char replacement[] = "\xEF\xBF\xBD";

/* Without fontconfig's tool there is no telling, and the letter is kept. */
static bool ask_if_missing(uint32_t code) {
    char *program = ht_program_path("fc-list");
    ht_str96 pattern = ht_str96_format(":charset=%x", code);
    ht_texts environment = {0};
    ht_environment_add_plain(&environment);
    const ht_command command = {.arguments = (char *const[]){program, "-q", pattern.text, NULL},
                                .environment = environment.items,
                                .timeout_ns = QUESTION_TIMEOUT_NS};
    ht_ending ending;
    ht_error ignored;
    const bool is_missing = program && ht_process_run(&command, &ending, &ignored) &&
                            ending.kind == HT_EXITED && ending.code == 1;
    ht_texts_free(&environment);
    free(program);
    return is_missing;
}

static bool is_missing(const char *letter, size_t length) {
    static unsigned char answers[CODE_COUNT];
    uint32_t code = (unsigned char)letter[0] & (0x7FU >> length);
    for (size_t index = 1; index < length; index++) {
        code = code << 6 | ((unsigned char)letter[index] & 0x3FU);
    }
    if (code < CODE_COUNT && answers[code] == UNASKED) {
        answers[code] = ask_if_missing(code) ? MISSING : PRESENT;
    }
    return code >= CODE_COUNT || answers[code] == MISSING;
}

char *ht_fonts_replace_missing(const char *text) {
    char *copy = ht_allocate(strlen(text) + 1, sizeof replacement);
    for (char *end = copy; *text;) {
        const size_t length = ht_utf8_length(text) ? ht_utf8_length(text) : 1;
        end = length > 1 && is_missing(text, length) ? stpcpy(end, replacement)
                                                     : mempcpy(end, text, length);
        text += length;
    }
    return copy;
}
