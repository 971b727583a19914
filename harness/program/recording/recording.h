/* What to record, and what came of it. */
#pragma once

#include "base/memory.h"
#include "traces/program_end.h"

typedef struct ht_recording {
    char *const *command;
    const char *path;
    const char *tick_function; /* "" for none */
    uint64_t tick_ns;
    uint64_t tick_operations;
    bool omits_stacks;
    bool owns_processes;      /* none outlives the recording, or heaptick */
    bool is_attended;         /* a player may pause it for any time */
    const ht_texts *wrappers; /* or NULL */
    uint64_t duration_ns;     /* the program is stopped after this, unless it is 0 */
    uint64_t most_frames;     /* and likewise soon after it has had these */

    /* Where one of these is NULL, the program has what heaptick has. */
    const char *program_path;
    const char *folder;
    const char *input_path;
    const char *output_path;   /* for its standard output and error */
    const ht_texts *variables; /* NAME=VALUE, on top of heaptick's own */

    bool has_run;  /* false if the failure lies in the command, which cannot be recorded */
    int exit_code; /* as a shell would give it */
    bool is_saved; /* false if there was nothing to save, and then the path is untouched */
    bool has_missed_tick_function;
    bool has_frames;
    ht_program_end end;
    int signal_number;     /* the last that asked heaptick to stop, and was passed on; or 0 */
    size_t process_number; /* from 1 among the command's of that name, or 0 if there is no other */
    ht_texts modules;      /* the paths of its code */
    uint64_t broken_calls; /* whose stacks could not be unwound */
    uint64_t elapsed_ns;
    ht_str96 program;
    ht_trace_summary summary;
    ht_texts notes; /* on what the trace lacks */
} ht_recording;

static inline void ht_recording_free(ht_recording *recording) {
    ht_texts_free(&recording->modules);
    ht_texts_free(&recording->notes);
}
