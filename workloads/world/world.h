/* The world that every workload runs in: its tables, and the births and deaths queued for the end
 * of the tick. While systems run, nothing joins, leaves or moves.
 *
 * Only what goes through `ht_world_timed` is measured. Everything else here is bookkeeping, and
 * must be called outside it. */
#pragma once

#include "allocators/backends/instance.h"
#include "base/random.h"
#include "workloads/world/object_index.h"
#include "workloads/world/pointer_list.h"
#include "workloads/world/schedule.h"
#include "workloads/world/workload_plan.h"

#include <pthread.h>

typedef enum {
    HT_PHASE_UPDATE,
    HT_PHASE_LOOKUP,
    HT_PHASE_DEATH,
    HT_PHASE_BIRTH,
    HT_PHASE_MAINTAIN,
    HT_PHASE_INTERLEAVED, /* births and deaths in an order that must be kept */
    HT_PHASE_IO,
    HT_PHASE_COUNT
} ht_phase;

/* Runs `work`, and may time it. */
typedef void (*ht_meter)(void *context, ht_phase phase, void (*work)(void *), void *argument);

typedef struct ht_tick_counts {
    uint64_t births;
    uint64_t deaths; /* evicted and cleared objects included */
    uint64_t dropped;
    uint64_t evicted;
    uint64_t snapshots;
    uint64_t growths;
    uint64_t born_bytes;
    uint64_t stale_lookups;
    uint64_t history_misses;
    uint64_t resizes; /* a trace's reallocs; counts from here on are not in the checksum */
} ht_tick_counts;

typedef struct ht_builder ht_builder;

/* How a table's newborns are written. Each birth comes with a seed that the workload fills in. */
typedef struct ht_constructor {
    size_t seed_bytes;
    /* Writes every byte of each object. */
    void (*write)(size_t count, void *const *objects, const size_t *sizes, const void *seeds);
    /* Or else builds one piece by piece with `ht_builder_grow`, up to its stated size. */
    bool (*build)(ht_builder *builder, const void *seed);
} ht_constructor;

enum { HT_STALE_HANDLES = 4096 };

/* One thread's part of what a table's backend has yet to be told. */
typedef struct ht_table_share {
    _Alignas(64) ht_list kills;
    ht_list kill_sizes; /* where the table holds pointers */
    size_t next_birth;
    size_t births_end;
} ht_table_share;

typedef enum { HT_SOME_DIE, HT_ALL_DIE, HT_CLEARED } ht_removal;

typedef struct ht_table {
    const ht_table_plan *plan;
    const ht_backend *backend;
    ht_instance instance;
    ht_constructor constructor; /* the workload sets it */
    /* In columns, writes the field that lies `offset` bytes into a row. The workload sets it,
     * unless its objects are copies of their seeds. */
    void (*write_field)(size_t count, void *const *places, size_t offset, size_t size,
                        const void *seeds);
    void *gathered; /* in columns: room for one row */
    /* A table in columns yields only each object's first field, except through fields.h. */
    bool has_columns;
    bool holds_pointers; /* the workload goes round the backend's handle table: a handle is an
                            address */
    bool is_visited; /* the workload sets it, if a table that may hold pointers is ever visited */
    ht_pointer_list pointer_list;
    pthread_mutex_t *lock; /* the world's, or NULL if the backend needs none */
    ht_object_index object_index;
    size_t capacity; /* as the plan's, until they grow */
    size_t capacity_bytes;
    uint64_t next_id;

    ht_list dying; /* ht_keyed: id and entry */
    size_t dying_bytes;
    size_t picked_count; /* how far random picks have shuffled the object index */
    bool is_clear_queued;
    ht_list birth_sizes;
    ht_list birth_seeds;
    ht_list transients; /* the ids of those that die in the tick of their birth */

    /* What the backend has yet to be told. The admitted births lie at the front of the queue. */
    ht_table_share *shares; /* by thread */
    bool is_clear_due;
    ht_list birth_entries;
    ht_list birth_handles;
    size_t spawned_count;
    ht_list leavers; /* ht_object_info, where contents are hashed */

    /* The same as a schedule has it, which does not depend on the backend. */
    ht_removal removal;
    ht_list removed; /* entries */
    ht_list newcomers;

    ht_list stale_handles; /* the handles of the last HT_STALE_HANDLES to die */
    uint64_t death_count;

    int archive_file; /* holds the snapshots; 0 until the first */
    uint64_t archived_count;
} ht_table;

typedef enum {
    HT_NO_FAULT,
    HT_FAULT_FULL,
    HT_FAULT_BACKEND,
    HT_FAULT_SYSTEM,
    HT_FAULT_MEMORY
} ht_fault;

/* What a pass needs from a workload that has threads. */
typedef enum {
    HT_ONE_THREAD,      /* one thread does everyone's work, in order */
    HT_THREADS_IN_STEP, /* they keep so close to that order that memory repeats */
    HT_THREADS_FREE
} ht_threading;

typedef struct ht_world {
    uint64_t seed;
    uint64_t tick;
    ht_meter meter;               /* may be NULL */
    void (*probe)(void *context); /* may be NULL; for a phase to say that memory is about to fall */
    void *meter_context;
    ht_threading threading;
    uint64_t most_live_bytes; /* 0 for no limit */
    bool
        hashes_contents; /* hash every object as it dies; this warms caches, so never when timing */
    ht_schedule schedule; /* while it plays, a workload queues nothing, and the object indexes keep
                             no order */

    const ht_workload_plan *workload_plan;
    size_t table_count;
    ht_table tables[HT_TABLES_MAX];
    ht_tick_counts counts;       /* of this tick */
    uint64_t peak_live_bytes;    /* of this tick */
    uint64_t unwritten_bytes;    /* of the live bytes, those that need not be resident */
    uint64_t peak_written_bytes; /* of this tick, at least */
    uint64_t handover_ns; /* what the latest phase spent on waking threads, which is not measured */
    ht_random random;     /* of this tick, for choosing victims */
    uint64_t read_hash;   /* a hash of all that has been counted or read back so far */
    uint64_t content_hash;
    ht_fault fault; /* ends the case */
    ht_error error;
    ht_list spare;
    size_t share_count; /* the threads that births and deaths are split among */
    struct ht_team *team;
    /* One for all tables, since a backend may keep state that they share. */
    pthread_mutex_t lock;
} ht_world;

/* What one table runs on. The peaks come from a dry run, for a backend that never grows. */
typedef struct ht_table_host {
    const ht_backend *backend;
    const ht_value *options;
    size_t peak_count;
    const size_t *class_peaks;
} ht_table_host;

/* `world` is zeroed but for the fields before `workload_plan`. Opening is timed as part of the
 * founding. */
bool ht_world_open(ht_world *world, const ht_workload_plan *workload_plan,
                   const ht_table_host *hosts);
void ht_world_close(ht_world *world);

/* Ends this tick's counts, and starts the next tick. */
void ht_world_advance(ht_world *world);

void ht_world_timed(ht_world *world, ht_phase phase, void (*work)(void *), void *argument);

/* Call it when live bytes have risen, before the backend is told. Fails if they pass the limit. */
bool ht_world_note_growth(ht_world *world);

/* Adds what a system read through the backend to the proof of equal work. */
static inline void ht_world_observe(ht_world *world, uint64_t value) {
    world->read_hash = ht_fold(world->read_hash, value);
}

/* Queues a birth with the id `table->next_id`, and returns its seed to fill in. */
void *ht_table_birth(ht_table *table, size_t size);

/* Has the birth that was queued last die at the end of its own tick, once all are born. */
void ht_table_make_transient(ht_table *table);

/* Queues a death. Returns false if the object is already dead or dying. */
bool ht_table_queue_death(ht_table *table, uint64_t id);

/* Queues the deaths of `count` objects that are not dying yet, or of all that there are. */
void ht_table_queue_deaths(ht_world *world, ht_table *table, ht_victim victim, size_t count);

/* Queues the clearing of the whole table, which comes before the tick's births. */
void ht_table_queue_clear(ht_table *table);

static inline void *ht_table_resolve(const ht_table *table, ht_handle handle) {
    void *object = (void *)(uintptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
    if (!table->holds_pointers) {
        table->instance.calls->resolve(table->instance.table, 1, &handle, &object);
    }
    return object;
}

static inline void *ht_object_address(const ht_table *table, const ht_object_info *object) {
    return ht_table_resolve(table + object->store, object->handle);
}

/* As the backend's own calls, whether or not the table holds pointers. */
void ht_table_resolve_many(const ht_table *table, size_t count, const ht_handle *handles,
                           void **objects);
void ht_table_visit(const ht_table *table, ht_visitor visitor, void *context);

/* Returns 0 for an object that is not live. */
ht_handle ht_table_handle(const ht_table *table, uint64_t id);

/* The handle of an object that died lately, or 0 if none has. A pointer to one has been set to
 * null. */
ht_handle ht_table_stale_handle(const ht_table *table, ht_random *random);

static inline void ht_table_add_stale_handle(ht_table *table, ht_handle handle) {
    if (table->stale_handles.count < HT_STALE_HANDLES) {
        ht_list_add(&table->stale_handles, sizeof handle);
    }
    ((ht_handle *)table->stale_handles.items)[table->death_count++ % HT_STALE_HANDLES] =
        table->holds_pointers ? 0 : handle;
}

/* For a workload that calls the backend itself: notes a refused birth. */
bool ht_world_fail_for_room(ht_world *world, const ht_table *table);

#define HT_WORLD_FAIL(world, kind, ...)                                                            \
    ((world)->fault = (kind), HT_FAIL(&(world)->error, __VA_ARGS__))
