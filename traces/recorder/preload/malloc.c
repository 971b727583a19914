/* Preloaded into a recorded program: stands in front of its malloc, whichever that is. */
#include "traces/recorder/preload/ring_writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PLAIN_ALIGNMENT = 16 };

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*memalign)(size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
} next;

static volatile enum { UNSTARTED, STARTING, STARTED } stage;
static HT_THREAD_LOCAL volatile bool has_been_called;

/* dlsym may allocate before it has found the real malloc. */
static _Alignas(PLAIN_ALIGNMENT) char early_bytes[16 * 1024];
static size_t early_used;

static void *allocate_early(size_t size) {
    if (size >= sizeof early_bytes - early_used) {
        return NULL;
    }
    void *object = early_bytes + early_used;
    early_used += (size / PLAIN_ALIGNMENT + 1) * PLAIN_ALIGNMENT;
    return object;
}

static bool is_early(const void *object) {
    return (uintptr_t)object - (uintptr_t)early_bytes < sizeof early_bytes;
}

#define FIND(name) (next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name))

/* Other libraries' constructors may allocate before ours runs, but not yet from several threads. */
static bool is_ready(void) {
    if (stage == UNSTARTED) {
        stage = STARTING;
        FIND(malloc), FIND(calloc), FIND(realloc), FIND(free), FIND(posix_memalign);
        FIND(aligned_alloc), FIND(memalign), FIND(valloc), FIND(pvalloc);
        ht_ring_open();
        stage = STARTED;
    }
    return stage == STARTED;
}

/* A malloc in the executable itself comes before any that is preloaded. Such a program is stopped
 * here, before it has done anything. */
__attribute__((constructor)) static void start(void) {
    if (!is_ready() || !ht_ring_enter()) {
        return;
    }
    void *(*its_malloc)(size_t) = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "malloc");
    void (*its_free)(void *) = (void (*)(void *))dlsym(RTLD_DEFAULT, "free");
    ht_ring_watch_frames();
    has_been_called = false;
    its_free(its_malloc(1));
    ht_ring_leave();
    if (ht_ring_report(has_been_called ? HT_RECORDING : HT_HAS_OWN_MALLOC) && !has_been_called) {
        _exit(EXIT_FAILURE);
    }
}

/* Ends a call that `is_recorded`, or passes one on that is not. */
static void *note_birth(bool is_recorded, void *object, size_t size, size_t alignment) {
    if (is_recorded) {
        ht_ring_lock();
        ht_ring_put_and_unlock(
            alignment > PLAIN_ALIGNMENT ? HT_EVENT_ALIGNED_BIRTH : HT_EVENT_BIRTH, object, size, 0);
        ht_ring_leave();
    }
    return object;
}

HT_EXPORT void *malloc(size_t size) {
    has_been_called = true;
    if (!is_ready()) {
        return allocate_early(size);
    }
    const bool is_recorded = ht_ring_enter();
    return note_birth(is_recorded, next.malloc(size), size, 0);
}

HT_EXPORT void *calloc(size_t count, size_t size) {
    if (!is_ready()) {
        return allocate_early(count * size);
    }
    const bool is_recorded = ht_ring_enter();
    return note_birth(is_recorded, next.calloc(count, size), count * size, 0);
}

HT_EXPORT void free(void *object) {
    if (!object || is_early(object) || !is_ready()) {
        return;
    }
    const bool is_recorded = ht_ring_enter();
    if (is_recorded) {
        ht_ring_lock();
        ht_ring_put_and_unlock(HT_EVENT_DEATH, object, 0, 0);
    }
    next.free(object);
    if (is_recorded) {
        ht_ring_leave();
    }
}

HT_EXPORT void *realloc(void *object, size_t size) {
    if (is_early(object) || !is_ready()) {
        void *copy = malloc(size);
        const size_t left = object ? (size_t)(early_bytes + early_used - (char *)object) : 0;
        return copy && object ? memmove(copy, object, size < left ? size : left) : copy;
    }
    const bool is_recorded = ht_ring_enter();
    if (!object || !is_recorded) {
        return note_birth(is_recorded, next.realloc(object, size), size, 0);
    }
    ht_ring_lock();
    void *moved = next.realloc(object, size);
    if (moved || size) {
        ht_ring_put_and_unlock(HT_EVENT_RESIZE, moved, size, (uintptr_t)object);
    } else {
        ht_ring_put_and_unlock(HT_EVENT_DEATH, object, 0, 0);
    }
    ht_ring_leave();
    return moved;
}

HT_EXPORT int posix_memalign(void **object, size_t alignment, size_t size) {
    if (!is_ready()) {
        return ENOMEM;
    }
    const bool is_recorded = ht_ring_enter();
    const int result = next.posix_memalign(object, alignment, size);
    note_birth(is_recorded, result ? NULL : *object, size, alignment);
    return result;
}

#define ALIGNED(name, parameters, arguments, boundary)                                             \
    HT_EXPORT void *name parameters {                                                              \
        if (!is_ready()) {                                                                         \
            return NULL;                                                                           \
        }                                                                                          \
        const bool is_recorded = ht_ring_enter();                                                  \
        return note_birth(is_recorded, next.name arguments, size, boundary);                       \
    }

ALIGNED(aligned_alloc, (size_t alignment, size_t size), (alignment, size), alignment)
ALIGNED(memalign, (size_t alignment, size_t size), (alignment, size), alignment)
ALIGNED(valloc, (size_t size), (size), SIZE_MAX)
ALIGNED(pvalloc, (size_t size), (size), SIZE_MAX)
