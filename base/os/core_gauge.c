#include "base/os/core_gauge.h"

#include "base/os/clock.h"

#include <sched.h>

enum { STEPS = 3000, PERIOD_NS = 200000, MOST_TRIED_CORES = 4, TRIES = 16 };

/* A calm core takes one step in each cycle, and a crowded one fetches for its sibling in every
 * other cycle. The alignment keeps the loop within one line of the instruction cache. */
static __attribute__((noinline, aligned(64))) void count_steps(void) {
    for (int step = 0; step < STEPS; step++) {
        __asm__ volatile("");
    }
}

uint64_t ht_core_gauge_read(ht_core_gauge *gauge) {
    const uint64_t start_ns = ht_now_ns();
    if (start_ns >= gauge->due_ns) {
        count_steps();
        *gauge = (ht_core_gauge){start_ns + PERIOD_NS, ht_now_ns() - start_ns};
    }
    return gauge->reading_ns;
}

static bool move_to(size_t core) {
    cpu_set_t alone;
    CPU_ZERO(&alone);
    CPU_SET(core, &alone);
    return sched_setaffinity(0, sizeof alone, &alone) == 0;
}

/* The least of several, since a core that was idle is slow at first. */
static double try_core(void) {
    uint64_t least_ns = UINT64_MAX;
    for (size_t count = 0; count < TRIES; count++) {
        const uint64_t ns = ht_core_gauge_read(&(ht_core_gauge){0});
        least_ns = ns < least_ns ? ns : least_ns;
    }
    return (double)least_ns;
}

void ht_move_to_calm_core(void) {
    cpu_set_t allowed;
    const int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return;
    }
    size_t best = (size_t)own;
    double best_ns = try_core();
    for (size_t step = 1, tried = 1; step < CPU_SETSIZE && tried < MOST_TRIED_CORES; step++) {
        const size_t core = ((size_t)own + step) % CPU_SETSIZE;
        if (CPU_ISSET(core, &allowed) && move_to(core)) {
            const double ns = try_core();
            if (ht_is_crowded(best_ns, ns)) {
                best = core;
                best_ns = ns;
            }
            tried++;
        }
    }
    move_to(best);
    sched_setaffinity(0, sizeof allowed, &allowed);
}
