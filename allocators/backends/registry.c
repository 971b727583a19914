#include "registry.h"

#include <string.h>

extern const ht_backend ht_malloc_backend, ht_jemalloc_backend, ht_mimalloc_backend,
    ht_tcmalloc_backend, ht_fixed_backend, ht_pool_backend, ht_dense_backend, ht_append_backend,
    ht_zone_backend, ht_evac_backend, ht_arena_backend, ht_tlsf_backend;

const ht_builtin ht_builtins[] = {
    {.backend = &ht_malloc_backend},
    {&ht_jemalloc_backend, {"libjemalloc.so.2"}, "libjemalloc2"},
    {&ht_mimalloc_backend, {"libmimalloc.so.2", "libmimalloc.so.3"}, "libmimalloc-dev"},
    {&ht_tcmalloc_backend,
     {"libtcmalloc_minimal.so.4", "libtcmalloc.so.4"},
     "libtcmalloc-minimal4 or libtcmalloc-minimal4t64"},
    {.backend = &ht_fixed_backend},
    {.backend = &ht_pool_backend},
    {.backend = &ht_dense_backend},
    {.backend = &ht_append_backend},
    {.backend = &ht_zone_backend},
    {.backend = &ht_evac_backend},
    {.backend = &ht_arena_backend},
    {.backend = &ht_tlsf_backend},
    {0},
};

const ht_builtin *ht_builtin_named(const char *name) {
    for (const ht_builtin *builtin = ht_builtins; builtin->backend; builtin++) {
        if (strcmp(builtin->backend->name, name) == 0) {
            return builtin;
        }
    }
    return NULL;
}
