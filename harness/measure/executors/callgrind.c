#include "harness/measure/executors/callgrind.h"

#include "base/formats/json.h"
#include "base/os/files.h"
#include "base/os/tools.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE_NAME "callgrind.out"

enum { HOTTEST_COUNT = 10, SLOWDOWN = 50, MOST_PROFILE_BYTES = 1 << 30 };

/* A cost line is a position and a count. The one after "calls=" is the callee's, and is skipped. */
static json_t *own_costs(char *text, double *total) {
    json_t *costs = json_object();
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
            const double before = json_number_value(json_object_get(costs, function));
            ht_json_set_number(costs, function, before + cost);
            *total += cost;
        }
        follows_call = ht_text_starts_with(line, "calls=");
    }
    return costs;
}

json_t *ht_callgrind_parse(char *text) {
    double total = 0;
    json_t *costs = own_costs(text, &total);
    json_t *hottest = json_array();
    while (json_array_size(hottest) < HOTTEST_COUNT) {
        const char *best = NULL;
        const char *name = NULL;
        json_t *cost = NULL;
        double most = 0;
        json_object_foreach(costs, name, cost) {
            best = json_number_value(cost) > most ? name : best;
            most = best ? ht_json_number(costs, best) : 0;
        }
        if (!best) {
            break;
        }
        json_array_append_new(hottest, json_pack("{s:s, s:o}", "function", best, "instructions",
                                                 ht_json_from_number(most)));
        json_object_del(costs, best);
    }
    json_decref(costs);
    return json_pack("{s:o, s:o}", "instructions", ht_json_from_number(total), "hottest", hottest);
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

static json_t *read_profile(const char *folder, ht_error *error) {
    char *path = ht_format("%s/" PROFILE_NAME, folder);
    char *text = ht_file_read(path, MOST_PROFILE_BYTES, NULL, error);
    json_t *profile = text ? ht_callgrind_parse(text) : NULL;
    if (profile && !(ht_json_number(profile, "instructions") > 0)) {
        ht_error_set(error, "callgrind counted nothing: it cannot read heaptick-worker's symbols");
        json_decref(profile);
        profile = NULL;
    }
    free(text);
    free(path);
    return profile;
}

bool ht_callgrind_count(ht_pass_runner *runner, size_t backend, json_t **profile, ht_error *error) {
    char *folder = ht_folder_make_temporary(error);
    bool is_done = folder && run_callgrind(runner, backend, folder, error);
    ht_result *result = &runner->worker.job->result;
    *profile = NULL;
    if (is_done && result->status == HT_STATUS_OK) {
        *profile = read_profile(folder, error);
        is_done = *profile != NULL;
    } else if (is_done) {
        ht_error_prefix(&result->reason, "under callgrind");
    }
    if (folder) {
        ht_folder_remove(folder);
    }
    free(folder);
    return is_done;
}
