#include "harness/measure/executors/hyperfine.h"

#include "base/formats/json.h"
#include "base/os/files.h"
#include "base/os/tools.h"
#include "base/statistics/quantile.h"
#include "harness/measure/executors/worker_executor.h"

#include <math.h>
#include <stdlib.h>

enum { RUNS = 3 };

bool ht_has_hyperfine(ht_error *error) {
    static const ht_tool tool = {"hyperfine",
                                 "hyperfine",
                                 "version 1.13 or later",
                                 {"--shell=none", "--style=none", "--runs=2", "env true"}};
    return ht_has_tool(&tool, error);
}

/* hyperfine splits its command into words as a shell would, but expands nothing. */
static void append_word(char *command, size_t capacity, const char *word) {
    ht_text_append(command, capacity, " '");
    for (; *word; word++) {
        ht_text_append(command, capacity, "%s%c", *word == '\'' ? "'\\'" : "", *word);
    }
    ht_text_append(command, capacity, "'");
}

/* It runs in the worker's folder, so that the command holds no path. `env` keeps the preload and
 * the tuning from hyperfine itself. */
static void add_arguments(ht_texts *arguments, const ht_launch *launch, const ht_worker *worker,
                          const char *results_path) {
    char command[4 * sizeof(ht_heap_choice)] = "";
    for (size_t index = 0; index < launch->heap_variables.count; index++) {
        append_word(command, sizeof command, launch->heap_variables.items[index]);
    }
    char *program = ht_program_path("hyperfine");
    ht_texts_add(arguments, "%s", program ? program : "hyperfine");
    ht_texts_add(arguments, "--shell=none");
    ht_texts_add(arguments, "--style=none");
    ht_texts_add(arguments, "--runs=%d", RUNS);
    ht_texts_add(arguments, "--export-json=%s", results_path);
    ht_texts_add(arguments, "env%s ./heaptick-worker %d", command, worker->job_file);
    free(program);
}

static bool read_times(const char *path, const ht_result *result, ht_hyperfine_times *times,
                       ht_error *error) {
    json_t *exported = ht_json_read(path, error);
    if (!exported) {
        return false;
    }
    const json_t *found = json_array_get(json_object_get(exported, "results"), 0);
    double inside_ns[RUNS] = {(double)result->pass_ns, (double)result->earlier_pass_ns[0],
                              (double)result->earlier_pass_ns[1]};
    *times =
        (ht_hyperfine_times){RUNS, round(ht_json_number(found, "median") * 1e9),
                             round(ht_json_number(found, "min") * 1e9),
                             round(ht_json_number(found, "max") * 1e9), ht_median(inside_ns, RUNS)};
    json_decref(exported);
    return true;
}

static bool run_hyperfine(ht_pass_runner *runner, size_t backend, const char *results_path,
                          ht_ending *ending, ht_error *error) {
    ht_command limits = ht_runner_prepare(runner, runner->worker.job, backend, HT_JOB_TIMING);
    limits.timeout_ns *= RUNS;
    ht_launch launch;
    ht_launch_prepare(&launch, &runner->worker, NULL, &limits);
    ht_texts arguments = {0};
    ht_texts environment = {0};
    char *folder = ht_path_folder(runner->worker.program);
    add_arguments(&arguments, &launch, &runner->worker, results_path);
    ht_environment_add_plain(&environment);
    launch.command.arguments = arguments.items;
    launch.command.environment = environment.items;
    launch.command.folder = folder;
    bool has_run = ht_process_run(&launch.command, ending, error);
    if (has_run) {
        ht_worker_settle(&runner->worker, &limits, ending);
        has_run = ht_runner_judge(runner, runner->worker.job, error);
    }
    free(folder);
    ht_texts_free(&environment);
    ht_texts_free(&arguments);
    ht_launch_free(&launch);
    return has_run && (!ht_is_interrupted() || HT_FAIL(error, "interrupted"));
}

static bool take_pass(ht_pass_runner *runner, size_t backend, ht_job_kind kind, ht_case *measured,
                      ht_error *error) {
    (void)kind;
    char *folder = ht_folder_make_temporary(error);
    if (!folder) {
        return false;
    }
    char *results_path = ht_format("%s/hyperfine.json", folder);
    ht_result *result = &runner->worker.job->result;
    ht_ending ending;
    bool is_done = run_hyperfine(runner, backend, results_path, &ending, error);
    if (is_done && result->status == HT_STATUS_OK) {
        is_done = read_times(results_path, result, &measured->hyperfine, error);
    } else if (is_done && !*result->malloc_path) {
        ht_ending_explain(&ending, error);
        is_done = HT_FAIL_IN(error, "hyperfine started no worker");
    } else if (is_done) {
        ht_error_prefix(&result->reason, "under hyperfine");
    }
    ht_folder_remove(folder);
    free(results_path);
    free(folder);
    return is_done;
}

static bool has_measured(const ht_case *measured) {
    return measured->hyperfine.runs > 0;
}

const ht_executor ht_hyperfine_executor = {
    .stage = "hyperfine", .take_pass = take_pass, .steps = RUNS, .has_measured = has_measured};
