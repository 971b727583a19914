/* glibc's mtrace: "@ caller + address size", "- address", "< old" then "> new size", and "!". */
#include "base/text.h"
#include "traces/address_map.h"
#include "traces/import/readers.h"

#include <string.h>

typedef struct {
    ht_address_map map;
    bool is_resizing;
    uint64_t old_address;
} reader;

/* A caller's path may hold spaces, so lines are read from their end. */
static const char *take_last_word(char *line) {
    char *space = strrchr(line, ' ');
    if (space) {
        *space = '\0';
    }
    return space ? space + 1 : line;
}

static bool parse_address(const char *word, uint64_t *address) {
    *address = 0;
    return ht_text_equal(word, "(nil)") || ht_hex_parse(word, address);
}

static bool parse(char *line, char *sign, uint64_t *address, uint64_t *size) {
    const char *last = take_last_word(line);
    const char *before = take_last_word(line);
    if (ht_text_equal(before, "-") || ht_text_equal(before, "<")) {
        *sign = *before;
        return parse_address(last, address);
    }
    const char *operation = take_last_word(line);
    *sign = *operation;
    return *sign && !operation[1] && strchr("+>!", *sign) && parse_address(before, address) &&
           ht_hex_parse(last, size);
}

static bool take_line(void *context, char *line, ht_error *error) {
    reader *state = context;
    char sign = 0;
    uint64_t address = 0;
    uint64_t size = 0;
    if (*line == '=') {
        return true;
    }
    if (!parse(line, &sign, &address, &size)) {
        return HT_FAIL(error, "the line does not end with an operation of mtrace's");
    }
    if (state->is_resizing != (sign == '>')) {
        return HT_FAIL(error, "a realloc's \"<\" and \">\" lines must come together");
    }
    state->is_resizing = sign == '<';
    if (sign == '<') {
        state->old_address = address;
    } else if (sign == '-') {
        ht_addresses_death(&state->map, address);
    } else if (sign == '!' || !address) {
        ht_trace_oddity(state->map.trace, HT_ODD_FAILED_CALL, 1);
    } else {
        return sign == '+'
                   ? ht_addresses_birth(&state->map, address, size, error)
                   : ht_addresses_resize(&state->map, state->old_address, address, size, error);
    }
    return true;
}

bool ht_read_mtrace(ht_input_file *source, ht_trace_builder *trace, ht_error *error) {
    reader state = {.map.trace = trace};
    const bool is_read = ht_input_each_line(source, take_line, &state, error);
    ht_trace_oddity(trace, HT_ODD_CUT_SHORT, source->is_cut || state.is_resizing);
    ht_addresses_free(&state.map);
    return is_read;
}
