#include "traces/import/csv_reader.h"

#include "base/text.h"

#include <csv.h>
#include <string.h>
#include <strings.h>

enum { HEADER_LINES = 100, LONGEST_HEADER = 16 * 1024, CELL_BYTES = 1024, NAME_COUNT = 8 };
enum { LIFETIME_NAMES = 0x0F, EVENT_NAMES = 0x33, OPTIONAL_NAMES = 0xC0 };

static const char *const names[NAME_COUNT] = {"id",   "size", "lower",  "upper",
                                              "tick", "op",   "thread", "site"};

typedef struct {
    uint64_t line;
    unsigned char separator;
    size_t width;
    unsigned found; /* a bit for each of the names */
    unsigned repeated;
    size_t columns[NAME_COUNT];
} header;

static void note_title(void *text, size_t length, void *context) {
    header *titles = context;
    ht_str96 title = ht_str96_format("%.*s", (int)length, length ? (const char *)text : "");
    for (size_t name = 0; name < NAME_COUNT; name++) {
        if (strcasecmp(ht_text_trim(title.text), names[name]) == 0) {
            titles->repeated |= titles->found & 1U << name;
            titles->found |= 1U << name;
            titles->columns[name] = titles->width;
        }
    }
    titles->width++;
}

static header parse_header(const char *text, size_t length, uint64_t line, char separator) {
    header titles = {.line = line, .separator = (unsigned char)separator};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, titles.separator);
    csv_parse(&parser, text, length, note_title, NULL, &titles);
    csv_fini(&parser, note_title, NULL, &titles);
    csv_free(&parser);
    return titles;
}

static unsigned nearest_names(const header *titles) {
    return __builtin_popcount(titles->found & LIFETIME_NAMES) >
                   __builtin_popcount(titles->found & EVENT_NAMES)
               ? LIFETIME_NAMES
               : EVENT_NAMES;
}

static int match_count(const header *titles) {
    return __builtin_popcount(titles->found & nearest_names(titles));
}

/* The first line that is most like a header. */
static header find_header(const char *text) {
    header best = {0};
    for (uint64_t line = 1; *text && line <= HEADER_LINES && match_count(&best) < 4; line++) {
        const size_t length = strcspn(text, "\r\n");
        const bool is_comment = ht_text_starts_with(text, "# ") || length > LONGEST_HEADER;
        for (const char *separator = ",;\t|"; *separator && !is_comment; separator++) {
            const header titles = parse_header(text, length, line, *separator);
            best = match_count(&titles) > match_count(&best) ? titles : best;
        }
        text += length;
        text += ht_text_starts_with(text, "\r\n") ? 2 : *text != '\0';
    }
    return best;
}

ht_trace_kind ht_csv_recognise(const char *text) {
    const header titles = find_header(text);
    if (match_count(&titles) < 4) {
        return HT_TRACE_UNKNOWN;
    }
    return nearest_names(&titles) == EVENT_NAMES ? HT_TRACE_EVENTS : HT_TRACE_LIFETIMES;
}

bool ht_csv_explain(const char *text, uint64_t *line, ht_error *error) {
    const header titles = find_header(text);
    const unsigned wanted = nearest_names(&titles);
    if (match_count(&titles) < 2 || match_count(&titles) == 4) {
        return true;
    }
    *line = titles.line;
    return HT_FAIL(error, "the header has no column \"%s\"; it needs %s",
                   names[__builtin_ctz(wanted & ~titles.found)],
                   wanted == EVENT_NAMES ? "tick,op,id,size" : "id,lower,upper,size");
}

typedef struct {
    header titles;
    size_t columns[HT_CELL_COUNT];
    ht_row_taker take;
    void *reader;
    ht_error *error;
    bool has_failed;
    size_t column;
    bool has_text;
    char cells[HT_CELL_COUNT][CELL_BYTES];
} csv_reader;

static void take_cell(void *text, size_t length, void *context) {
    csv_reader *state = context;
    const size_t column = state->column++;
    state->has_text |= length > 0;
    if (column >= state->titles.width && length && !state->has_failed) {
        state->has_failed = !HT_FAIL(state->error,
                                     "the row has more cells than the header's %zu (is there a "
                                     "\"%c\" inside a number or an id?)",
                                     state->titles.width, state->titles.separator);
    }
    for (size_t cell = 0; length && cell < HT_CELL_COUNT; cell++) {
        if (state->columns[cell] == column && (length < CELL_BYTES || cell == HT_CELL_SITE)) {
            const size_t kept = length < CELL_BYTES ? length : CELL_BYTES - 1;
            memcpy(state->cells[cell], text, kept);
            state->cells[cell][kept] = '\0';
        } else if (state->columns[cell] == column) {
            state->has_failed =
                !HT_FAIL(state->error, "a cell is longer than %d bytes", CELL_BYTES - 1);
        }
    }
}

static void take_row(int ending, void *context) {
    (void)ending;
    csv_reader *state = context;
    const char *cells[HT_CELL_COUNT];
    for (size_t cell = 0; cell < HT_CELL_COUNT; cell++) {
        cells[cell] = ht_text_trim(state->cells[cell]);
    }
    if (state->columns[HT_CELL_THREAD] == SIZE_MAX) {
        cells[HT_CELL_THREAD] = NULL;
    }
    if (state->has_text && !state->has_failed) {
        state->has_failed = !state->take(state->reader, cells, state->error);
    }
    for (size_t cell = 0; cell < HT_CELL_COUNT; cell++) {
        state->cells[cell][0] = '\0';
    }
    state->column = 0;
    state->has_text = false;
}

static bool check_header(const header *titles, ht_error *error) {
    const unsigned repeated = titles->repeated & (nearest_names(titles) | OPTIONAL_NAMES);
    if (repeated) {
        return HT_FAIL(error, "two columns are called \"%s\"", names[__builtin_ctz(repeated)]);
    }
    return (titles->found & ~(unsigned)OPTIONAL_NAMES) != (LIFETIME_NAMES | EVENT_NAMES) ||
           HT_FAIL(error, "the header has both tick,op and lower,upper; remove one pair");
}

/* Strictly, since one stray quote would otherwise swallow the rows after it. */
static bool parse_rows(ht_input_file *source, csv_reader *state, struct csv_parser *parser) {
    uint64_t row_line = 0;
    size_t row_bytes = 0;
    for (ht_line line; !state->has_failed && ht_input_line(source, &line, state->error);) {
        if (source->line <= state->titles.line ||
            (!row_bytes && ht_text_starts_with(line.text, "# "))) {
            continue;
        }
        row_line = row_bytes ? row_line : source->line;
        row_bytes += line.length + 1;
        line.text[line.length] = '\n';
        if (csv_parse(parser, line.text, line.length + 1, take_cell, take_row, state) <=
            line.length) {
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
    source->line = row_bytes ? row_line : source->line;
    return (!row_bytes || HT_FAIL(state->error, "a quote is never closed")) &&
           (!source->is_cut || HT_FAIL(state->error, "the compressed file is cut short"));
}

bool ht_csv_read(ht_input_file *source, ht_row_taker take, void *reader, ht_error *error) {
    csv_reader state = {.titles = find_header(source->bytes + source->start),
                        .take = take,
                        .reader = reader,
                        .error = error};
    if (!check_header(&state.titles, error)) {
        source->line = state.titles.line;
        return false;
    }
    for (size_t name = 0, cell = 0; name < NAME_COUNT; name++) {
        if ((nearest_names(&state.titles) | OPTIONAL_NAMES) >> name & 1) {
            state.columns[cell++] =
                state.titles.found >> name & 1 ? state.titles.columns[name] : SIZE_MAX;
        }
    }
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT);
    csv_set_delim(&parser, state.titles.separator);
    const bool is_read = parse_rows(source, &state, &parser);
    csv_free(&parser);
    return is_read;
}
