/* The slots through which the loaded modules call each other's functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct ht_import {
    const char *name;
    void **slot;
    size_t module; /* its place in the order of loading */
    bool is_in_executable;
    bool is_read_only; /* once the loader has filled it */
} ht_import;

/* Lists the imports of every module but this one, the executable's first, and returns how many.
 * `wanted` returns its own lasting copy of a name, or NULL. There are none if no module has been
 * loaded since the last call with this `load_count`, which starts as 0. */
size_t ht_find_imports(const char *(*wanted)(const char *name, size_t module),
                       unsigned long long *load_count, ht_import *imports, size_t most);

/* Whether that would look at all. */
bool ht_has_new_modules(const unsigned long long *load_count);

size_t ht_module_count(void);

/* The function that a call through the slot reaches, even if it is not bound yet. Returns NULL if
 * there is none, or if the module has gone. A deep module looks among its own libraries first. */
void *ht_import_target(const ht_import *import, bool is_deep);

void ht_import_redirect(const ht_import *import, void *function);
