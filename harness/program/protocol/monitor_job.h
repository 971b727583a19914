/* All that passes between heaptick and the monitor, the library that it preloads into a user's
 * program. Every process of the command maps it, and one of them, the subject, is measured. Both
 * sides come from one build, so this layout is no public format. */
#pragma once

#include "allocators/backend.h"
#include "harness/program/protocol/process_log.h"
#include "harness/program/protocol/trial_job.h"
#include "workloads/world/workload_plan.h"

#include <limits.h>

/* mark.h looks for the monitor only where this variable is set. It holds the job's path. */
#define HT_MONITOR_VARIABLE "HEAPTICK_RING"
#define HT_MONITOR_JOB_NAME "heaptick-monitor-job"

/* A tick's length, where a program has no frames. */
#define HT_SAMPLE_PERIOD_NS ((uint64_t)10 * 1000 * 1000)

typedef enum {
    HT_MONITOR_SURVEY, /* count every process's frames, and measure nothing */
    HT_MONITOR_MEMORY,
    HT_MONITOR_TIMING
} ht_monitor_mode;

typedef struct ht_frame {
    union {
        struct {
            uint64_t start_ns;
            uint64_t end_ns;
            uint64_t wait_ns;
            uint64_t cpu_ns;
            uint64_t preempted_ns;
            uint64_t gauge_ns;
            ht_lane_set open_lanes; /* heaptick sets it, and the sample then replaces it */
        };
        struct {
            ht_usage usage;
            uint64_t rss_bytes;
            uint64_t peak_rss_bytes;
            uint64_t anonymous_bytes;
            uint64_t page_faults;
        };
    };
} ht_frame;

/* Which process to measure, and what ends its ticks. */
typedef struct ht_subject_choice {
    ht_frame_source source;
    char name[NAME_MAX + 1];
    size_t
        instance; /* among those of that name; with frames, the first from there on to have one */
} ht_subject_choice;

typedef struct ht_monitor_job {
    uint64_t layout_bytes;
    ht_monitor_mode mode;
    ht_subject_choice choice;
    char tick_function[HT_FUNCTION_NAME_BYTES];
    uint64_t ticks;
    uint64_t trim_every;

    atomic_size_t subject; /* its place in the log, plus one */
    atomic_bool is_done;   /* it has had all its ticks */
    atomic_bool has_shutdown;
    _Atomic uint64_t frame_count;
    char malloc_path[PATH_MAX];
    bool has_glibc_malloc;
    bool has_linked_malloc; /* another than glibc's, and not by LD_PRELOAD */
    atomic_bool
        has_deep_module;  /* opened with RTLD_DEEPBIND, so that no preloaded malloc reaches it */
    bool has_hidden_heap; /* its malloc could not be asked about every thread */
    size_t phase_count;
    ht_tick_label phases[HT_MARKS_MAX];
    ht_process_log log;
    ht_trial_plan trial;
    ht_trial_tally tally;
    ht_frame frames[]; /* ticks + 1 */
} ht_monitor_job;
