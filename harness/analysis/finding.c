#include "harness/analysis/finding.h"

#include "base/quantity.h"
#include "harness/analysis/budget.h"
#include "harness/analysis/case_spread.h"
#include "harness/analysis/choice.h"

#include <math.h>
#include <stdlib.h>

/* "a, b and c". */
static void add_names(char **text, const ht_case_set *set, const char *last_joint) {
    for (size_t index = 0; index < set->count; index++) {
        const char *joint = index == 0 ? "" : index + 1 == set->count ? last_joint : ", ";
        ht_append(text, "%s%s", joint, set->cases[index]->label);
    }
}

static ht_str96 show(const ht_case *measured, ht_criterion criterion) {
    const double value = ht_case_metric(measured, ht_criteria[criterion].metric);
    return ht_criteria[criterion].is_time ? ht_show_ns(value) : ht_show_bytes(value);
}

/* Times are set against each other round by round, as in the table. */
static ht_str96 show_excess(const ht_scenario_run *scenario, const ht_case *more,
                            const ht_case *less, ht_criterion criterion) {
    const bool is_time = ht_criteria[criterion].is_time;
    const double ratio = ht_relate(scenario, more, less, criterion).ratio.value;
    if (!(ratio >= 1.001) || !(ht_criterion_value(scenario, less, criterion) > 0)) {
        return ht_str96_format("%s against %s", show(more, criterion).text,
                               show(less, criterion).text);
    }
    if (ratio >= 2) {
        return ht_str96_format("%.1f times as %s", ratio, is_time ? "long" : "much memory");
    }
    return ht_str96_format("%.*f%% %s", ratio < 1.01, 100 * (ratio - 1),
                           is_time ? "longer" : "more memory");
}

static void advise_a_trade(char **text, const ht_selection *choice) {
    const ht_scenario_run *scenario = choice->chosen.scenario;
    const ht_case *fast = choice->for_speed.chosen.cases[0];
    const ht_case *small = choice->for_memory.chosen.cases[0];
    add_names(text, &choice->for_speed.chosen, " or ");
    ht_append(text, " for speed, and ");
    add_names(text, &choice->for_memory.chosen, " or ");
    ht_append(text, " for memory: %s takes %s, and %s needs %s, each against the other",
              small->label, show_excess(scenario, small, fast, HT_BY_TIME).text, fast->label,
              show_excess(scenario, fast, small, HT_BY_PEAK_RSS).text);
}

/* Clauses for the backends that win on memory over time, or on the worst frames. */
static void advise_on_the_rest(char **text, const ht_selection *choice) {
    static const char *const purposes[HT_CRITERION_COUNT][2] = {
        [HT_BY_MEAN_RSS] = {"memory over time", "mean RSS"},
        [HT_BY_P99] = {"steady frames", "p99"},
        [HT_BY_WORST_TICK] = {"the fewest hitches", "worst frame"}};
    const ht_case *base = choice->for_memory.chosen.cases[0];
    for (ht_criterion lesser = 0; lesser < HT_CRITERION_COUNT; lesser++) {
        const ht_case *better = choice->also[lesser];
        base = lesser == HT_BY_P99 ? choice->for_speed.chosen.cases[0] : base;
        if (better) {
            ht_append(text, "; or %s for %s (%s %s against %s's %s)", better->label,
                      purposes[lesser][0], purposes[lesser][1], show(better, lesser).text,
                      base->label, show(base, lesser).text);
        }
    }
}

static void note_open(char **clauses, const ht_case_set *open, const ht_case *lead,
                      ht_criterion criterion) {
    if (!open->count) {
        return;
    }
    const ht_case *rival = ht_case_set_best(open, &(ht_case_set){0}, criterion);
    const bool is_ahead =
        rival && ht_relate(open->scenario, rival, lead, criterion).ratio.value < 1;
    const bool is_time = ht_criteria[criterion].is_time;
    ht_append(clauses, "%s%s against ", *clauses ? "; " : "", lead->label);
    add_names(clauses, open, " and ");
    ht_append(clauses, " in %s (%s is more likely the %s)", is_time ? "time" : "peak RSS",
              (is_ahead ? rival : lead)->label, is_time ? "faster" : "smaller");
}

/* A sentence on what the run could not tell, if there is any such thing. */
static void note_undecided(char **text, const ht_case_set *set, const ht_selection *choice) {
    const ht_pick *picks[] = {&choice->for_speed, &choice->for_memory};
    char *clauses = NULL;
    for (size_t index = 0; index < (choice->is_trade ? 2U : 1U); index++) {
        const ht_case *lead = picks[index]->chosen.cases[0];
        if (ht_case_set_is_timed(set)) {
            note_open(&clauses, &picks[index]->open_in_time, lead, HT_BY_TIME);
        }
        note_open(&clauses, &picks[index]->open_in_size, lead, HT_BY_PEAK_RSS);
    }
    if (clauses) {
        ht_append(text, " Undecided: %s.", clauses);
    }
    free(clauses);
}

static const char *reason_for(const ht_selection *choice) {
    if (choice->also[HT_BY_MEAN_RSS] || choice->also[HT_BY_P99] || choice->also[HT_BY_WORST_TICK]) {
        return choice->undecided.count ? " for peak memory" : " for speed and peak memory";
    }
    return choice->undecided.count              ? ": no other is shown to be faster or smaller"
           : choice->for_speed.chosen.count > 1 ? ": they are level, and no other is faster or "
                                                  "has a lower peak"
                                                : ": no other is faster or has a lower peak";
}

static bool has_picks(const ht_selection *choice) {
    return choice->for_memory.chosen.count && choice->for_speed.chosen.count;
}

/* What follows "choose", for two or more cases that have picks. */
static void advise_among(char **text, const ht_case_set *set, const ht_selection *choice) {
    if (!ht_case_set_is_timed(set)) {
        add_names(text, &choice->for_memory.chosen, " or ");
        ht_append(text, " for memory%s",
                  ht_was_stopped_by_clock(set->scenario)
                      ? ""
                      : " (there are too few passes to choose on time)");
    } else if (choice->is_trade) {
        advise_a_trade(text, choice);
    } else {
        add_names(text, &choice->for_speed.chosen, " or ");
        ht_append(text, "%s", reason_for(choice));
    }
    advise_on_the_rest(text, choice);
}

static void name_pick(char **text, const ht_pick *pick) {
    for (size_t index = 0; index < pick->chosen.count; index++) {
        const ht_case *measured = pick->chosen.cases[index];
        ht_append(text, "%s%s%s", index ? " or " : "", measured->label,
                  measured->needs_handles           ? " with handles"
                  : measured->is_sized_from_dry_run ? " with a known peak"
                                                    : "");
    }
}

static void name_picks(char **text, const ht_selection *choice) {
    if (choice->is_trade) {
        name_pick(text, &choice->for_speed);
        ht_append(text, " for speed and ");
    }
    name_pick(text, &choice->for_memory);
    ht_append(text, "%s", choice->is_trade ? " for memory" : "");
}

/* Something that a backend was granted, and that a real program may not be able to give it. */
typedef struct {
    bool (*applies)(const ht_case *measured);
    const char *of_one;
    const char *of_several;
    const char *otherwise;
} condition;

static bool was_told_its_peaks(const ht_case *measured) {
    return measured->is_sized_from_dry_run;
}

static bool needs_handles(const ht_case *measured) {
    return measured->needs_handles;
}

static const condition conditions[] = {
    {needs_handles, "needs handles in place of the program's pointers",
     "need handles in place of the program's pointers", "if it keeps its pointers"},
    {was_told_its_peaks, "was told the peak load in advance", "were told the peak load in advance",
     "if you cannot know it"}};

static void state_conditions(char **text, const ht_case_set *set, const ht_selection *choice) {
    for (const condition *next = conditions; next < conditions + HT_LENGTH(conditions); next++) {
        ht_case_set granted = {.scenario = set->scenario};
        ht_case_set rest = granted;
        for (size_t index = 0; index < set->count; index++) {
            if (!next->applies(set->cases[index])) {
                ht_case_set_add(&rest, set->cases[index]);
            } else if (ht_case_set_has(&choice->chosen, set->cases[index])) {
                ht_case_set_add(&granted, set->cases[index]);
            }
        }
        if (granted.count) {
            ht_append(text, " (");
            add_names(text, &granted, " and ");
            ht_append(text, " %s", granted.count == 1 ? next->of_one : next->of_several);
            ht_selection second = ht_choose(&rest);
            if (has_picks(&second)) {
                ht_append(text, "; %s, choose ", next->otherwise);
                name_picks(text, &second);
            }
            ht_append(text, ")");
            ht_selection_free(&second);
        }
        ht_case_set_free(&rest);
        ht_case_set_free(&granted);
    }
}

static bool has_budget(const ht_scenario_run *scenario) {
    return json_object_size(json_object_get(scenario->json, "budget")) > 0;
}

static char *advise(const ht_case_set *set, const ht_selection *choice) {
    const ht_scenario_run *scenario = set->scenario;
    const bool is_held = has_budget(scenario);
    if (*ht_no_verdict_reason(scenario)) {
        return ht_format("No verdict: %s.", ht_no_verdict_reason(scenario));
    }
    if (!set->count) {
        return ht_duplicate(!ht_first_ok(scenario) ? "No backend ran to the end."
                                                   : "No backend is known to fit the budget.");
    }
    const ht_case *first = set->cases[0];
    if (scenario->case_count == 1) {
        const double tick_ns = ht_case_metric(first, "tick_p50_ns");
        const double ns = isnan(tick_ns) ? ht_case_metric(first, "total_ns") : tick_ns;
        return ht_format("Only %s was measured%s: %sits RSS peaks at %s.", first->label,
                         is_held ? ", and it fits the budget" : "",
                         isnan(ns) ? ""
                                   : ht_str96_format("%s takes %s, and ",
                                                     isnan(tick_ns) ? "it" : "its median tick",
                                                     ht_show_ns(ns).text)
                                         .text,
                         show(first, HT_BY_PEAK_RSS).text);
    }
    if (set->count > 1 && !has_picks(choice)) {
        return choice->chosen.count && ht_case_set_is_timed(set)
                   ? ht_format("Choose %s for speed; no peak RSS is known.",
                               choice->chosen.cases[0]->label)
                   : ht_duplicate("The run lacks the figures to choose by.");
    }
    char *text = ht_duplicate(is_held && set->count > 1 ? "Within the budget, choose " : "Choose ");
    if (set->count > 1) {
        advise_among(&text, set, choice);
    } else {
        ht_append(&text, "%s: it alone %s", first->label,
                  is_held ? "fits the budget" : "ran to the end");
    }
    state_conditions(&text, set, choice);
    ht_append(&text, ".");
    if (set->count > 1) {
        note_undecided(&text, set, choice);
    }
    return text;
}

char *ht_finding_advice(const ht_scenario_run *scenario) {
    ht_case_set eligible = ht_eligible_cases(scenario);
    ht_selection choice = ht_choose(&eligible);
    char *advice = advise(&eligible, &choice);
    size_t index = 0;
    const json_t *caveat = NULL;
    json_array_foreach(json_object_get(scenario->json, "caveats"), index, caveat) {
        ht_append(&advice, " %s", json_is_string(caveat) ? json_string_value(caveat) : "");
    }
    ht_selection_free(&choice);
    ht_case_set_free(&eligible);
    return advice;
}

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
        add_names(text, &alike, " and ");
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
    char *text =
        ht_format("%s%s: %s, at %s.", heading, scope, best->label, show(best, criterion).text);
    list_standing(&text, &leaders, criterion, HT_LEVEL, "Level with it");
    list_standing(&text, &leaders, criterion, HT_UNDECIDED, "Undecided against it");
    if (next) {
        ht_append(&text, " Next is %s, which %s %s.", next->label,
                  ht_criteria[criterion].is_time ? "takes" : "needs",
                  show_excess(set->scenario, next, best, criterion).text);
    }
    ht_texts_add(grounds, "%s", text);
    free(text);
    ht_case_set_free(&leaders);
}

static void note_standings(const ht_case_set *set, const char *scope, ht_texts *grounds) {
    static const char *const headings[HT_CRITERION_COUNT] = {
        [HT_BY_TIME] = "Fastest over all ticks",
        [HT_BY_PEAK_RSS] = "Smallest peak RSS",
        [HT_BY_MEAN_RSS] = "Smallest mean RSS",
        [HT_BY_P99] = "Shortest p99 tick",
        [HT_BY_WORST_TICK] = "Shortest worst frame",
        [HT_BY_ALLOCATOR_TIME] = "Fastest allocator (births, deaths, maintenance)"};
    if (set->count < 2) {
        return;
    }
    if (!ht_case_set_is_timed(set) && !ht_was_stopped_by_clock(set->scenario)) {
        ht_texts_add(grounds, "Times are not ranked: that takes --repeats %d or more.",
                     HT_LEAST_PASSES);
    }
    for (ht_criterion criterion = 0; criterion < HT_CRITERION_COUNT; criterion++) {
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

static void note_grounds(const ht_scenario_run *scenario, ht_texts *grounds) {
    ht_case_set finished = ht_finished_cases(scenario);
    ht_case_set eligible = ht_eligible_cases(scenario);
    if (has_budget(scenario) && eligible.count > 1) {
        char *list = NULL;
        add_names(&list, &eligible, " and ");
        ht_texts_add(grounds, "%s fit the budget.", list);
        free(list);
    }
    if (eligible.count > 1 && eligible.count < finished.count) {
        note_standings(&eligible, " within the budget", grounds);
    } else {
        note_standings(&finished, eligible.count < finished.count ? ", budget aside" : "", grounds);
    }
    ht_case_set_free(&eligible);
    ht_case_set_free(&finished);
}

bool ht_finding_make(ht_finding *finding, const ht_run *run, const ht_scenario_run *scenario,
                     ht_error *error) {
    *finding = (ht_finding){.advice = ht_finding_advice(scenario)};
    if (!*ht_no_verdict_reason(scenario)) {
        note_grounds(scenario, &finding->grounds);
    }
    for (size_t index = 0; index < scenario->case_count; index++) {
        ht_budget_verdict verdict;
        if (!ht_judge_budget(run, scenario, &scenario->cases[index], &verdict, error)) {
            return false;
        }
        note_failure(&scenario->cases[index], &verdict, &finding->grounds);
    }
    return true;
}

void ht_finding_free(ht_finding *finding) {
    free(finding->advice);
    ht_texts_free(&finding->grounds);
    *finding = (ht_finding){0};
}
