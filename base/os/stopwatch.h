/* Tells the time for which the machine kept a thread from running, from the time that it ran or
 * chose to sleep. The first is the fault of other programs, or of a virtual machine's host. */
#pragma once

#include <stdint.h>

/* It starts as zeros, and its first lap means nothing. One thread uses it. */
typedef struct ht_stopwatch {
    uint64_t lap_start_ns;
    uint64_t checked_ns; /* when the next two were read */
    uint64_t cpu_ns;
    long sleep_count;
} ht_stopwatch;

/* Ends a lap at `now_ns`, which was just read, and starts the next at `lap_start_ns`. Returns the
 * time for which the lap was preempted. That errs only downwards: it is 0 if the thread also slept,
 * and leaves out whatever the process's other threads ran meanwhile. */
uint64_t ht_stopwatch_lap(ht_stopwatch *watch, uint64_t now_ns);
