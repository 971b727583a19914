#include "harness/report/tables/finding.h"

#include "harness/judge/budget.h"
#include "harness/judge/gaps.h"
#include "harness/judge/verdict.h"
#include "harness/profile/gate/culprit.h"
#include "harness/run/case_spread.h"

#include <stdlib.h>

static const char *const headings[HT_CRITERION_COUNT] = {
    [HT_BY_TIME] = "Fastest over all ticks",
    [HT_BY_PEAK_RSS] = "Smallest peak RSS",
    [HT_BY_MEAN_RSS] = "Smallest mean RSS",
    [HT_BY_P99] = "Shortest p99 tick",
    [HT_BY_WORST_TICK] = "Shortest worst frame",
    [HT_BY_ALLOCATOR_TIME] = "Fastest allocator (births, deaths, maintenance)"};

/* " Level with it: a and b.", if there are any. */
static void list_standing(char **text, const ht_case_set *leaders, ht_criterion criterion,
                          ht_standing standing, const char *heading) {
    ht_case_set alike = {.scenario = leaders->scenario};
    for (size_t index = 1; index < leaders->count; index++) {
        if (ht_relate(leaders->scenario, leaders->cases[index], leaders->cases[0], criterion)
                .standing == standing) {
            ht_case_set_add(&alike, leaders->cases[index]);
        }
    }
    if (alike.count) {
        ht_append(text, " %s: ", heading);
        ht_append_labels(text, &alike);
        ht_append(text, ".");
    }
    ht_case_set_free(&alike);
}

static void note_leaders(const ht_case_set *set, ht_criterion criterion, const char *heading,
                         const char *scope, ht_texts *grounds) {
    ht_case_set leaders = ht_case_set_leaders(set, criterion);
    if (!leaders.count) {
        return;
    }
    const ht_case *best = leaders.cases[0];
    const ht_case *next = ht_case_set_best(set, &leaders, criterion);
    char *text = ht_format("%s%s: %s, at %s.", heading, scope, best->label,
                           ht_show_criterion(set->scenario, best, criterion).text);
    list_standing(&text, &leaders, criterion, HT_LEVEL, "Level with it");
    list_standing(&text, &leaders, criterion, HT_UNDECIDED, "Undecided against it");
    if (next) {
        ht_append(&text, " Next is %s, which %s %s.", next->label,
                  ht_criteria[criterion].is_time ? "takes" : "needs",
                  ht_show_excess(set->scenario, next, best, criterion).text);
    }
    ht_texts_add(grounds, "%s", text);
    free(text);
    ht_case_set_free(&leaders);
}

static void note_standings(const ht_case_set *set, const char *scope, ht_texts *grounds) {
    if (set->count < 2) {
        return;
    }
    if (!ht_case_set_is_timed(set) && ht_traits_of(set->scenario).has_times) {
        ht_texts_add(grounds, "Times are not ranked: that takes --repeats %zu or more.",
                     ht_least_rounds(set->scenario->case_count));
    }
    for (ht_criterion criterion = 0; criterion <= HT_BY_ALLOCATOR_TIME; criterion++) {
        if (!ht_criteria[criterion].is_time || ht_case_set_is_timed(set)) {
            note_leaders(set, criterion, headings[criterion], scope, grounds);
        }
    }
}

static void note_failure(const ht_case *measured, const ht_budget_verdict *verdict,
                         ht_texts *failures) {
    ht_note_budget_verdict(measured, verdict, failures);
    if (!measured->is_ok) {
        ht_texts_add(failures, "%s fails at tick %zu (%s)%s%s.", measured->label, measured->tick,
                     measured->status, *measured->reason ? ": " : "", measured->reason);
    }
}

/* Returns the words that say which cases they are. */
static const char *choose_ranked(const ht_scenario *scenario, ht_case_set *ranked) {
    ht_case_set finished = ht_finished_cases(scenario);
    ht_case_set eligible = ht_eligible_cases(scenario);
    const bool leaves_some_out = eligible.count < finished.count;
    const bool is_within = leaves_some_out && eligible.count > 1;
    *ranked = is_within ? eligible : finished;
    ht_case_set_free(is_within ? &finished : &eligible);
    return is_within ? " within the budget" : leaves_some_out ? ", budget aside" : "";
}

json_t *ht_rankings_json(const ht_scenario *scenario) {
    json_t *rankings = json_object();
    ht_case_set ranked = {.scenario = scenario};
    const char *scope = choose_ranked(scenario, &ranked);
    for (ht_criterion by = 0; by <= HT_BY_ALLOCATOR_TIME; by++) {
        json_t *rows =
            ht_json_array_at(rankings, ht_str96_format("%s%s", headings[by], scope).text);
        ht_case_set taken = {.scenario = scenario};
        for (const ht_case *next = NULL; (next = ht_case_set_best(&ranked, &taken, by));) {
            json_array_append_new(rows, json_pack("[o, s]", ht_json_from_text(next->label),
                                                  ht_show_criterion(scenario, next, by).text));
            ht_case_set_add(&taken, next);
        }
        ht_case_set_free(&taken);
    }
    ht_case_set_free(&ranked);
    return rankings;
}

static void note_grounds(const ht_scenario *scenario, ht_texts *grounds) {
    ht_case_set eligible = ht_eligible_cases(scenario);
    if (ht_has_budget(scenario) && eligible.count > 1) {
        char *list = NULL;
        ht_append_labels(&list, &eligible);
        ht_texts_add(grounds, "%s fit the budget.", list);
        free(list);
    }
    ht_case_set ranked = {.scenario = scenario};
    const char *scope = choose_ranked(scenario, &ranked);
    note_standings(&ranked, scope, grounds);
    ht_case_set_free(&ranked);
    ht_case_set_free(&eligible);
}

bool ht_finding_make(ht_finding *finding, const ht_run *run, const ht_scenario *scenario,
                     ht_error *error) {
    *finding = (ht_finding){.advice = ht_verdict_text(scenario)};
    if (!*scenario->no_verdict) {
        note_grounds(scenario, &finding->grounds);
    }
    for (size_t index = 0; index < scenario->case_count; index++) {
        ht_budget_verdict verdict;
        if (!ht_judge_budget_by_site(run, scenario, &scenario->cases[index], &verdict, error)) {
            return false;
        }
        note_failure(&scenario->cases[index], &verdict, &finding->grounds);
    }
    ht_add_gaps_of_work(&finding->grounds, run, scenario);
    return true;
}

void ht_finding_free(ht_finding *finding) {
    free(finding->advice);
    ht_texts_free(&finding->grounds);
    *finding = (ht_finding){0};
}
