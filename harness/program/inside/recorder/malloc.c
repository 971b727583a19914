/* Preloaded into a recorded program: stands in front of its malloc, whichever that is. */
#include "harness/program/inside/hooks/thunks.h"
#include "harness/program/inside/recorder/calls.h"
#include "harness/program/inside/recorder/recorder.h"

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
    size_t (*_Atomic usable_size)(void *); /* NULL unless the same library defines it */
} next;

static volatile enum { UNSTARTED, STARTING, STARTED } stage;
static HT_THREAD_LOCAL volatile bool has_been_called;

/* dlsym may allocate before it has found the real malloc. These bytes are never used twice, so they
 * are zero for calloc, and a free may ignore them. */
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

/* Other libraries' constructors may allocate before ours runs, but not yet from several threads. A
 * call that comes while the stage is STARTING is therefore from within this function. */
static bool is_ready(void) {
    if (stage == UNSTARTED) {
        stage = STARTING;
        FIND(malloc), FIND(calloc), FIND(realloc), FIND(free), FIND(posix_memalign);
        FIND(aligned_alloc), FIND(memalign), FIND(valloc), FIND(pvalloc);
        ht_recorder_open();
        stage = STARTED;
    }
    return stage == STARTED;
}

const void *ht_real_malloc(void) {
    return is_ready() ? (void *)next.malloc : NULL;
}

static void find_usable_size(void) {
    void *found = dlsym(RTLD_NEXT, "malloc_usable_size");
    Dl_info home;
    Dl_info malloc_home;
    if (dladdr(found, &home) && dladdr((void *)next.malloc, &malloc_home) &&
        home.dli_fbase == malloc_home.dli_fbase) {
        next.usable_size = (size_t(*)(void *))found;
    }
}

/* A malloc in the executable itself comes before any that is preloaded. */
__attribute__((constructor)) static void start(void) {
    const int saved_errno = errno;
    if (!is_ready() || !ht_own_work_begin()) {
        return;
    }
    void *(*its_malloc)(size_t) = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "malloc");
    void (*its_free)(void *) = (void (*)(void *))dlsym(RTLD_DEFAULT, "free");
    has_been_called = false;
    its_free(its_malloc(1));
    if (!has_been_called) {
        ht_recorder_refuse((void *)its_malloc);
    }
    find_usable_size();
    ht_recorder_install((void *)next.malloc);
    ht_own_work_end();
    errno = saved_errno;
}

HT_EXPORT void *malloc(size_t size) {
    has_been_called = true;
    if (!is_ready()) {
        return allocate_early(size);
    }
    const ht_call call = ht_call_begin();
    return ht_call_end_birth(call, next.malloc(size), size, 0);
}

HT_EXPORT void *calloc(size_t count, size_t size) {
    if (!is_ready()) {
        return allocate_early(count * size);
    }
    const ht_call call = ht_call_begin();
    return ht_call_end_birth(call, next.calloc(count, size), count * size, HT_ZEROED);
}

HT_EXPORT void free(void *object) {
    if (!object || is_early(object) || !is_ready()) {
        return;
    }
    const ht_call call = ht_call_begin_untimed(NULL);
    ht_call_note_death(call, object);
    next.free(object);
    ht_call_end(call);
}

HT_EXPORT void *realloc(void *object, size_t size) {
    if (is_early(object) || !is_ready()) {
        void *copy = malloc(size);
        const size_t left = object ? (size_t)(early_bytes + early_used - (char *)object) : 0;
        return copy && object ? memmove(copy, object, size < left ? size : left) : copy;
    }
    const ht_call call = ht_call_begin();
    if (!object) {
        return ht_call_end_birth(call, next.realloc(object, size), size, 0);
    }
    const size_t kept_bytes = next.usable_size ? next.usable_size(object) : SIZE_MAX;
    ht_watched_block old;
    ht_call_note_resize(call, object, &old);
    return ht_call_end_resize(call, &old, kept_bytes, next.realloc(object, size), size, 0);
}

/* The C library makes the next three of malloc and realloc, but a replacement may bypass those.
 * They call the exported names, which a program with its own malloc has taken over. */
HT_EXPORT void *reallocarray(void *object, size_t count, size_t size) {
    size_t bytes = 0;
    return realloc(object, __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
}

static char *copy_text(const char *text, size_t length) {
    char *copy = malloc(length + 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

HT_EXPORT char *strdup(const char *text) {
    return copy_text(text, strlen(text));
}

HT_EXPORT char *strndup(const char *text, size_t most) {
    return copy_text(text, strnlen(text, most));
}

HT_EXPORT int posix_memalign(void **object, size_t alignment, size_t size) {
    if (!is_ready()) {
        return ENOMEM;
    }
    const ht_call call = ht_call_begin();
    const int result = next.posix_memalign(object, alignment, size);
    ht_call_end_birth(call, result ? NULL : *object, size, ht_alignment_trait(alignment));
    return result;
}

#define ALIGNED(name, parameters, arguments, boundary)                                             \
    HT_EXPORT void *name parameters {                                                              \
        if (!is_ready()) {                                                                         \
            return NULL;                                                                           \
        }                                                                                          \
        const ht_call call = ht_call_begin();                                                      \
        return ht_call_end_birth(call, next.name arguments, size, ht_alignment_trait(boundary));   \
    }

ALIGNED(aligned_alloc, (size_t alignment, size_t size), (alignment, size), alignment)
ALIGNED(memalign, (size_t alignment, size_t size), (alignment, size), alignment)
ALIGNED(valloc, (size_t size), (size), (size_t)getpagesize())
ALIGNED(pvalloc, (size_t size), (size), (size_t)getpagesize())
