/* Records one call to an allocator, whichever way the call came. None of this changes errno. */
#pragma once

#include "harness/program/inside/recorder/touches.h"
#include "traces/format.h"

/* What a thread is doing. An allocator's calls to itself are left out. What is allocated for the
 * recorder's own work is reported as such, since the C library may free it at any time. */
typedef enum { HT_IN_PROGRAM, HT_IN_RECORDER, HT_IN_ALLOCATOR } ht_activity;

typedef struct ht_call {
    ht_activity outer; /* HT_IN_ALLOCATOR if the call is not recorded */
    void *caller;
} ht_call;

void ht_calls_start(void);
ht_activity ht_thread_activity(void);

/* Returns false unless the program is being recorded and this thread is in its own code. Otherwise
 * `ht_own_work_end` must follow. */
bool ht_own_work_begin(void);
void ht_own_work_end(void);

/* Comes before the real function, and `ht_call_end` or a function that ends the call after it. */
ht_call ht_call_begin_at(void *caller);
#define ht_call_begin() ht_call_begin_at(__builtin_return_address(0))
void ht_call_end(ht_call call);

/* For a call that is no allocation. Noting a death starts its timer. */
ht_call ht_call_begin_untimed(void *caller);

/* Ends the call, and returns the object, which is NULL if the call failed. */
void *ht_call_end_birth(ht_call call, void *object, size_t size, unsigned traits);

/* The same for a block that the allocator has filled, whose pages must be left alone. */
void ht_call_end_filled_birth(ht_call call, void *object, size_t size);

/* The count of this thread's births, by which to tell whether a function has reported its own. */
uint64_t ht_thread_birth_count(void);

/* The block that this thread was last given since it last asked, or NULL. */
void *ht_take_last_block(void);

void ht_call_note_death(ht_call call, void *object);

/* `kept_bytes` is how much the old block can hold, or SIZE_MAX if that is unknown. */
void ht_call_note_resize(ht_call call, void *object, ht_watched_block *old);
void *ht_call_end_resize(ht_call call, ht_watched_block *old, size_t kept_bytes, void *moved,
                         size_t size, unsigned traits);

/* An alignment that is no power of two is rounded up, as memalign does. */
static inline unsigned ht_alignment_trait(size_t alignment) {
    return alignment > 1 ? (unsigned)(64 - __builtin_clzll(alignment - 1)) & HT_ALIGNMENT_BITS : 0;
}
