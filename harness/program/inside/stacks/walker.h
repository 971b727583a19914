/* Walks out along the stack, a frame at a time. The layout of each frame is read from the unwind
 * tables once, and remembered by its return address. Any thread may walk, and none takes a lock. */
#pragma once

#include "harness/program/inside/hooks/thunks.h"
#include "harness/program/inside/stacks/unwinder.h"

#include <stdatomic.h>

/* At a call that is in progress. */
typedef struct ht_walker {
    const uintptr_t *return_slot;
    const uintptr_t *pointer_slot; /* where the caller's frame pointer is kept */
} ht_walker;

/* At the call of the function that this stands in. */
#define HT_WALKER_HERE                                                                             \
    ((ht_walker){(const uintptr_t *)__builtin_frame_address(0) + 1, __builtin_frame_address(0)})

/* Follows a walker's last use, so that no tail call gives up the frame that it starts from. */
#define HT_KEEP_FRAME __asm__ volatile("" ::: "memory")

enum { HT_LAYOUT_BITS = 17 }; /* Godot has over 30,000 return addresses in its stacks */

typedef struct ht_known_frame {
    _Atomic uintptr_t address;
    _Atomic ht_frame_layout layout;
} ht_known_frame;

extern HT_HIDDEN ht_known_frame ht_known_frames[1 << HT_LAYOUT_BITS];

static inline size_t ht_hash_to_bits(uint64_t key, unsigned bits) {
    return (size_t)(key * 0x9E3779B97F4A7C15 >> (64 - bits));
}

ht_frame_layout ht_find_frame_layout(ht_walker walker);

/* Returns the kind of the frame that made the call. If that is fixed or pointed, the walker moves
 * to that frame's own call. */
static inline ht_frame_kind ht_walk_out(ht_walker *walker) {
    const uintptr_t address = *walker->return_slot;
    ht_known_frame *known = &ht_known_frames[ht_hash_to_bits(address, HT_LAYOUT_BITS)];
    ht_frame_layout layout = known->layout;
    if (known->address != address || layout.kind == HT_FRAME_UNSEEN) {
        layout = ht_find_frame_layout(*walker);
    }
    if (layout.kind == HT_FRAME_FIXED || layout.kind == HT_FRAME_POINTED) {
        const uintptr_t *end = layout.kind == HT_FRAME_FIXED
                                   ? walker->return_slot + 1 + layout.words
                                   : *(const uintptr_t *const *)walker->pointer_slot + 2;
        walker->return_slot = end - 1;
        walker->pointer_slot =
            layout.saved_pointer ? end - layout.saved_pointer : walker->pointer_slot;
    }
    return (ht_frame_kind)layout.kind;
}
