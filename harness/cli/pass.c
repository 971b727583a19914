#include "harness/cli/command.h"
#include "harness/measure/ab_pairs.h"

#include <stdlib.h>

static const ht_flag flags[] = {HT_SCENARIO_FLAGS, {0}};

static int print_pass(const ht_scenario_plan *planned, ht_limits limits) {
    ht_pass_runner *runner = ht_allocate(1, sizeof *runner);
    ht_progress progress = {.total_steps = 1, .is_silent = true};
    ht_error error;
    ht_lone_pass pass;
    const bool is_taken = ht_runner_open(runner, planned, limits, &progress, &error) &&
                          ht_pass_alone(runner, 0, &pass, &error);
    const int code = is_taken ? HT_EXIT_DONE : ht_print_error(HT_EXIT_NOT_MEASURED, &error);
    if (is_taken) {
        ht_lone_pass_print(&pass, stdout);
    }
    ht_runner_close(runner);
    free(runner);
    return code;
}

static int pass_command(const ht_arguments *arguments) {
    ht_request request = {0};
    ht_limits limits = {0};
    ht_plan plan = {0};
    ht_error error;
    ht_catch_interrupts();
    ht_texts_add(&request.scenarios, "%s", arguments->words.items[0]);
    ht_texts_add(&request.backends, "%s", arguments->words.items[1]);
    const int code = ht_read_scenario_flags(arguments, &request, &limits, &error) &&
                             ht_plan_make(&plan, &request, &error)
                         ? print_pass(plan.scenarios, limits)
                         : ht_print_error(HT_EXIT_USAGE, &error);
    ht_plan_free(&plan);
    ht_request_free(&request);
    return code;
}

const ht_cli_command ht_pass_command = {
    .name = "pass",
    .usage = "SCENARIO BACKEND [FLAGS]",
    .summary = "Time one pass, and print its checksum and times as JSON.\n"
               "This is how \"ab --base-exe\" drives another build.",
    .flags = flags,
    .least_words = 2,
    .most_words = 2,
    .run = pass_command,
};
