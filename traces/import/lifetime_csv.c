/* Lifetime CSV: id,lower,upper,size, in any order. Each distinct time becomes a tick, in which the
 * frees come first. A row's thread, if it has one, both allocates and frees. A row with gaps is an
 * object for each stretch between them. */
#include "base/memory.h"
#include "base/quantity.h"
#include "traces/import/csv_cell.h"
#include "traces/import/csv_reader.h"
#include "traces/import/imported_stacks.h"
#include "traces/import/readers.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 20000000 };

typedef struct {
    uint64_t id;
    uint64_t size;
    int64_t lower;
    int64_t upper;
    uint64_t thread;
    uint32_t stack;
    uint8_t traits;
    bool continues; /* it is a later piece of a row with gaps */
} lifetime;

typedef struct {
    ht_trace_builder *trace;
    json_t *sites;
    bool has_threads;
    lifetime *rows;
    size_t count;
    size_t room;
    uint64_t size_sum;
    uint64_t upper_sum;
} reader;

typedef struct {
    int64_t time;
    uint32_t row;
    bool is_birth;
} event;

/* Leaves out a piece with no length. */
static bool add_piece(reader *state, lifetime *row, int64_t upper, uint64_t size, ht_error *error) {
    if (state->count == MOST_ROWS) {
        return HT_FAIL(error, "there are more rows than the limit of %s; write tick,op,id,size",
                       ht_show_count(MOST_ROWS).text);
    }
    if (row->lower < upper) {
        state->rows = ht_make_room(state->rows, &state->room, state->count, sizeof *row);
        lifetime *piece = &state->rows[state->count++];
        *piece = *row;
        piece->upper = upper;
        piece->size = size;
        row->continues = true;
    }
    row->lower = upper;
    return true;
}

/* Moves past a number, and `ending` if that is not NUL. */
static bool take_number(const char **text, char ending, int64_t *number) {
    char *rest = NULL;
    *number = strtoll(*text, &rest, 10);
    const bool is_taken = rest > *text && *number < INT64_MAX && (!ending || *rest == ending);
    *text = rest + (is_taken && ending);
    return is_taken;
}

/* A gap is LOWER-UPPER. With @FROM:TO after it, only those bytes stay in use during it. */
static bool add_around_gaps(reader *state, lifetime row, const char *gaps, bool is_inclusive,
                            ht_error *error) {
    for (const char *rest = gaps ? gaps : ""; *rest; rest += strspn(rest, " ")) {
        int64_t lower = 0;
        int64_t upper = 0;
        int64_t from = 0;
        int64_t to = 0;
        bool is_valid = take_number(&rest, '-', &lower) && take_number(&rest, 0, &upper);
        const bool has_window = is_valid && *rest == '@';
        rest += has_window;
        is_valid = is_valid &&
                   (!has_window || (take_number(&rest, ':', &from) && take_number(&rest, 0, &to)));
        if (!is_valid || lower < row.lower || upper < lower || upper + is_inclusive > row.upper ||
            from < 0 || to < from || (uint64_t)to > row.size) {
            return HT_FAIL(error,
                           "gaps: expected ranges such as \"2-4 6-8\", in order and inside the "
                           "lifetime, not \"%.60s\"",
                           gaps);
        }
        if (!add_piece(state, &row, lower, row.size, error) ||
            (to > from &&
             !add_piece(state, &row, upper + is_inclusive, (uint64_t)(to - from), error))) {
            return false;
        }
        row.lower = upper + is_inclusive;
    }
    return add_piece(state, &row, row.upper, row.size, error);
}

static bool is_total(const reader *state, const lifetime *row, const char *id) {
    return state->count > 1 && row->size == state->size_sum &&
           (uint64_t)row->upper == state->upper_sum && !strpbrk(id, "0123456789") && strlen(id) > 2;
}

static bool take_row(void *context, const ht_csv_row *source, ht_error *error) {
    reader *state = context;
    const char *const *cells = source->cells;
    const bool is_inclusive = source->header->has_inclusive_end;
    const char *lower = is_inclusive ? "start" : "lower";
    const char *upper = is_inclusive ? "end" : "upper";
    lifetime row = {0};
    unsigned traits = 0;
    if (!ht_cell_id(cells[HT_CELL_ID], &row.id, error) ||
        !ht_cell_time(cells[HT_CELL_LOWER], lower, &row.lower, error) ||
        !ht_cell_time(cells[HT_CELL_UPPER], upper, &row.upper, error) ||
        !ht_cell_size(cells[HT_CELL_SIZE], &row.size, error) ||
        !ht_cell_alignment(cells[HT_CELL_ALIGNMENT], &traits, error) ||
        !ht_cell_thread(cells[HT_CELL_THREAD], &row.thread, error)) {
        return false;
    }
    if (is_total(state, &row, cells[HT_CELL_ID])) {
        return HT_FAIL(error,
                       "\"%.60s\" is the sum of the rows above; remove it, or if it is an "
                       "object put a digit in its id",
                       cells[HT_CELL_ID]);
    }
    if (row.upper < row.lower) {
        return HT_FAIL(error, "%s, %.30s, is before %s, %.30s", upper, cells[HT_CELL_UPPER], lower,
                       cells[HT_CELL_LOWER]);
    }
    state->size_sum += row.size;
    state->upper_sum += (uint64_t)row.upper;
    row.upper += is_inclusive && row.upper < INT64_MAX;
    if (row.upper == row.lower) {
        ht_trace_oddity(state->trace, HT_ODD_EMPTY_LIFETIME, 1);
        return true;
    }
    row.traits = (uint8_t)traits;
    row.stack = ht_import_named_site(state->trace, &state->sites, cells[HT_CELL_SITE]);
    state->has_threads = cells[HT_CELL_THREAD] != NULL;
    const size_t count = state->count;
    const bool is_added = add_around_gaps(state, row, cells[HT_CELL_GAPS], is_inclusive, error);
    state->count = is_added ? state->count : count;
    return is_added;
}

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* Ties go by the rows' contents, so that sorting the sheet does not change the replay. */
static int compare_rows(const void *left_row, const void *right_row) {
    const lifetime *left = left_row;
    const lifetime *right = right_row;
    return 16 * ORDER(left->id, right->id) + 8 * ORDER(left->lower, right->lower) +
           4 * ORDER(left->upper, right->upper) + 2 * ORDER(left->size, right->size) +
           ORDER(left->thread, right->thread);
}

static int compare_events(const void *left_event, const void *right_event) {
    const event *left = left_event;
    const event *right = right_event;
    return 4 * ORDER(left->time, right->time) + 2 * ORDER(left->is_birth, right->is_birth) +
           ORDER(left->row, right->row);
}

static bool build_trace(const reader *state, ht_error *error) {
    event *events = ht_allocate(2 * state->count, sizeof *events);
    uint32_t *slots = ht_allocate(state->count, sizeof *slots);
    qsort(state->rows, state->count, sizeof *state->rows, compare_rows);
    for (size_t row = 0; row < state->count; row++) {
        events[2 * row] = (event){state->rows[row].lower, (uint32_t)row, true};
        events[2 * row + 1] = (event){state->rows[row].upper, (uint32_t)row, false};
        ht_trace_oddity(state->trace, HT_ODD_REPEATED_ID,
                        row && state->rows[row].id == state->rows[row - 1].id &&
                            !state->rows[row].continues);
    }
    qsort(events, 2 * state->count, sizeof *events, compare_events);
    bool is_valid = true;
    for (const event *next = events; is_valid && next < events + 2 * state->count; next++) {
        is_valid = ht_trace_ticks(state->trace, HT_BY_MARK,
                                  next == events || next->time != next[-1].time, error);
        state->trace->stack = state->rows[next->row].stack;
        if (state->has_threads) {
            ht_cell_enter_thread(state->trace, state->rows[next->row].thread);
        }
        if (next->is_birth) {
            state->trace->traits = state->rows[next->row].traits;
            is_valid = is_valid && ht_trace_birth(state->trace, state->rows[next->row].size, false,
                                                  &slots[next->row], error);
        } else {
            ht_trace_death(state->trace, slots[next->row]);
        }
    }
    free(events);
    free(slots);
    return is_valid;
}

bool ht_read_lifetimes(ht_input_file *source, ht_trace_builder *trace, ht_error *error) {
    reader state = {.trace = trace};
    const bool is_read = ht_csv_read(source, trace, take_row, &state, error) &&
                         (!state.count || build_trace(&state, error));
    json_decref(state.sites);
    free(state.rows);
    return is_read;
}
