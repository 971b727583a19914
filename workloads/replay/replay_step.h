/* A replay's steps, and the state of the threads and stores that play them. */
#pragma once

#include "allocators/arena.h"
#include "allocators/backends/allocator_adapter.h"
#include "traces/format.h"
#include "workloads/world/world.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

typedef enum { HT_REPLAY_BIRTH, HT_REPLAY_DEATH, HT_REPLAY_RESIZE, HT_REPLAY_TOUCH } ht_replay_kind;

enum {
    HT_AWAITS = 1,      /* its handle comes from another thread */
    HT_SIGNALS = 2,     /* and here it goes to one */
    HT_PROBED = 4,      /* memory may fall after it */
    HT_HASHED = 8,      /* a death whose contents are read first */
    HT_WAS_SPARSE = 16, /* the object, before this step */
    HT_STARTS_RUN = 32, /* of so many births or deaths that one call for them all is cheaper */
    HT_COPIES = 64,     /* a resize that the program made by allocating, copying and freeing */
    HT_RESERVED = 128   /* a resize within the room that the object was born with */
};

/* A backend may give back an object of this size as soon as it dies. */
enum { HT_RELEASED_AT_ONCE_BYTES = 64 * 1024 };

typedef struct ht_replay_step {
    ht_handle handle;
    uint64_t id;
    uint32_t size;      /* of a touch, its length; of a death, any room that was reserved */
    uint32_t old_size;  /* of a touch, its offset; of a birth, the room to ask for */
    uint32_t next : 24; /* the place of the step that gets the handle; its own if none does */
    uint32_t next_thread : 8;
    uint8_t kind;
    uint8_t flags;
    uint8_t traits; /* as in the trace, with no alignment that the table gives anyway */
    union {
        uint8_t old_padding_bits; /* with handles */
        struct {                  /* with pointers */
            uint8_t store : 4;
            uint8_t lane : 4; /* its first route plus one, whether or not this case takes it */
        };
    };
} ht_replay_step;

typedef enum {
    HT_STORE_BARE,
    HT_STORE_FRAME_ARENA,
    HT_STORE_ARENA,
    HT_STORE_POOL,
    HT_STORE_HANDLES
} ht_store_kind;

/* A table, as a program that holds pointers calls it. */
typedef struct ht_replay_store {
    ht_store_kind kind;
    ht_table *table;
    ht_allocator_adapter *adapter; /* NULL where the program keeps a handle for each object too */
    void *state;                   /* the allocator's, or else the backend's */
    pthread_mutex_t *lock;         /* or NULL */
} ht_replay_store;

typedef struct ht_replay_thread {
    _Alignas(64) ht_list steps;
    uint64_t content_hash;
    ht_arena_cursor *cursors[1 + HT_ROUTES_MAX]; /* by store */
    _Alignas(64) atomic_bool is_waiting;
    sem_t handed_over;
} ht_replay_thread;

typedef struct ht_replay_player {
    ht_world *world;
    ht_table *table;
    ht_allocator_adapter *adapter;             /* whose allocator is called directly, or NULL */
    ht_replay_store stores[1 + HT_ROUTES_MAX]; /* by table, if there is an adapter */
    bool has_routes; /* the scenario has, so every case of it is played in the same way */
    bool needs_lock;
    bool keeps_addresses;
    bool may_probe; /* only one thread is playing */
    atomic_bool has_no_room;
    _Alignas(64) pthread_mutex_t lock;
    ht_replay_thread threads[HT_TRACE_MOST_THREADS];
} ht_replay_player;

static inline ht_replay_step *ht_steps_of(const ht_replay_player *player, size_t thread) {
    return player->threads[thread].steps.items;
}

static inline void ht_replay_probe(const ht_replay_player *player) {
    if (player->world->probe && player->may_probe) {
        player->world->probe(player->world->meter_context);
    }
}
