/* Times what the malloc and a script's collector take of each frame, on threads that end frames. */
#pragma once

#include "harness/program/inside/hooks/thunks.h"

#include <stdint.h>

typedef enum { HT_COST_ALLOCATION, HT_COST_FREE, HT_COST_STALL, HT_COST_COLLECTOR } ht_cost_kind;

typedef struct ht_thread_costs {
    uint64_t
        stall_cycles; /* a call that takes this long is a stall; 0 on a thread that is not timed */
    uint64_t start_cycles; /* or 0 */
    uint64_t cycles[HT_COST_COLLECTOR + 1];
} ht_thread_costs;

extern HT_THREAD_LOCAL ht_thread_costs ht_costs;

/* It costs half of what the clock does, which matters for two readings in every call. */
static inline uint64_t ht_cycles(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t count = 0;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
}

static inline void ht_cost_start(void) {
    ht_costs.start_cycles = ht_costs.stall_cycles ? ht_cycles() : 0;
}

static inline void ht_cost_stop(ht_cost_kind kind) {
    if (ht_costs.start_cycles) {
        const uint64_t cycles = ht_cycles() - ht_costs.start_cycles;
        ht_costs.cycles[cycles < ht_costs.stall_cycles ? kind : HT_COST_STALL] += cycles;
        ht_costs.start_cycles = 0;
    }
}

void ht_costs_start(void);

/* Puts this thread's costs since its last frame, unless they are trifling. Returns the page faults
 * of all threads in that time, since a frame may wait for another. */
uint64_t ht_costs_end_frame(void);
