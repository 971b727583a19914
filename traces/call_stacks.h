/* The call stacks of a trace, what is known of the code in them, and what each allocated.
 *
 * Modules, locations and stacks are numbered from 1 as they are added, and 0 stands for none. Each
 * is written to the trace as it is added, so that the trace opens without the program's files. */
#pragma once

#include "base/memory.h"
#include "traces/record_writer.h"
#include "traces/summary.h"

enum { HT_MOST_STACK_DEPTH = 256 };

/* The modules of a script's lines: those of a Lua state, and those that an engine has marked. */
#define HT_LUA_MODULE "[lua]"
#define HT_SCRIPT_MODULE "[script]"

/* "libgame.so" and "libc.so.6", but not "puzzle.sokoban". */
bool ht_is_library_name(const char *name);

static inline bool ht_is_script_module(const char *path) {
    return *path == '[';
}

typedef struct ht_module {
    char *path;
    char *build_id; /* in hexadecimal, or "" */
    int file;       /* if not 0, a descriptor of it as it was loaded, which the recording owns */
} ht_module;

/* Any text may be "", and the line 0. Where both texts are "", the line is instead the number of
 * places that call the function. */
typedef struct ht_symbol {
    char *function;
    char *file;
    uint32_t line;
} ht_symbol;

typedef struct ht_location {
    uint32_t module;
    uint64_t offset; /* of the return address, as the module's own file counts addresses */
    size_t symbol_count;
    ht_symbol *symbols; /* an inlined function comes before the one that holds it */
} ht_location;

typedef struct ht_call_stack {
    size_t depth;
    uint32_t *locations; /* innermost first */
    uint64_t allocations;
    uint64_t pool_allocations; /* those of them that are not the malloc's */
    uint64_t reallocs;
    uint64_t mappings;
    uint64_t bytes;                            /* asked for, with the growth of reallocs */
    uint64_t same_tick_frees[HT_BY_OPERATION]; /* of its allocations, resized or not */
    uint64_t live_bytes;                       /* a resize brings its object to its own stack */
    uint64_t min_size;                         /* that an allocation or a realloc asked for */
    uint64_t max_size;
    bool makes_hosts; /* an engine has marked objects in one of its blocks or mappings */
    bool is_broken;   /* it could not be unwound, and so has no site */
} ht_call_stack;

static inline uint64_t ht_stack_calls(const ht_call_stack *stack) {
    return stack->allocations + stack->reallocs + stack->mappings;
}

/* All zeros is empty. Item 0 of each array is unused, and the counts leave it out. */
typedef struct ht_call_stacks {
    ht_module *modules;
    ht_location *locations;
    ht_call_stack *stacks;
    uint32_t module_count;
    uint32_t location_count;
    uint32_t stack_count;
    size_t module_room;
    size_t location_room;
    size_t stack_room;
    ht_call_stack none; /* counts the calls whose stack is 0 */
    ht_texts wrappers;  /* that the user named for the recording */
} ht_call_stacks;

/* None of these looks for an equal item, or checks the numbers that it is given. Texts are made
 * printable. */
uint32_t ht_add_module(ht_call_stacks *stacks, ht_record_writer *writer, const char *path,
                       const char *build_id);
uint32_t ht_add_location(ht_call_stacks *stacks, ht_record_writer *writer, uint32_t module,
                         uint64_t offset);
uint32_t ht_add_call_stack(ht_call_stacks *stacks, ht_record_writer *writer,
                           const uint32_t *locations, size_t depth);
void ht_add_symbol(ht_call_stacks *stacks, ht_record_writer *writer, uint32_t location,
                   const char *function, const char *file, uint32_t line);
void ht_add_wrapper(ht_call_stacks *stacks, ht_record_writer *writer, const char *function);

void ht_mark_stack_broken(ht_call_stacks *stacks, ht_record_writer *writer, uint32_t stack);

/* Of the calls whose stacks are broken. */
uint64_t ht_count_broken_calls(const ht_call_stacks *stacks);

#define HT_BROKEN_STACKS                                                                           \
    "have no site, because their code has no unwind tables; build it with "                        \
    "-fasynchronous-unwind-tables or -fno-omit-frame-pointer"

void ht_call_stacks_free(ht_call_stacks *stacks);

/* One function in a stack. A location has one for each symbol, or one if it has no symbol. */
typedef struct ht_stack_frame {
    char *function;          /* "game+0x1a2b" where it has no name */
    const char *file;        /* or "" */
    uint32_t line;           /* or 0 */
    const char *module;      /* or "" */
    uint64_t offset;         /* or 0 */
    uint32_t calling_places; /* of a function that has no name; or 0 */
} ht_stack_frame;

size_t ht_stack_frame_count(const ht_location *location);

/* Free its function. The other texts belong to `stacks`. */
ht_stack_frame ht_stack_frame_at(const ht_call_stacks *stacks, uint32_t location, size_t index);

/* The program, or a library that is not the system's. */
bool ht_is_own_module(const char *path);

/* A part of a graphics driver, going by its name. */
bool ht_is_driver_module(const char *path);
