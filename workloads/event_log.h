/* Event logs, and questions about the past. An event that happened and cannot be found any more is
 * a history miss. */
#pragma once

#include "workloads/world/world.h"

typedef enum { HT_LOG_EATEN, HT_LOG_BORN, HT_LOG_DEAD, HT_LOG_COUNT } ht_log_kind;

typedef struct ht_event {
    uint32_t tick;
    uint32_t entity;
    int32_t value;
} ht_event;

/* Three tables in a row, one for each kind. */
typedef struct ht_event_logs {
    ht_table *logs;
    ht_list held[HT_LOG_COUNT];
    uint64_t read_sum;
    uint64_t null_count;
} ht_event_logs;

/* Returns the first of the three. */
ht_table_plan *ht_event_logs_declare(ht_workload_plan *workload_plan);
void ht_event_logs_open(ht_event_logs *history, ht_table *logs);

static inline void ht_event_logs_add(ht_event_logs *history, ht_log_kind kind, ht_event event) {
    *(ht_event *)ht_table_birth(&history->logs[kind], sizeof event) = event;
}

/* Asks for `count` events of earlier ticks, picked at random. Call it before this tick's events are
 * added. Those in memory are read as lookups, and those in a snapshot as I/O. */
void ht_event_logs_ask(ht_event_logs *history, ht_world *world, size_t count);
