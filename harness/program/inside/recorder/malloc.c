/* Preloaded into a recorded program: stands in front of its malloc, whichever that is. */
#include "harness/program/inside/hooks/thunks.h"
#include "harness/program/inside/malloc/next_malloc.h"
#include "harness/program/inside/recorder/calls.h"
#include "harness/program/inside/recorder/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static HT_THREAD_LOCAL volatile bool has_been_called;
static atomic_bool knows_usable_size; /* the malloc's own library defines the function */

static bool is_ready(void) {
    return ht_has_next_malloc(ht_recorder_open);
}

const void *ht_real_malloc(void) {
    return is_ready() ? (void *)ht_next.malloc : NULL;
}

static void find_usable_size(void) {
    Dl_info home;
    Dl_info malloc_home;
    knows_usable_size = dladdr((void *)ht_next.malloc_usable_size, &home) &&
                        dladdr((void *)ht_next.malloc, &malloc_home) &&
                        home.dli_fbase == malloc_home.dli_fbase;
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
    ht_recorder_install((void *)ht_next.malloc);
    ht_own_work_end();
    errno = saved_errno;
}

HT_EXPORT void *malloc(size_t size) {
    has_been_called = true;
    if (!is_ready()) {
        return ht_allocate_early(size);
    }
    const ht_call call = ht_call_begin();
    return ht_call_end_birth(call, ht_next.malloc(size), size, 0);
}

HT_EXPORT void *calloc(size_t count, size_t size) {
    if (!is_ready()) {
        return ht_allocate_early(count * size);
    }
    const ht_call call = ht_call_begin();
    return ht_call_end_birth(call, ht_next.calloc(count, size), count * size, HT_ZEROED);
}

HT_EXPORT void free(void *object) {
    if (!object || ht_is_early(object) || !is_ready()) {
        return;
    }
    const ht_call call = ht_call_begin_untimed(NULL);
    ht_call_note_death(call, object);
    ht_next.free(object);
    ht_call_end(call);
}

HT_EXPORT void *realloc(void *object, size_t size) {
    if (ht_is_early(object) || !is_ready()) {
        return ht_resize_early(object, size);
    }
    const ht_call call = ht_call_begin();
    if (!object) {
        return ht_call_end_birth(call, ht_next.realloc(object, size), size, 0);
    }
    const size_t kept_bytes = knows_usable_size ? ht_next.malloc_usable_size(object) : SIZE_MAX;
    ht_watched_block old;
    ht_call_note_resize(call, object, &old);
    return ht_call_end_resize(call, &old, kept_bytes, ht_next.realloc(object, size), size, 0);
}

HT_EXPORT int posix_memalign(void **object, size_t alignment, size_t size) {
    if (!is_ready()) {
        return ENOMEM;
    }
    const ht_call call = ht_call_begin();
    const int result = ht_next.posix_memalign(object, alignment, size);
    ht_call_end_birth(call, result ? NULL : *object, size, ht_alignment_trait(alignment));
    return result;
}

#define ALIGNED(name, parameters, arguments, boundary)                                             \
    HT_EXPORT void *name parameters {                                                              \
        if (!is_ready()) {                                                                         \
            return NULL;                                                                           \
        }                                                                                          \
        const ht_call call = ht_call_begin();                                                      \
        return ht_call_end_birth(call, ht_next.name arguments, size,                               \
                                 ht_alignment_trait(boundary));                                    \
    }

ALIGNED(aligned_alloc, (size_t alignment, size_t size), (alignment, size), alignment)
ALIGNED(memalign, (size_t alignment, size_t size), (alignment, size), alignment)
ALIGNED(valloc, (size_t size), (size), (size_t)getpagesize())
ALIGNED(pvalloc, (size_t size), (size), (size_t)getpagesize())
