#include "harness/cli/outputs.h"

#include "base/os/files.h"
#include "harness/run/run.h"
#include "harness/run/store/folder.h"
#include "harness/run/store/run_json.h"
#include "traces/format.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool is_same_file(const struct stat *file, const char *path) {
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool is_in_folder(const struct stat *file, const char *folder, const char *name) {
    char *path = ht_format("%s/%s", folder, name);
    const bool is_so = is_same_file(file, path);
    free(path);
    return is_so;
}

/* A report or an export that was written there earlier is not among a run's own files. */
static bool is_of_case(const struct stat *file, const ht_run *run, const ht_case *measured) {
    ht_texts names = {0};
    ht_add_case_files(&names, measured);
    bool is_so = false;
    for (size_t index = 0; index < names.count; index++) {
        is_so |= is_in_folder(file, run->folder, names.items[index]);
    }
    ht_texts_free(&names);
    return is_so;
}

static bool is_of_run(const struct stat *file, const char *path) {
    static const char *const names[] = {"run.json", "findings.json", "profile.json", "micro.json",
                                        "output.log"};
    ht_run run;
    ht_error ignored;
    if (!(ht_is_folder(path) || ht_text_ends_with(path, "run.json")) ||
        !ht_run_open(&run, path, &ignored)) {
        return is_in_folder(file, path, "run.json");
    }
    bool is_so = false;
    for (size_t index = 0; index < HT_LENGTH(names); index++) {
        is_so |= is_in_folder(file, run.folder, names[index]);
    }
    for (const ht_scenario *scenario = run.scenarios; scenario < run.scenarios + run.scenario_count;
         scenario++) {
        char *name = ht_format("%s.ini", scenario->key);
        is_so |= is_in_folder(file, run.folder, name);
        free(name);
        for (size_t index = 0; index < scenario->case_count; index++) {
            is_so |= is_of_case(file, &run, &scenario->cases[index]);
        }
    }
    ht_run_close(&run);
    return is_so;
}

/* What the file is, if that is something never to replace; or NULL. */
static const char *precious_kind(const char *path, bool may_be_trace) {
    char head[HT_TRACE_HEADER_BYTES] = "";
    FILE *stream = fopen(path, "rbe");
    if (stream) {
        head[fread(head, 1, sizeof head - 1, stream)] = '\0';
        fclose(stream);
    }
    char *real_path = realpath(path, NULL);
    const bool is_run = real_path && ht_text_ends_with(real_path, "/run.json");
    free(real_path);
    return ht_text_starts_with(head, "\177ELF") || ht_text_starts_with(head, "#!") ? "a program"
           : !may_be_trace && ht_text_equal(head, HT_TRACE_MAGIC)                  ? "a trace"
           : is_run                                                                ? "a run"
                                                                                   : NULL;
}

bool ht_check_output(const char *flag, const char *path, const ht_texts *inputs, bool is_trace,
                     ht_error *error) {
    struct stat file;
    if (!path || stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        return true;
    }
    const char *victim = is_same_file(&file, "/dev/stdin") ? "the standard input" : NULL;
    for (size_t index = 0; !victim && index < inputs->count; index++) {
        victim = is_same_file(&file, inputs->items[index]) ? inputs->items[index]
                 : is_of_run(&file, inputs->items[index])  ? "a file of a run that it reads"
                                                           : NULL;
    }
    victim = victim ? victim : precious_kind(path, is_trace);
    return !victim || HT_FAIL(error, "%s: writing %s would replace %s; choose another name", flag,
                              path, victim);
}

void ht_add_command_files(ht_texts *inputs, const ht_texts *command) {
    for (size_t index = 0; index < command->count; index++) {
        const char *word = command->items[index];
        ht_texts_add(inputs, "%s", word);
        ht_texts_add(inputs, "%s", word + strcspn(word, "=") + (strchr(word, '=') != NULL));
        for (const char *part = word; *part; part += *part != '\0') {
            const size_t length = strcspn(part, " \t\n=,;:<>|&()'\"");
            ht_texts_add(inputs, "%.*s", (int)length, part);
            part += length;
        }
    }
}

bool ht_are_same_output(const char *path, const char *other) {
    if (!path || !other || (ht_is_file(path) && ht_text_starts_with(path, "/dev/"))) {
        return false;
    }
    struct stat status;
    char *folder = ht_path_folder(path);
    char *other_folder = ht_path_folder(other);
    const bool is_so = ht_text_equal(path, other) ||
                       (ht_text_equal(basename(path), basename(other)) &&
                        stat(folder, &status) == 0 && is_same_file(&status, other_folder));
    free(folder);
    free(other_folder);
    return is_so;
}
