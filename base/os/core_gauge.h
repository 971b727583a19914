/* How fast the core is at this moment. A core is crowded while it shares its units with a busy
 * sibling, as in most virtual machines. It can then run at half its speed for seconds on end, and
 * no clock shows it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* It starts as zeros. */
typedef struct ht_core_gauge {
    uint64_t due_ns;
    uint64_t reading_ns;
} ht_core_gauge;

/* The time of an empty loop, which is about a microsecond. It
 * is timed afresh at most five times in a millisecond. */
uint64_t ht_core_gauge_read(ht_core_gauge *gauge);

/* A calm core's readings stray by up to a third with what it did before, so only this much is told
 * from them. False if either is NaN. */
static inline bool ht_is_crowded(double gauge_ns, double calm_gauge_ns) {
    return gauge_ns > 1.5 * calm_gauge_ns;
}

/* Tries a few other cores, and moves the thread to one of them if its own is crowded by comparison.
 * The kernel remains free to move it again. */
void ht_move_to_calm_core(void);
