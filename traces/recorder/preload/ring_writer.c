#include "traces/recorder/preload/ring_writer.h"

#include "base/os/clock.h"
#include "base/temporary.h"
#include "traces/mark.h"
#include "traces/recorder/hooks/frame_hooks.h"
#include "traces/recorder/hooks/hooks.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* In a page that a forked child finds zeroed, so that it records nothing and waits for no lock. */
typedef struct {
    _Atomic(ht_ring *) ring;
    pthread_mutex_t lock;
    uint64_t room_until;
    uint64_t next_clock_ns;
} writer_state;

static writer_state *shared;
static HT_THREAD_LOCAL volatile bool is_inside;

static void stop_in_child(void) {
    shared->ring = NULL;
}

static void attach(ht_ring *ring) {
    writer_state *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) {
        return;
    }
    shared = page;
    if (madvise(page, sizeof *page, MADV_WIPEONFORK) != 0) {
        pthread_atfork(NULL, NULL, stop_in_child);
    }
    shared->room_until = ring->written_count;
    shared->next_clock_ns = ht_now_ns();
    shared->ring = ring;
    ht_ring_lock();
    ht_ring_put_and_unlock(HT_EVENT_START, NULL, 0, 0);
}

void ht_ring_open(void) {
    const int saved_errno = errno;
    ht_ring *ring = ht_named_memory(getenv(HT_RING_VARIABLE), HT_RING_NAME, sizeof *ring);
    if (ring && ring->writer == getpid()) {
        attach(ring);
    } else if (ring) {
        ring->child_count++;
        munmap(ring, sizeof *ring);
    }
    errno = saved_errno;
}

bool ht_ring_report(ht_recorder_state state) {
    ht_ring *ring = shared ? shared->ring : NULL;
    if (ring) {
        strncpy(ring->program, program_invocation_short_name, sizeof ring->program - 1);
        ring->state = state;
    }
    return ring != NULL;
}

bool ht_ring_enter(void) {
    if (is_inside || !shared || !atomic_load_explicit(&shared->ring, memory_order_relaxed)) {
        return false;
    }
    is_inside = true;
    return true;
}

void ht_ring_leave(void) {
    is_inside = false;
}

void ht_ring_lock(void) {
    pthread_mutex_lock(&shared->lock);
}

/* Gives up once heaptick has gone. The raw call is no point at which a thread can be cancelled. */
static bool wait_for_room(ht_ring *ring, uint64_t count) {
    const int saved_errno = errno;
    while ((shared->room_until = ring->read_count + HT_RING_LENGTH) == count && shared->ring) {
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, 100000}, NULL);
        if (ring->is_abandoned || getppid() != ring->reader) {
            shared->ring = NULL;
        }
    }
    errno = saved_errno;
    return shared->room_until != count;
}

static void append(ht_ring *ring, ht_ring_event event) {
    const uint64_t count = atomic_load_explicit(&ring->written_count, memory_order_relaxed);
    if (count != shared->room_until || wait_for_room(ring, count)) {
        ring->events[count % HT_RING_LENGTH] = event;
        atomic_store_explicit(&ring->written_count, count + 1, memory_order_release);
    }
}

void ht_ring_put_and_unlock(ht_event_kind kind, const void *address, size_t size,
                            uintptr_t old_address) {
    const uint64_t size_mask = ((uint64_t)1 << 56) - 1;
    ht_ring *ring = atomic_load_explicit(&shared->ring, memory_order_relaxed);
    const uint64_t time_ns = ring && ring->period_ns ? ht_now_ns() : 0;
    if (time_ns && time_ns >= shared->next_clock_ns) {
        const uint64_t count = (time_ns - shared->next_clock_ns) / ring->period_ns + 1;
        shared->next_clock_ns += count * ring->period_ns;
        append(ring, (ht_ring_event){.kind = HT_EVENT_CLOCK, .size = count & size_mask});
    }
    if (ring) {
        append(ring,
               (ht_ring_event){kind & 0xFF, size & size_mask, (uintptr_t)address, old_address});
    }
    pthread_mutex_unlock(&shared->lock);
}

static void note_frame(ht_frame_source source, const char *function) {
    (void)function;
    if (ht_ring_enter()) {
        ht_ring_lock();
        ht_ring_put_and_unlock(HT_EVENT_FRAME, NULL, source, 0);
        ht_ring_leave();
    }
}

void ht_ring_watch_frames(void) {
    ht_add_frame_hooks(note_frame, shared->ring->tick_function);
    ht_hooks_install();
}

/* Programs built with mark.h look this up by name, so it must never change. */
HT_EXPORT void ht_recorder_mark(int kind, const void *object, size_t size) {
    static const ht_event_kind kinds[] = {HT_EVENT_MARK, HT_EVENT_POOL_BIRTH, HT_EVENT_POOL_DEATH};
    if (kind >= HT_MARK_TICK && kind <= HT_MARK_DEATH && ht_ring_enter()) {
        ht_ring_lock();
        ht_ring_put_and_unlock(kinds[kind], object, size, 0);
        ht_ring_leave();
    }
}
