/* glibc's mtrace: "@ caller + address size", "- address", "< old" then "> new size", and "!". */
#include "base/text.h"
#include "traces/address_map.h"
#include "traces/import/imported_stacks.h"
#include "traces/import/readers.h"
#include "traces/sites/debug_files.h"
#include "traces/sites/function_name.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ht_address_map map;
    bool is_resizing;
    uint64_t old_address;
    json_t *modules;
    json_t *callers;  /* the stack of each */
    ht_texts symbols; /* that the file gives, for each location */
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

/* Cuts "path:(symbol+offset)[address]" down to its path. All but the address may be missing. */
static bool parse_caller(char *caller, const char **symbol, uint64_t *address) {
    char *bracket = strrchr(caller, '[');
    if (!bracket || !ht_text_ends_with(bracket, "]")) {
        return false;
    }
    *bracket = '\0';
    bracket[strlen(bracket + 1)] = '\0';
    char *colon = strrchr(caller, ':');
    if (colon) {
        *colon = '\0';
        colon[1 + strcspn(colon + 1, "+-)")] = '\0';
    }
    *symbol = colon && colon[1] == '(' ? colon + 2 : "";
    return ht_hex_parse(bracket + 1, address);
}

/* glibc counts the address from the module's first byte, which the module's file may not call 0. */
static uint32_t add_caller(reader *state, char *caller) {
    ht_trace_builder *trace = state->map.trace;
    const char *symbol = "";
    uint64_t offset = 0;
    if (!parse_caller(caller, &symbol, &offset)) {
        return 0;
    }
    const uint32_t module = ht_import_module(trace, &state->modules, caller);
    if (module && trace->wants_symbols) {
        offset += ht_module_first_address(&trace->stacks.modules[module]);
    }
    const uint32_t location = ht_add_location(&trace->stacks, &trace->writer, module, offset);
    ht_texts_add(&state->symbols, "%s", symbol);
    return ht_add_call_stack(&trace->stacks, &trace->writer, &location, 1);
}

/* `line` has lost its operation. */
static uint32_t stack_of(reader *state, const char *line) {
    uint32_t stack = ht_number_find(state->callers, line);
    if (!stack && ht_text_starts_with(line, "@ ")) {
        char *caller = ht_duplicate(line + 2);
        stack = ht_number_keep(&state->callers, line, add_caller(state, caller));
        free(caller);
    }
    return stack;
}

/* The program's own files know lines and inlined functions, so they come first. */
static void name_callers(const reader *state, const ht_input_file *source) {
    ht_trace_builder *trace = state->map.trace;
    ht_import_symbols(trace, source);
    for (uint32_t location = 1; location <= state->symbols.count; location++) {
        char *function = ht_name_from_symbol(state->symbols.items[location - 1]);
        if (*function && !trace->stacks.locations[location].symbol_count) {
            ht_add_symbol(&trace->stacks, &trace->writer, location, function, "", 0);
        }
        free(function);
    }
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
        state->map.trace->stack = stack_of(state, line);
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
    name_callers(&state, source);
    json_decref(state.modules);
    json_decref(state.callers);
    ht_texts_free(&state.symbols);
    ht_addresses_free(&state.map);
    return is_read;
}
