#include "harness/worker/conformance/threads.h"

#include "allocators/internal/region.h"
#include "base/os/clock.h"
#include "base/random.h"
#include "base/text.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

enum {
    THREADS = 4,
    WAVES = 8,
    HELD = 32, /* objects, by each thread and by the exchange */
    BURST_STEPS = 256,
    WAVE_BURSTS = 1600,
    /* Cuts a wave short for a spin lock, which crawls with more threads than cores. */
    WAVE_NS = 120 * 1000 * 1000,
    NAP_NS = 20 * 1000,
    SMALL_BYTES = 64,
    LARGEST_BYTES = 2040
};

static const char steps[] =
    "open\n"
    "on 4 threads at once, allocate, resize and free, and pass objects to each other\n"
    "end the threads and the tick, and give their objects to 4 new threads, 8 times over\n";

typedef struct {
    ht_subject_object object;
    uint64_t stamp; /* fills the object, and no other has the same */
} record;

typedef struct {
    ht_subject subject;
    ht_conformance *result;
    record records[THREADS + 1][HELD];
    record *_Atomic exchange[HELD];
    atomic_bool is_broken;
    atomic_bool has_refused;
    atomic_bool has_started;
    atomic_size_t bursts;
    uint64_t deadline_ns;
} shared_state;

typedef struct {
    shared_state *shared;
    pthread_t thread;
    ht_random random;
    bool takes_naps;
    record *held[HELD];
} runner;

/* The rule is written at once, since another thread may be about to crash. */
static bool require(shared_state *shared, bool holds, const char *rule) {
    if (!holds && !atomic_exchange(&shared->is_broken, true)) {
        ht_subject_breach(shared->result, rule);
    }
    return holds;
}

/* ---- One object ---- */

/* An object that another thread's call may move cannot be read or written. */
static bool is_stable(const shared_state *shared) {
    return shared->subject.backend->flags & HT_STABLE_ADDRESSES;
}

static void stamp(runner *self, record *item) {
    unsigned char *bytes = item->object.address;
    item->stamp = ht_random_next(&self->random);
    for (size_t at = 0; is_stable(self->shared) && at + 8 <= item->object.size; at += 8) {
        memcpy(bytes + at, &item->stamp, 8);
    }
}

static bool holds_word(const void *address, size_t size, uint64_t word) {
    const unsigned char *bytes = address;
    return memcmp(bytes, &word, 8) == 0 && memcmp(bytes, bytes + 8, size / 8 * 8 - 8) == 0;
}

static bool is_intact(shared_state *shared, const record *item, size_t size) {
    const ht_subject *subject = &shared->subject;
    void *address = item->object.address;
    if (!subject->allocator) {
        subject->backend->resolve(subject->table, 1, &item->object.handle, &address);
    }
    return require(shared, address && (!is_stable(shared) || address == item->object.address),
                   "HT_THREAD_SAFE must keep handles good, but a live one lost its object") &&
           require(shared, (uintptr_t)address % subject->alignment == 0,
                   "HT_THREAD_SAFE must keep objects aligned, but one is not") &&
           require(shared, !is_stable(shared) || holds_word(address, size, item->stamp),
                   "HT_THREAD_SAFE must keep objects apart, but one's contents have changed");
}

/* Mostly small and alike, so that the threads meet in the same free lists. */
static size_t draw_size(runner *self) {
    const ht_subject *subject = &self->shared->subject;
    const size_t reach = ht_random_below(&self->random, 64) ? SMALL_BYTES : LARGEST_BYTES;
    return subject->min_size +
           ht_random_below(&self->random, ht_min(reach, subject->max_size - subject->min_size) + 1);
}

static void allocate(runner *self, record *item, bool prefers_zeroed) {
    const ht_subject *subject = &self->shared->subject;
    const size_t size = draw_size(self);
    if (prefers_zeroed && subject->allocator && subject->allocator->allocate_zeroed) {
        void *address =
            subject->allocator->allocate_zeroed(subject->state, size, subject->alignment);
        item->object = (ht_subject_object){.address = address, .size = size};
        require(self->shared, !address || holds_word(address, size, 0),
                "HT_THREAD_SAFE must keep objects apart, but a zeroed one is not zero");
    } else {
        item->object = ht_subject_allocate(subject, size);
    }
    if (item->object.address) {
        stamp(self, item);
    } else {
        self->shared->has_refused = true;
    }
}

static void resize(runner *self, record *item) {
    const size_t old_size = item->object.size;
    ht_subject_resize(&self->shared->subject, &item->object, draw_size(self));
    if (is_intact(self->shared, item, ht_min(old_size, item->object.size))) {
        stamp(self, item);
    }
}

/* ---- One thread ---- */

static void take_step(runner *self) {
    shared_state *shared = self->shared;
    record **place = &self->held[ht_random_below(&self->random, HELD)];
    const uint64_t dice = ht_random_below(&self->random, 8);
    if (dice >= 6) {
        *place = atomic_exchange(&shared->exchange[ht_random_below(&self->random, HELD)], *place);
    }
    record *item = *place;
    if (!item->object.address) {
        allocate(self, item, dice == 0);
    } else if (is_intact(shared, item, item->object.size)) {
        if (dice == 0) {
            resize(self, item);
        } else {
            ht_subject_free(&shared->subject, &item->object);
        }
    }
}

/* A thread that wakes from a nap interrupts another in the middle of a call. That shows races even
 * when a busy machine runs all the threads on one core. */
static void *run(void *context) {
    const struct timespec nap = {.tv_nsec = NAP_NS};
    runner *self = context;
    shared_state *shared = self->shared;
    while (!shared->has_started) {
        nanosleep(&nap, NULL);
    }
    do {
        for (size_t step = 0; step < BURST_STEPS && !shared->is_broken; step++) {
            take_step(self);
        }
        if (self->takes_naps) {
            nanosleep(&nap, NULL);
        }
    } while (++shared->bursts < WAVE_BURSTS && !shared->is_broken &&
             ht_now_ns() < shared->deadline_ns);
    return NULL;
}

/* ---- Waves of threads ---- */

/* False if the system would not start them all. */
static bool run_wave(shared_state *shared, runner *runners) {
    size_t count = 0;
    shared->has_started = false;
    shared->bursts = 0;
    while (count < THREADS && !pthread_create(&runners[count].thread, NULL, run, &runners[count])) {
        count++;
    }
    shared->deadline_ns = ht_now_ns() + WAVE_NS;
    shared->has_started = true;
    for (size_t index = 0; index < count; index++) {
        pthread_join(runners[index].thread, NULL);
    }
    shared->result->threads += count;
    return count == THREADS;
}

static void end_tick(shared_state *shared) {
    const ht_subject *subject = &shared->subject;
    ht_subject_end_tick(subject);
    require(shared, !subject->backend->check || !subject->backend->check(subject->table),
            "HT_THREAD_SAFE must keep the backend's own check passing, but it fails");
}

static void run_waves(shared_state *shared, uint64_t seed) {
    runner runners[THREADS];
    for (size_t index = 0; index < THREADS; index++) {
        runners[index] = (runner){
            .shared = shared, .random = ht_random_for(seed, index, 0), .takes_naps = index >= 2};
    }
    for (size_t place = 0; place < HELD; place++) {
        shared->exchange[place] = &shared->records[THREADS][place];
        for (size_t index = 0; index < THREADS; index++) {
            runners[index].held[place] = &shared->records[index][place];
        }
    }
    const char *note = NULL;
    for (size_t wave = 0; wave < WAVES && !shared->is_broken && !note; wave++) {
        if (!run_wave(shared, runners)) {
            note = "the system would not start enough threads";
        } else if (shared->has_refused) {
            note = "it refused an allocation with few objects live";
        }
        if (!shared->is_broken) {
            end_tick(shared);
        }
    }
    ht_text_copy(shared->result->threads_cut_short, sizeof shared->result->threads_cut_short,
                 note ? note : "");
}

bool ht_conform_threads(const ht_backend *backend, const ht_value *options, uint64_t seed,
                        ht_conformance *result) {
    if (!(backend->flags & HT_THREAD_SAFE)) {
        return true;
    }
    shared_state shared = {
        .subject = {.backend = backend, .min_size = 8, .max_size = LARGEST_BYTES, .alignment = 16},
        .result = result};
    if (!ht_subject_open(&shared.subject, options, steps, result)) {
        return ht_subject_breach(result, "a small table must open, but open returned NULL");
    }
    run_waves(&shared, seed);
    for (size_t index = 0; index < (size_t)(THREADS + 1) * HELD && !shared.is_broken; index++) {
        record *item = &shared.records[index / HELD][index % HELD];
        if (item->object.address && is_intact(&shared, item, item->object.size)) {
            ht_subject_free(&shared.subject, &item->object);
        }
    }
    /* Closing a damaged table could hang. */
    if (!shared.is_broken) {
        backend->close(shared.subject.table);
    }
    return !shared.is_broken;
}
