/* The malloc that must serve a process, and how it is tuned. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum { HT_HEAP_SETTINGS_MAX = 24 };

/* Named as the malloc itself names it: "narenas", "glibc.malloc.top_pad" or "MIMALLOC_VERBOSE". */
typedef struct ht_heap_setting {
    char name[64];
    char value[192];
} ht_heap_setting;

typedef struct ht_heap_choice {
    char family[64];        /* empty takes any, if there is a file */
    char library[PATH_MAX]; /* to preload: a file's absolute path, a soname, or empty */
    bool must_trim;
    size_t setting_count;
    ht_heap_setting settings[HT_HEAP_SETTINGS_MAX];
} ht_heap_choice;
