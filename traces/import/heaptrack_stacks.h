/* The call stacks in heaptrack's data, which form a tree: "t place parent" adds a node. In a raw
 * file the place is an address, and "m" lines give the modules. In an interpreted one it is an "i"
 * line, whose names are "s" lines. Each kind of line is numbered from 1.
 *
 * The operations do not depend on these lines, so one that makes no sense only costs a name. */
#pragma once

#include "traces/import/imported_stacks.h"

/* Zero but for its first field, it is empty. */
typedef struct ht_heaptrack_stacks {
    ht_trace_builder *trace;
    bool has_sized_texts;
    ht_texts strings;
    char *program;
    json_t *modules;
    json_t *addresses; /* the location of each, in a raw file */
    bool is_interpreted;
    struct ht_heaptrack_segment *segments;
    size_t segment_count;
    size_t segment_room;
    struct ht_heaptrack_node *nodes;
    size_t node_count;
    size_t node_room;
} ht_heaptrack_stacks;

/* Passes over lines of other kinds. */
void ht_heaptrack_take_stack_line(ht_heaptrack_stacks *tree, char sign, char *text);

/* The number in the trace of the stack that ends at a node, or 0. */
uint32_t ht_heaptrack_stack(ht_heaptrack_stacks *tree, uint64_t node_number);
void ht_heaptrack_stacks_free(ht_heaptrack_stacks *tree);
