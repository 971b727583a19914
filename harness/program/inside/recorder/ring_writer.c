#include "harness/program/inside/recorder/ring_writer.h"

#include "base/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In a page that a child finds zeroed, even one that was made without the C library's fork. */
typedef struct {
    atomic_bool is_joined;
    uint16_t process;
    _Atomic uint64_t room_until; /* claims below it have room; a stale one only costs a look */
    _Atomic uint64_t next_clock_ns;
} writer_state;

static ht_ring *ring;
static writer_state *state;
static HT_THREAD_LOCAL bool knows_thread;
static HT_THREAD_LOCAL uint32_t thread;

ht_ring *ht_ring_open(void) {
    ring = ht_named_memory(getenv(HT_RING_VARIABLE), HT_RING_NAME, sizeof *ring);
    void *page =
        ring ? mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
             : MAP_FAILED;
    if (page == MAP_FAILED) {
        return NULL;
    }
    madvise(page, sizeof *state, MADV_WIPEONFORK);
    state = page;
    return ring;
}

void ht_ring_join(unsigned process) {
    knows_thread = false;
    state->process = (uint16_t)process;
    state->next_clock_ns = ht_now_ns();
    state->is_joined = process < HT_MOST_PROCESSES && !ring->is_abandoned;
}

/* A relaxed load will do. The flag is set while the process has one thread, and a thread that sees
 * it cleared late only claims another place. */
bool ht_ring_is_joined(void) {
    return state && atomic_load_explicit(&state->is_joined, memory_order_relaxed);
}

void ht_ring_quit(void) {
    state->is_joined = false;
}

/* Gives up once heaptick has gone. The raw call is no point at which a thread can be cancelled. A
 * writer that gets the mutex makes it look held to the rest, so it tells them by `is_abandoned`. */
static void nap(long ns) {
    const int saved_errno = errno;
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, ns}, NULL);
    if (ring->is_abandoned || pthread_mutex_trylock(&ring->reader_alive) != EBUSY) {
        ring->is_abandoned = true;
        ht_ring_quit();
    }
    errno = saved_errno;
}

static bool wait_for_room(uint64_t count) {
    while (count >= ring->read_count + HT_RING_LENGTH && state->is_joined) {
        nap(200000);
    }
    state->room_until = ring->read_count + HT_RING_LENGTH;
    return state->is_joined;
}

/* A refused event is claimed again before this returns, so it still precedes whatever its thread
 * does next. */
static void append(ht_event_kind kind, size_t traits, const uint64_t *values) {
    if (!knows_thread) {
        thread = gettid() == getpid() ? 0 : (uint32_t)gettid();
        knows_thread = true;
    }
    while (ht_ring_is_joined()) {
        const uint64_t count = ring->claimed_count++;
        if (count >= state->room_until && !wait_for_room(count)) {
            return;
        }
        ht_ring_place *place = &ring->places[count % HT_RING_LENGTH];
        const ht_event_header header = {.lap = ht_ring_lap(count),
                                        .kind = kind & 0xFF,
                                        .traits = traits & 0xFF,
                                        .process = state->process,
                                        .thread = thread & 0xFFFFFF};
        /* Only the reader can change the header meanwhile, and only to retire the place. */
        uint64_t before = place->header;
        memcpy(place->values, values, sizeof place->values);
        if (before != HT_RETIRED_PLACE &&
            atomic_compare_exchange_strong(&place->header, &before, header.bits)) {
            return;
        }
    }
}

/* Of the threads that find the same ticks due, only the one whose swap succeeds puts them. */
static void follow_clock(void) {
    const uint64_t now_ns = ht_now_ns();
    uint64_t due_ns = state->next_clock_ns;
    const uint64_t count = now_ns >= due_ns ? (now_ns - due_ns) / ring->period_ns + 1 : 0;
    if (count && atomic_compare_exchange_strong(&state->next_clock_ns, &due_ns,
                                                due_ns + count * ring->period_ns)) {
        append(HT_EVENT_CLOCK, 0, (uint64_t[3]){count});
    }
}

void ht_ring_put(ht_event_kind kind, unsigned traits, uint64_t first, uint64_t second,
                 uint64_t third) {
    if (ring->period_ns && kind < HT_EVENT_CLOCK) {
        follow_clock();
    }
    append(kind, traits, (uint64_t[]){first, second, third});
}

void ht_ring_attach(const void *bytes, size_t count) {
    uint64_t values[3] = {0};
    for (size_t done = 0; done < count; done += sizeof values) {
        const size_t length = count - done < sizeof values ? count - done : sizeof values;
        memcpy(values, (const char *)bytes + done, length);
        append(HT_EVENT_ATTACHMENT, length, values);
    }
}

void ht_ring_attach_text(const char *text) {
    ht_ring_attach(text, strlen(text) + 1);
}

void ht_ring_end_thread(void) {
    ht_ring_put(HT_EVENT_THREAD_END, 0, 0, 0, 0);
    thread = 0;
}

void ht_ring_put_and_wait(ht_event_kind kind, uint64_t second, uint64_t third) {
    const uint64_t ticket = ++ring->asked_tickets;
    ht_ring_put(kind, 0, ticket, second, third);
    while (ring->answered_tickets < ticket && state->is_joined) {
        nap(50000);
    }
}
