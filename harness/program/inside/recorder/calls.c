#include "harness/program/inside/recorder/calls.h"

#include "harness/program/inside/recorder/census.h"
#include "harness/program/inside/recorder/costs.h"
#include "harness/program/inside/recorder/mappings.h"
#include "harness/program/inside/recorder/memory_reports.h"
#include "harness/program/inside/recorder/ring_writer.h"
#include "harness/program/inside/recorder/stacks.h"

#include <errno.h>
#include <limits.h>

enum { CALLS_BETWEEN_CHECKS = 512 };

static pthread_key_t exit_key;
static bool has_exit_key;
/* The guard against re-entry. A call that comes while its thread is not HT_IN_PROGRAM, from the
 * allocator, the unwinder or a signal handler, takes no stack and no lock. So the recorder neither
 * recurses nor waits for itself. */
static HT_THREAD_LOCAL volatile ht_activity activity;
static HT_THREAD_LOCAL uint64_t call_count;
static HT_THREAD_LOCAL uint64_t birth_count;
static HT_THREAD_LOCAL uint64_t checked_birth_count;
static HT_THREAD_LOCAL void *last_block;
static HT_THREAD_LOCAL unsigned exit_rounds;

/* Other keys' destructors may free, so this one asks to be called again until the last round. */
static void note_thread_exit(void *value) {
    if (++exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(exit_key, value);
    } else {
        ht_ring_end_thread();
    }
}

void ht_calls_start(void) {
    has_exit_key = pthread_key_create(&exit_key, note_thread_exit) == 0;
}

ht_activity ht_thread_activity(void) {
    return activity;
}

bool ht_own_work_begin(void) {
    const bool can_begin = activity == HT_IN_PROGRAM && ht_ring_is_joined();
    activity = can_begin ? HT_IN_RECORDER : activity;
    return can_begin;
}

void ht_own_work_end(void) {
    activity = HT_IN_PROGRAM;
}

static void check_in(void) {
    const int saved_errno = errno;
    activity = HT_IN_RECORDER;
    if (call_count == 1 && has_exit_key) {
        pthread_setspecific(exit_key, &exit_key);
    }
    ht_touches_scan(HT_SCAN_ROUTINE);
    ht_report_memory_if_due();
    ht_mappings_measure_if_due();
    if (call_count > 1 && birth_count - checked_birth_count < CALLS_BETWEEN_CHECKS / 4) {
        ht_census_before_release();
    }
    checked_birth_count = birth_count;
    ht_census_now_and_then();
    errno = saved_errno;
}

ht_call ht_call_begin_untimed(void *caller) {
    const ht_call call = {ht_ring_is_joined() ? activity : HT_IN_ALLOCATOR, caller};
    if (call.outer == HT_IN_PROGRAM && call_count++ % CALLS_BETWEEN_CHECKS == 0) {
        check_in();
    }
    if (call.outer != HT_IN_ALLOCATOR) {
        activity = HT_IN_ALLOCATOR;
    }
    return call;
}

ht_call ht_call_begin_at(void *caller) {
    const ht_call call = ht_call_begin_untimed(caller);
    if (call.outer == HT_IN_PROGRAM) {
        ht_cost_start();
    }
    return call;
}

void ht_call_end(ht_call call) {
    if (call.outer == HT_IN_PROGRAM) {
        ht_cost_stop(HT_COST_FREE);
    }
    if (call.outer != HT_IN_ALLOCATOR) {
        activity = call.outer;
    }
}

static void put_block(ht_call call, ht_new_block *block) {
    ht_cost_stop(HT_COST_ALLOCATION);
    const int saved_errno = errno;
    activity = HT_IN_RECORDER;
    last_block = block->object;
    block->stack = block->object ? ht_current_stack(call.caller) : 0;
    ht_touches_put_block(block);
    errno = saved_errno;
}

static void end_birth(ht_call call, ht_new_block block) {
    if (call.outer == HT_IN_PROGRAM) {
        birth_count++;
        put_block(call, &block);
    } else if (call.outer == HT_IN_RECORDER) {
        ht_ring_put(HT_EVENT_OWN_BIRTH, 0, (uintptr_t)block.object, 0, 0);
    }
    ht_call_end(call);
}

void *ht_call_end_birth(ht_call call, void *object, size_t size, unsigned traits) {
    end_birth(call, (ht_new_block){.object = object, .size = size, .traits = traits});
    return object;
}

void ht_call_end_filled_birth(ht_call call, void *object, size_t size) {
    end_birth(call, (ht_new_block){.object = object, .size = size, .kept_bytes = size});
}

uint64_t ht_thread_birth_count(void) {
    return birth_count;
}

void *ht_take_last_block(void) {
    void *block = last_block;
    last_block = NULL;
    return block;
}

static void note_release(ht_call call, ht_event_kind kind, void *object, ht_watched_block *old) {
    if (call.outer == HT_IN_PROGRAM && ht_touches_release(object, old) >= HT_LARGE_RELEASE_BYTES) {
        activity = HT_IN_RECORDER;
        ht_census_before_release();
        activity = HT_IN_ALLOCATOR;
    }
    if (call.outer != HT_IN_ALLOCATOR) {
        ht_ring_put(kind, 0, (uintptr_t)object, 0, 0);
    }
    if (call.outer == HT_IN_PROGRAM) {
        ht_cost_start();
    }
}

void ht_call_note_death(ht_call call, void *object) {
    note_release(call, HT_EVENT_DEATH, object, NULL);
}

/* A realloc frees and allocates in one call, and neither side of it is right for both. So the old
 * address is given up here, and the new one is put afterwards. */
void ht_call_note_resize(ht_call call, void *object, ht_watched_block *old) {
    *old = (ht_watched_block){.object = object};
    note_release(call, HT_EVENT_RESIZE_START, object, old);
}

void *ht_call_end_resize(ht_call call, ht_watched_block *old, size_t kept_bytes, void *moved,
                         size_t size, unsigned traits) {
    if (call.outer != HT_IN_ALLOCATOR && !moved) {
        ht_ring_put(HT_EVENT_NO_RESIZE, 0, (uintptr_t)old->object, size, 0);
        ht_touches_restore(old, size != 0);
    } else if (call.outer == HT_IN_PROGRAM) {
        put_block(call, &(ht_new_block){moved, size, traits, 0, old, kept_bytes});
    } else if (call.outer == HT_IN_RECORDER) {
        ht_ring_put(HT_EVENT_RESIZE, 0, (uintptr_t)moved, size, 0);
    }
    ht_call_end(call);
    return moved;
}
