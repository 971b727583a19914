#include "harness/program/command.h"

#include "base/os/process.h"
#include "base/temporary.h"
#include "harness/program/executable.h"
#include "harness/program/protocol/monitor_job.h"
#include "harness/worker/launch/heap_environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void ht_program_free(ht_program *program) {
    free(program->path);
    free(program->folder);
    free(program->input_path);
    ht_texts_free(&program->arguments);
    ht_texts_free(&program->variables);
    *program = (ht_program){0};
}

void ht_program_environment(const ht_program *program, const char *monitor_path, int job_file,
                            const ht_heap_choice *heap, ht_texts *environment) {
    const char *others = ht_environment_find(&program->variables, "LD_PRELOAD=");
    others = others ? others : getenv("LD_PRELOAD");
    char *preloads = NULL;
    ht_add_preload(&preloads, monitor_path);
    if (*heap->library) {
        ht_add_preload(&preloads, heap->library);
    }
    ht_texts_add(environment, "LD_PRELOAD=%s%s%s", preloads, others ? ":" : "",
                 others ? others : "");
    free(preloads);
    ht_texts_add(environment, HT_MONITOR_VARIABLE "=%s", ht_descriptor_path(job_file).text);
    ht_environment_add_tuning(environment, heap);
    for (size_t index = program->variables.count; index-- > 0;) {
        ht_environment_add_unless_set(environment, program->variables.items[index]);
    }
    if (program->folder) {
        ht_texts_add(environment, "PWD=%s", program->folder);
    }
    for (char **variable = environ; *variable; variable++) {
        if (!ht_tunes_malloc(*variable)) {
            ht_environment_add_unless_set(environment, *variable);
        }
    }
}
