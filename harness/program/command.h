/* How to start a user's program. */
#pragma once

#include "base/memory.h"
#include "harness/worker/protocol/heap_choice.h"

typedef struct ht_program {
    char *path;
    ht_texts arguments;
    ht_texts variables; /* NAME=VALUE, on top of heaptick's own environment */
    char *folder;       /* NULL for this one */
    char *input_path;   /* NULL for no input */
} ht_program;

void ht_program_free(ht_program *program);

/* Its whole environment, with the monitor preloaded and then the malloc. Variables that would tune
 * a malloc are not inherited, so that a backend means the same as it does for a model. */
void ht_program_environment(const ht_program *program, const char *monitor_path, int job_file,
                            const ht_heap_choice *heap, ht_texts *environment);
