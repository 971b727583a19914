#ifndef HT_HEAP_CHOICE_H
#define HT_HEAP_CHOICE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* The malloc that must serve the worker. */
typedef struct ht_heap_choice {
    char family[64];        /* empty takes any, if there is a file */
    char library[PATH_MAX]; /* to preload: a file's absolute path, a soname, or empty */
    bool must_trim;
    bool has_decay;
    int64_t decay_ms; /* jemalloc's; -1 is never */
} ht_heap_choice;

#endif
