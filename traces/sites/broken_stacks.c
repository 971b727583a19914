#include "traces/sites/broken_stacks.h"

#include "traces/sites/debug_files.h"

#include <stdlib.h>
#include <string.h>

#ifdef HT_WITHOUT_LIBDW

void ht_find_broken_stacks(ht_call_stacks *stacks, ht_record_writer *writer, size_t most_depth) {
    (void)stacks, (void)writer, (void)most_depth;
}

#else

#include <elfutils/libdw.h>

static bool is_in_c_library(const ht_call_stacks *stacks, uint32_t location) {
    const uint32_t module = stacks->locations[location].module;
    const char *name = module ? basename(stacks->modules[module].path) : "";
    return ht_text_starts_with(name, "libc.so") || ht_text_starts_with(name, "ld-") ||
           ht_text_starts_with(name, "libpthread");
}

/* A thread starts in the C library, and the main one in `_start` just outside it. */
static bool reaches_start(const ht_call_stacks *stacks, const ht_call_stack *stack) {
    const uint32_t *last = &stack->locations[stack->depth - 1];
    return stack->depth > 1 && (is_in_c_library(stacks, *last) ||
                                (stack->depth > 3 && is_in_c_library(stacks, last[-1])));
}

/* Both arrays go by location. */
static void check_module(const ht_call_stacks *stacks, uint32_t module, const bool *is_asked,
                         bool *lacks_table) {
    ht_debug_files files = {0};
    Dwarf_CFI *table = NULL;
    bool is_open = false;
    for (uint32_t number = 1; number <= stacks->location_count; number++) {
        if (is_asked[number] && stacks->locations[number].module == module) {
            if (!is_open) {
                files = ht_debug_files_open(&stacks->modules[module]);
                table = files.own ? dwarf_getcfi_elf(files.own) : NULL;
                is_open = true;
            }
            Dwarf_Frame *frame = NULL;
            lacks_table[number] =
                files.own &&
                dwarf_cfi_addrframe(table, stacks->locations[number].offset - 1, &frame) != 0;
            free(frame);
        }
    }
    dwarf_cfi_end(table);
    ht_debug_files_close(&files);
}

static bool is_suspect(const ht_call_stacks *stacks, const ht_call_stack *stack,
                       size_t most_depth) {
    return stack->depth && stack->depth < most_depth && !reaches_start(stacks, stack);
}

/* The outermost frame of a fiber that was started by hand may rightly have no table, so a stack is
 * trusted if it was unwound within that module before. */
void ht_find_broken_stacks(ht_call_stacks *stacks, ht_record_writer *writer, size_t most_depth) {
    bool *is_asked = ht_allocate((size_t)stacks->location_count + 1, sizeof *is_asked);
    bool *lacks_table = ht_allocate((size_t)stacks->location_count + 1, sizeof *lacks_table);
    for (uint32_t number = 1; number <= stacks->stack_count; number++) {
        const ht_call_stack *stack = &stacks->stacks[number];
        for (size_t index = 0; index < stack->depth && is_suspect(stacks, stack, most_depth);
             index++) {
            is_asked[stack->locations[index]] = true;
        }
    }
    for (uint32_t module = 1; module <= stacks->module_count; module++) {
        if (!ht_is_script_module(stacks->modules[module].path)) {
            check_module(stacks, module, is_asked, lacks_table);
        }
    }
    for (uint32_t number = 1; number <= stacks->stack_count; number++) {
        const ht_call_stack *stack = &stacks->stacks[number];
        size_t first = 0;
        while (first < stack->depth && !lacks_table[stack->locations[first]]) {
            first++;
        }
        const bool has_unwound = first && first < stack->depth &&
                                 stacks->locations[stack->locations[first - 1]].module ==
                                     stacks->locations[stack->locations[first]].module;
        if (first < stack->depth && !has_unwound && is_suspect(stacks, stack, most_depth)) {
            ht_mark_stack_broken(stacks, writer, number);
        }
    }
    free(is_asked);
    free(lacks_table);
}

#endif
