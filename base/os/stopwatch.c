#include "base/os/stopwatch.h"

#include "base/os/clock.h"

#include <sys/resource.h>

/* A lap that is shorter than this hides no preemption worth two system calls. */
enum { LEAST_PREEMPTION_NS = 20000 };

static long count_sleeps(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* The kernel often preempts a thread as a system call returns. Reading the wall clock again after
 * the calls keeps such a gap out of both laps. */
uint64_t ht_stopwatch_lap(ht_stopwatch *watch, uint64_t now_ns) {
    const uint64_t lap_ns = now_ns - watch->lap_start_ns;
    if (lap_ns < LEAST_PREEMPTION_NS) {
        watch->lap_start_ns = now_ns;
        return 0;
    }
    const uint64_t cpu_ns = ht_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    const uint64_t ran_ns = cpu_ns - watch->cpu_ns;
    const uint64_t wall_ns = now_ns - watch->checked_ns;
    const uint64_t off_ns = cpu_ns && wall_ns > ran_ns ? wall_ns - ran_ns : 0;
    const long sleep_count = count_sleeps();
    const bool has_slept = sleep_count != watch->sleep_count;
    const uint64_t start_ns = ht_now_ns();
    *watch = (ht_stopwatch){start_ns, start_ns, cpu_ns, sleep_count};
    return has_slept || off_ns < LEAST_PREEMPTION_NS ? 0 : off_ns < lap_ns ? off_ns : lap_ns;
}
