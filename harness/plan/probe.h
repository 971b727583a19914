/* Asks a worker whether a backend can be had. Answers are remembered. */
#pragma once

#include "harness/worker/protocol/job.h"

typedef struct ht_probe {
    bool is_usable;
    bool has_died; /* it crashed or hung, rather than refusing */
    ht_error reason;
    ht_error note;      /* about an option that has no effect */
    const char *output; /* the end of what the worker and its malloc printed */
    char family[HT_NAME_BYTES];
    char malloc_path[PATH_MAX];
    char malloc_version[HT_NAME_BYTES];
    ht_description description;
    ht_option options[HT_OPTIONS_MAX + 1]; /* the description's, as a table */
} ht_probe;

extern const ht_heap_choice ht_c_library_heap;

/* `source` is as in ht_choice. The answer lasts as long as the process. */
const ht_probe *ht_probe_backend(const char *source, const ht_heap_choice *heap);

/* Of a malloc that a probe has met at this path; or NULL. */
const char *ht_probed_malloc_version(const char *path);
