#include "harness/program/inside/recorder/census.h"

#include "allocators/internal/sizes.h"
#include "base/os/clock.h"
#include "harness/program/inside/recorder/memory_reports.h"
#include "harness/program/inside/recorder/ring_writer.h"
#include "harness/program/inside/recorder/stacks.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

/* A process without frames that is younger than this is a launcher's passing tool. */
#define LEAST_AGE_NS (HT_SECOND_NS / 50)
#define LEAST_PERIOD_NS (HT_SECOND_NS / 500)
#define FREE_PAUSES_NS (HT_SECOND_NS / 100)

/* Routine pauses may take a fiftieth of the time, and so may those for peaks. */
enum { SHARE = 50, MOST_PERIODS = 100, PEAK_STEPS = 200 };

static atomic_flag is_busy = ATOMIC_FLAG_INIT;
static _Atomic uint64_t paused_ns;

/* The flag covers these. */
static struct {
    uint64_t start_ns;
    uint64_t routine_ns;
    uint64_t peaks_ns;
    uint64_t last_ns;
    uint64_t page_faults; /* when the RSS was last looked at */
    uint64_t highest_bytes;
    uint64_t read_bytes; /* at the last pause */
    bool has_frames;
} state;

void ht_census_start(void) {
    state = (__typeof__(state)){.start_ns = ht_now_ns()};
    atomic_flag_clear(&is_busy);
}

static void take(uint64_t *spent_ns) {
    const uint64_t start_ns = ht_now_ns();
    const ht_rss_counters rss = ht_read_rss_counters();
    state.highest_bytes = ht_max(state.highest_bytes, rss.anonymous_bytes + rss.file_bytes);
    state.read_bytes = rss.anonymous_bytes + rss.file_bytes;
    ht_stacks_report_modules();
    ht_ring_put_and_wait(HT_EVENT_CENSUS, rss.anonymous_bytes, rss.file_bytes);
    state.last_ns = ht_now_ns();
    *spent_ns += state.last_ns - start_ns;
    paused_ns += state.last_ns - start_ns;
}

static bool has_time(uint64_t spent_ns, uint64_t now_ns) {
    return spent_ns < FREE_PAUSES_NS + (now_ns - state.start_ns) / SHARE;
}

/* On a busy machine a few pauses use up the time. Growth takes more than a few to see, so one is
 * due whenever the program has run a quarter as long again. */
static void take_routine(uint64_t now_ns) {
    const uint64_t running_ns = now_ns - state.start_ns - state.routine_ns - state.peaks_ns;
    if ((has_time(state.routine_ns, now_ns) || now_ns - state.last_ns > running_ns / 5) &&
        now_ns - state.last_ns >=
            ht_max(LEAST_PERIOD_NS, (now_ns - state.start_ns) / MOST_PERIODS)) {
        take(&state.routine_ns);
    }
}

static void take_between_frames(uint64_t now_ns) {
    if (!state.has_frames || now_ns - state.last_ns > HT_SECOND_NS / 4) {
        take_routine(now_ns);
    }
}

/* The RSS rises only by page faults, which are cheaper still to count. */
static bool may_have_risen(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const uint64_t faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
    if ((faults - state.page_faults) * (uint64_t)getpagesize() < state.highest_bytes / PEAK_STEPS) {
        return false;
    }
    state.page_faults = faults;
    return true;
}

/* Without time for a pause, heaptick carries the last one's figures forward by the counters. */
static void take_peak(uint64_t now_ns) {
    const ht_rss_counters rss = may_have_risen() ? ht_read_rss_counters() : (ht_rss_counters){0};
    const uint64_t bytes = rss.anonymous_bytes + rss.file_bytes;
    if (bytes <= state.highest_bytes + state.highest_bytes / PEAK_STEPS) {
        return;
    }
    if (has_time(state.peaks_ns, now_ns) || bytes > 2 * state.read_bytes) {
        take(&state.peaks_ns);
    } else {
        state.highest_bytes = bytes;
        ht_ring_put(HT_EVENT_CENSUS, 0, 0, rss.anonymous_bytes, rss.file_bytes);
    }
}

static void take_last(uint64_t now_ns) {
    (void)now_ns;
    take(&state.peaks_ns);
}

static void consider(void (*decide)(uint64_t now_ns), bool is_frame) {
    if (atomic_flag_test_and_set(&is_busy)) {
        return;
    }
    const int saved_errno = errno;
    const uint64_t now_ns = ht_now_ns();
    state.has_frames |= is_frame;
    if (state.has_frames || now_ns - state.start_ns >= LEAST_AGE_NS) {
        decide(now_ns);
    }
    errno = saved_errno;
    atomic_flag_clear(&is_busy);
}

void ht_census_at_frame(void) {
    consider(take_routine, true);
}

void ht_census_now_and_then(void) {
    consider(take_between_frames, false);
}

void ht_census_before_release(void) {
    consider(take_peak, false);
}

void ht_census_at_exit(void) {
    consider(take_last, false);
}

void ht_count_pause(uint64_t ns) {
    paused_ns += ns;
}

uint64_t ht_unpaused_ns(void) {
    return ht_now_ns() - paused_ns;
}
