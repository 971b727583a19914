#include "base/os/files.h"
#include "base/os/machine.h"
#include "base/quantity.h"
#include "harness/cli/command.h"
#include "harness/measure/ab_pairs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BASE, NEW, DEFAULT_CATCH = HT_SHARE_WHOLE / 10, MOST_PAIRS = 100000 };

static const ht_flag flags[] = {
    {"catch", 0, "SHARE", "the least slowdown that must not be missed (10%)"},
    {"metric", 0, "NAME", "the time to compare (total_ns)"},
    {"base-exe", 0, "PATH", "run the base backend in that build of heaptick"},
    {"max-pairs", 0, "N", "give up after this many (200 for 10%, 800 for 5%)"},
    {"strict", 0, NULL, "exit with 3 if the verdict is inconclusive"},
    HT_SCENARIO_FLAGS,
    {0},
};

static bool read_method(const ht_arguments *arguments, ht_pairing *pairing, ht_error *error) {
    const char *name = ht_flag_text(arguments, "metric");
    const ht_metric *metric = ht_metric_named(name ? name : "total_ns");
    if (!metric || metric->kind != HT_OF_TIME) {
        return HT_FAIL(error, "--metric: \"%s\" is not a time; see \"heaptick show metrics\"",
                       name);
    }
    uint64_t effect = DEFAULT_CATCH;
    if (!ht_flag_number(arguments, "catch", HT_OPTION_SHARE, HT_SHARE_WHOLE / 200, HT_SHARE_WHOLE,
                        &effect, error)) {
        return false;
    }
    pairing->metric = metric->name;
    pairing->effect = (double)effect / HT_SHARE_WHOLE;
    pairing->most_pairs = ht_ab_most_pairs(pairing->effect);
    return ht_flag_number(arguments, "max-pairs", HT_OPTION_COUNT, 1, MOST_PAIRS,
                          &pairing->most_pairs, error);
}

/* Both builds are driven the same way, so that neither starts warmer. */
static bool add_pass_command(ht_side *side, const char *program, const ht_arguments *arguments,
                             size_t which, ht_error *error) {
    static const ht_flag passed_on[] = {HT_SCENARIO_FLAGS};
    char *found = strchr(program, '/') || ht_is_file(program) ? realpath(program, NULL)
                                                              : ht_program_path(program);
    const bool can_run = found && ht_is_file(found) && access(found, X_OK) == 0;
    ht_texts_add(&side->command, "%s", found ? found : program);
    free(found);
    ht_texts_add(&side->command, "pass");
    for (size_t flag = 0; flag < HT_LENGTH(passed_on); flag++) {
        const ht_texts *values = ht_flag_values(arguments, passed_on[flag].name);
        for (size_t index = 0; index < values->count; index++) {
            ht_texts_add(&side->command, "--%s=%s", passed_on[flag].name, values->items[index]);
        }
    }
    ht_texts_add(&side->command, "--");
    ht_texts_add(&side->command, "%s", arguments->words.items[0]);
    ht_texts_add(&side->command, "%s", arguments->words.items[1 + which]);
    return can_run || HT_FAIL(error, "--base-exe: %s is not a program", program);
}

static bool prepare(const ht_arguments *arguments, ht_pairing *pairing, ht_plan *plan,
                    ht_limits *limits, ht_error *error) {
    const char *base_program = ht_flag_text(arguments, "base-exe");
    ht_request request = {.allows_same_labels = true};
    ht_texts_add(&request.scenarios, "%s", arguments->words.items[0]);
    for (size_t which = base_program ? NEW : BASE; which <= NEW; which++) {
        ht_texts_add(&request.backends, "%s", arguments->words.items[1 + which]);
    }
    const bool is_planned = read_method(arguments, pairing, error) &&
                            ht_read_scenario_flags(arguments, &request, limits, error) &&
                            ht_plan_make(plan, &request, error);
    ht_request_free(&request);
    if (is_planned && base_program) {
        return add_pass_command(&pairing->sides[BASE], base_program, arguments, BASE, error) &&
               add_pass_command(&pairing->sides[NEW], "/proc/self/exe", arguments, NEW, error);
    }
    return is_planned && (plan->scenarios->backend_count == 2 ||
                          HT_FAIL(error, "%s pins every table, so no backend is left to compare",
                                  plan->scenarios->key));
}

static void print_result(const ht_pairing *pairing, const ht_arguments *arguments) {
    ht_error sides[2];
    for (size_t which = BASE; which <= NEW; which++) {
        ht_error_set(&sides[which], "%9s  %s", ht_show_ns(pairing->median_ns[which]).text,
                     arguments->words.items[1 + which]);
    }
    printf("base  %s\nnew   %s\n", sides[BASE].text, sides[NEW].text);
    printf("%s: new / base is %.3f in %s", ht_ab_verdict_name(pairing->verdict),
           pairing->ratio.value, pairing->metric);
    if (pairing->ratio.low > 0) {
        printf(" (99%% interval %.3f-%.3f)", pairing->ratio.low, pairing->ratio.high);
    }
    printf(", from %zu pairs, catching %g%%\n", pairing->pair_count, 100 * pairing->effect);
}

static int report(const ht_pairing *pairing, const ht_arguments *arguments) {
    print_result(pairing, arguments);
    if (pairing->verdict == HT_INCONCLUSIVE) {
        puts("Try a longer scenario, a quieter machine, or a higher --max-pairs or --catch.");
        return ht_flag_text(arguments, "strict") ? HT_EXIT_NOT_MEASURED : HT_EXIT_DONE;
    }
    return pairing->verdict == HT_SLOWER ? HT_EXIT_FAILED : HT_EXIT_DONE;
}

static int decide(ht_pairing *pairing, const ht_plan *plan, ht_limits limits,
                  const ht_arguments *arguments) {
    ht_pass_runner *runner = ht_allocate(1, sizeof *runner);
    ht_progress progress = ht_progress_start(pairing->most_pairs);
    ht_texts warnings = {0};
    ht_error error;
    ht_find_warnings(&warnings);
    ht_print_messages("warning", &warnings);
    ht_print_messages("note", &plan->notes);
    ht_texts_free(&warnings);
    for (size_t which = BASE; which <= NEW; which++) {
        pairing->sides[which].runner = runner;
        pairing->sides[which].backend = which;
    }
    const bool is_done = (pairing->sides[BASE].command.count ||
                          ht_runner_open(runner, plan->scenarios, limits, &progress, &error)) &&
                         ht_pairing_run(pairing, &progress, &error);
    ht_progress_end(&progress);
    ht_runner_close(runner);
    free(runner);
    if (!is_done && ht_is_interrupted() && pairing->pair_count) {
        print_result(pairing, arguments);
    }
    return is_done ? report(pairing, arguments) : ht_print_error(HT_EXIT_NOT_MEASURED, &error);
}

static int ab_command(const ht_arguments *arguments) {
    ht_pairing pairing = {0};
    ht_plan plan = {0};
    ht_limits limits = {0};
    ht_error error;
    ht_catch_interrupts();
    const int code = prepare(arguments, &pairing, &plan, &limits, &error)
                         ? decide(&pairing, &plan, limits, arguments)
                         : ht_print_error(HT_EXIT_USAGE, &error);
    ht_texts_free(&pairing.sides[BASE].command);
    ht_texts_free(&pairing.sides[NEW].command);
    ht_plan_free(&plan);
    return code;
}

const ht_cli_command ht_ab_command = {
    .name = "ab",
    .usage = "SCENARIO BASE_BACKEND NEW_BACKEND [FLAGS]",
    .summary = "Decide whether one backend or build is slower than another, from shuffled pairs.\n"
               "The verdict is slower (exit 1), faster, same or inconclusive.",
    .flags = flags,
    .least_words = 3,
    .most_words = 3,
    .run = ab_command,
};
