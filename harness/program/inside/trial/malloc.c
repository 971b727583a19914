/* heaptick-trial.so stands in front of the program's malloc. */
#include "harness/program/inside/hooks/hooks.h"
#include "harness/program/inside/malloc/next_malloc.h"
#include "harness/program/inside/monitor/trial_calls.h"
#include "harness/program/inside/trial/divert.h"
#include "harness/program/inside/trial/new.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static inline void release(void *object) {
    if (ht_is_in_lane(object)) {
        ht_lane_free(object);
    } else if (!ht_is_early(object) && ht_has_next_malloc(NULL)) {
        ht_next.free(object);
    }
}

static size_t usable_size(void *object) {
    return ht_is_in_lane(object)                              ? ht_lane_usable_size(object)
           : !ht_is_early(object) && ht_has_next_malloc(NULL) ? ht_next.malloc_usable_size(object)
                                                              : 0;
}

static void pay_for_match(ht_walker walker) {
    if (ht_is_matching) {
        ht_match_stack(walker);
    }
}

/* A block of malloc's stays there, since its size is not known for sure. */
static inline void *resize(void *object, size_t size) {
    if (ht_is_early(object) || !ht_has_next_malloc(NULL)) {
        return ht_resize_early(object, size);
    }
    if (object && !ht_is_in_lane(object)) {
        pay_for_match(HT_WALKER_HERE);
        return ht_next.realloc(object, size);
    }
    if (object && !size) {
        /* Mallocs differ in what this returns. */
        ht_lane_free(object);
        return ht_next.realloc(ht_next.malloc(1), 0);
    }
    if (object && ht_lane_resize(object, size)) {
        pay_for_match(HT_WALKER_HERE);
        return object;
    }
    void *moved = ht_divert(HT_WALKER_HERE, size, 0);
    moved = moved ? moved : ht_next.realloc(NULL, size);
    if (moved && object) {
        memcpy(moved, object, ht_lane_usable_size(object));
        ht_lane_free(object);
    }
    return moved;
}

static inline void *divert_aligned(ht_walker walker, size_t size, size_t alignment) {
    const bool is_valid = alignment >= sizeof(void *) && !(alignment & (alignment - 1));
    return is_valid ? ht_divert(walker, size, alignment) : NULL;
}

HT_EXPORT void *malloc(size_t size) {
    void *object = ht_divert(HT_WALKER_HERE, size, 0);
    return object                     ? object
           : ht_has_next_malloc(NULL) ? ht_next.malloc(size)
                                      : ht_allocate_early(size);
}

HT_EXPORT void *calloc(size_t count, size_t size) {
    size_t bytes = 0;
    void *object =
        __builtin_mul_overflow(count, size, &bytes) ? NULL : ht_divert(HT_WALKER_HERE, bytes, 0);
    return object                     ? memset(object, 0, bytes)
           : ht_has_next_malloc(NULL) ? ht_next.calloc(count, size)
                                      : ht_allocate_early(bytes);
}

HT_EXPORT void *realloc(void *object, size_t size) {
    return resize(object, size);
}

HT_EXPORT void free(void *object) {
    release(object);
}

HT_EXPORT size_t malloc_usable_size(void *object) {
    return usable_size(object);
}

HT_EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
    void *object = divert_aligned(HT_WALKER_HERE, size, alignment);
    if (object) {
        *result = object;
        return 0;
    }
    return ht_has_next_malloc(NULL) ? ht_next.posix_memalign(result, alignment, size) : ENOMEM;
}

HT_EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    void *object = divert_aligned(HT_WALKER_HERE, size, alignment);
    return object || !ht_has_next_malloc(NULL) ? object : ht_next.aligned_alloc(alignment, size);
}

HT_EXPORT void *memalign(size_t alignment, size_t size) {
    void *object = divert_aligned(HT_WALKER_HERE, size, alignment);
    return object || !ht_has_next_malloc(NULL) ? object : ht_next.memalign(alignment, size);
}

/* ---- Calls that would take a lane's object straight to the malloc ---- */

enum { FREES, RESIZES, MEASURES };

static void *intercept(ht_hooked_call call, ht_argument *arguments) {
    void *const stand_ins[] = {(void *)release, (void *)resize, (void *)usable_size};
    return ht_is_in_lane(arguments[0].pointer) ? stand_ins[call.hook->detail] : call.target;
}

#define HOOK(name, kind)                                                                           \
    { #name, intercept, kind, false }

static const ht_hook deep_hooks[] = {
    HOOK(free, FREES), HOOK(realloc, RESIZES), HOOK(malloc_usable_size, MEASURES), {0}};

/* clang-format off */
static const ht_hook library_hooks[] = {
    HOOK(free_sized, FREES), HOOK(free_aligned_sized, FREES), HOOK(cfree, FREES),
    HOOK(__libc_free, FREES), HOOK(__libc_realloc, RESIZES),
    HOOK(dallocx, FREES), HOOK(sdallocx, FREES), HOOK(sallocx, MEASURES),
    HOOK(mi_free, FREES), HOOK(mi_free_size, FREES), HOOK(mi_free_aligned, FREES),
    HOOK(mi_free_size_aligned, FREES), HOOK(mi_realloc, RESIZES), HOOK(mi_usable_size, MEASURES),
    HOOK(tc_free, FREES), HOOK(tc_free_sized, FREES), HOOK(tc_delete, FREES),
    HOOK(tc_deletearray, FREES), HOOK(tc_delete_sized, FREES), HOOK(tc_deletearray_sized, FREES),
    HOOK(tc_realloc, RESIZES), HOOK(tc_malloc_size, MEASURES), {0}};
/* clang-format on */

/* ---- Frames ---- */

static void stop_in_child(void) {
    ht_is_matching = false;
    ht_lanes_freeze();
}

void ht_trial_prepare(void) {
    ht_unwinder_load();
    ht_prepare_operators();
    dlerror(); /* the program must not find the trial's errors */
    ht_hooks_add_deep(deep_hooks);
    ht_hooks_add(library_hooks);
    pthread_atfork(NULL, NULL, stop_in_child);
}

void ht_trial_start_tick(ht_monitor_job *job) {
    static enum { UNMADE, MADE, FAILED } stage;
    const int saved_errno = errno;
    if (stage == UNMADE) {
        stage = ht_lanes_make(&job->trial, &job->tally) ? MADE : FAILED;
    }
    if (stage == MADE) {
        ht_lanes_measure();
        ht_open_lanes =
            job->is_done || job->has_shutdown ? 0 : job->frames[job->frame_count].open_lanes;
        ht_is_matching =
            ht_matcher_update(&job->trial, &job->tally) && ht_open_lanes != HT_NO_MATCHING;
    }
    errno = saved_errno;
}
