/* Event CSV: tick,op,id,size and perhaps thread and site, in the order that things happened. */
#include "base/text.h"
#include "traces/address_map.h"
#include "traces/import/csv_cell.h"
#include "traces/import/csv_reader.h"
#include "traces/import/imported_stacks.h"
#include "traces/import/readers.h"

#include <inttypes.h>
#include <strings.h>

typedef enum { BIRTH, DEATH, RESIZE, OPERATION_COUNT } operation;

typedef struct {
    ht_address_map map;
    json_t *sites;
    bool has_begun;
    int64_t tick;
} reader;

static bool parse_operation(const char *text, operation *parsed, ht_error *error) {
    static const char *const words[][OPERATION_COUNT] = {{"alloc", "free", "realloc"},
                                                         {"birth", "death", "resize"},
                                                         {"malloc", "delete", "r"},
                                                         {"new", "dealloc", "r"},
                                                         {"a", "f", "r"},
                                                         {"+", "-", "r"},
                                                         {"allocate", "deallocate", "reallocate"}};
    for (size_t row = 0; row < HT_LENGTH(words); row++) {
        for (*parsed = BIRTH; *parsed < OPERATION_COUNT; (*parsed)++) {
            if (strcasecmp(text, words[row][*parsed]) == 0) {
                return true;
            }
        }
    }
    return HT_FAIL(error, "op: expected alloc, free or realloc, not \"%.60s\"", text);
}

/* Tick 0 is start-up. A file that starts at any other tick starts at tick 1. */
static bool advance(reader *state, int64_t tick, ht_error *error) {
    if (state->has_begun && tick < state->tick) {
        return HT_FAIL(error, "tick: %" PRId64 " comes after %" PRId64 "; rows must be in order",
                       tick, state->tick);
    }
    const uint64_t count = state->has_begun ? (uint64_t)tick - (uint64_t)state->tick : tick != 0;
    state->has_begun = true;
    state->tick = tick;
    return ht_trace_ticks(state->map.trace, HT_BY_MARK, count, error);
}

static bool take_row(void *context, const char *const *cells, ht_error *error) {
    reader *state = context;
    ht_trace_builder *trace = state->map.trace;
    operation parsed = BIRTH;
    int64_t tick = 0;
    uint64_t id = 0;
    uint64_t size = 0;
    uint64_t thread = 0;
    if (!ht_cell_time(cells[HT_CELL_TICK], "tick", &tick, error) ||
        !parse_operation(cells[HT_CELL_OP], &parsed, error) ||
        !ht_cell_id(cells[HT_CELL_ID], &id, error) ||
        !ht_cell_thread(cells[HT_CELL_THREAD], &thread, error) || !advance(state, tick, error)) {
        return false;
    }
    if (cells[HT_CELL_THREAD]) {
        ht_cell_enter_thread(trace, thread);
    }
    if (parsed == DEATH) {
        ht_addresses_death(&state->map, id);
        return true;
    }
    if (!ht_cell_size(cells[HT_CELL_SIZE], &size, error)) {
        return false;
    }
    trace->stack = ht_import_named_site(trace, &state->sites, cells[HT_CELL_SITE]);
    if (parsed == RESIZE) {
        return ht_addresses_resize(&state->map, id, id, size, error);
    }
    return ht_addresses_hold(&state->map, id)
               ? HT_FAIL(error, "id: \"%.60s\" is allocated while it is live", cells[HT_CELL_ID])
               : ht_addresses_birth(&state->map, id, size, error);
}

bool ht_read_events(ht_input_file *source, ht_trace_builder *trace, ht_error *error) {
    reader state = {.map.trace = trace};
    const bool is_read = ht_csv_read(source, take_row, &state, error);
    json_decref(state.sites);
    ht_addresses_free(&state.map);
    return is_read;
}
