/* Lifetime CSV: id,lower,upper,size, in any order. Each distinct time becomes a tick, in which the
 * frees come first. A row's thread, if it has one, both allocates and frees. */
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

static bool take_row(void *context, const char *const *cells, ht_error *error) {
    reader *state = context;
    lifetime row;
    if (!ht_cell_id(cells[HT_CELL_ID], &row.id, error) ||
        !ht_cell_time(cells[HT_CELL_LOWER], "lower", &row.lower, error) ||
        !ht_cell_time(cells[HT_CELL_UPPER], "upper", &row.upper, error) ||
        !ht_cell_size(cells[HT_CELL_SIZE], &row.size, error) ||
        !ht_cell_thread(cells[HT_CELL_THREAD], &row.thread, error)) {
        return false;
    }
    if (state->count > 1 && row.size == state->size_sum &&
        (uint64_t)row.upper == state->upper_sum && !strpbrk(cells[HT_CELL_ID], "0123456789") &&
        strlen(cells[HT_CELL_ID]) > 2) {
        return HT_FAIL(error,
                       "\"%.60s\" is the sum of the rows above; remove it, or if it is an "
                       "object put a digit in its id",
                       cells[HT_CELL_ID]);
    }
    state->size_sum += row.size;
    state->upper_sum += (uint64_t)row.upper;
    if (row.upper <= row.lower) {
        ht_trace_oddity(state->trace, HT_ODD_EMPTY_LIFETIME, 1);
        return row.upper == row.lower || HT_FAIL(error, "upper, %.30s, is before lower, %.30s",
                                                 cells[HT_CELL_UPPER], cells[HT_CELL_LOWER]);
    }
    if (state->count == MOST_ROWS) {
        return HT_FAIL(error, "there are more rows than the limit of %s; write tick,op,id,size",
                       ht_show_count(MOST_ROWS).text);
    }
    row.stack = ht_import_named_site(state->trace, &state->sites, cells[HT_CELL_SITE]);
    state->has_threads = cells[HT_CELL_THREAD] != NULL;
    state->rows = ht_make_room(state->rows, &state->room, state->count, sizeof row);
    state->rows[state->count++] = row;
    return true;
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
                        row && state->rows[row].id == state->rows[row - 1].id);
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
    const bool is_read = ht_csv_read(source, take_row, &state, error) &&
                         (!state.count || build_trace(&state, error));
    json_decref(state.sites);
    free(state.rows);
    return is_read;
}
