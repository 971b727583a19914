#include "base/os/files.h"
#include "base/os/machine.h"
#include "harness/analysis/budget.h"
#include "harness/cli/command.h"
#include "harness/measure/describe.h"
#include "harness/measure/scheduler.h"
#include "harness/measure/start_run.h"
#include "harness/measure/with_micro.h"
#include "harness/report/tables/summary.h"

#include <stdlib.h>

enum { MOST_REPEATS = 1000, MOST_SHARDS = 10000 };
enum { WITH_MICRO = 1, WITH_HYPERFINE = 2, WITH_CALLGRIND = 4 };

static const ht_flag flags[] = {
    {"backend", 'b', "BACKEND,...", "NAME[:OPTION=VALUE]... or a plug-in's path (all installed)"},
    {"output", 'o', "DIR", "the run folder, new or empty (results/DATE-TIME)"},
    {"repeats", 0, "N", "exactly N timing passes of each case (6, and more while undecided)"},
    {"extra-time", 0, "TIME", "a scenario's limit for those added rounds (3s; more if it is slow)"},
    {"with", 0, "TOOL,...", "also measure with micro, hyperfine or callgrind"},
    {"enforce", 0, NULL, "exit with 1 if any case breaks its scenario's [budget]"},
    {"vary", 0, "KEY=A,B,...", "sweep a key over these values; may be repeated"},
    {"shard", 0, "K/N", "measure only the Kth of every N scenarios or points"},
    {"resume", 0, NULL, "finish the interrupted run in -o; give the same arguments"},
    {"no-report", 0, NULL, "save the run without drawing it"},
    HT_SCENARIO_FLAGS,
    {0},
};

static bool needs_program(const char *name, ht_error *error) {
    char *path = ht_program_path(name);
    const bool is_found = path != NULL;
    free(path);
    return is_found ||
           HT_FAIL(error, "--with: %s is not installed (Debian package %s)", name, name);
}

static bool read_flags(const ht_arguments *arguments, ht_request *request, ht_method *method,
                       ht_error *error) {
    ht_flag_list(arguments, "backend", &request->backends);
    ht_read_scenarios(arguments,
                      ht_has_command(arguments) ? arguments->first_after_dashes
                                                : arguments->words.count,
                      request);
    ht_texts_add_all(&request->variations, ht_flag_values(arguments, "vary"));
    unsigned tools = 0;
    if (!ht_flag_choices(arguments, "with", "micro|hyperfine|callgrind", &tools, error)) {
        return false;
    }
    method->with_micro = tools & WITH_MICRO;
    method->with_hyperfine = tools & WITH_HYPERFINE;
    method->with_callgrind = tools & WITH_CALLGRIND;
    if (ht_flag_text(arguments, "repeats") && ht_flag_text(arguments, "extra-time")) {
        return HT_FAIL(error, "--extra-time: no rounds are added when --repeats is given");
    }
    return ht_flag_number(arguments, "extra-time", HT_OPTION_TIME, 1, INT64_MAX,
                          &method->extra_time_ns, error) &&
           ht_flag_number(arguments, "repeats", HT_OPTION_COUNT, 1, MOST_REPEATS, &method->repeats,
                          error) &&
           ht_read_scenario_flags(arguments, request, &method->limits, error) &&
           (!method->with_hyperfine || needs_program("hyperfine", error)) &&
           (!method->with_callgrind || needs_program("valgrind", error));
}

/* A gate that cannot fail is worse than none. */
static bool check_budgets(const ht_plan *plan, const ht_method *method, bool enforces,
                          ht_error *error) {
    bool has_budget = false;
    for (size_t index = 0; index < plan->scenario_count; index++) {
        json_t *described = ht_describe_planned(&plan->scenarios[index]);
        const json_t *budget = json_object_get(described, "budget");
        const bool limits_instructions = json_object_get(budget, "instructions");
        const ht_settings *settings = &plan->scenarios[index].scenario->settings;
        has_budget = has_budget || json_object_size(budget);
        json_decref(described);
        if (plan->scenarios[index].scenario->program.path &&
            (method->with_callgrind || method->with_hyperfine)) {
            return HT_FAIL(
                error,
                "--with: hyperfine and callgrind measure models and traces, and %s is a program",
                plan->scenarios[index].key);
        }
        if (limits_instructions && !method->with_callgrind) {
            return HT_FAIL_AT(settings, ht_section_find(settings, "budget", ""), "instructions",
                              error, "a budget on instructions needs --with callgrind");
        }
    }
    return has_budget || !enforces || HT_FAIL(error, "--enforce: no scenario has a [budget]");
}

static bool read_shard(const char *text, ht_start *start, ht_error *error) {
    char *end = NULL;
    start->shard = strtoul(text, &end, 10);
    start->shard_count = *end == '/' ? strtoul(end + 1, &end, 10) : 0;
    return (!*end && start->shard >= 1 && start->shard <= start->shard_count &&
            start->shard_count <= MOST_SHARDS) ||
           HT_FAIL(error, "--shard: expected K/N with K from 1 to N, and N at most %d, not \"%s\"",
                   MOST_SHARDS, text);
}

static bool read_start(const ht_arguments *arguments, ht_start *start, ht_error *error) {
    const char *shard = ht_flag_text(arguments, "shard");
    *start = (ht_start){.folder = ht_flag_text(arguments, "output"),
                        .resumes = ht_flag_text(arguments, "resume") != NULL,
                        .command = arguments->whole};
    return read_shard(shard ? shard : "1/1", start, error) &&
           (start->folder || !start->resumes ||
            HT_FAIL(error, "--resume needs -o, the run's folder"));
}

static bool open_run(ht_run *run, const ht_start *start, const ht_plan *plan,
                     const ht_method *method, ht_error *error) {
    ht_texts warnings = {0};
    ht_find_warnings(&warnings);
    const size_t warning_count = warnings.count;
    ht_texts_add_all(&warnings, &plan->notes);
    const bool is_open = ht_start_run(run, start, plan, method, &warnings, error);
    if (is_open) {
        ht_print_messages("warning", &(ht_texts){warnings.items, warning_count});
        ht_print_messages("note", &plan->notes);
    }
    ht_texts_free(&warnings);
    return is_open;
}

static bool measure_all(ht_run *run, const ht_start *start, const ht_plan *plan,
                        const ht_method *method, ht_error *error) {
    size_t steps = 0;
    for (size_t index = 0; index < plan->scenario_count; index++) {
        steps += ht_is_due(run, start, plan, index)
                     ? ht_measure_steps(&plan->scenarios[index], method)
                     : 0;
    }
    ht_progress progress = ht_progress_start(steps);
    bool is_done = true;
    for (size_t index = 0; is_done && index < plan->scenario_count; index++) {
        is_done = !ht_is_due(run, start, plan, index) ||
                  ht_measure(run, &plan->scenarios[index], method, &progress, error);
    }
    if (is_done && method->with_micro && start->shard == 1 && !run->is_complete) {
        is_done = ht_micro_measure(run, plan, &method->limits, &progress, error);
    }
    ht_progress_end(&progress);
    if (!is_done) {
        return false;
    }
    json_object_set_new(run->json, "complete", json_true());
    return ht_run_refresh(run, error) && ht_run_save(run, error);
}

static int exit_code_of(const ht_run *run) {
    int code = HT_EXIT_DONE;
    for (size_t index = 0; index < run->scenario_count; index++) {
        for (size_t each = 0; each < run->scenarios[index].case_count; each++) {
            const ht_case *measured = &run->scenarios[index].cases[each];
            if (!measured->is_ok && !ht_is_out_of_room(measured->status)) {
                ht_error error;
                ht_error_set(&error, "%s: %s at tick %zu: %s", measured->id, measured->status,
                             measured->tick, measured->reason);
                code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
            }
        }
    }
    ht_error cause;
    return ht_micro_is_whole(run, &cause) ? code : ht_print_error(HT_EXIT_NOT_MEASURED, &cause);
}

static int enforce(const ht_run *run) {
    size_t counts[HT_CANNOT_SAY + 1] = {0};
    ht_error error;
    for (size_t index = 0; index < run->scenario_count; index++) {
        const ht_scenario_run *scenario = &run->scenarios[index];
        for (size_t each = 0; each < scenario->case_count; each++) {
            ht_budget_verdict verdict;
            if (!ht_judge_budget(run, scenario, &scenario->cases[each], &verdict, &error)) {
                return ht_print_error(HT_EXIT_NOT_MEASURED, &error);
            }
            const bool may_have_failed = json_is_false(
                json_object_get(json_object_get(scenario->json, "program"), "exit_code_confirmed"));
            counts[verdict.fit == HT_FITS && may_have_failed ? HT_CANNOT_SAY : verdict.fit]++;
        }
    }
    if (counts[HT_BREAKS]) {
        ht_error_set(&error, "--enforce: cases that break their budget: %zu", counts[HT_BREAKS]);
        return ht_print_error(HT_EXIT_FAILED, &error);
    }
    ht_error_set(&error, "--enforce: cases that cannot be held to their budget: %zu",
                 counts[HT_CANNOT_SAY]);
    return counts[HT_CANNOT_SAY] ? ht_print_error(HT_EXIT_NOT_MEASURED, &error) : HT_EXIT_DONE;
}

static int measure_and_report(ht_run *run, const ht_start *start, const ht_plan *plan,
                              const ht_method *method, const ht_arguments *arguments) {
    ht_error error;
    const bool is_done = measure_all(run, start, plan, method, &error);
    ht_summary_print(run, stdout);
    ht_micro_print(run, stdout);
    if (!is_done && error.is_bad_input && !run->scenario_count && !start->resumes) {
        ht_run_withdraw(run);
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    if (!is_done) {
        const int code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
        fprintf(stderr,
                "heaptick: the scenarios that had finished are saved in %s; --resume with -o "
                "finishes the rest\n",
                run->folder);
        return code;
    }
    int code = exit_code_of(run);
    if (code == HT_EXIT_DONE && ht_flag_text(arguments, "enforce")) {
        code = enforce(run);
    }
    const int report_code = ht_finish_run(run, arguments);
    return report_code ? report_code : code;
}

static int run_command(const ht_arguments *arguments) {
    ht_request request = {0};
    ht_method method = {0};
    ht_plan plan = {0};
    ht_start start;
    ht_run run = {0};
    ht_error error;
    ht_catch_interrupts();
    int code = HT_EXIT_USAGE;
    if (read_flags(arguments, &request, &method, &error) && read_start(arguments, &start, &error) &&
        ht_plan_make(&plan, &request, &error) &&
        check_budgets(&plan, &method, ht_flag_text(arguments, "enforce"), &error) &&
        open_run(&run, &start, &plan, &method, &error)) {
        code = measure_and_report(&run, &start, &plan, &method, arguments);
    } else {
        code = ht_print_error(code, &error);
    }
    ht_run_close(&run);
    ht_plan_free(&plan);
    ht_request_free(&request);
    return code;
}

const ht_cli_command ht_run_command = {
    .name = "run",
    .usage = "[SCENARIO|FILE...] [FLAGS] [-- COMMAND...]",
    .summary = "Measure scenarios on backends, and save the run with its report.\n"
               "A command is your own program, which runs unmodified under each malloc.\n"
               "With no scenario it runs the default suite. Defaults are in brackets below.",
    .flags = flags,
    .most_words = SIZE_MAX,
    .run = run_command,
};
