#include "base/os/commit.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/process.h"

#include <stdlib.h>
#include <string.h>

static char *ask_git(void) {
    char *git = ht_program_path("git");
    const ht_command command = {.arguments =
                                    (char *const[]){git, "rev-parse", "--verify", "HEAD", NULL},
                                .timeout_ns = 5 * HT_SECOND_NS};
    ht_ending ending;
    ht_error ignored;
    const bool has_answer =
        git && ht_process_run(&command, &ending, &ignored) && ht_ended_well(&ending);
    free(git);
    if (!has_answer) {
        return NULL;
    }
    /* Any warnings come before it. */
    const char *output = ht_text_trim(ending.output);
    const char *last_break = strrchr(output, '\n');
    return *output ? ht_duplicate(last_break ? last_break + 1 : output) : NULL;
}

char *ht_project_commit(void) {
    static const char *const names[] = {"HEAPTICK_COMMIT", "GITHUB_SHA", "CI_COMMIT_SHA"};
    for (size_t index = 0; index < HT_LENGTH(names); index++) {
        const char *value = getenv(names[index]);
        if (value && *value) {
            return ht_duplicate(value);
        }
    }
    return ask_git();
}
