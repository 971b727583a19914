/* Event CSV: tick,op,id,size and perhaps thread and site, in the order that things happened. */
#include "base/text.h"
#include "traces/address_map.h"
#include "traces/format.h"
#include "traces/import/csv_cell.h"
#include "traces/import/csv_reader.h"
#include "traces/import/imported_stacks.h"
#include "traces/import/readers.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

typedef enum { BIRTH, ZEROED_BIRTH, DEATH, RESIZE, OPERATION_COUNT } operation;

typedef struct {
    ht_address_map map;
    json_t *sites;
    bool has_begun;
    int64_t tick;
} reader;

static const char *const *const words_for[OPERATION_COUNT] = {
    (const char *const[]){"alloc",
                          "malloc",
                          "new",
                          "birth",
                          "a",
                          "+",
                          "allocate",
                          "allocation",
                          "aligned_alloc",
                          "aligned_malloc",
                          "posix_memalign",
                          "memalign",
                          "valloc",
                          "pvalloc",
                          "mallocx",
                          "strdup",
                          "strndup",
                          "create",
                          "spawn",
                          NULL},
    (const char *const[]){"calloc", "zalloc", NULL},
    (const char *const[]){"free", "delete", "death", "f", "-", "dealloc", "deallocate",
                          "deallocation", "free_sized", "free_aligned_sized", "aligned_free",
                          "dallocx", "sdallocx", "release", "destroy", "kill", "despawn", NULL},
    (const char *const[]){"realloc", "resize", "r", "reallocate", "reallocation", "reallocarray",
                          "rallocx", "grow", "shrink", NULL}};

/* "operator delete[]" is "delete", and "SDL_malloc()" is "malloc". */
static ht_str96 bare_name(const char *text) {
    static const char *const prefixes[] = {"operator ", "::",  "std::", "je_",
                                           "mi_",       "tc_", "SDL_",  "_"};
    for (size_t index = 0; index < HT_LENGTH(prefixes); index++) {
        const size_t length = strlen(prefixes[index]);
        text += strncasecmp(text, prefixes[index], length) == 0 ? length : 0;
    }
    size_t length = strlen(text);
    while (length && strchr(" []()", text[length - 1])) {
        length--;
    }
    return ht_str96_format("%.*s", (int)length, text);
}

static bool find_operation(const char *name, operation *found) {
    for (*found = BIRTH; *found < OPERATION_COUNT; (*found)++) {
        for (const char *const *word = words_for[*found]; *word; word++) {
            if (ht_name_equal(name, *word)) {
                return true;
            }
        }
    }
    return false;
}

static bool parse_operation(const char *text, operation *parsed, ht_error *error) {
    return find_operation(text, parsed) || find_operation(bare_name(text).text, parsed) ||
           HT_FAIL(error, "op: expected alloc, free or realloc, not \"%.60s\"", text);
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

static bool take_row(void *context, const ht_csv_row *row, ht_error *error) {
    reader *state = context;
    ht_trace_builder *trace = state->map.trace;
    const char *const *cells = row->cells;
    operation parsed = BIRTH;
    int64_t tick = 0;
    uint64_t id = 0;
    uint64_t size = 0;
    uint64_t thread = 0;
    unsigned traits = 0;
    if (!ht_cell_time(cells[HT_CELL_TICK], "tick", &tick, error) ||
        !parse_operation(cells[HT_CELL_OP], &parsed, error) ||
        !ht_cell_id(cells[HT_CELL_ID], &id, error) ||
        !ht_cell_thread(cells[HT_CELL_THREAD], &thread, error) ||
        (parsed != DEATH && (!ht_cell_size(cells[HT_CELL_SIZE], &size, error) ||
                             !ht_cell_alignment(cells[HT_CELL_ALIGNMENT], &traits, error)))) {
        return false;
    }
    if (parsed < DEATH && ht_addresses_hold(&state->map, id)) {
        return HT_FAIL(error, "id: \"%.60s\" is allocated while it is live", cells[HT_CELL_ID]);
    }
    if (!advance(state, tick, error)) {
        return false;
    }
    if (cells[HT_CELL_THREAD]) {
        ht_cell_enter_thread(trace, thread);
    }
    if (parsed == DEATH) {
        ht_addresses_death(&state->map, id);
        return true;
    }
    trace->stack = ht_import_named_site(trace, &state->sites, cells[HT_CELL_SITE]);
    trace->traits = traits | (parsed == ZEROED_BIRTH ? HT_ZEROED : 0);
    return parsed == RESIZE ? ht_addresses_resize(&state->map, id, id, size, error)
                            : ht_addresses_birth(&state->map, id, size, error);
}

bool ht_read_events(ht_input_file *source, ht_trace_builder *trace, ht_error *error) {
    reader state = {.map.trace = trace};
    const bool is_read = ht_csv_read(source, trace, take_row, &state, error);
    json_decref(state.sites);
    ht_addresses_free(&state.map);
    return is_read;
}
