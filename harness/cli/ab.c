#include "base/os/files.h"
#include "base/os/machine.h"
#include "base/quantity.h"
#include "base/statistics/steady_time.h"
#include "harness/cli/command.h"
#include "harness/measure/ab_pairs.h"
#include "harness/measure/executors/program_notes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BASE,
    NEW,
    DEFAULT_CATCH = HT_SHARE_WHOLE / 100 * 3,
    USUAL_PAIRS = 400,
    MOST_PAIRS = 100000
};

static const ht_flag flags[] = {
    {"catch", 0, "SHARE", "the least slowdown that must not be missed (3%)"},
    {"metric", 0, "NAME", "the time to compare (total_ns)"},
    {"base-exe", 0, "PATH", "the base side's build: of your program, or else of heaptick"},
    {"min-pairs", 0, "N", "run at least this many, for a narrower interval"},
    {"max-pairs", 0, "N", "give up after this many (400; more to catch under 3%)"},
    {"strict", 0, NULL, "exit with 3 if the verdict is inconclusive"},
    HT_SCENARIO_FLAGS,
    {0},
};

static bool read_pair_counts(const ht_arguments *arguments, ht_pairing *pairing, ht_error *error) {
    if (!ht_flag_number(arguments, "min-pairs", HT_OPTION_COUNT, 1, MOST_PAIRS,
                        &pairing->least_pairs, error)) {
        return false;
    }
    /* Half the margin takes four times the pairs. */
    const double finer = fmax(DEFAULT_CATCH / (2 * pairing->margin * HT_SHARE_WHOLE), 1);
    pairing->most_pairs = ht_max((size_t)lround(USUAL_PAIRS * finer * finer), pairing->least_pairs);
    return ht_flag_number(arguments, "max-pairs", HT_OPTION_COUNT, 1, MOST_PAIRS,
                          &pairing->most_pairs, error) &&
           (pairing->least_pairs <= pairing->most_pairs ||
            HT_FAIL(error, "--min-pairs is more than --max-pairs"));
}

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
    pairing->metric = metric;
    pairing->margin = (double)effect / HT_SHARE_WHOLE / 2;
    return read_pair_counts(arguments, pairing, error);
}

/* Both builds are driven the same way, so that neither starts warmer. */
static bool add_pass_command(ht_side *side, const char *program, const ht_arguments *arguments,
                             ht_error *error) {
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
    ht_texts_add(&side->command, "%s", side->label);
    return can_run || HT_FAIL(error, "--base-exe: %s is not a program", program);
}

static size_t own_word_count(const ht_arguments *arguments) {
    return ht_has_command(arguments) ? arguments->first_after_dashes : arguments->words.count;
}

/* Two builds of a program may share one malloc, which is the C library's if none is named. */
static bool read_backends(const ht_arguments *arguments, ht_pairing *pairing, ht_error *error) {
    const size_t count = own_word_count(arguments);
    const size_t least = !ht_has_command(arguments)            ? 3
                         : ht_flag_text(arguments, "base-exe") ? 0
                                                               : 2;
    if (count < least || count > 3) {
        return HT_FAIL(error, "too %s arguments; usage: heaptick ab %s", count > 3 ? "many" : "few",
                       arguments->command->usage);
    }
    char *const *words = arguments->words.items;
    pairing->sides[NEW].label = ht_duplicate(count ? words[count - 1] : "malloc");
    pairing->sides[BASE].label =
        ht_duplicate(count > 1 ? words[count - 2] : pairing->sides[NEW].label);
    return true;
}

/* Plans the sides from `first` to `last`. `executable` may be NULL. */
static bool plan_sides(const ht_arguments *arguments, const ht_side *first, const ht_side *last,
                       const char *executable, ht_plan *plan, ht_limits *limits, ht_error *error) {
    ht_request request = {.allows_same_labels = true};
    ht_read_scenarios(arguments, own_word_count(arguments) == 3, &request);
    for (const ht_side *side = first; side <= last; side++) {
        ht_texts_add(&request.backends, "%s", side->label);
    }
    if (executable) {
        char *assignment = ht_format("executable=%s", executable);
        ht_request_set(&request, assignment, "--base-exe", executable);
        free(assignment);
    }
    const bool is_planned = ht_read_scenario_flags(arguments, &request, limits, error) &&
                            ht_plan_make(plan, &request, error);
    ht_request_free(&request);
    return is_planned;
}

/* The base side has a plan of its own only where it is another build of a program. */
static bool prepare(const ht_arguments *arguments, ht_pairing *pairing, ht_plan plans[2],
                    ht_limits *limits, ht_error *error) {
    const char *base_build = ht_flag_text(arguments, "base-exe");
    ht_side *base = &pairing->sides[BASE];
    ht_side *next = &pairing->sides[NEW];
    if (!read_backends(arguments, pairing, error) || !read_method(arguments, pairing, error) ||
        !plan_sides(arguments, base_build ? next : base, next, NULL, &plans[NEW], limits, error)) {
        return false;
    }
    const ht_scenario_plan *planned = plans[NEW].scenarios;
    if (base_build && planned->scenario->program.path) {
        const bool is_planned =
            plan_sides(arguments, base, base, base_build, &plans[BASE], limits, error);
        ht_append(&base->label, " in %s", base_build);
        ht_append(&next->label, " in %s", planned->scenario->program.arguments.items[0]);
        return is_planned;
    }
    if (base_build) {
        return add_pass_command(base, base_build, arguments, error) &&
               add_pass_command(next, "/proc/self/exe", arguments, error);
    }
    next->backend = NEW;
    return planned->backend_count == 2 ||
           HT_FAIL(error, "%s pins every table, so no backend is left to compare", planned->key);
}

static void print_size(const ht_pairing *pairing) {
    const ht_interval ratio = pairing->ratio;
    if (ratio.low > 1) {
        printf("New takes %.1f%% longer, from %.1f%% to %.1f%%.\n", 100 * (ratio.value - 1),
               100 * (ratio.low - 1), 100 * (ratio.high - 1));
    } else if (ratio.high < 1) {
        printf("New takes %.1f%% less time, from %.1f%% to %.1f%%.\n", 100 * (1 - ratio.value),
               100 * (1 - ratio.high), 100 * (1 - ratio.low));
    }
    if (pairing->standing == HT_LEVEL) {
        printf("They are the same to within %g%%.\n", 100 * pairing->margin);
    }
}

static void print_result(const ht_pairing *pairing) {
    static const char *const answers[] = {[HT_UNDECIDED] = "inconclusive",
                                          [HT_LEVEL] = "same",
                                          [HT_BETTER] = "faster",
                                          [HT_WORSE] = "slower"};
    ht_error sides[2];
    for (size_t which = BASE; which <= NEW; which++) {
        ht_error_set(&sides[which], "%9s  %s", ht_show_ns(pairing->ns[which]).text,
                     pairing->sides[which].label);
    }
    printf("base  %s\nnew   %s\n", sides[BASE].text, sides[NEW].text);
    printf("%s: new / base is %.3f in %s", answers[pairing->standing], pairing->ratio.value,
           pairing->metric->name);
    if (pairing->ratio.low > 0) {
        printf(" (99%% interval %.3f-%.3f)", pairing->ratio.low, pairing->ratio.high);
    }
    printf(", from %zu pairs, catching %g%%\n", pairing->pair_count, 200 * pairing->margin);
    print_size(pairing);
    if (pairing->has_unrepeated_ticks) {
        puts(HT_UNREPEATED_TICKS);
    }
    if (pairing->has_other_methods) {
        puts("The two builds of heaptick measure by different methods, so the ratio may not be "
             "the backend's doing alone.");
    }
    char *differences = ht_work_differences(&pairing->work, pairing->first_frames > 0);
    if (differences) {
        printf("%s%s\n", differences,
               pairing->work.least_ticks != pairing->work.most_ticks
                   ? " Totals are compared frame for frame."
                   : "");
    }
    free(differences);
}

static int report(const ht_pairing *pairing, const ht_arguments *arguments) {
    print_result(pairing);
    if (pairing->standing == HT_UNDECIDED) {
        puts("Try a longer scenario, a quieter machine, or a higher --max-pairs or --catch.");
        return ht_flag_text(arguments, "strict") ? HT_EXIT_NOT_MEASURED : HT_EXIT_DONE;
    }
    return pairing->standing == HT_WORSE ? HT_EXIT_FAILED : HT_EXIT_DONE;
}

static int decide(ht_pairing *pairing, const ht_plan plans[2], ht_limits limits,
                  const ht_arguments *arguments) {
    ht_pass_runner *runners = ht_allocate(2, sizeof *runners);
    ht_progress progress = ht_progress_start(pairing->most_pairs);
    ht_texts warnings = {0};
    ht_error error;
    ht_find_warnings(&warnings);
    ht_print_messages("warning", &warnings);
    ht_print_messages("note", &plans[NEW].notes);
    ht_texts_free(&warnings);
    bool is_done = true;
    for (size_t which = BASE; which <= NEW; which++) {
        const bool has_plan = plans[which].scenario_count > 0;
        pairing->sides[which].runner = &runners[has_plan ? which : NEW];
        is_done = is_done && (!has_plan || pairing->sides[which].command.count ||
                              ht_runner_open(&runners[which], plans[which].scenarios, limits,
                                             &progress, &error));
    }
    is_done = is_done && ht_pairing_run(pairing, &progress, &error);
    ht_progress_end(&progress);
    ht_runner_close(&runners[BASE]);
    ht_runner_close(&runners[NEW]);
    free(runners);
    if (!is_done && ht_is_interrupted() && pairing->pair_count) {
        print_result(pairing);
    }
    return is_done ? report(pairing, arguments) : ht_print_error(HT_EXIT_NOT_MEASURED, &error);
}

static int ab_command(const ht_arguments *arguments) {
    ht_pairing pairing = {0};
    ht_plan plans[2] = {{0}};
    ht_limits limits = {0};
    ht_error error;
    ht_catch_interrupts();
    const int code = prepare(arguments, &pairing, plans, &limits, &error)
                         ? decide(&pairing, plans, limits, arguments)
                         : ht_print_error(HT_EXIT_USAGE, &error);
    for (size_t which = BASE; which <= NEW; which++) {
        ht_texts_free(&pairing.sides[which].command);
        free(pairing.sides[which].label);
        ht_plan_free(&plans[which]);
    }
    return code;
}

const ht_cli_command ht_ab_command = {
    .name = "ab",
    .usage = "[SCENARIO] BASE_BACKEND NEW_BACKEND [FLAGS] [-- COMMAND...]",
    .summary = "Decide whether one backend or build is slower than another, from shuffled pairs.\n"
               "A command stands for the scenario, and with --base-exe it needs no backends.\n"
               "The verdict is slower (exit 1), faster, same or inconclusive.",
    .flags = flags,
    .least_words = 1,
    .most_words = SIZE_MAX,
    .run = ab_command,
};
