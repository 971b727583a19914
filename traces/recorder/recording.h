/* What to record, and what came of it. */
#pragma once

#include "base/memory.h"
#include "traces/summary.h"

typedef struct ht_recording {
    char *const *command;
    const char *path;
    const char *tick_function; /* "" for none */
    uint64_t tick_ns;
    uint64_t tick_operations;
    bool omits_stacks;
    const ht_texts *wrappers; /* or NULL */

    bool has_run;  /* false if the failure lies in the command, which cannot be recorded */
    int exit_code; /* as a shell would give it */
    bool is_saved; /* false if there was nothing to save, and then the path is untouched */
    bool has_missed_tick_function;
    ht_str96 program;
    ht_trace_summary summary;
    ht_texts notes; /* on what the trace lacks; yours to free */
} ht_recording;
