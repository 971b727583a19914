/* What a trace holds, in figures. It has no pointers, so it goes to a worker as it is. */
#pragma once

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
    HT_ODDITY_COUNT
} ht_oddity;

typedef struct ht_oddity_text {
    const char *key;
    const char *meaning;
} ht_oddity_text;

extern const ht_oddity_text ht_oddity_texts[HT_ODDITY_COUNT];

/* Ticks that the program marked, ticks that a clock or a count made, and single operations. */
typedef enum { HT_BY_MARK, HT_BY_CLOCK, HT_BY_OPERATION, HT_MEASURE_COUNT } ht_trace_measure;

/* Bucket 0 is for zero, and bucket n for 2^(n-1) to 2^n - 1. */
enum { HT_BUCKETS = 65 };

typedef struct ht_trace_summary {
    ht_trace_kind kind;
    uint64_t allocations;
    uint64_t pool_allocations; /* those of them that an engine reported */
    uint64_t frees;
    uint64_t reallocs;
    uint64_t elapsed[HT_MEASURE_COUNT];
    bool has_found_frames; /* HT_BY_CLOCK counts frames that the recorder found */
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
    uint64_t digest; /* of the records, where the trace was written out */
} ht_trace_summary;

/* A trace's working copy, ready for workers. */
typedef struct ht_replay_file {
    char path[64]; /* by which this process's children can open it */
    ht_trace_summary whole;
    ht_trace_summary kept;
} ht_replay_file;

const char *ht_trace_kind_name(ht_trace_kind kind);

/* What the trace's ticks go by. HT_BY_OPERATION means that it has too few to use. */
ht_trace_measure ht_trace_measure_of(const ht_trace_summary *summary);
