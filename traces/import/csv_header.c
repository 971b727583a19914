#include "traces/import/csv_header.h"

#include <csv.h>
#include <string.h>

enum { HEADER_LINES = 100, LONGEST_HEADER = 16 * 1024, NEEDED_COUNT = 4, MOST_TITLES = 4 };

enum {
    SHARED_CELLS = 1 << HT_CELL_ID | 1 << HT_CELL_SIZE,
    LIFETIME_CELLS = SHARED_CELLS | 1 << HT_CELL_LOWER | 1 << HT_CELL_UPPER,
    EVENT_CELLS = SHARED_CELLS | 1 << HT_CELL_TICK | 1 << HT_CELL_OP,
    OPTIONAL_CELLS = 1 << HT_CELL_THREAD | 1 << HT_CELL_SITE | 1 << HT_CELL_ALIGNMENT
};

/* Where a header has several titles for one cell, the earliest here is read. The later ones of the
 * first four are those of MiniMalloc's files. */
static const char *const titles_of[HT_CELL_COUNT][MOST_TITLES] = {{"id", "buffer_id", "buffer"},
                                                                  {"size"},
                                                                  {"lower", "start", "begin"},
                                                                  {"upper", "end"},
                                                                  {"tick"},
                                                                  {"op"},
                                                                  {"thread", "thread_id", "tid"},
                                                                  {"site"},
                                                                  {"alignment", "align"},
                                                                  {"gaps"}};

static const char *const weighty_titles[] = {"count",    "nmemb",    "quantity", "repeat",
                                             "old_id",   "new_id",   "old_ptr",  "new_ptr",
                                             "new_size", "lifetime", "duration", "unit"};

typedef struct {
    ht_csv_header header;
    unsigned found; /* a bit for each cell */
    unsigned repeated;
    size_t ranks[HT_CELL_COUNT]; /* of the titles that were found */
} candidate;

static void note_ignored(ht_csv_header *header, const char *title) {
    ht_text_append(header->ignored.text, sizeof header->ignored.text, "%s%s",
                   *header->ignored.text ? ", " : "", title);
}

static void note_cell(candidate *line, size_t cell, size_t rank) {
    const unsigned bit = 1U << cell;
    if (!(line->found & bit) || rank < line->ranks[cell]) {
        line->found |= bit;
        line->repeated &= ~bit;
        line->ranks[cell] = rank;
        line->header.columns[cell] = line->header.width;
    } else if (rank == line->ranks[cell]) {
        line->repeated |= bit;
    }
}

static void note_title(void *text, size_t length, void *context) {
    candidate *line = context;
    ht_str96 whole = ht_str96_format("%.*s", (int)length, length ? (const char *)text : "");
    char *title = ht_text_trim(whole.text);
    for (char *space = title; (space = strchr(space, ' '));) {
        *space = '_';
    }
    for (size_t cell = 0; cell < HT_CELL_COUNT; cell++) {
        for (size_t rank = 0; rank < MOST_TITLES && titles_of[cell][rank]; rank++) {
            if (ht_name_equal(title, titles_of[cell][rank])) {
                note_cell(line, cell, rank);
            }
        }
    }
    for (size_t index = 0; index < HT_LENGTH(weighty_titles); index++) {
        if (ht_name_equal(title, weighty_titles[index])) {
            note_ignored(&line->header, weighty_titles[index]);
        }
    }
    line->header.width++;
}

static candidate parse_line(const char *text, size_t length, uint64_t number, char separator) {
    candidate line = {.header = {.line = number, .separator = (unsigned char)separator}};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, line.header.separator);
    csv_parse(&parser, text, length, note_title, NULL, &line);
    csv_fini(&parser, note_title, NULL, &line);
    csv_free(&parser);
    return line;
}

static unsigned nearest_format(const candidate *line) {
    return __builtin_popcount(line->found & LIFETIME_CELLS) >
                   __builtin_popcount(line->found & EVENT_CELLS)
               ? LIFETIME_CELLS
               : EVENT_CELLS;
}

static int match_count(const candidate *line) {
    return __builtin_popcount(line->found & nearest_format(line));
}

/* The first line that is most like a header. */
static candidate find_best(const char *text) {
    candidate best = {0};
    for (uint64_t number = 1; *text && number <= HEADER_LINES && match_count(&best) < NEEDED_COUNT;
         number++) {
        const size_t length = strcspn(text, "\r\n");
        const bool is_comment = ht_text_starts_with(text, "# ") || length > LONGEST_HEADER;
        for (const char *separator = ",;\t|"; *separator && !is_comment; separator++) {
            const candidate line = parse_line(text, length, number, *separator);
            best = match_count(&line) > match_count(&best) ? line : best;
        }
        text += length;
        text += ht_text_starts_with(text, "\r\n") ? 2 : *text != '\0';
    }
    return best;
}

static bool check_whole(const candidate *line, unsigned read_cells, ht_error *error) {
    const unsigned both = LIFETIME_CELLS | EVENT_CELLS;
    if (line->repeated & read_cells) {
        const int cell = __builtin_ctz(line->repeated & read_cells);
        return HT_FAIL(error, "two columns are called \"%s\"", titles_of[cell][line->ranks[cell]]);
    }
    return (line->found & both) != both || line->ranks[HT_CELL_LOWER] ||
           line->ranks[HT_CELL_UPPER] ||
           HT_FAIL(error, "the header has both tick,op and lower,upper; remove one pair");
}

bool ht_csv_find_header(const char *text, ht_csv_header *header, ht_error *error) {
    const candidate best = find_best(text);
    const unsigned needed = nearest_format(&best);
    const bool has_events = needed == EVENT_CELLS;
    *header = best.header;
    header->kind = HT_TRACE_UNKNOWN;
    if (match_count(&best) < NEEDED_COUNT) {
        return match_count(&best) < 2 ||
               HT_FAIL(error, "the header has no column \"%s\"; it needs %s",
                       titles_of[__builtin_ctz(needed & ~best.found)][0],
                       has_events ? "tick,op,id,size" : "id,lower,upper,size");
    }
    const unsigned read_cells = needed | OPTIONAL_CELLS | (has_events ? 0 : 1U << HT_CELL_GAPS);
    for (size_t cell = 0; cell < HT_CELL_COUNT; cell++) {
        header->columns[cell] =
            (best.found & read_cells) >> cell & 1 ? header->columns[cell] : HT_NO_COLUMN;
    }
    header->kind = has_events ? HT_TRACE_EVENTS : HT_TRACE_LIFETIMES;
    header->has_inclusive_end = !has_events && best.ranks[HT_CELL_UPPER];
    return check_whole(&best, read_cells, error);
}
