/* All that passes between heaptick and a worker: one shared mapping, with no pointers in it. The
 * worker parses nothing and allocates nothing to read it, and what it has written survives a crash.
 * Both programs come from one build, so this layout is no public format. */
#pragma once

#include "allocators/backends/size_class.h"
#include "base/settings.h"
#include "harness/run/heap_map.h"
#include "harness/worker/protocol/conformance_result.h"
#include "harness/worker/protocol/heap_choice.h"
#include "workloads/world/world.h"

#include <limits.h>

enum { HT_CHOICES_MAX = 8, HT_NAME_BYTES = 64, HT_OPTION_TEXT_BYTES = 1024 };

/* What a worker may hold beyond the limit on its backend's RSS: its code, and the harness's books.
 */
#define HT_HARNESS_BYTES ((uint64_t)64 << 20)

/* A schedule is held in memory. Where it would be longer, every pass decides for itself. */
static inline uint64_t ht_schedule_room(uint64_t most_bytes) {
    return ht_min((uint64_t)1 << 30, most_bytes);
}

typedef enum {
    HT_JOB_PROBE,    /* prove the malloc, and describe the first backend */
    HT_JOB_MODEL,    /* the dry run: a memory pass on the plain model */
    HT_JOB_MEMORY,   /* sample memory at every tick, and check the contents */
    HT_JOB_TIMING,   /* read only the clock */
    HT_JOB_COUNTING, /* under callgrind: mark what a timing pass would sum up */
    HT_JOB_CHECK,    /* the conformance suite, on the first backend */
    HT_JOB_REUSE,    /* see whether the first backend reuses freed memory */
    HT_JOB_MICRO     /* answer requests for single operations, on the first backend */
} ht_job_kind;

/* In the order of HT_STATUS_NAMES. */
typedef enum {
    HT_STATUS_OK,
    HT_STATUS_FULL,
    HT_STATUS_OVER_MEMORY,
    HT_STATUS_DIVERGED,
    HT_STATUS_TIMEOUT,
    HT_STATUS_CRASHED
} ht_status;
#define HT_STATUS_NAMES                                                                            \
    { "ok", "full", "over-memory", "diverged", "timeout", "crashed" }

/* A backend and its options. */
typedef struct ht_choice {
    char source[PATH_MAX]; /* a built-in's name, or a plug-in's absolute path */
    int64_t numbers[HT_OPTIONS_MAX];
    char texts[HT_OPTIONS_MAX][HT_OPTION_TEXT_BYTES];
} ht_choice;

typedef struct ht_option_copy {
    char name[HT_NAME_BYTES];
    char preset[256];
    char words[256];
    char help[256];
    bool has_preset;
    uint32_t type;
    int64_t min;
    int64_t max;
} ht_option_copy;

/* A backend's descriptor, copied out of the worker so that no plug-in runs inside heaptick. */
typedef struct ht_description {
    char name[HT_NAME_BYTES];
    char summary[256];
    uint64_t flags;
    bool has_columns;
    size_t option_count;
    ht_option_copy options[HT_OPTIONS_MAX];
} ht_description;

typedef struct ht_table_peaks {
    size_t count;
    size_t by_class[HT_CLASS_COUNT];
} ht_table_peaks;

typedef struct ht_sample {
    ht_tick_counts counts;
    uint64_t live;
    uint64_t live_bytes;
    uint64_t peak_live_bytes; /* like the other peaks, the most at any moment of the tick */
    uint64_t read_hash;
    uint64_t content_hash; /* not in a timing pass */
    union {
        struct { /* in a timing pass */
            uint64_t ns[HT_PHASE_COUNT];
            uint64_t preempted_ns;
            uint64_t gauge_ns; /* 0 if unknown */
            uint64_t wait_ns;  /* like the last two of the other kind, only for a program */
            uint64_t cpu_ns;
        };
        struct {
            ht_usage usage;
            uint64_t rss_bytes;
            uint64_t peak_rss_bytes;
            uint64_t peak_footprint_bytes; /* or HT_UNKNOWN */
            uint64_t anonymous_bytes;
            uint64_t page_faults;
        };
    };
} ht_sample;

typedef struct ht_result {
    bool is_finished; /* false if the worker died on the way */
    ht_status status;
    ht_error reason;
    ht_error note;         /* about an option that has no effect */
    uint64_t sample_count; /* the ticks that were completed, tick 0 included */
    bool has_failed_tick;  /* the last sample is of the tick that ended the case */
    bool is_machine_fault; /* the system refused it something, which says nothing of the case */
    bool has_schedule;     /* the dry run recorded a whole one */
    uint64_t checksum;
    uint64_t pass_ns;
    uint64_t paused_ns;          /* between its turns; not part of the pass */
    uint64_t earlier_pass_ns[2]; /* when hyperfine starts one worker after another on this job */
    char malloc_path[PATH_MAX];
    char malloc_version[HT_NAME_BYTES];
    char rss_source[HT_NAME_BYTES];
    ht_table_peaks peaks[HT_TABLES_MAX];
    ht_heap_map heap_map;
    ht_description description;
    ht_conformance conformance;
} ht_result;

typedef struct ht_job {
    uint64_t layout_bytes; /* sizeof(ht_job), which catches a worker left from another build */
    ht_job_kind kind;
    uint64_t seed;
    uint64_t ticks;
    uint64_t peak_live_bytes; /* from the dry run */
    uint64_t peak_tick;       /* the first that ended with as many */
    uint64_t most_bytes;      /* of RSS */
    uint64_t pace_ns;         /* the least time from one tick to the next */
    uint64_t turn_ticks;      /* if not 0, the worker stops itself after every so many ticks */
    bool is_program;          /* no worker ran: the samples are those of the monitor */
    bool maps_heap;           /* only ever in a memory pass */
    bool has_huge_pages;      /* only ever in a timing pass */
    int socket;               /* for HT_JOB_MICRO */
    int schedule_file;        /* for the dry run to record in, and for other passes to play; or 0 */
    ht_heap_choice heap;
    size_t choice_count;
    ht_choice choices[HT_CHOICES_MAX];
    uint8_t choice_of_table[HT_TABLES_MAX];
    ht_table_peaks peaks[HT_TABLES_MAX];
    ht_workload_plan workload_plan;
    ht_settings scenario;
    ht_result result;
    ht_sample samples[]; /* ticks + 1 */
} ht_job;
