#include "workloads/replay/replay_store.h"

#include "allocators/backends/arena_table.h"
#include "allocators/backends/registry.h"
#include "allocators/pool.h"
#include "workloads/replay/replay_writes.h"

static bool runs_on(const ht_table *table, const char *builtin) {
    return table->instance.calls->open == ht_builtin_named(builtin)->backend->open;
}

static void open_route(ht_replay_player *player, const ht_route_plan *route) {
    ht_replay_store *store = &player->stores[route->table];
    ht_table *table = &player->world->tables[route->table];
    ht_allocator_adapter *adapter = table->holds_pointers ? table->instance.table : NULL;
    *store = (ht_replay_store){.table = table,
                               .adapter = adapter,
                               .state = adapter ? adapter->state : table->instance.table,
                               .lock = route->is_shared ? table->lock : NULL,
                               .kind = adapter ? HT_STORE_BARE : HT_STORE_HANDLES};
    if (runs_on(table, "pool")) {
        store->kind = HT_STORE_POOL;
    } else if (runs_on(table, "arena")) {
        store->kind = route->resets ? HT_STORE_FRAME_ARENA : HT_STORE_ARENA;
        for (size_t thread = 0; thread < HT_TRACE_MOST_THREADS; thread++) {
            player->threads[thread].cursors[route->table] =
                ht_arena_table_cursor(store->state, thread);
        }
    }
}

void ht_stores_open(ht_replay_player *player) {
    const ht_replay_plan *plan = &player->world->workload_plan->replay;
    player->stores[0] = (ht_replay_store){.table = player->table,
                                          .adapter = player->adapter,
                                          .state = player->adapter->state,
                                          .lock = player->needs_lock ? &player->lock : NULL,
                                          .kind = HT_STORE_BARE};
    for (size_t route = 0; route < plan->route_count; route++) {
        if (plan->routes[route].table) {
            open_route(player, &plan->routes[route]);
        }
    }
}

void ht_stores_end_frame(void *context) {
    const ht_replay_player *player = context;
    for (size_t index = 1; index < player->world->table_count; index++) {
        if (player->stores[index].kind == HT_STORE_FRAME_ARENA) {
            ht_arena_reset(player->stores[index].state);
        }
    }
}

/* ---- One call. The library's arena and pool are called as a program would call them. ---- */

/* Returns NULL without room. */
HT_INLINE void *allocate(const ht_replay_store *store, ht_arena_cursor *cursor, size_t size,
                         size_t alignment, ht_handle *handle) {
    void *object = NULL;
    if (store->kind == HT_STORE_BARE) {
        object = store->adapter->allocator->allocate(store->state, ht_max(size, 1), alignment);
    } else if (store->kind <= HT_STORE_ARENA) {
        object = ht_arena_alloc(store->state, cursor, size, alignment);
    } else if (store->kind == HT_STORE_POOL) {
        return ht_pool_spawn(store->state, handle);
    } else {
        void *made = NULL;
        return store->table->instance.calls->spawn(store->state, 1, &(size_t){ht_max(size, 1)},
                                                   handle, &made)
                   ? made
                   : NULL;
    }
    *handle = (uintptr_t)object;
    return object;
}

HT_INLINE void release(const ht_replay_store *store, ht_arena_cursor *cursor, ht_handle handle,
                       size_t size) {
    void *object = (void *)(uintptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
    if (store->kind == HT_STORE_FRAME_ARENA) {
        return;
    }
    if (store->kind == HT_STORE_BARE) {
        store->adapter->allocator->free(store->state, object, ht_max(size, 1));
    } else if (store->kind == HT_STORE_ARENA) {
        ht_arena_free(store->state, cursor, object, size);
    } else if (store->kind == HT_STORE_POOL) {
        ht_pool_kill(store->state, handle);
    } else {
        store->table->instance.calls->kill(store->state, 1, &(ht_handle){handle});
    }
}

/* Returns NULL if the store declines. */
static void *resize(const ht_replay_store *store, ht_arena_cursor *cursor,
                    const ht_replay_step *step, size_t alignment) {
    void *before = ht_table_resolve(store->table, step->handle);
    const size_t old_size = ht_max(step->old_size, 1);
    const size_t size = ht_max(step->size, 1);
    if (!store->adapter) {
        const ht_backend *calls = store->table->instance.calls;
        return size == old_size ? before
               : calls->resize  ? calls->resize(store->state, step->handle, old_size, size)
                                : NULL;
    }
    if (store->kind != HT_STORE_BARE) {
        return ht_arena_resize(store->state, cursor, before, old_size, size) ? before : NULL;
    }
    const ht_allocator *allocator = store->adapter->allocator;
    void *object = allocator->resize
                       ? allocator->resize(store->state, before, old_size, size, alignment)
                       : NULL;
    if (object && object != before) {
        __atomic_store_n(&store->adapter->has_relocated, true, __ATOMIC_RELAXED);
    }
    return object;
}

/* ---- Any step ---- */

static size_t alignment_of(const ht_replay_player *player, const ht_replay_step *step,
                           size_t size) {
    const unsigned bits = step->traits & HT_ALIGNMENT_BITS;
    return bits ? (size_t)1 << bits : ht_natural_alignment(player->table->plan, size);
}

static void *play_birth(const ht_replay_player *player, ht_arena_cursor *cursor,
                        const ht_replay_step *step, ht_handle *handle) {
    const ht_replay_store *store = &player->stores[step->store];
    const size_t alignment = alignment_of(player, step, step->old_size);
    const bool is_zeroed = step->traits & HT_ZEROED;
    if (is_zeroed && store->kind == HT_STORE_BARE && store->adapter->allocator->allocate_zeroed) {
        void *zeroed = store->adapter->allocator->allocate_zeroed(
            store->state, ht_max(step->old_size, 1), alignment);
        *handle = (uintptr_t)zeroed;
        return zeroed;
    }
    void *object = allocate(store, cursor, step->old_size, alignment, handle);
    if (object && is_zeroed) {
        ht_write_zeros(object, step);
    }
    return object;
}

static void *play_resize(const ht_replay_player *player, ht_arena_cursor *cursor,
                         const ht_replay_step *step, ht_handle *handle) {
    const ht_replay_store *store = &player->stores[step->store];
    const size_t alignment = alignment_of(player, step, step->size);
    void *object = step->flags & HT_COPIES ? NULL : resize(store, cursor, step, alignment);
    if (object) {
        *handle = store->adapter ? (uintptr_t)object : step->handle;
    } else if ((object = allocate(store, cursor, step->size, alignment, handle))) {
        memcpy(object, ht_table_resolve(store->table, step->handle),
               ht_min(step->size, step->old_size));
        if (step->old_size >= HT_RELEASED_AT_ONCE_BYTES) {
            ht_replay_probe(player);
        }
        release(store, cursor, step->handle, step->old_size);
        /* That death may have moved the newborn. */
        object = ht_table_resolve(store->table, *handle);
    }
    return object;
}

/* Returns the object to be written, or NULL. */
static void *call_store(const ht_replay_player *player, ht_replay_thread *thread,
                        const ht_replay_step *step, ht_handle *handle) {
    const ht_replay_store *store = &player->stores[step->store];
    ht_arena_cursor *cursor = thread->cursors[step->store];
    if (step->kind == HT_REPLAY_DEATH) {
        ht_hash_dying(player, thread, step, step->store);
        release(store, cursor, step->handle, ht_max(step->size, step->old_size));
        return NULL;
    }
    if (step->kind == HT_REPLAY_TOUCH || (step->flags & HT_RESERVED)) {
        return ht_table_resolve(store->table, step->handle);
    }
    return (step->kind == HT_REPLAY_BIRTH ? play_birth : play_resize)(player, cursor, step, handle);
}

bool ht_store_play(ht_replay_player *player, ht_replay_thread *thread, const ht_replay_step *step,
                   ht_handle *handle) {
    const ht_replay_store *store = &player->stores[step->store];
    const bool locks = store->lock && !(step->kind == HT_REPLAY_TOUCH && store->adapter);
    /* A program would fill its objects outside the lock, unless they might move meanwhile. */
    const bool fills_in_lock = locks && !(store->table->backend->flags & HT_STABLE_ADDRESSES);
    *handle = step->handle;
    if (locks) {
        pthread_mutex_lock(store->lock);
    }
    void *object = call_store(player, thread, step, handle);
    if (locks && !fills_in_lock) {
        pthread_mutex_unlock(store->lock);
    }
    if (object && step->kind == HT_REPLAY_BIRTH) {
        ht_write_head(object, ht_written_size(step), step->id);
    } else if (object) {
        (step->kind == HT_REPLAY_TOUCH ? ht_write_touch : ht_write_tail)(object, step);
    }
    if (fills_in_lock) {
        pthread_mutex_unlock(store->lock);
    }
    return object || step->kind == HT_REPLAY_DEATH;
}

/* ---- Plain steps ---- */

HT_INLINE bool play_plain_birth(const ht_replay_store *store, const ht_replay_thread *thread,
                                const ht_replay_step *step, const size_t alignments[2]) {
    ht_replay_step *steps = thread->steps.items;
    void *object = allocate(store, thread->cursors[step->store], step->old_size,
                            alignments[step->old_size <= 8], &steps[step->next].handle);
    if (object) {
        ht_write_head(object, step->size, step->id);
    }
    return object;
}

/* In a program each site has its own code, so choosing the allocator costs no branch. Here each
 * route's objects have theirs, whether or not the case takes that route. Every case therefore
 * mispredicts alike, and the choice of store within a lane never varies. The assembly is empty, and
 * keeps the compiler from merging the copies. */
#define LANE(lane)                                                                                 \
    case 4 * (lane) + HT_REPLAY_BIRTH:                                                             \
        __asm__ volatile("" : : "i"(lane));                                                        \
        if (!play_plain_birth(store, thread, step, alignments)) {                                  \
            return step;                                                                           \
        }                                                                                          \
        __asm__ volatile("" : : "i"(lane));                                                        \
        break;                                                                                     \
    case 4 * (lane) + HT_REPLAY_DEATH:                                                             \
        __asm__ volatile("" : : "i"(~(lane)));                                                     \
        release(store, thread->cursors[step->store], step->handle,                                 \
                ht_max(step->size, step->old_size));                                               \
        __asm__ volatile("" : : "i"(~(lane)));                                                     \
        break;

ht_replay_step *ht_stores_play_plain(const ht_replay_player *player, const ht_replay_thread *thread,
                                     ht_replay_step *step, const ht_replay_step *end) {
    _Static_assert(HT_ROUTES_MAX == 7, "each route has a lane");
    const size_t alignments[] = {player->table->plan->alignment,
                                 ht_natural_alignment(player->table->plan, 0)};
    for (; step < end && !(step->flags | step->traits); step++) {
        const ht_replay_store *store = &player->stores[step->store];
        if (store->lock) {
            break;
        }
        switch (4 * step->lane + step->kind) {
            LANE(0)
            LANE(1)
            LANE(2)
            LANE(3)
            LANE(4)
            LANE(5)
            LANE(6)
            LANE(7)
        default:
            return step;
        }
    }
    return step;
}
