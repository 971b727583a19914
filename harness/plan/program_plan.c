#include "harness/plan/program_plan.h"

#include "base/formats/words.h"
#include "base/os/files.h"
#include "harness/program/executable.h"
#include "traces/frame_source.h"

#include <stdlib.h>
#include <string.h>

bool ht_check_executable(const char *path, const char *name, ht_error *error) {
    const char *obstacle = ht_preload_obstacle(path);
    if (!obstacle && ht_defines_malloc(path)) {
        obstacle = "it has its own malloc, which no other can replace; build it without";
    }
    return !obstacle || HT_FAIL(error, "cannot choose the malloc of %s: %s", name, obstacle);
}

static bool split_key(const ht_settings *scenario, const char *key, ht_texts *words,
                      ht_error *error) {
    if (!ht_words_split(ht_setting_text(scenario, HT_TOP, key), words, error)) {
        ht_error_prefix(error, "%s", key);
        ht_settings_locate(scenario, HT_TOP, key, error);
        return false;
    }
    return true;
}

/* A file may put quotes round the whole command, as round any other value. */
static bool read_command(const ht_settings *scenario, ht_program *program, ht_error *error) {
    ht_texts *words = &program->arguments;
    if (!split_key(scenario, "command", words, error)) {
        return false;
    }
    if (!words->count) {
        return HT_FAIL_AT(scenario, HT_TOP, "command", error,
                          "the workload needs \"command = PROGRAM ARGUMENTS\"");
    }
    program->path = ht_find_program(words->items[0], program->folder, error);
    if (!program->path && words->count == 1 && strchr(words->items[0], ' ')) {
        ht_texts whole = *words;
        *words = (ht_texts){0};
        if (ht_words_split(whole.items[0], words, error) && words->count) {
            program->path = ht_find_program(words->items[0], program->folder, error);
        }
        ht_texts_free(&whole);
    }
    if (!program->path && ht_setting_find(scenario, HT_TOP, "command")->line) {
        ht_settings_locate(scenario, HT_TOP, "command", error);
    }
    return program->path != NULL;
}

static bool take_other_build(const ht_settings *scenario, ht_program *program, ht_error *error) {
    const char *path = ht_setting_text(scenario, HT_TOP, "executable");
    if (*path) {
        free(program->path);
        program->path = ht_find_program(path, NULL, error);
    }
    return program->path &&
           ht_check_executable(program->path, *path ? path : program->arguments.items[0], error);
}

static bool read_variables(const ht_settings *scenario, ht_texts *variables, ht_error *error) {
    bool is_valid = split_key(scenario, "environment", variables, error);
    for (size_t index = 0; is_valid && index < variables->count; index++) {
        const char *variable = variables->items[index];
        is_valid = (*variable != '=' && strchr(variable, '=')) ||
                   HT_FAIL_AT(scenario, HT_TOP, "environment", error,
                              "environment: expected NAME=VALUE, not \"%.60s\"", variable);
    }
    return is_valid;
}

static bool check_keys(const ht_settings *scenario, const ht_program *program, ht_error *error) {
    static const char *const models_only[] = {"seed", "pace"};
    const char *function = ht_setting_text(scenario, HT_TOP, "tick_on");
    for (size_t index = 0; index < HT_LENGTH(models_only); index++) {
        if (!ht_setting_find(scenario, HT_TOP, models_only[index])->is_preset) {
            return HT_FAIL_AT(scenario, HT_TOP, models_only[index], error,
                              "%s: a program decides that itself; give it in the command",
                              models_only[index]);
        }
    }
    return (strlen(function) < HT_FUNCTION_NAME_BYTES ||
            HT_FAIL_AT(scenario, HT_TOP, "tick_on", error, "tick_on: the name is too long")) &&
           (!program->folder || ht_is_folder(program->folder) ||
            HT_FAIL_AT(scenario, HT_TOP, "folder", error, "folder: %s is not a folder",
                       program->folder)) &&
           (!program->input_path || ht_is_regular(program->input_path) ||
            ht_text_equal(program->input_path, "/dev/null") ||
            HT_FAIL_AT(scenario, HT_TOP, "input", error,
                       "input: %s is not a file that every pass can read", program->input_path));
}

bool ht_plan_program(const ht_settings *scenario, const char *folder, ht_program *program,
                     ht_error *error) {
    const char *own_folder = ht_setting_text(scenario, HT_TOP, "folder");
    const char *input = ht_setting_text(scenario, HT_TOP, "input");
    const ht_setting *command = ht_setting_find(scenario, HT_TOP, "command");
    folder = *own_folder ? own_folder : command && command->line ? folder : NULL;
    program->folder = folder ? realpath(folder, NULL) : NULL;
    program->input_path = *input ? ht_duplicate(input) : NULL;
    return check_keys(scenario, program, error) && read_command(scenario, program, error) &&
           take_other_build(scenario, program, error) &&
           read_variables(scenario, &program->variables, error);
}

char *ht_describe_command(const ht_program *program) {
    ht_texts words = {0};
    for (size_t index = 0; index < program->arguments.count; index++) {
        const char *word = program->arguments.items[index];
        ht_texts_add(&words, "%s", index ? word : basename(word));
    }
    char *text = ht_words_join(words.items);
    ht_texts_free(&words);
    return text;
}
