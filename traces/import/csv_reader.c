#include "traces/import/csv_reader.h"

#include "base/text.h"

#include <csv.h>
#include <string.h>

enum { CELL_BYTES = 1024 };

typedef struct {
    ht_csv_header header;
    ht_input_file *source;
    ht_row_taker take;
    void *reader;
    ht_error *error;
    bool has_failed;
    bool is_line_ended;
    size_t column;
    bool has_text;
    char cells[HT_CELL_COUNT][CELL_BYTES];
} csv_reader;

static void take_cell(void *text, size_t length, void *context) {
    csv_reader *state = context;
    const size_t *columns = state->header.columns;
    const size_t column = state->column++;
    state->has_text |= length > 0;
    if (column >= state->header.width && length && !state->has_failed) {
        state->has_failed = !HT_FAIL(state->error,
                                     "the row has more cells than the header's %zu (is there a "
                                     "\"%c\" inside a number or an id?)",
                                     state->header.width, state->header.separator);
    }
    for (size_t cell = 0; length && cell < HT_CELL_COUNT; cell++) {
        if (columns[cell] == column && (length < CELL_BYTES || cell == HT_CELL_SITE)) {
            const size_t kept = length < CELL_BYTES ? length : CELL_BYTES - 1;
            memcpy(state->cells[cell], text, kept);
            state->cells[cell][kept] = '\0';
        } else if (columns[cell] == column) {
            state->has_failed =
                !HT_FAIL(state->error, "a cell is longer than %d bytes", CELL_BYTES - 1);
        }
    }
}

/* Editors also save a last row with no line break, so only one that is refused can be told from a
 * whole one. The start of a size is a size, so a bad one was not cut. */
static bool may_be_cut(const csv_reader *state, const ht_csv_row *row) {
    const size_t last = state->header.width - 1;
    return !state->is_line_ended &&
           (state->column <= last || state->header.columns[HT_CELL_SIZE] != last ||
            !*row->cells[HT_CELL_SIZE]);
}

static void take_row(int ending, void *context) {
    (void)ending;
    csv_reader *state = context;
    ht_csv_row row = {.header = &state->header};
    for (size_t cell = 0; cell < HT_CELL_COUNT; cell++) {
        row.cells[cell] =
            state->header.columns[cell] == HT_NO_COLUMN ? NULL : ht_text_trim(state->cells[cell]);
    }
    if (state->has_text && !state->has_failed && !state->take(state->reader, &row, state->error)) {
        state->has_failed = !may_be_cut(state, &row);
        state->source->is_cut |= !state->has_failed;
    }
    for (size_t cell = 0; cell < HT_CELL_COUNT; cell++) {
        state->cells[cell][0] = '\0';
    }
    state->column = 0;
    state->has_text = false;
}

/* Strictly, since one stray quote would otherwise swallow the rows after it. */
static bool parse_rows(csv_reader *state, struct csv_parser *parser) {
    ht_input_file *source = state->source;
    uint64_t row_line = 0;
    size_t row_bytes = 0;
    for (ht_line line; !state->has_failed && ht_input_line(source, &line, state->error);) {
        if (source->line <= state->header.line || (source->is_cut && !line.is_ended) ||
            (!row_bytes && ht_text_starts_with(line.text, "# "))) {
            continue;
        }
        row_line = row_bytes ? row_line : source->line;
        row_bytes += line.length + 1;
        state->is_line_ended = line.is_ended;
        line.text[line.length] = '\n';
        const size_t parsed =
            csv_parse(parser, line.text, line.length + 1, take_cell, take_row, state);
        line.text[line.length] = '\0';
        if (parsed <= line.length) {
            return HT_FAIL(state->error, "a quote is out of place");
        }
        if (row_bytes > HT_TRACE_LONGEST_LINE) {
            break;
        }
        row_bytes = parser->quoted ? row_bytes : 0;
    }
    if (state->has_failed || source->has_failed) {
        return false;
    }
    if (row_bytes && (state->is_line_ended || row_line != source->line)) {
        source->line = row_line;
        return HT_FAIL(state->error, "a quote is never closed");
    }
    source->is_cut |= row_bytes > 0;
    return true;
}

bool ht_csv_read(ht_input_file *source, ht_trace_builder *trace, ht_row_taker take, void *reader,
                 ht_error *error) {
    csv_reader state = {.source = source, .take = take, .reader = reader, .error = error};
    if (!ht_csv_find_header(source->bytes + source->start, &state.header, error)) {
        source->line = state.header.line;
        return false;
    }
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT);
    csv_set_delim(&parser, state.header.separator);
    const bool is_read = parse_rows(&state, &parser);
    csv_free(&parser);
    trace->summary.ignored_columns = state.header.ignored;
    ht_trace_oddity(trace, HT_ODD_IGNORED_COLUMNS, *state.header.ignored.text != '\0');
    ht_trace_oddity(trace, HT_ODD_CUT_SHORT, source->is_cut);
    return is_read;
}
