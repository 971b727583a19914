#include "harness/measure/executors/callgrind.h"

#include "base/os/files.h"
#include "base/os/tools.h"
#include "harness/measure/executors/worker_executor.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE_NAME "callgrind.out"

enum { HOTTEST_COUNT = 10, SLOWDOWN = 50, MOST_PROFILE_BYTES = 1 << 30 };

/* A cost line is a position and a count. The one after "calls=" is the callee's, and is skipped. */
static ht_pairs own_costs(char *text, double *total) {
    ht_pairs costs = {0};
    const char *function = "?";
    bool follows_call = false;
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        const char *count = strchr(line, ' ');
        if (ht_text_starts_with(line, "fn=")) {
            line[strcspn(line, "'")] = '\0'; /* a recursion's depth */
            ht_text_make_printable(line);
            function = line + strlen("fn=");
        } else if (isdigit((unsigned char)*line) && count && !follows_call) {
            const double cost = strtod(count, NULL);
            const ht_pair *before = ht_pairs_find(&costs, function);
            ht_pairs_set(&costs, function, NULL, cost + (before ? before->number : 0));
            *total += cost;
        }
        follows_call = ht_text_starts_with(line, "calls=");
    }
    return costs;
}

static int compare_costs(const void *left, const void *right) {
    const ht_pair *first = left;
    const ht_pair *second = right;
    return first->number != second->number ? HT_ORDER(second->number, first->number)
                                           : strcmp(first->key, second->key);
}

void ht_callgrind_parse(char *text, ht_case *measured) {
    measured->metrics.instructions = 0;
    ht_pairs costs = own_costs(text, &measured->metrics.instructions);
    if (costs.count) {
        qsort(costs.items, costs.count, sizeof *costs.items, compare_costs);
    }
    measured->hottest = ht_reallocate(measured->hottest, HOTTEST_COUNT, sizeof *measured->hottest);
    for (size_t index = 0; index < ht_min(costs.count, HOTTEST_COUNT); index++) {
        if (costs.items[index].number > 0) {
            measured->hottest[measured->hottest_count++] =
                (ht_hot_function){ht_duplicate(costs.items[index].key), costs.items[index].number};
        }
    }
    ht_pairs_free(&costs);
}

/* valgrind gives up on instructions or debug information that are newer than itself, and heaptick
 * is built as its worker is. */
bool ht_has_callgrind(ht_error *error) {
    char *self = realpath("/proc/self/exe", NULL);
    const ht_tool tool = {"valgrind",
                          "valgrind",
                          "to know this compiler's output",
                          {"--command-line-only=yes", "--tool=callgrind", "--vgdb=no",
                           "--callgrind-out-file=/dev/null", self, "--version"}};
    const bool has_it = ht_has_tool(&tool, error);
    free(self);
    return has_it;
}

/* The worker proves its malloc under valgrind as it does anywhere else. */
static bool run_callgrind(ht_pass_runner *runner, size_t backend, const char *folder,
                          ht_error *error) {
    static const char *const flags[] = {"--command-line-only=yes",
                                        "--tool=callgrind",
                                        "--quiet",
                                        "--vgdb=no",
                                        "--collect-atstart=no",
                                        "--toggle-collect=ht_counted_phase",
                                        "--compress-strings=no",
                                        "--compress-pos=no"};
    char *program = ht_program_path("valgrind");
    ht_texts wrapper = {0};
    ht_texts_add(&wrapper, "%s", program ? program : "valgrind");
    for (size_t index = 0; index < HT_LENGTH(flags); index++) {
        ht_texts_add(&wrapper, "%s", flags[index]);
    }
    ht_texts_add(&wrapper, "--callgrind-out-file=%s", PROFILE_NAME);
    ht_command limits = ht_runner_prepare(runner, runner->worker.job, backend, HT_JOB_COUNTING);
    limits.folder = folder;
    limits.timeout_ns *= SLOWDOWN;
    limits.most_bytes += (uint64_t)1 << 30; /* for valgrind itself */
    const bool has_run = ht_worker_run(&runner->worker, &wrapper, &limits, error) &&
                         ht_runner_judge(runner, runner->worker.job, error);
    ht_texts_free(&wrapper);
    free(program);
    return has_run;
}

static bool read_profile(const char *folder, ht_case *measured, ht_error *error) {
    char *path = ht_format("%s/" PROFILE_NAME, folder);
    char *text = ht_file_read(path, MOST_PROFILE_BYTES, NULL, error);
    free(path);
    if (!text) {
        return false;
    }
    ht_callgrind_parse(text, measured);
    free(text);
    return measured->metrics.instructions > 0 ||
           HT_FAIL(error, "callgrind counted nothing: it cannot read heaptick-worker's symbols");
}

static bool take_pass(ht_pass_runner *runner, size_t backend, ht_job_kind kind, ht_case *measured,
                      ht_error *error) {
    (void)kind;
    char *folder = ht_folder_make_temporary(error);
    bool is_done = folder && run_callgrind(runner, backend, folder, error);
    ht_result *result = &runner->worker.job->result;
    if (is_done && result->status == HT_STATUS_OK) {
        is_done = read_profile(folder, measured, error);
    } else if (is_done) {
        ht_error_prefix(&result->reason, "under callgrind");
    }
    if (folder) {
        ht_folder_remove(folder);
    }
    free(folder);
    return is_done;
}

static bool has_measured(const ht_case *measured) {
    return !isnan(measured->metrics.instructions);
}

/* About so many passes could run in the time of one of these. */
const ht_executor ht_callgrind_executor = {
    .stage = "callgrind", .take_pass = take_pass, .steps = 25, .has_measured = has_measured};
