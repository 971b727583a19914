#include "workloads/event_log.h"

#include "allocators/internal/sizes.h"
#include "workloads/world/fields.h"
#include "workloads/world/snapshot.h"
#include "workloads/world/systems.h"

/* Stands for the entity in the random stream that picks the questions. */
#define QUESTION_STREAM (UINT64_MAX - 2)

ht_table_plan *ht_event_logs_declare(ht_workload_plan *workload_plan) {
    static const char *const names[HT_LOG_COUNT] = {"eaten", "born", "dead"};
    static const size_t field_sizes[] = {sizeof(uint32_t), sizeof(uint32_t), sizeof(int32_t)};
    for (size_t kind = 0; kind < HT_LOG_COUNT; kind++) {
        ht_plan_set_fields(
            ht_plan_add_table(workload_plan, names[kind], sizeof(ht_event), _Alignof(ht_event)),
            HT_LENGTH(field_sizes), field_sizes);
    }
    return &workload_plan->tables[workload_plan->table_count - HT_LOG_COUNT];
}

HT_DEFINE_COPIER(write_events, ht_event)

void ht_event_logs_open(ht_event_logs *history, ht_table *logs) {
    history->logs = logs;
    for (size_t kind = 0; kind < HT_LOG_COUNT; kind++) {
        logs[kind].constructor = (ht_constructor){sizeof(ht_event), write_events, NULL};
    }
}

static inline void read_event(size_t position, void *object, void *context) {
    ht_event_logs *history = context;
    const ht_event *event = object;
    if (event) {
        history->read_sum += ((uint64_t)event->tick << 32 | event->entity) ^ position;
        history->read_sum += (uint64_t)event->value;
    }
    history->null_count += !event;
}

static void read_columns(ht_event_logs *history, const ht_table *log, const ht_list *held) {
    enum { BATCH = 256 };
    void *ticks[BATCH];
    void *entities[BATCH];
    void *values[BATCH];
    void **const places[HT_FIELDS_MAX] = {ticks, entities, values};
    for (size_t first = 0; first < held->count; first += BATCH) {
        const size_t length = ht_min(held->count - first, BATCH);
        ht_table_resolve_fields(log, length, (const ht_handle *)held->items + first, places);
        for (size_t index = 0; index < length; index++) {
            read_event(first + index,
                       ticks[index]
                           ? &(ht_event){*(uint32_t *)ticks[index], *(uint32_t *)entities[index],
                                         *(int32_t *)values[index]}
                           : NULL,
                       history);
        }
    }
}

static void read_held(void *context) {
    ht_event_logs *history = context;
    for (size_t kind = 0; kind < HT_LOG_COUNT; kind++) {
        if (history->logs[kind].has_columns) {
            read_columns(history, &history->logs[kind], &history->held[kind]);
        } else {
            ht_look_up(&history->logs[kind], history->held[kind].count, history->held[kind].items,
                       read_event, history);
        }
    }
}

/* A log loses entries only by its policy, so in one that snapshots an id is also a position. */
static void ask_one(ht_event_logs *history, ht_world *world, size_t kind, uint64_t id) {
    ht_table *log = &history->logs[kind];
    uint32_t entry =
        ht_is_playing(&world->schedule) ? HT_NO_ENTRY : ht_index_find(&log->object_index, id);
    ht_schedule_bytes(&world->schedule, &entry, sizeof entry);
    ht_event event;
    if (entry != HT_NO_ENTRY) {
        HT_PUSH(&history->held[kind], ht_handle, ht_index_info(&log->object_index, entry)->handle);
        ht_index_touch(&log->object_index, entry);
    } else if (id >= log->archived_count) {
        world->counts.history_misses++;
    } else if (ht_snapshot_read(world, log, id, &event)) {
        read_event(0, &event, history);
    }
}

void ht_event_logs_ask(ht_event_logs *history, ht_world *world, size_t count) {
    ht_random random = ht_random_for(world->seed, QUESTION_STREAM, world->tick);
    uint64_t total = 0;
    for (size_t kind = 0; kind < HT_LOG_COUNT; kind++) {
        total += history->logs[kind].next_id;
        history->held[kind].count = 0;
    }
    if (!total || !count) {
        return;
    }
    for (size_t question = 0; question < count; question++) {
        uint64_t id = ht_random_below(&random, total);
        size_t kind = 0;
        for (; id >= history->logs[kind].next_id; kind++) {
            id -= history->logs[kind].next_id;
        }
        ask_one(history, world, kind, id);
    }
    history->null_count = 0;
    ht_world_timed(world, HT_PHASE_LOOKUP, read_held, history);
    world->counts.history_misses += history->null_count;
    ht_world_observe(world, history->read_sum);
}
