#include "harness/program/inside/trial/lanes.h"

#include "allocators/pool.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { MOST_THREADS = 256, MOST_ALIGNMENT = 4096 };

#define LANE_BYTES ((size_t)1 << HT_LANE_BITS)
#define MOST_ARENA_SIZE ((size_t)UINT16_MAX * HT_LANE_GRAIN)

typedef struct {
    size_t size; /* the handle follows the object */
    _Atomic(ht_arena_cursor *) owner;
    ht_pool pool;
} lane_pool;

ht_lane_space ht_lanes;
HT_THREAD_LOCAL ht_arena_cursor *ht_lane_cursor;

static lane_pool pools[HT_MOST_LANES];
static ht_trial_tally *tally;
static bool is_frozen;

/* A cursor must outlive its thread, so they are kept here. Threads beyond these use malloc. */
static struct { _Alignas(64) ht_arena_cursor cursor; } threads[MOST_THREADS];
static atomic_size_t thread_count;

static bool make_pool(lane_pool *lane, ht_setup setup, size_t size) {
    lane->size = ht_round_up(size, sizeof(ht_handle));
    setup.size = lane->size + sizeof(ht_handle);
    setup.capacity = LANE_BYTES / 2 / ht_setup_stride(&setup);
    return ht_pool_create(&lane->pool, &setup);
}

bool ht_lanes_make(const ht_trial_plan *plan, ht_trial_tally *its_tally) {
    const size_t bytes = (plan->lane_count + 1) * LANE_BYTES;
    unsigned char *pages =
        mmap(NULL, bytes + LANE_BYTES / HT_LANE_GRAIN * sizeof *ht_lanes.grains,
             PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ht_setup setup = {
        .alignment = HT_LANE_GRAIN, .capacity = 1, .buffer = pages, .buffer_bytes = LANE_BYTES};
    bool is_made =
        pages != MAP_FAILED && ht_arena_create(&ht_lanes.arena, &setup, HT_ARENA_BLOCK_BYTES);
    for (size_t lane = 0; is_made && lane < plan->lane_count; lane++) {
        if (plan->pool_sizes[lane]) {
            setup.buffer = pages + (lane + 1) * LANE_BYTES;
            is_made = make_pool(&pools[lane], setup, plan->pool_sizes[lane]);
            ht_lanes.pools |= (ht_lane_set)(1U << lane);
        }
    }
    if (is_made) {
        tally = its_tally;
        ht_lanes.grains = (uint16_t *)(void *)(pages + bytes);
        ht_lanes.start = (uintptr_t)pages;
        ht_lanes.bytes = bytes;
    }
    return is_made;
}

void ht_lanes_freeze(void) {
    is_frozen = ht_lanes.bytes != 0;
    ht_lane_cursor = NULL;
}

void ht_lanes_measure(void) {
    tally->arena_bytes = ht_lanes.arena.peak_blocks[0] * ht_lanes.arena.block_bytes;
}

static uint16_t *grains_of(const void *object) {
    return &ht_lanes.grains[((uintptr_t)object - ht_lanes.start) / HT_LANE_GRAIN];
}

/* NULL for the arena's. */
static lane_pool *pool_of(const void *object) {
    const size_t range = ((uintptr_t)object - ht_lanes.start) >> HT_LANE_BITS;
    return range ? &pools[range - 1] : NULL;
}

/* A pool has no lock. So it is the first thread's, and closes if another comes. */
static inline bool may_use(lane_pool *lane) {
    ht_arena_cursor *owner = lane->owner;
    if (owner != ht_lane_cursor &&
        (owner || !atomic_compare_exchange_strong(&lane->owner, &owner, ht_lane_cursor))) {
        tally->is_shared[lane - pools] = true;
    }
    return !tally->is_shared[lane - pools];
}

static ht_handle *handle_of(const lane_pool *lane, void *object) {
    return (ht_handle *)(void *)((char *)object + lane->size);
}

static void *take_from_pool(lane_pool *lane, size_t size, size_t alignment) {
    ht_handle handle = 0;
    void *object = size <= lane->size && alignment <= HT_LANE_GRAIN && may_use(lane)
                       ? ht_pool_spawn(&lane->pool, &handle)
                       : NULL;
    if (object) {
        *handle_of(lane, object) = handle;
    }
    return object;
}

static void *note_size(void *object, size_t size) {
    if (object) {
        *grains_of(object) = (uint16_t)(ht_arena_bytes_for(&ht_lanes.arena, size) / HT_LANE_GRAIN);
    }
    return object;
}

void *ht_lane_allocate_slowly(unsigned lanes, size_t size, size_t alignment) {
    if (!ht_lane_cursor) {
        const size_t number = thread_count < MOST_THREADS ? thread_count++ : MOST_THREADS;
        if (number >= MOST_THREADS) {
            return NULL;
        }
        ht_lane_cursor = &threads[number].cursor;
    }
    if (lanes & ht_lanes.pools) {
        return take_from_pool(&pools[__builtin_ctz(lanes & ht_lanes.pools)], size, alignment);
    }
    return size <= MOST_ARENA_SIZE && alignment <= MOST_ALIGNMENT
               ? note_size(ht_arena_alloc(&ht_lanes.arena, ht_lane_cursor, size, alignment), size)
               : NULL;
}

size_t ht_lane_usable_size(const void *object) {
    return pool_of(object) ? pool_of(object)->size : (size_t)*grains_of(object) * HT_LANE_GRAIN;
}

void ht_lane_free_slowly(void *object) {
    static ht_arena_cursor stranger; /* it owns no block, so it is never written */
    lane_pool *lane = pool_of(object);
    if (!is_frozen && !lane) {
        ht_arena_free(&ht_lanes.arena, &stranger, object, ht_lane_usable_size(object));
    } else if (!is_frozen && may_use(lane)) {
        ht_pool_kill(&lane->pool, *handle_of(lane, object));
    }
}

bool ht_lane_resize(void *object, size_t size) {
    const size_t usable = ht_lane_usable_size(object);
    return size <= usable ||
           (!pool_of(object) && ht_lane_cursor && size <= MOST_ARENA_SIZE &&
            ht_arena_resize(&ht_lanes.arena, ht_lane_cursor, object, usable, size) &&
            note_size(object, size));
}
