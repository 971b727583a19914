#include "harness/worker/conformance/reuse.h"

#include "allocators/internal/region.h"
#include "base/os/rss.h"
#include "base/random.h"
#include "base/scratch.h"

enum {
    BIRTHS = 256, /* in a tick; each dies in the next */
    WINDOW_BYTES = 8 << 20,
    /* A window that spreads by less has settled. Some growth is honest, as of a handle table. */
    SETTLED_BYTES = WINDOW_BYTES / 16,
    /* A ring or a quarantine has this long to come round. */
    PATIENCE_BYTES = 256 << 20,
    PAGE_BYTES = 4096,
    PAGE_SLOTS = 2 * PATIENCE_BYTES / PAGE_BYTES
};

_Static_assert(2 * BIRTHS <= HT_SUBJECT_CAPACITY, "two ticks' objects fit the table");

static const char steps[] = "open\n"
                            "in each tick, make 256 objects and free those of the tick before,\n"
                            "until memory stops spreading or 256 MiB have been freed\n";

typedef struct {
    ht_subject subject;
    ht_subject_object objects[2][BIRTHS];
    size_t tick;
    ht_random random;
    uintptr_t *pages; /* a hash set of those on which an object has started */
    uint64_t address_bytes;
    uint64_t most_bytes;
    ht_reuse *found;
} churn;

static void note_page(churn *state, const void *address) {
    const uintptr_t page = (uintptr_t)address / PAGE_BYTES;
    size_t slot = ht_scramble(page) % PAGE_SLOTS;
    while (state->pages[slot] && state->pages[slot] != page) {
        slot = (slot + 1) % PAGE_SLOTS;
    }
    state->address_bytes += state->pages[slot] ? 0 : PAGE_BYTES;
    state->pages[slot] = page;
}

static void free_all(churn *state, ht_subject_object *objects) {
    for (size_t index = 0; index < BIRTHS; index++) {
        state->found->freed_bytes += objects[index].address ? objects[index].size : 0;
        ht_subject_free(&state->subject, &objects[index]);
    }
}

static void run_tick(churn *state) {
    const ht_subject *subject = &state->subject;
    ht_subject_object *born = state->objects[state->tick++ % 2];
    for (size_t index = 0; index < BIRTHS; index++) {
        const size_t extra =
            ht_random_below(&state->random, subject->max_size - subject->min_size + 1);
        born[index] = ht_subject_allocate(subject, subject->min_size + extra);
        if (!born[index].address) {
            state->found->has_run_out = true;
            return;
        }
        *(unsigned char *)born[index].address = 1;
        note_page(state, born[index].address);
    }
    free_all(state, state->objects[state->tick % 2]);
    ht_subject_end_tick(subject);
}

static bool can_go_on(const churn *state) {
    return !state->found->has_run_out && state->found->freed_bytes < PATIENCE_BYTES &&
           ht_max(state->address_bytes, state->found->spread_bytes) < state->most_bytes;
}

/* Resident memory shows what addresses cannot: books that grow while objects are reused. */
static bool settles(churn *state) {
    uint64_t resident_bytes = ht_read_own_memory().anonymous_bytes;
    for (;;) {
        const uint64_t address_before = state->address_bytes;
        const uint64_t resident_before = resident_bytes;
        const uint64_t end_bytes = state->found->freed_bytes + WINDOW_BYTES;
        while (state->found->freed_bytes < end_bytes && can_go_on(state)) {
            run_tick(state);
        }
        resident_bytes = ht_read_own_memory().anonymous_bytes;
        const uint64_t spread_bytes =
            ht_max(state->address_bytes - address_before,
                   resident_bytes - ht_min(resident_bytes, resident_before));
        state->found->spread_bytes += spread_bytes;
        if (!can_go_on(state) || spread_bytes < SETTLED_BYTES) {
            return can_go_on(state);
        }
    }
}

void ht_measure_reuse(const ht_backend *backend, const ht_value *options, uint64_t most_bytes,
                      ht_conformance *result) {
    churn state = {
        .subject = {.backend = backend, .min_size = 16, .max_size = 1008, .alignment = 16},
        .most_bytes = most_bytes ? ht_min(most_bytes / 4, PATIENCE_BYTES) : PATIENCE_BYTES,
        .found = &result->reuse};
    if (!ht_subject_open(&state.subject, options, steps, result)) {
        result->reuse = (ht_reuse){.is_lacking = true, .has_run_out = true};
        return;
    }
    state.pages = ht_scratch_take(PAGE_SLOTS * sizeof *state.pages);
    result->reuse.is_lacking = !settles(&state);
    ht_scratch_give(state.pages, PAGE_SLOTS * sizeof *state.pages);
    free_all(&state, state.objects[0]);
    free_all(&state, state.objects[1]);
    backend->close(state.subject.table);
}
