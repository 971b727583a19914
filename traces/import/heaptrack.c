/* heaptrack's data. Raw: "+ size stack address" and "- address". Interpreted: "a size stack"
 * defines an index, and "+ index" and "- index" use it. Blocks that share an index cannot be told
 * apart, so a free is taken to be of the newest. */
#include "base/memory.h"
#include "traces/address_map.h"
#include "traces/import/heaptrack_stacks.h"
#include "traces/import/readers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NEWEST_VERSION = 3, MOST_NUMBERS = 3 };

typedef struct {
    uint64_t size;
    uint32_t stack;
    uint32_t newest; /* slot */
} block_kind;

typedef struct {
    ht_address_map map;
    ht_heaptrack_stacks tree;
    block_kind *kinds;
    size_t kind_count;
    size_t kind_room;
    uint32_t *earlier; /* by slot: the block of its kind that came before */
    size_t slot_room;
} reader;

/* Returns how many there are, or 0 if one is not a number or there are too many. */
static size_t parse_numbers(char *text, uint64_t *numbers) {
    size_t count = 0;
    while (text && *text) {
        if (count == MOST_NUMBERS || !ht_hex_parse(strsep(&text, " "), &numbers[count++])) {
            return 0;
        }
    }
    return count;
}

static bool define_kind(reader *state, uint64_t size, uint64_t node, ht_error *error) {
    if (state->kind_count == HT_TRACE_MOST_OBJECTS) {
        return HT_FAIL(error, "there are more \"a\" lines than the limit of %d",
                       HT_TRACE_MOST_OBJECTS);
    }
    state->kinds =
        ht_make_room(state->kinds, &state->kind_room, state->kind_count, sizeof *state->kinds);
    state->kinds[state->kind_count++] =
        (block_kind){size, ht_heaptrack_stack(&state->tree, node), HT_NO_SLOT};
    return true;
}

static bool take_indexed(reader *state, char sign, uint64_t index, ht_error *error) {
    ht_trace_builder *trace = state->map.trace;
    if (index >= state->kind_count) {
        return HT_FAIL(error, "no \"a\" line defines the index %" PRIx64, index);
    }
    block_kind *kind = &state->kinds[index];
    uint32_t slot = kind->newest;
    trace->stack = kind->stack;
    if (sign == '-' && slot == HT_NO_SLOT) {
        ht_trace_oddity(trace, HT_ODD_UNKNOWN_FREE, 1);
    } else if (sign == '-') {
        kind->newest = state->earlier[slot];
        ht_trace_death(trace, slot);
    } else if (ht_trace_birth(trace, kind->size, false, &slot, error)) {
        state->earlier = ht_make_room(state->earlier, &state->slot_room, slot, sizeof slot);
        state->earlier[slot] = kind->newest;
        kind->newest = slot;
    } else {
        return false;
    }
    return true;
}

static bool take_line(void *context, char *line, ht_error *error) {
    reader *state = context;
    ht_trace_builder *trace = state->map.trace;
    const char sign = line[0];
    uint64_t numbers[MOST_NUMBERS] = {0};
    if (sign != '#' && line[1] && line[1] != ' ') {
        return HT_FAIL(error, "the line is not one of heaptrack's");
    }
    if (!strchr("va+-c", sign)) {
        ht_heaptrack_take_stack_line(&state->tree, sign, line + 1 + (line[1] == ' '));
        ht_trace_oddity(trace, HT_ODD_UNKNOWN_LINE, !strchr("#xXImtisRAS", sign));
        return true;
    }
    const size_t count = parse_numbers(line + 1 + (line[1] == ' '), numbers);
    if (sign == 'v' && count) {
        state->tree.has_sized_texts = numbers[1] >= 3;
        return numbers[1] <= NEWEST_VERSION ||
               HT_FAIL(error, "heaptrack's format %" PRIu64 " is newer than this heaptick knows",
                       numbers[1]);
    }
    if (sign == 'c' && count == 1) {
        return ht_trace_ticks(trace, HT_BY_CLOCK, 1, error);
    }
    if (sign == 'a' && count == 2) {
        return define_kind(state, numbers[0], numbers[1], error);
    }
    if (sign == '+' && count == 3) {
        trace->stack = ht_heaptrack_stack(&state->tree, numbers[1]);
        return ht_addresses_birth(&state->map, numbers[2], numbers[0], error);
    }
    if (sign == '-' && count == 1 && !state->kind_count) {
        ht_addresses_death(&state->map, numbers[0]);
        return true;
    }
    return (sign == '+' || sign == '-') && count == 1
               ? take_indexed(state, sign, numbers[0], error)
               : HT_FAIL(error, "the numbers after \"%c\" are not as heaptrack writes them", sign);
}

bool ht_read_heaptrack(ht_input_file *source, ht_trace_builder *trace, ht_error *error) {
    reader state = {.map.trace = trace, .tree.trace = trace};
    const bool is_read = ht_input_each_line(source, take_line, &state, error);
    ht_trace_oddity(trace, HT_ODD_CUT_SHORT, source->is_cut);
    ht_import_symbols(trace, source);
    ht_heaptrack_stacks_free(&state.tree);
    ht_addresses_free(&state.map);
    free(state.kinds);
    free(state.earlier);
    return is_read;
}
