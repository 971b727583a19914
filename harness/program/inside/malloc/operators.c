#include "harness/program/inside/malloc/operators.h"

#include <dlfcn.h>
#include <stdlib.h>

void ht_find_next_operator(ht_next_operator *next, const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    Dl_info operator_home;
    Dl_info malloc_home;
    if (!found) {
        dlerror();
        dlerror(); /* frees the message now, unseen, as it was allocated */
    } else if (dladdr(found, &operator_home) && dladdr(dlsym(RTLD_NEXT, "malloc"), &malloc_home) &&
               operator_home.dli_fbase == malloc_home.dli_fbase) {
        next->of_malloc = found;
    } else {
        next->of_other = found;
    }
    next->has_looked = true;
}

void *ht_new_from_malloc(size_t size, size_t alignment) {
    void *object = NULL;
    if (alignment <= sizeof(void *)) {
        return malloc(size ? size : 1);
    }
    return posix_memalign(&object, alignment, size ? size : 1) == 0 ? object : NULL;
}

/* A C++ library that a plug-in loaded for itself is not on the search path. */
void *ht_failing_operator(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    found = found ? found : dlsym(dlopen("libstdc++.so.6", RTLD_NOW), name);
    if (!found) {
        abort();
    }
    return found;
}
