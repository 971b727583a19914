/* What each call stack does in each stretch of ticks, so that a page can sum up any range of them.
 * A stretch is one tick until that would take too much room. It then doubles, though the worst
 * ticks and the ends of play still stand alone. */
#pragma once

#include "harness/profile/sites/profile.h"

#define HT_ACTIVITY_FILE "activity.z"

typedef struct ht_activity_cell {
    uint32_t stack;
    uint32_t first_tick; /* of its stretch */
    uint32_t allocations;
    uint32_t reallocs;
    uint32_t frees;
    uint64_t bytes;
    int64_t held_change;
} ht_activity_cell;

typedef struct ht_activity_log {
    size_t last_tick;
    size_t stride;
    bool *must_start; /* by tick: a stretch does, whatever the stride */
    uint32_t start;   /* of the current stretch */
    size_t *latest;   /* by stack: its last cell, plus one */
    size_t stack_count;
    ht_activity_cell *cells; /* in order of their stretches */
    size_t count;
    size_t room;
    size_t most_cells;
} ht_activity_log;

/* `ticks` are the profile's, as a first reading found them; or NULL. */
ht_activity_log ht_activity_start(const ht_profile *profile, const ht_profile_tick *ticks,
                                  size_t stack_count);
void ht_activity_free(ht_activity_log *log);
void ht_activity_start_tick(ht_activity_log *log, size_t tick);

ht_activity_cell *ht_activity_add_cell(ht_activity_log *log, uint32_t stack);

/* It lasts until the next call. */
static inline ht_activity_cell *ht_activity_of(ht_activity_log *log, uint32_t stack) {
    const size_t latest = log->latest[stack];
    return latest && log->cells[latest - 1].first_tick == log->start
               ? &log->cells[latest - 1]
               : ht_activity_add_cell(log, stack);
}

/* Gives the profile its `activity`, as docs/formats.md describes it. `places` has each stack's
 * place among the profile's. */
void ht_activity_pack(ht_activity_log *log, const size_t *places, ht_profile *profile);
