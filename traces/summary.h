/* What a trace holds, in figures. It has no pointers, so it goes to a worker as it is. */
#pragma once

#include "base/text.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HT_TRACE_MOST_OBJECTS 100000000 /* live at once */

typedef enum {
    HT_TRACE_NATIVE,
    HT_TRACE_MTRACE,
    HT_TRACE_HEAPTRACK,
    HT_TRACE_LIFETIMES,
    HT_TRACE_EVENTS,
    HT_TRACE_UNKNOWN
} ht_trace_kind;

/* The numbers are part of the trace format: add at the end. */
typedef enum {
    HT_ODD_OTHER,
    HT_ODD_CUT_SHORT,
    HT_ODD_FAILED_CALL,
    HT_ODD_UNKNOWN_FREE,
    HT_ODD_UNKNOWN_REALLOC,
    HT_ODD_LIVE_TWICE,
    HT_ODD_ZERO_SIZE,
    HT_ODD_OVER_ALIGNED,
    HT_ODD_EXEC,
    HT_ODD_CHILD,
    HT_ODD_UNKNOWN_LINE,
    HT_ODD_EMPTY_LIFETIME,
    HT_ODD_REPEATED_ID,
    HT_ODD_MERGED_THREAD,
    HT_ODD_UNKNOWN_THREAD,
    HT_ODD_IGNORED_COLUMNS,
    HT_ODDITY_COUNT
} ht_oddity;

typedef struct ht_oddity_text {
    const char *key;
    const char *meaning;
} ht_oddity_text;

extern const ht_oddity_text ht_oddity_texts[HT_ODDITY_COUNT];

/* Ticks that the program marked, ticks that a clock or a count made, and single operations. */
typedef enum { HT_BY_MARK, HT_BY_CLOCK, HT_BY_OPERATION, HT_MEASURE_COUNT } ht_trace_measure;

/* What a trace says about itself; 0 where it does not. The numbers are part of the trace format. */
typedef enum {
    HT_FACT_FOUND_FRAMES,   /* 1: HT_BY_CLOCK counts frames that the recorder found */
    HT_FACT_KNOWS_THREADS,  /* 1: each operation's thread is the real one */
    HT_FACT_KNOWS_TOUCHES,  /* 1: large blocks are marked as sparse, and their touches given */
    HT_FACT_HIDES_THREADS,  /* 1: several threads allocated, and the trace cannot tell them apart */
    HT_FACT_PEAK_RSS_BYTES, /* of the whole recorded process */
    HT_FACT_UNSEEN_BYTES,   /* the most that its malloc held for calls that were not recorded */
    HT_FACT_LOST_PROCESSES, /* that may have mattered, and were not recorded */
    HT_FACT_END_KIND,       /* these two as in program_end.h */
    HT_FACT_END_CODE,
    HT_FACT_FRAME_THREAD, /* the number of the thread that ends frames, plus 1; or past all */
    HT_FACT_LARGER_PROCESS_BYTES, /* the peak RSS of another that may as well be the program */
    HT_FACT_KNOWS_MAPPINGS,       /* 1: mappings and scripts were followed */
    HT_FACT_FAULT_NS,             /* what the first touch of a page took on that machine */
    HT_FACT_COUNT
} ht_trace_fact;

typedef struct ht_trace_phase {
    uint64_t elapsed[HT_MEASURE_COUNT];
    ht_str96 name;
} ht_trace_phase;

enum { HT_TRACE_MOST_PHASES = 128, HT_LARGE_OBJECT_BYTES = 1 << 20 };

/* Bucket 0 is for zero, and bucket n for 2^(n-1) to 2^n - 1. */
enum { HT_BUCKETS = 65 };

static inline size_t ht_bucket_of(uint64_t value) {
    return value ? 64 - (size_t)__builtin_clzll(value) : 0;
}

typedef struct ht_trace_summary {
    ht_trace_kind kind;
    uint64_t allocations;
    uint64_t pool_allocations; /* those of them that an engine reported */
    uint64_t frees;
    uint64_t reallocs;
    uint64_t elapsed[HT_MEASURE_COUNT];
    uint64_t live_objects;
    uint64_t live_objects_at_tick[HT_BY_OPERATION]; /* as the last tick began */
    uint64_t live_bytes;
    uint64_t peak_live_objects;
    uint64_t peak_live_bytes;
    uint64_t peak_operation; /* how many had been made when the bytes peaked */
    uint64_t min_size;
    uint64_t max_size;
    uint64_t sizes[HT_BUCKETS];
    uint64_t lifetimes[HT_MEASURE_COUNT][HT_BUCKETS];
    uint64_t oddities[HT_ODDITY_COUNT];
    uint64_t facts[HT_FACT_COUNT];
    uint64_t threads;
    uint64_t peak_threads; /* the most at once */
    uint64_t cross_thread_frees;
    uint64_t arena_resets;
    uint64_t mappings;         /* which are no operations, and have no part in the other figures */
    uint64_t max_alignment;    /* that was asked for, or 0 */
    uint64_t peak_large_bytes; /* in objects of HT_LARGE_OBJECT_BYTES or more, at the peak */
    uint64_t timed_ticks;      /* that have a real time, start-up aside */
    uint64_t work_ns;          /* of all those */
    uint64_t wait_ns;
    size_t phase_count;
    ht_trace_phase phases[HT_TRACE_MOST_PHASES];
    uint64_t digest;          /* of the records, where the trace was written out */
    ht_str96 ignored_columns; /* of a CSV; the native format has no place for them */
} ht_trace_summary;

/* A trace's working copy, ready for workers. */
typedef struct ht_replay_file {
    char path[64]; /* by which this process's children can open it */
    ht_trace_summary whole;
    ht_trace_summary kept;
} ht_replay_file;

const char *ht_trace_kind_name(ht_trace_kind kind);

/* Whether `threads` and `cross_thread_frees` are the program's. A CSV that names no threads has
 * one. */
bool ht_trace_knows_threads(const ht_trace_summary *summary);

/* What the trace's ticks go by. HT_BY_OPERATION means that it has too few to use. */
ht_trace_measure ht_trace_measure_of(const ht_trace_summary *summary);
