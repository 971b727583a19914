#include "harness/program/inside/monitor/frame_sampler.h"

#include "allocators/backends/heap.h"
#include "allocators/backends/strategy_adapter.h"
#include "base/os/core_gauge.h"
#include "base/os/rss.h"
#include "base/os/stopwatch.h"
#include "harness/program/inside/hooks/frame_hooks.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* A multiple of any page size. */
enum { RELEASE_BYTES = 64 * 1024 };

/* At the start of the current tick. */
static struct {
    uint64_t ns;
    uint64_t cpu_ns;
    uint64_t page_faults;
    uint64_t rss_bytes;
} start;

static uint64_t count_page_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

static ht_frame read_times(void) {
    static ht_stopwatch stopwatch;
    static ht_core_gauge gauge;
    ht_frame frame = {.start_ns = start.ns, .end_ns = ht_now_ns()};
    frame.wait_ns = ht_take_waited_ns();
    frame.preempted_ns = ht_stopwatch_lap(&stopwatch, frame.end_ns);
    frame.gauge_ns = ht_core_gauge_read(&gauge);
    frame.cpu_ns = ht_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start.cpu_ns;
    start.cpu_ns += frame.cpu_ns;
    return frame;
}

static ht_usage read_heap(ht_monitor_job *job, uint64_t thread_count) {
    static uint64_t due_tick;
    ht_usage usage = HT_USAGE_UNKNOWN;
    job->has_hidden_heap |= thread_count > 1 && !ht_heap_note_threads();
    if (job->frame_count >= due_tick && !job->has_hidden_heap) {
        due_tick = job->frame_count + ht_heap_account(&usage);
    }
    return usage;
}

static ht_frame read_memory(ht_monitor_job *job, bool is_exiting) {
    const uint64_t page_faults = count_page_faults() - start.page_faults;
    const ht_own_memory memory = ht_read_own_memory();
    const ht_frame frame = {
        .usage = is_exiting ? HT_USAGE_UNKNOWN : read_heap(job, memory.thread_count),
        .rss_bytes = memory.rss_bytes,
        .peak_rss_bytes = ht_max(memory.peak_rss_bytes, ht_max(memory.rss_bytes, start.rss_bytes)),
        .anonymous_bytes = memory.anonymous_bytes,
        .page_faults = page_faults};
    start.rss_bytes = memory.rss_bytes;
    return frame;
}

/* The samples would count in the program's RSS. Shared pages keep their contents when dropped. */
static void release_samples(ht_monitor_job *job, const ht_frame *latest) {
    const size_t offset = (size_t)((const char *)latest - (char *)job);
    if (offset % RELEASE_BYTES < sizeof *latest) {
        madvise((char *)job + (offset / RELEASE_BYTES - 1) * RELEASE_BYTES, RELEASE_BYTES,
                MADV_DONTNEED);
    }
}

void ht_sample_frame(ht_monitor_job *job, bool is_exiting) {
    const uint64_t tick = job->frame_count;
    if (job->trim_every && tick % job->trim_every == 0 && !is_exiting) {
        ht_heap_trim();
    }
    if (job->mode == HT_MONITOR_TIMING) {
        job->frames[tick] = read_times();
    } else {
        job->frames[tick] = read_memory(job, is_exiting);
        release_samples(job, &job->frames[tick]);
        start.page_faults = count_page_faults();
    }
    /* The count is atomic and follows the sample, so a program that is killed here leaves only
     * whole ones. */
    job->frame_count = tick + 1;
    start.ns = ht_now_ns();
}
