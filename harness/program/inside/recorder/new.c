/* C++'s new and delete, under their mangled names.
 *
 * The C++ library's own call malloc, and so does a pool that replaces them, so those are left to do
 * their work. But jemalloc and its like bring ones that bypass malloc, and here they are made to
 * use it. Only a failure goes on to the real one, which may throw. */
#include "harness/program/inside/hooks/thunks.h"
#include "harness/program/inside/recorder/calls.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Returns NULL if the operator that would have run must be bypassed. */
static void *find_operator(const char *name) {
    const bool has_entered = ht_own_work_begin();
    void *found = dlsym(RTLD_NEXT, name);
    Dl_info operator_home;
    Dl_info malloc_home;
    if (!found) {
        dlerror();
        dlerror(); /* frees the message now, unseen, as it was allocated */
    } else if (dladdr(found, &operator_home) && dladdr(dlsym(RTLD_NEXT, "malloc"), &malloc_home) &&
               operator_home.dli_fbase == malloc_home.dli_fbase) {
        found = NULL;
    }
    if (has_entered) {
        ht_own_work_end();
    }
    return found;
}

typedef struct {
    atomic_bool has_looked;
    void *_Atomic found;
} cached_operator;

static void *real_operator(cached_operator *known, const char *name) {
    if (!known->has_looked) {
        known->found = find_operator(name);
        known->has_looked = true;
    }
    return known->found;
}

/* A C++ library that a plug-in loaded for itself is not on the search path. */
static void *failing_operator(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    found = found ? found : dlsym(dlopen("libstdc++.so.6", RTLD_NOW), name);
    if (!found) {
        abort();
    }
    return found;
}

static void *allocate(size_t size, size_t alignment) {
    void *object = NULL;
    if (alignment <= sizeof(void *)) {
        return malloc(size ? size : 1);
    }
    return posix_memalign(&object, alignment, size ? size : 1) == 0 ? object : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists in parentheses already. */
#define NEW(name, parameters, arguments, boundary)                                                 \
    HT_EXPORT void *name parameters {                                                              \
        static cached_operator known;                                                              \
        void *real = real_operator(&known, #name);                                                 \
        void *object = real ? NULL : allocate(size, boundary);                                     \
        return object ? object                                                                     \
                      : ((__typeof__(&name))(real ? real : failing_operator(#name)))arguments;     \
    }

#define DELETE(name, parameters, arguments)                                                        \
    HT_EXPORT void name parameters {                                                               \
        static cached_operator known;                                                              \
        void *real = real_operator(&known, #name);                                                 \
        real ? ((__typeof__(&name))real)arguments : free(object);                                  \
    }

/* Each operator comes for single objects and for arrays. */
#define NEWS(suffix, ...) NEW(_Znw##suffix, __VA_ARGS__) NEW(_Zna##suffix, __VA_ARGS__)
#define DELETES(suffix, ...) DELETE(_Zdl##suffix, __VA_ARGS__) DELETE(_Zda##suffix, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
NEWS(m, (size_t size), (size), 0)
NEWS(mRKSt9nothrow_t, (size_t size, void *tag), (size, tag), 0)
NEWS(mSt11align_val_t, (size_t size, size_t alignment), (size, alignment), alignment)
NEWS(mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, void *tag),
     (size, alignment, tag), alignment)
DELETES(Pv, (void *object), (object))
DELETES(Pvm, (void *object, size_t size), (object, size))
DELETES(PvRKSt9nothrow_t, (void *object, void *tag), (object, tag))
DELETES(PvSt11align_val_t, (void *object, size_t alignment), (object, alignment))
DELETES(PvmSt11align_val_t, (void *object, size_t size, size_t alignment),
        (object, size, alignment))
DELETES(PvSt11align_val_tRKSt9nothrow_t, (void *object, size_t alignment, void *tag),
        (object, alignment, tag))
/* clang-format on */
