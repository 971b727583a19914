/* The built-in backends. */
#pragma once

#include "../backend.h"

#include <stdbool.h>

typedef struct ht_builtin {
    const ht_backend *backend;
    /* For a malloc replacement: the names that its library goes by, and its Debian package. */
    const char *libraries[4];
    const char *package;
} ht_builtin;

/* In the order that a run takes them. A NULL backend ends the list. */
extern const ht_builtin ht_builtins[];

const ht_builtin *ht_builtin_named(const char *name);

/* Used by the harness itself, and not listed. */
extern const ht_backend ht_model_backend;
extern const ht_backend ht_mapped_backend;
