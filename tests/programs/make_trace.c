/* Writes a trace of a given shape to standard output: make_trace SHAPE [NUMBER]. */
#include "base/random.h"
#include "traces/trace_builder.h"

#include <stdlib.h>

enum { KIB = 1024, MIB = 1024 * KIB, MOST_LIVE = 2000 };

static ht_trace_builder trace;
static ht_error error;

static void require(bool is_done) {
    if (!is_done) {
        abort();
    }
}

static uint32_t birth(uint64_t size, unsigned traits) {
    uint32_t slot = 0;
    trace.traits = traits;
    require(ht_trace_birth(&trace, size, false, &slot, &error));
    return slot;
}

static void end_tick(void) {
    require(ht_trace_ticks(&trace, HT_BY_MARK, 1, &error));
}

static uint64_t draw_size(ht_random *random) {
    const uint64_t bound = ht_random_below(random, 300) ? 300 : 600 * KIB;
    return ht_random_below(random, bound);
}

static unsigned draw_traits(ht_random *random, uint64_t size) {
    const unsigned alignment = ht_random_below(random, 8) ? 0 : ht_random_below(random, 13);
    return alignment | (ht_random_below(random, 5) ? 0 : HT_ZEROED) |
           (size >= 64 * KIB && ht_random_below(random, 2) ? HT_SPARSE : 0);
}

static void operate(ht_random *random, uint32_t *live) {
    const uint64_t size = draw_size(random);
    if (*live == HT_NO_SLOT) {
        *live = birth(size, draw_traits(random, size));
    } else if (ht_random_below(random, 4) == 0) {
        trace.traits = draw_traits(random, size) & HT_SPARSE;
        require(ht_trace_resize(&trace, *live, size, &error));
    } else {
        ht_trace_death(&trace, *live);
        *live = HT_NO_SLOT;
    }
    if (*live != HT_NO_SLOT && size >= 64 * KIB) {
        ht_trace_touch(&trace, *live, ht_random_below(random, size), 20 * KIB);
    }
}

/* Everything at once. A few slots are busy, so that their objects pass from thread to thread. */
static void write_random(uint64_t threads) {
    ht_random random = ht_random_for(threads, 0, 0);
    uint32_t live[MOST_LIVE];
    memset(live, 0xFF, sizeof live);
    for (size_t step = 1; step <= 20000; step++) {
        if (ht_random_below(&random, 6) == 0) {
            ht_trace_set_thread(&trace, ht_random_below(&random, threads));
        }
        operate(&random, &live[ht_random_below(&random, step % 3 ? MOST_LIVE : 4)]);
        if (threads > 1 && step % 1700 == 0) {
            ht_trace_end_thread(&trace, 1 + ht_random_below(&random, threads - 1));
        }
        if (step % 2000 == 0) {
            end_tick();
        }
    }
}

/* Each thread in turn makes and frees its own objects, so that in order few are live together. */
static void write_turns(uint64_t threads) {
    for (size_t turn = 0; turn < 200 * threads; turn++) {
        uint32_t slots[100];
        ht_trace_set_thread(&trace, turn % threads);
        for (size_t index = 0; index < 100; index++) {
            slots[index] = birth(48, 0);
        }
        for (size_t index = 0; index < 100; index++) {
            ht_trace_death(&trace, slots[index]);
        }
    }
    end_tick();
}

static void write_traits(uint64_t unused) {
    (void)unused;
    birth(100, 8);
    birth(200, HT_ZEROED);
    require(ht_trace_resize(&trace, birth(300, 0), 400, &error));
    end_tick();
    ht_trace_start_phase(&trace, "boss");
    birth(500, 0);
    end_tick();
    birth(600, 0);
    end_tick();
}

static void write_small(uint64_t count) {
    while (count--) {
        birth(24, 0);
    }
    end_tick();
}

/* Sixteen buffers of 16 MiB, with 256 KiB of each written. */
static void write_sparse(uint64_t traits) {
    for (size_t index = 0; index < 16; index++) {
        ht_trace_touch(&trace, birth(16 * MIB, HT_SPARSE | traits), MIB, 256 * KIB);
        end_tick();
    }
}

/* Leaves holes that are too small for what comes next, so that moving objects pays. */
static void write_holes(uint64_t count) {
    for (size_t index = 0; index < count; index++) {
        birth(200, 0);
    }
    for (uint32_t slot = 0; slot < count; slot++) {
        if (slot % 5) {
            ht_trace_death(&trace, slot);
        }
    }
    require(ht_trace_ticks(&trace, HT_BY_MARK, 100, &error));
    for (size_t index = 0; index < count / 10; index++) {
        birth(1600, 0);
    }
    end_tick();
}

static void write_unseen(uint64_t bytes) {
    write_small(1000);
    ht_trace_set_fact(&trace, HT_FACT_UNSEEN_BYTES, bytes);
}

static void write_merged(uint64_t count) {
    write_small(count);
    ht_trace_set_fact(&trace, HT_FACT_HIDES_THREADS, 1);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*write)(uint64_t number);
    } shapes[] = {{"random", write_random}, {"turns", write_turns},   {"traits", write_traits},
                  {"small", write_small},   {"sparse", write_sparse}, {"unseen", write_unseen},
                  {"merged", write_merged}, {"holes", write_holes}};
    for (size_t index = 0; argc > 1 && index < sizeof shapes / sizeof *shapes; index++) {
        if (strcmp(argv[1], shapes[index].name) == 0) {
            ht_trace_write_to(&trace, stdout);
            ht_trace_set_fact(&trace, HT_FACT_KNOWS_THREADS, 1);
            ht_trace_set_fact(&trace, HT_FACT_KNOWS_TOUCHES, 1);
            shapes[index].write(argc > 2 ? strtoull(argv[2], NULL, 10) : 0);
            ht_trace_write_end(&trace);
            ht_trace_free(&trace);
            return 0;
        }
    }
    return 2;
}
