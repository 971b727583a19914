/* What a site log keeps of each site and stack. */
#pragma once

#include "harness/profile/sites/activity.h"
#include "harness/profile/sites/collections.h"
#include "harness/profile/sites/histogram.h"
#include "harness/profile/sites/timeline.h"

/* The latest object of a stack or a function, which may replace a smaller one. */
typedef struct ht_latest_birth {
    uint64_t operation;
    uint32_t slot;
} ht_latest_birth;

typedef struct ht_logged_bin {
    size_t bin;
    ht_site_bin counts;
} ht_logged_bin;

typedef struct ht_pinning {
    uint64_t pinned_bytes;
    uint64_t objects;
    uint64_t live_bytes;
} ht_pinning;

typedef struct ht_logged_site {
    ht_profile_site figures;
    size_t function;             /* yours to set: below the log's `function_count` */
    const ht_stack_frame *frame; /* likewise; NULL unless the site is the program's own */
    uint64_t live_bytes;
    uint64_t live_objects;
    uint64_t thread_bits;

    bool is_in_tick; /* the next three are of the current tick */
    ht_tick_leader now;
    uint64_t now_reallocs;
    uint64_t start_bytes;

    uint64_t frees; /* in play */
    uint64_t first_survivor_operation;
    ht_histogram allocations_per_tick;
    ht_histogram reallocs_per_tick;
    ht_histogram bytes_per_tick;
    ht_histogram sizes;
    ht_histogram cells; /* of size bucket * (HT_NEVER_FREED + 1) + lifetime bucket */
    ht_growth_log growth_log;
    size_t last_side_tick;
    ht_logged_bin *bins; /* those in which it did something */
    size_t bin_count;

    uint64_t steps;      /* calls that made a buffer larger */
    uint64_t long_steps; /* those of buffers that grew several times */
    uint64_t copied_bytes;
    uint64_t buffers;
    ht_histogram final_sizes;

    ht_pinning pinning; /* at the end of play */

    bool is_lua;                   /* yours to set */
    ht_survivor_log *survivor_log; /* NULL until one of its objects has outlived a collection */
    uint64_t lent_bytes;
    size_t last_mapping_tick; /* in play */
} ht_logged_site;

typedef struct ht_logged_stack {
    ht_profile_stack figures; /* its site and totals are yours to set */
    uint64_t live_bytes;
    uint64_t peak_number; /* of the peak that `bytes_at_peak` is from */
    ht_latest_birth latest;
    bool has_survivors; /* at any time, one of its objects outlived the frame of its birth */
    bool suits_arena;
} ht_logged_stack;

/* Set the fields of the first group, and zero the rest. */
typedef struct ht_site_log {
    ht_profile *profile;           /* with its ticks numbered, and play and `bin_ticks` chosen */
    const ht_trace_summary *whole; /* from the first reading */
    ht_trace_measure measure;
    const bool *wants_leaders; /* by tick; NULL for all */
    ht_logged_site *sites;
    size_t site_count;
    ht_logged_stack *stacks; /* by number, with 0 for calls that have none */
    size_t stack_count;
    size_t function_count;
    ht_activity_log activity;

    ht_trace_builder trace;
    ht_timeline timeline;
    size_t tick;
    uint64_t tick_end;
    bool is_play;
    uint64_t peak_number;
    struct ht_logged_object *objects;
    size_t object_count;
    size_t object_room;
    ht_latest_birth *latest_of_function;
    size_t *sites_in_tick;
    size_t sites_in_tick_count;
    size_t leader_room;
    ht_collections collections;
    size_t ledger_room;
    ht_retention retention; /* the latest that play has had */
} ht_site_log;
