/* Turns one process's return addresses into a trace's modules, locations and stacks. */
#pragma once

#include "traces/address_map.h"

typedef struct ht_mapped_module {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    char *build_id;
    char *path;
    uint32_t number; /* 0 until a stack passes through it */
    int file;        /* or 0; a build may put another file at the path */
} ht_mapped_module;

/* All zeros is empty. */
typedef struct ht_recorded_stacks {
    ht_mapped_module *modules;
    size_t module_count;
    size_t module_room;
    ht_address_map locations;   /* by address */
    ht_address_map stacks;      /* by key */
    uint32_t script_modules[2]; /* in the trace, by whether it is Lua's; 0 until needed */
} ht_recorded_stacks;

/* `values` are those of HT_EVENT_MODULE. */
void ht_recorded_module(ht_recorded_stacks *known, const uint64_t *values, const char *build_id,
                        const char *path);
/* Names a module's code while its file is still as it was loaded, unless it is the system's. */
void ht_recorded_unload(ht_recorded_stacks *known, ht_trace_builder *trace, uint64_t start);

void ht_recorded_modules_copy(ht_recorded_stacks *to, const ht_recorded_stacks *from);

void ht_recorded_stack(ht_recorded_stacks *known, ht_trace_builder *trace, uint64_t key,
                       const uint64_t *addresses, size_t depth);

/* `values` are those of HT_EVENT_SCRIPT_STACK, and `texts` end at `end` with a NUL. */
void ht_recorded_script_stack(ht_recorded_stacks *known, ht_trace_builder *trace,
                              const uint64_t *values, const char *texts, const char *end);

/* Its number in the trace, or 0. */
uint32_t ht_recorded_stack_number(const ht_recorded_stacks *known, uint64_t key);

void ht_recorded_stacks_free(ht_recorded_stacks *known);
