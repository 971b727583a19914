#include "harness/cli/measuring.h"

#include "base/os/machine.h"
#include "harness/judge/budget.h"
#include "harness/judge/gaps.h"
#include "harness/measure/with_micro.h"
#include "harness/profile/gate/culprit.h"
#include "harness/report/charts/chart_dir.h"
#include "harness/run/store/run_json.h"

#include <stdlib.h>

enum { MOST_REPEATS = 1000, MOST_SHARDS = 10000 };

bool ht_read_rounds(const ht_arguments *arguments, ht_procedure *procedure, ht_error *error) {
    if (ht_flag_text(arguments, "repeats") && ht_flag_text(arguments, "extra-time")) {
        return HT_FAIL(error, "--extra-time: no rounds are added when --repeats is given");
    }
    return ht_flag_number(arguments, "extra-time", HT_OPTION_TIME, 1, INT64_MAX,
                          &procedure->extra_time_ns, error) &&
           ht_flag_number(arguments, "repeats", HT_OPTION_COUNT, 1, MOST_REPEATS,
                          &procedure->repeats, error);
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

bool ht_read_start(const ht_arguments *arguments, ht_start *start, ht_error *error) {
    const char *shard = ht_flag_text(arguments, "shard");
    *start = (ht_start){.folder = ht_flag_text(arguments, "output"),
                        .resumes = ht_flag_text(arguments, "resume") != NULL,
                        .command = arguments->whole};
    return read_shard(shard ? shard : "1/1", start, error) &&
           (start->folder || !start->resumes ||
            HT_FAIL(error, "--resume needs -o, the run's folder"));
}

bool ht_open_run(ht_run *run, const ht_start *start, const ht_plan *plan,
                 const ht_procedure *procedure, const ht_arguments *arguments, ht_error *error) {
    ht_texts warnings = {0};
    ht_error cause;
    ht_find_warnings(&warnings);
    if (!ht_flag_text(arguments, "no-report") && !ht_has_tool(&ht_gnuplot, &cause)) {
        ht_texts_add(&warnings, "The report will have no charts: %s.", cause.text);
    }
    const size_t warning_count = warnings.count;
    ht_texts_add_all(&warnings, &plan->notes);
    const bool is_open = ht_start_run(run, start, plan, procedure, &warnings, error);
    if (is_open) {
        ht_print_messages("warning", &(ht_texts){warnings.items, warning_count});
        ht_print_messages("note", &plan->notes);
    }
    ht_texts_free(&warnings);
    return is_open;
}

bool ht_measure_plan(ht_run *run, const ht_start *start, const ht_plan *plan,
                     const ht_procedure *procedure, ht_error *error) {
    const ht_scenario_plan **due = ht_allocate(plan->scenario_count, sizeof(ht_scenario_plan *));
    size_t count = 0;
    size_t steps = 0;
    for (size_t index = 0; index < plan->scenario_count; index++) {
        if (ht_is_due(run, start, plan, index)) {
            due[count++] = &plan->scenarios[index];
            steps += ht_measure_steps(&plan->scenarios[index], procedure);
        }
    }
    const bool has_micro = procedure->with_micro && start->shard == 1 && !run->is_complete;
    ht_progress progress = ht_progress_start(steps + (has_micro ? ht_micro_steps(plan) : 0));
    bool is_done = ht_measure(run, due, count, procedure, &progress, error);
    free(due);
    if (is_done && has_micro) {
        is_done = ht_micro_measure(run, plan, &procedure->limits, &progress, error);
    }
    ht_progress_end(&progress);
    return is_done;
}

bool ht_complete_run(ht_run *run, ht_error *error) {
    run->is_complete = true;
    return ht_run_save(run, error);
}

int ht_measuring_exit_code(const ht_run *run, ht_case_filter *filter) {
    int code = HT_EXIT_DONE;
    for (size_t index = 0; index < run->scenario_count; index++) {
        for (size_t each = 0; each < run->scenarios[index].case_count; each++) {
            const ht_case *measured = &run->scenarios[index].cases[each];
            if (!measured->is_ok && !ht_is_out_of_room(measured->status) &&
                (!filter || filter(&run->scenarios[index], measured))) {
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

/* Adds to the count of the cases that break their budget. */
static bool judge_scenario(const ht_run *run, const ht_scenario *scenario, ht_texts *lines,
                           size_t *broken_count, ht_error *error) {
    for (const ht_case *measured = scenario->cases;
         measured < scenario->cases + scenario->case_count; measured++) {
        ht_budget_verdict verdict;
        if (!ht_is_gated(run, measured)) {
            continue;
        }
        if (!ht_judge_budget_by_site(run, scenario, measured, &verdict, error)) {
            return false;
        }
        const size_t before = lines->count;
        ht_note_budget_verdict(measured, &verdict, lines);
        *broken_count += verdict.fit == HT_BREAKS &&
                         (lines->count > before || ht_is_out_of_room(measured->status));
    }
    ht_note_frames_left_out(scenario, lines);
    return true;
}

int ht_enforce_budgets(const ht_run *run) {
    size_t broken_count = 0;
    ht_texts lines = {0};
    ht_texts gaps = {0};
    ht_error error;
    bool is_read = true;
    for (size_t index = 0; is_read && index < run->scenario_count; index++) {
        is_read = judge_scenario(run, &run->scenarios[index], &lines, &broken_count, &error);
        ht_add_gaps(&gaps, run, &run->scenarios[index]);
    }
    fflush(stdout);
    ht_print_messages("budget", &lines);
    ht_print_messages("not judged", &gaps);
    const bool has_gaps = gaps.count > 0;
    ht_texts_free(&lines);
    ht_texts_free(&gaps);
    if (is_read && broken_count) {
        ht_error_set(&error, "--enforce: cases that break their budget: %zu", broken_count);
        return ht_print_error(HT_EXIT_FAILED, &error);
    }
    if (is_read && has_gaps) {
        ht_error_set(&error, "--enforce: the run cannot be held to its budget");
    }
    return is_read && !has_gaps ? HT_EXIT_DONE : ht_print_error(HT_EXIT_NOT_MEASURED, &error);
}
