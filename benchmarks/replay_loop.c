/* One list of births and deaths, for replay-cost.sh. "trace" writes it as a trace. "malloc",
 * "pool", "fixed" and "evac" play it in a plain loop, and print the median tick's nanoseconds. */
#include "allocators/evac.h"
#include "allocators/fixed.h"
#include "allocators/pool.h"
#include "base/os/clock.h"
#include "base/random.h"
#include "base/statistics/quantile.h"
#include "traces/trace_builder.h"
#include "workloads/world/systems.h"

#include <stdlib.h>

enum { TICKS = 50, TICK_OPERATIONS = 20000, SLOTS = 4096, SIZES = 8, SIZE_STEP = 16 };

typedef enum { ON_MALLOC, ON_POOL, ON_FIXED, ON_EVAC } strategy;

typedef struct {
    uint16_t slot;
    uint8_t size_class;
    bool is_birth;
} operation;

static operation operations[TICK_OPERATIONS];
static void *pointers[SLOTS];
static ht_handle handles[SLOTS];
static ht_pool pools[SIZES];
static ht_fixed arrays[SIZES];
static ht_evac zone;

static size_t size_of(size_t size_class) {
    return (size_class + 1) * SIZE_STEP;
}

static void draw_tick(size_t tick) {
    static operation latest[SLOTS];
    ht_random random = ht_random_for(1, 0, tick);
    for (size_t index = 0; index < TICK_OPERATIONS; index++) {
        const uint16_t slot = (uint16_t)ht_random_below(&random, SLOTS);
        const uint8_t size_class = (uint8_t)ht_random_below(&random, SIZES);
        latest[slot] = latest[slot].is_birth ? (operation){slot, latest[slot].size_class, false}
                                             : (operation){slot, size_class, true};
        operations[index] = latest[slot];
    }
}

static bool write_trace(void) {
    static ht_trace_builder trace;
    static uint32_t slots[SLOTS];
    ht_error error;
    bool is_sound = true;
    ht_trace_write_to(&trace, stdout);
    for (size_t tick = 0; is_sound && tick < TICKS; tick++) {
        draw_tick(tick);
        for (const operation *next = operations; next < operations + TICK_OPERATIONS; next++) {
            if (next->is_birth) {
                is_sound &= ht_trace_birth(&trace, size_of(next->size_class), false,
                                           &slots[next->slot], &error);
            } else {
                ht_trace_death(&trace, slots[next->slot]);
            }
        }
        is_sound &= ht_trace_ticks(&trace, HT_BY_MARK, 1, &error);
    }
    ht_trace_write_end(&trace);
    return is_sound;
}

HT_INLINE void make(strategy on, operation next) {
    const size_t size = size_of(next.size_class);
    ht_handle *handle = &handles[next.slot];
    void *object = on == ON_MALLOC  ? pointers[next.slot] = malloc(size)
                   : on == ON_POOL  ? ht_pool_spawn(&pools[next.size_class], handle)
                   : on == ON_FIXED ? ht_fixed_spawn(&arrays[next.size_class], handle)
                                    : ht_evac_spawn(&zone, size, handle);
    if (!object) {
        abort();
    }
    ht_fill(object, size, next.slot);
}

HT_INLINE void play(strategy on) {
    for (const operation *next = operations; next < operations + TICK_OPERATIONS; next++) {
        if (next->is_birth) {
            make(on, *next);
        } else if (on == ON_MALLOC) {
            free(pointers[next->slot]);
        } else if (on == ON_POOL) {
            ht_pool_kill(&pools[next->size_class], handles[next->slot]);
        } else if (on == ON_FIXED) {
            ht_fixed_kill(&arrays[next->size_class], handles[next->slot]);
        } else {
            ht_evac_kill(&zone, handles[next->slot]);
        }
    }
    if (on == ON_EVAC) {
        ht_evac_defragment(&zone, HT_EVAC_AUTO);
    }
}

HT_INLINE bool measure(strategy on) {
    bool is_open = ht_evac_create(&zone, &(ht_setup){.alignment = SIZE_STEP});
    for (size_t size_class = 0; size_class < SIZES; size_class++) {
        ht_setup setup = {.size = size_of(size_class), .alignment = SIZE_STEP};
        is_open &= ht_pool_create(&pools[size_class], &setup);
        setup.capacity = 2 * SLOTS / SIZES;
        is_open &= ht_fixed_create(&arrays[size_class], &setup);
    }
    double tick_ns[TICKS];
    for (size_t tick = 0; is_open && tick < TICKS; tick++) {
        draw_tick(tick);
        const uint64_t start_ns = ht_now_ns();
        play(on);
        tick_ns[tick] = (double)(ht_now_ns() - start_ns);
    }
    return is_open && printf("%.0f\n", ht_median(tick_ns, TICKS)) > 0;
}

int main(int argc, char **argv) {
    const char *name = argc == 2 ? argv[1] : "";
    const bool is_done = !strcmp(name, "trace")    ? write_trace()
                         : !strcmp(name, "malloc") ? measure(ON_MALLOC)
                         : !strcmp(name, "pool")   ? measure(ON_POOL)
                         : !strcmp(name, "fixed")  ? measure(ON_FIXED)
                                                   : !strcmp(name, "evac") && measure(ON_EVAC);
    return is_done ? 0 : 2;
}
