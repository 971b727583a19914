/* libunwind, which is loaded at run time if the machine has it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool ht_unwinder_load(void);

/* For a child whose parent had threads, one of which may have held one of libunwind's locks. */
void ht_unwinder_abandon(void);

/* Gives the return addresses, innermost first, and returns how many; 0 without libunwind. */
size_t ht_unwind(void **addresses, size_t most);

typedef enum {
    HT_FRAME_UNSEEN,
    HT_FRAME_FIXED,   /* it ends `words` above the stack pointer */
    HT_FRAME_POINTED, /* it ends two words above its frame pointer, and may vary in size */
    HT_FRAME_OUTERMOST,
    HT_FRAME_IRREGULAR /* a signal's, one without unwind tables, or any on another processor */
} ht_frame_kind;

/* The layout of a function's frame, at one of its calls. */
typedef struct ht_frame_layout {
    uint16_t kind;
    uint16_t saved_pointer; /* the caller's frame pointer is so many words below the end; or 0 */
    uint32_t words;
} ht_frame_layout;

/* Reads it from the unwind tables, for a frame that is on this thread's stack. That takes
 * microseconds. It is HT_FRAME_UNSEEN if libunwind cannot be asked now. */
ht_frame_layout ht_read_frame_layout(uintptr_t address, const uintptr_t *stack_pointer,
                                     uintptr_t frame_pointer);
