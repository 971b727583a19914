#include "harness/cli/measuring.h"
#include "harness/measure/describe/describe.h"
#include "harness/measure/executors/callgrind.h"
#include "harness/measure/executors/hyperfine.h"
#include "harness/measure/with_micro.h"
#include "harness/profile/growth_facts.h"
#include "harness/report/tables/operations.h"
#include "harness/report/tables/overview.h"
#include "harness/report/tables/summary.h"
#include "harness/run/store/fields.h"

#include <math.h>
#include <stdlib.h>

enum { WITH_MICRO = 1, WITH_HYPERFINE = 2, WITH_CALLGRIND = 4 };

static const ht_flag flags[] = {
    {"backend", 'b', "BACKEND,...", "NAME[:OPTION=VALUE]... or a plug-in's path (all installed)"},
    {"output", 'o', "DIR", "the run folder, new or empty (results/DATE-TIME)"},
    {"repeats", 0, "N", "exactly N timing passes of each case (3 or more, until it is decided)"},
    {"extra-time", 0, "TIME",
     "a scenario's limit for them (12s alone, 2s among several; more if slow)"},
    {"with", 0, "TOOL,...", "also measure with micro, hyperfine or callgrind"},
    {"enforce", 0, NULL, "exit with 1 if any case breaks its scenario's [budget]"},
    {"vary", 0, "KEY=A,B,...", "sweep a key over these values; may be repeated"},
    {"shard", 0, "K/N", "measure only the Kth of every N scenarios or points"},
    {"resume", 0, NULL, "finish the interrupted run in -o; give the same arguments"},
    {"no-report", 0, NULL, "save the run without drawing it"},
    {"details", 0, NULL, "print each scenario's whole table, and not one table for them all"},
    HT_SCENARIO_FLAGS,
    {0},
};

static bool read_flags(const ht_arguments *arguments, ht_request *request, ht_procedure *procedure,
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
    procedure->with_micro = tools & WITH_MICRO;
    procedure->with_hyperfine = tools & WITH_HYPERFINE;
    procedure->with_callgrind = tools & WITH_CALLGRIND;
    return ht_read_rounds(arguments, procedure, error) &&
           ht_read_scenario_flags(arguments, request, &procedure->limits, error);
}

static void drop_unfit_tools(ht_procedure *procedure, ht_texts *notes) {
    ht_error cause;
    if (procedure->with_hyperfine && !ht_has_hyperfine(&cause)) {
        procedure->with_hyperfine = false;
        ht_texts_add(notes, "--with hyperfine is left out: %s", cause.text);
    }
    if (procedure->with_callgrind && !ht_has_callgrind(&cause)) {
        procedure->with_callgrind = false;
        procedure->lacks_callgrind = true;
        ht_texts_add(notes, "--with callgrind is left out: %s", cause.text);
    }
}

static void note_idle_shard(const ht_start *start, ht_plan *plan) {
    if (start->shard > plan->scenario_count) {
        ht_texts_add(&plan->notes,
                     "shard %zu of %zu has nothing to do, because the run has only %zu %s",
                     start->shard, start->shard_count, plan->scenario_count,
                     plan->scenario_count == 1 ? "scenario" : "scenarios or points");
    }
}

/* A gate that cannot fail is worse than none. */
static bool check_budgets(const ht_plan *plan, const ht_procedure *procedure, bool enforces,
                          ht_error *error) {
    bool has_budget = false;
    for (size_t index = 0; index < plan->scenario_count; index++) {
        ht_scenario described = ht_describe_planned(&plan->scenarios[index]);
        const bool limits_instructions = !isnan(described.budget.instructions);
        const ht_settings *settings = &plan->scenarios[index].scenario->settings;
        has_budget = has_budget || ht_has_budget(&described);
        ht_scenario_free(&described);
        if (plan->scenarios[index].scenario->program.path &&
            (procedure->with_callgrind || procedure->with_hyperfine)) {
            return HT_FAIL(
                error,
                "--with: hyperfine and callgrind measure models and traces, and %s is a program",
                plan->scenarios[index].key);
        }
        if (limits_instructions && !procedure->with_callgrind) {
            return HT_FAIL_AT(settings, ht_section_find(settings, "budget", ""), "instructions",
                              error, "a budget on instructions needs --with callgrind");
        }
    }
    return has_budget || !enforces || HT_FAIL(error, "--enforce: no scenario has a [budget]");
}

static int measure_and_report(ht_run *run, const ht_start *start, const ht_plan *plan,
                              const ht_procedure *procedure, const ht_arguments *arguments) {
    ht_error error;
    const bool is_done =
        ht_measure_plan(run, start, plan, procedure, &error) && ht_complete_run(run, &error);
    if (ht_flag_text(arguments, "details") || run->scenario_count == 1) {
        ht_summary_print(run, stdout);
        ht_operations_print(run, stdout);
    } else {
        ht_overview_print(run, stdout);
    }
    if (!is_done && error.is_bad_input && !run->scenario_count && !start->resumes) {
        ht_run_withdraw(run);
        return ht_print_error(HT_EXIT_USAGE, &error);
    }
    if (!is_done) {
        const int code = ht_print_error(HT_EXIT_NOT_MEASURED, &error);
        fprintf(stderr,
                "heaptick: what was measured is saved in %s; --resume with -o finishes the rest\n",
                run->folder);
        return code;
    }
    int code = ht_measuring_exit_code(run, NULL);
    if (code == HT_EXIT_DONE && ht_flag_text(arguments, "enforce")) {
        code = ht_enforce_budgets(run);
    }
    const int report_code = ht_finish_run(run, arguments);
    return report_code ? report_code : code;
}

static int run_command(const ht_arguments *arguments) {
    ht_request request = {0};
    ht_procedure procedure = {.annotate = ht_describe_replay_growth};
    ht_plan plan = {0};
    ht_start start;
    ht_run run = {0};
    ht_error error;
    ht_catch_interrupts();
    int code = HT_EXIT_USAGE;
    const bool is_planned =
        read_flags(arguments, &request, &procedure, &error) &&
        ht_read_start(arguments, &start, &error) && ht_plan_make(&plan, &request, &error) &&
        check_budgets(&plan, &procedure, ht_flag_text(arguments, "enforce"), &error);
    if (is_planned) {
        drop_unfit_tools(&procedure, &plan.notes);
        note_idle_shard(&start, &plan);
    }
    if (is_planned && ht_open_run(&run, &start, &plan, &procedure, arguments, &error)) {
        code = measure_and_report(&run, &start, &plan, &procedure, arguments);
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
