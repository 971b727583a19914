#include "base/os/tools.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/process.h"

#include <stdlib.h>

#define TRIAL_TIMEOUT_NS (60 * HT_SECOND_NS)

static bool passes_trial(const ht_tool *tool, const char *path, ht_error *error) {
    ht_texts arguments = {0};
    ht_texts environment = {0};
    ht_texts_add(&arguments, "%s", path);
    for (size_t index = 0; index < HT_LENGTH(tool->trial) && tool->trial[index]; index++) {
        ht_texts_add(&arguments, "%s", tool->trial[index]);
    }
    ht_environment_add_plain(&environment);
    const ht_command command = {.arguments = arguments.items,
                                .environment = environment.items,
                                .timeout_ns = TRIAL_TIMEOUT_NS};
    ht_ending ending;
    const bool has_run = ht_process_run(&command, &ending, error);
    if (has_run) {
        ht_ending_explain(&ending, error);
    }
    ht_texts_free(&arguments);
    ht_texts_free(&environment);
    return (has_run && ht_ended_well(&ending)) ||
           HT_FAIL_IN(error, "%s failed a trial (it needs %s)", path, tool->requirement);
}

char *ht_find_tool(const ht_tool *tool, ht_error *error) {
    char *path = ht_program_path(tool->name);
    if (!path) {
        ht_error_set(error, "%s is not installed (Debian package %s)", tool->name, tool->package);
    } else if (!passes_trial(tool, path, error)) {
        free(path);
        path = NULL;
    }
    return path;
}

bool ht_has_tool(const ht_tool *tool, ht_error *error) {
    char *path = ht_find_tool(tool, error);
    const bool is_found = path != NULL;
    free(path);
    return is_found;
}
