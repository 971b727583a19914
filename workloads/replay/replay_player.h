/* The timed half of a replay: each thread plays its own list of steps, which were made ready
 * outside the timers. A step carries its object's handle, or gets it from the step before on that
 * object. So a thread waits only where that step is another thread's. */
#pragma once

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
    HT_STARTS_RUN = 32  /* of so many births or deaths that one call for them all is cheaper */
};

/* A backend may give back an object of this size as soon as it dies. */
enum { HT_RELEASED_AT_ONCE_BYTES = 64 * 1024 };

typedef struct ht_replay_step {
    ht_handle handle;
    uint64_t id;
    uint32_t size;      /* of a touch, its length */
    uint32_t old_size;  /* of a touch, its offset */
    uint32_t next : 24; /* the place of the step that gets the handle; its own if none does */
    uint32_t next_thread : 8;
    uint8_t kind;
    uint8_t flags;
    uint8_t traits; /* as in the trace, with no alignment that the table gives anyway */
    uint8_t old_padding_bits;
} ht_replay_step;

typedef struct ht_replay_thread {
    _Alignas(64) ht_list steps;
    uint64_t content_hash;
    _Alignas(64) atomic_bool is_waiting;
    sem_t handed_over;
} ht_replay_thread;

typedef struct ht_replay_player {
    ht_world *world;
    ht_table *table;
    ht_allocator_adapter *adapter; /* whose allocator is called directly, or NULL */
    bool needs_lock;
    bool keeps_addresses;
    bool may_probe; /* only one thread is playing */
    atomic_bool has_no_room;
    _Alignas(64) pthread_mutex_t lock;
    ht_replay_thread threads[HT_TRACE_MOST_THREADS];
} ht_replay_player;

/* The player starts as zeros. */
void ht_replay_player_open(ht_replay_player *player, ht_world *world);
void ht_replay_play(void *context, size_t number);

static inline ht_replay_step *ht_steps_of(const ht_replay_player *player, size_t thread) {
    return player->threads[thread].steps.items;
}
