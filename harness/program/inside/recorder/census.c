#include "harness/program/inside/recorder/census.h"

#include "allocators/internal/sizes.h"
#include "base/os/clock.h"
#include "harness/program/inside/recorder/memory_reports.h"
#include "harness/program/inside/recorder/ring_writer.h"
#include "harness/program/inside/recorder/stacks.h"

#include <errno.h>
#include <stdatomic.h>

/* A process without frames that is younger than this is a launcher's passing tool. */
#define LEAST_AGE_NS (HT_SECOND_NS / 50)
#define LEAST_PERIOD_NS (HT_SECOND_NS / 500)
#define FREE_PAUSES_NS (HT_SECOND_NS / 100)

/* Routine pauses may take a fiftieth of the time, and so may those for peaks. */
enum { SHARE = 50, MOST_PERIODS = 100 };

static atomic_flag is_busy = ATOMIC_FLAG_INIT;
static _Atomic uint64_t paused_ns;

/* The flag covers these. */
static struct {
    uint64_t start_ns;
    uint64_t routine_ns;
    uint64_t peaks_ns;
    uint64_t last_ns;
    uint64_t last_bytes;
    uint64_t highest_bytes;
    bool has_frames;
} state;

void ht_census_start(void) {
    state = (__typeof__(state)){.start_ns = ht_now_ns()};
    atomic_flag_clear(&is_busy);
}

static void take(uint64_t *spent_ns) {
    const uint64_t start_ns = ht_now_ns();
    state.last_bytes = ht_own_rss_bytes();
    state.highest_bytes = ht_max(state.highest_bytes, state.last_bytes);
    ht_stacks_report_modules();
    ht_ring_await_census();
    state.last_ns = ht_now_ns();
    *spent_ns += state.last_ns - start_ns;
    paused_ns += state.last_ns - start_ns;
}

static bool has_time(uint64_t spent_ns, uint64_t now_ns) {
    return spent_ns < FREE_PAUSES_NS + (now_ns - state.start_ns) / SHARE;
}

static void take_routine(uint64_t now_ns) {
    if (has_time(state.routine_ns, now_ns) &&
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

static void take_peak(uint64_t now_ns) {
    if (has_time(state.peaks_ns, now_ns) &&
        ht_own_rss_bytes() > state.highest_bytes + state.highest_bytes / 100) {
        take(&state.peaks_ns);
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

uint64_t ht_unpaused_ns(void) {
    return ht_now_ns() - paused_ns;
}
