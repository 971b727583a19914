#include "traces/import/heaptrack_stacks.h"

#include "traces/sites/function_name.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

/* heaptrack keeps the innermost 64 frames, less a few of its own. */
enum { DEEPEST = 64, SURELY_WHOLE_DEPTH = 56 };

typedef struct ht_heaptrack_segment {
    uint64_t base;
    uint64_t start;
    uint64_t bytes;
    uint32_t module;
} segment;

typedef struct ht_heaptrack_node {
    uint32_t location;
    uint32_t stack;
    size_t parent;
} node;

static uint64_t take_number(char **text) {
    uint64_t number = 0;
    return *text && ht_hex_parse(strsep(text, " "), &number) ? number : 0;
}

/* Since heaptrack's format 3 a text follows its length, and may hold spaces. */
static const char *take_text(const ht_heaptrack_stacks *tree, char **text, bool is_last) {
    const uint64_t length = tree->has_sized_texts ? take_number(text) : 0;
    char *start = *text;
    if (!start || is_last) {
        return start ? start : "";
    }
    *text += strnlen(start, length);
    strsep(text, " ");
    return start;
}

static const char *take_string(const ht_heaptrack_stacks *tree, char **text) {
    const uint64_t number = take_number(text);
    return number && number <= tree->strings.count ? tree->strings.items[number - 1] : "";
}

/* "m path base (start bytes)...". The path "-" starts the list afresh, and "x" is the program. */
static void take_module(ht_heaptrack_stacks *tree, char *text) {
    const char *path = take_text(tree, &text, false);
    if (ht_text_equal(path, "-")) {
        tree->segment_count = 0;
        json_object_clear(tree->addresses);
        return;
    }
    const uint32_t module =
        ht_import_module(tree->trace, &tree->modules,
                         ht_text_equal(path, "x") && tree->program ? tree->program : path);
    for (const uint64_t base = take_number(&text); text;) {
        const uint64_t start = take_number(&text);
        tree->segments =
            ht_make_room(tree->segments, &tree->segment_room, tree->segment_count, sizeof(segment));
        tree->segments[tree->segment_count++] = (segment){base, start, take_number(&text), module};
    }
}

/* "i address module (function file line)...", inlined functions first. The file does not say where
 * the module was loaded, so the address cannot become an offset. */
static void take_place(ht_heaptrack_stacks *tree, char *text) {
    ht_trace_builder *trace = tree->trace;
    const uint64_t address = take_number(&text);
    const char *path = take_string(tree, &text);
    const uint32_t module = ht_import_module(trace, &tree->modules, path);
    const uint32_t location = ht_add_location(&trace->stacks, &trace->writer, module, 0);
    do {
        const char *signature = take_string(tree, &text);
        const char *file = take_string(tree, &text);
        char *function = *signature ? ht_name_from_either(signature)
                                    : ht_format("%s@0x%" PRIx64, basename(path), address);
        ht_add_symbol(&trace->stacks, &trace->writer, location, function, file,
                      (uint32_t)take_number(&text));
        free(function);
    } while (text);
}

/* heaptrack has taken one from each return address. */
static uint32_t locate(ht_heaptrack_stacks *tree, uint64_t address) {
    const ht_str96 key = ht_str96_format("%" PRIx64, address);
    const uint32_t known = ht_number_find(tree->addresses, key.text);
    if (known) {
        return known;
    }
    segment holder = {0};
    for (size_t index = 0; index < tree->segment_count; index++) {
        const segment *each = &tree->segments[index];
        holder = address - each->base - each->start < each->bytes ? *each : holder;
    }
    return ht_number_keep(&tree->addresses, key.text,
                          ht_add_location(&tree->trace->stacks, &tree->trace->writer, holder.module,
                                          address - holder.base + 1));
}

static void take_node(ht_heaptrack_stacks *tree, char *text) {
    const uint64_t place = take_number(&text);
    const uint64_t parent = take_number(&text);
    node made = {.parent = parent <= tree->node_count ? parent : 0};
    if (!tree->is_interpreted) {
        made.location = locate(tree, place);
    } else if (place <= tree->trace->stacks.location_count) {
        made.location = (uint32_t)place;
    }
    tree->nodes = ht_make_room(tree->nodes, &tree->node_room, ++tree->node_count, sizeof made);
    tree->nodes[tree->node_count] = made;
}

void ht_heaptrack_take_stack_line(ht_heaptrack_stacks *tree, char sign, char *text) {
    tree->is_interpreted |= sign == 'i';
    if (sign == 's') {
        ht_texts_add(&tree->strings, "%s", take_text(tree, &text, true));
    } else if (sign == 'x') {
        free(tree->program);
        tree->program = ht_duplicate(take_text(tree, &text, true));
    } else if (sign == 'm') {
        take_module(tree, text);
    } else if (sign == 'i') {
        take_place(tree, text);
    } else if (sign == 't') {
        take_node(tree, text);
    }
}

static bool is_in_libc(const ht_call_stacks *stacks, uint32_t location) {
    const uint32_t module = stacks->locations[location].module;
    const char *name = module ? basename(stacks->modules[module].path) : "";
    return fnmatch("libc[.-]*", name, 0) == 0 || fnmatch("libpthread[.-]*", name, 0) == 0;
}

/* The main thread's stack starts in the program or the loader. Any other starts with libc's clone
 * and start_thread, which have no names unless libc's debug file is installed. */
static bool is_of_second_thread(const ht_call_stacks *stacks, const uint32_t *locations,
                                size_t depth) {
    for (size_t index = 0; index < depth; index++) {
        const ht_location *place = &stacks->locations[locations[index]];
        if (place->symbol_count &&
            ht_text_equal(place->symbols[place->symbol_count - 1].function, "start_thread") &&
            index + 2 >= depth) {
            return true;
        }
    }
    return depth >= 2 && depth <= SURELY_WHOLE_DEPTH && is_in_libc(stacks, locations[depth - 1]) &&
           is_in_libc(stacks, locations[depth - 2]);
}

uint32_t ht_heaptrack_stack(ht_heaptrack_stacks *tree, uint64_t node_number) {
    if (!node_number || node_number > tree->node_count) {
        return 0;
    }
    ht_trace_builder *trace = tree->trace;
    node *leaf = &tree->nodes[node_number];
    uint32_t locations[DEEPEST];
    size_t depth = 0;
    for (size_t at = node_number; !leaf->stack && at && tree->nodes[at].location && depth < DEEPEST;
         at = tree->nodes[at].parent) {
        locations[depth++] = tree->nodes[at].location;
    }
    if (depth) {
        leaf->stack = ht_add_call_stack(&trace->stacks, &trace->writer, locations, depth);
    }
    if (is_of_second_thread(&trace->stacks, locations, depth)) {
        ht_trace_set_fact(trace, HT_FACT_HIDES_THREADS, 1);
    }
    return leaf->stack;
}

void ht_heaptrack_stacks_free(ht_heaptrack_stacks *tree) {
    ht_texts_free(&tree->strings);
    free(tree->program);
    json_decref(tree->modules);
    json_decref(tree->addresses);
    free(tree->segments);
    free(tree->nodes);
}
