/* What a workload will need for a scenario, known before any work is done. It holds no pointers. */
#pragma once

#include "allocators/backend.h"
#include "base/error.h"
#include "traces/route_note.h"
#include "traces/summary.h"

#include <stdint.h>

enum { HT_TABLES_MAX = 128, HT_MARKS_MAX = 512 };

#define HT_MAX_TICKS 10000000
#define HT_MAX_POPULATION 100000000
_Static_assert(HT_TRACE_MOST_OBJECTS <= HT_MAX_POPULATION, "any trace fits one table");

/* In the order of their words. */
typedef enum { HT_GROW, HT_DROP, HT_EVICT, HT_SNAPSHOT, HT_FAIL_WHEN_FULL } ht_policy;
#define HT_POLICY_WORDS "grow|drop|evict|snapshot|fail"

typedef enum { HT_OLDEST, HT_RANDOM, HT_LEAST_USED, HT_NEWEST } ht_victim;
#define HT_VICTIM_WORDS "oldest|random|lru"

typedef struct ht_table_plan {
    char name[96];
    size_t min_size;
    size_t max_size;
    size_t alignment;
    size_t handle_bytes; /* at each object's start; they differ by backend, so no hash reads them */
    size_t capacity;     /* 0 for none */
    size_t capacity_bytes;
    ht_policy on_full;
    ht_victim victim;
    size_t field_count; /* 0 for none; in a row they lie end to end */
    size_t field_sizes[HT_FIELDS_MAX];
    bool wants_columns; /* a backend that has none keeps rows */
} ht_table_plan;

static inline void ht_plan_set_fields(ht_table_plan *table, size_t count, const size_t *sizes) {
    table->field_count = count;
    table->max_size = 0;
    for (size_t field = 0; field < count; field++) {
        table->field_sizes[field] = sizes[field];
        table->max_size += sizes[field];
    }
    table->min_size = table->max_size;
}

/* What malloc promises: an object of 8 bytes or less needs no more than 8. */
static inline size_t ht_natural_alignment(const ht_table_plan *table, size_t size) {
    return size <= 8 && table->alignment == 16 ? 8 : table->alignment;
}

/* Something that happens at a tick, for the charts to show. */
typedef struct ht_tick_label {
    uint64_t tick;
    ht_str96 label;
} ht_tick_label;

typedef struct ht_route_plan {
    bool resets;    /* its arena, at each frame's end */
    bool reserves;  /* each object's largest size, at its birth */
    bool is_shared; /* between threads */
    uint8_t table;  /* that stores its objects in this case; the books on them stay in table 0 */
} ht_route_plan;

typedef struct ht_replay_plan {
    ht_replay_file file;            /* its path is empty for any other workload */
    ht_trace_measure measure;       /* of its ticks */
    ht_trace_measure frame_measure; /* of the trace's own, which those may not follow */
    uint64_t tick_every;            /* operations, or 0 */
    size_t route_count;
    ht_route_plan routes[HT_ROUTES_MAX];
    uint8_t taken_routes; /* a bit for each that this case takes */
} ht_replay_plan;

/* The most that a replay's threads do between two waits for each other. */
enum { HT_THREADED_BATCH_STEPS = 1 << 18, HT_THREADED_BATCH_BYTES = 64 << 20 };

typedef struct ht_workload_plan {
    size_t ticks;             /* if not 0, the workload decides the scenario's length */
    bool has_no_frames;       /* its ticks were cut by a count or a clock */
    size_t shutdown_tick;     /* from which on the program is ending; 0 for none */
    size_t first_timed_tick;  /* if not 0, the workload decides the warm-up */
    size_t last_timed_tick;   /* 0 for no limit */
    size_t thread_count;      /* at once; 0 or 1 for the main one alone */
    uint64_t remote_frees;    /* of a model: the share of objects that another thread frees */
    uint64_t thread_lifetime; /* of a model, in ticks; 0 for threads that never end */
    bool holds_pointers;      /* where the backend lets it */
    ht_replay_plan replay;
    size_t table_count;
    ht_table_plan tables[HT_TABLES_MAX];
    size_t mark_count;
    ht_tick_label marks[HT_MARKS_MAX];
    size_t total_bytes; /* if not 0, the budget for peak RSS unless the scenario states one */
} ht_workload_plan;

/* Neither a handle table nor the size-class router is thread-safe, whatever is behind it. Nor can a
 * thread write to an object that another's call may move. */
static inline bool ht_needs_lock(const ht_workload_plan *workload_plan, uint64_t backend_flags) {
    const uint64_t needed = HT_THREAD_SAFE | HT_STABLE_ADDRESSES;
    return workload_plan->thread_count > 1 &&
           (!workload_plan->holds_pointers || (backend_flags & (needed | HT_SAME_SIZE)) != needed);
}

static inline bool ht_is_replay(const ht_workload_plan *workload_plan) {
    return *workload_plan->replay.file.path;
}

/* The caller sees to it that there is room. */
static inline ht_table_plan *ht_plan_add_table(ht_workload_plan *workload_plan, const char *name,
                                               size_t size, size_t alignment) {
    ht_table_plan *table = &workload_plan->tables[workload_plan->table_count++];
    *table = (ht_table_plan){.min_size = size, .max_size = size, .alignment = alignment};
    ht_text_copy(table->name, sizeof table->name, name);
    return table;
}

/* Marks past the limit are left off the charts. */
static inline void ht_plan_add_mark(ht_workload_plan *workload_plan, uint64_t tick,
                                    ht_str96 label) {
    if (workload_plan->mark_count < HT_MARKS_MAX) {
        ht_text_make_printable(label.text);
        workload_plan->marks[workload_plan->mark_count++] = (ht_tick_label){tick, label};
    }
}
