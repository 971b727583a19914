/* A backend with its options, once it has been read. */
#pragma once

#include "base/memory.h"
#include "harness/worker/protocol/job.h"

typedef struct ht_spec {
    char *typed;
    char *label; /* from `as`, or else the name and the options that differ from their defaults */
    char *name;
    char *summary;
    uint64_t flags;
    bool has_columns;
    const ht_option *options; /* may be NULL; lasts as long as the process */
    bool is_malloc;           /* it decides which malloc its worker has */
    ht_choice choice;
    ht_heap_choice heap;
    char heap_path[PATH_MAX]; /* where a malloc's library was found */
    uint8_t routes;           /* a bit for each of its scenario's that the case takes */
    size_t base_label_bytes;  /* without the routes' names */
    ht_texts notes;           /* about options that have no effect */
} ht_spec;
