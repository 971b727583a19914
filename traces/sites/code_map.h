/* The lines of code in a trace's stacks, each numbered once. */
#pragma once

#include "traces/sites/wrappers.h"

typedef struct ht_code_line {
    ht_stack_frame frame; /* with the offset of the first location that has the line */
    ht_frame_role role;
    bool is_own;     /* it is in the program, or in a library that is not the system's */
    size_t function; /* an index in `functions` */
} ht_code_line;

typedef struct ht_code_map {
    const ht_call_stacks *stacks;
    ht_code_line *lines;
    size_t line_count;
    ht_texts functions; /* without template arguments */
    size_t *starts;     /* by location: where its lines start in `location_lines` */
    size_t *location_lines;
} ht_code_map;

enum { HT_MOST_STACK_LINES = 512 };

/* Its roles go by the known wrappers and the trace's. It must not outlive `stacks`. */
ht_code_map ht_code_map_make(const ht_call_stacks *stacks);
void ht_code_map_free(ht_code_map *map);

/* Makes wrappers of the callers that these patterns name. */
void ht_code_map_add_wrappers(ht_code_map *map, const ht_texts *patterns);

/* Gives the indices of a stack's lines, innermost first, and returns how many there are. */
size_t ht_code_map_stack(const ht_code_map *map, uint32_t stack, size_t lines[HT_MOST_STACK_LINES]);
