#include "harness/judge/finding.h"

#include "base/quantity.h"
#include "harness/judge/budget.h"
#include "harness/judge/choice.h"
#include "harness/judge/ranking.h"

#include <math.h>
#include <stdlib.h>

/* Frees both texts, and returns them as one. */
static char *join(char *start, char *end) {
    char *whole = ht_format("%s%s", start, end);
    free(start);
    free(end);
    return whole;
}

/* "a, b and c", to free. */
static char *list_of(const ht_field *field, const char *last_joint) {
    char *list = ht_duplicate("");
    for (size_t index = 0; index < field->count; index++) {
        const char *joint = index == 0 ? "" : index + 1 == field->count ? last_joint : ", ";
        list = join(list, ht_format("%s%s", joint, field->cases[index]->label));
    }
    return list;
}

static ht_short show(const ht_case *measured, const char *metric) {
    return ht_metric_show(ht_metric_named(metric), ht_case_metric(measured, metric));
}

/* Times are set against each other round by round, as in the table. */
static ht_short show_excess(const ht_case *more, const ht_case *less, const char *metric) {
    const bool is_time = ht_metric_named(metric)->kind == HT_OF_TIME;
    const double ratio = is_time ? ht_case_ratio(more, less, metric).value
                                 : ht_case_metric(more, metric) / ht_case_metric(less, metric);
    if (!isfinite(ratio) || ratio < 1.001) {
        return ht_short_format("%s against %s", show(more, metric).text, show(less, metric).text);
    }
    if (ratio >= 2) {
        return ht_short_format("%.1f times as %s", ratio, is_time ? "long" : "much memory");
    }
    return ht_short_format("%.*f%% %s", ratio < 1.01, 100 * (ratio - 1),
                           is_time ? "longer" : "more memory");
}

static char *advise_a_trade(const ht_selection *choice) {
    const ht_case *fast = choice->for_speed.cases[0];
    const ht_case *small = choice->for_memory.cases[0];
    char *fast_ones = list_of(&choice->for_speed, " or ");
    char *small_ones = list_of(&choice->for_memory, " or ");
    char *advice =
        ht_format("%s for speed, and %s for memory: %s takes %s, and %s needs %s.", fast_ones,
                  small_ones, small->label, show_excess(small, fast, "total_ns").text, fast->label,
                  show_excess(fast, small, "peak_rss_bytes").text);
    free(small_ones);
    free(fast_ones);
    return advice;
}

/* What follows "choose", for two or more cases. NULL if their figures are unknown. */
static char *advise_among(const ht_field *field, const ht_selection *choice) {
    if (!choice->for_memory.count || !choice->for_speed.count) {
        return NULL;
    }
    if (!ht_field_is_timed(field)) {
        return join(list_of(&choice->for_memory, " or "),
                    ht_duplicate(" for memory; there are too few passes to choose on time."));
    }
    if (!choice->for_both.count) {
        return advise_a_trade(choice);
    }
    return join(list_of(&choice->for_both, " or "),
                ht_duplicate(": no other is measurably faster or smaller."));
}

static bool was_told_its_peaks(const ht_case *measured) {
    return json_is_true(json_object_get(measured->json, "sized_from_dry_run"));
}

/* A backend that knew its peaks had help that a real program may not be able to give it. */
static char *advise_without_foresight(const ht_field *field, const ht_selection *choice) {
    ht_field told = {0};
    ht_field rest = {0};
    for (size_t index = 0; index < field->count; index++) {
        const ht_case *measured = field->cases[index];
        const bool is_named = choice->for_both.count
                                  ? ht_field_has(&choice->for_both, measured)
                                  : ht_field_has(&choice->for_speed, measured) ||
                                        ht_field_has(&choice->for_memory, measured);
        if (!was_told_its_peaks(measured)) {
            ht_field_add(&rest, measured);
        } else if (is_named) {
            ht_field_add(&told, measured);
        }
    }
    char *advice = ht_duplicate("");
    if (told.count) {
        advice = join(join(advice, ht_duplicate(" But ")), list_of(&told, " and "));
        advice = join(advice, ht_format(" %s told the peak load in advance.",
                                        told.count == 1 ? "was" : "were"));
        ht_selection second = ht_choose(&rest);
        char *other =
            rest.count == 1 ? ht_format("%s.", rest.cases[0]->label) : advise_among(&rest, &second);
        if (other) {
            advice = join(join(advice, ht_duplicate(" If you cannot know it, choose ")), other);
        }
        ht_selection_free(&second);
    }
    ht_field_free(&rest);
    ht_field_free(&told);
    return advice;
}

static char *advise(const ht_scenario_run *scenario, const ht_field *field, bool has_budget) {
    if (!field->count) {
        return ht_duplicate(!ht_first_ok(scenario) ? "No backend ran to the end."
                                                   : "No backend is known to fit the budget.");
    }
    const ht_case *first = field->cases[0];
    if (scenario->case_count == 1) {
        return ht_format(
            "Only %s was measured%s: its median tick takes %s, and its RSS peaks at %s.",
            first->label, has_budget ? ", and it fits the budget" : "",
            show(first, "tick_p50_ns").text, show(first, "peak_rss_bytes").text);
    }
    ht_selection choice = ht_choose(field);
    char *advice = field->count > 1 ? advise_among(field, &choice)
                                    : ht_format("%s: it alone %s.", first->label,
                                                has_budget ? "fits the budget" : "ran to the end");
    if (advice) {
        const char *lead =
            has_budget && field->count > 1 ? "Within the budget, choose " : "Choose ";
        advice = join(join(ht_duplicate(lead), advice), advise_without_foresight(field, &choice));
    }
    ht_selection_free(&choice);
    return advice ? advice : ht_duplicate("The run lacks the figures to choose by.");
}

static void note_leaders(const ht_field *field, const char *metric, const char *heading,
                         ht_texts *grounds) {
    const bool is_time = ht_metric_named(metric)->kind == HT_OF_TIME;
    ht_field leaders = ht_field_leaders(field, metric);
    if (!leaders.count) {
        return;
    }
    const ht_case *best = leaders.cases[0];
    const ht_case *next = ht_field_best(field, &leaders, metric);
    char *text = list_of(&leaders, " and ");
    const char *standing = leaders.count == 1 ? ", at"
                           : is_time          ? " are tied, from"
                                              : " are level, from";
    text = join(text,
                ht_format("%s %s%s.", standing, show(best, metric).text, is_time ? " in all" : ""));
    if (next) {
        text = join(text,
                    ht_format(" Next is %s, which %s %s.", next->label, is_time ? "takes" : "needs",
                              show_excess(next, best, metric).text));
    }
    ht_texts_add(grounds, "%s: %s", heading, text);
    free(text);
    ht_field_free(&leaders);
}

static void note_standings(const ht_field *field, const char *scope, ht_texts *grounds) {
    if (field->count < 2) {
        return;
    }
    if (ht_field_is_timed(field)) {
        note_leaders(field, "total_ns", ht_short_format("Fastest whole tick%s", scope).text,
                     grounds);
        note_leaders(
            field, "alloc_ns",
            ht_short_format("Fastest allocator (births, deaths, maintenance)%s", scope).text,
            grounds);
    } else {
        ht_texts_add(grounds, "Times are not ranked: that takes --repeats %d or more.",
                     HT_LEAST_PASSES);
    }
    note_leaders(field, "peak_rss_bytes", ht_short_format("Smallest peak RSS%s", scope).text,
                 grounds);
}

static void note_failure(const ht_case *measured, const ht_budget_verdict *verdict,
                         ht_texts *failures) {
    ht_note_budget_verdict(measured, verdict, failures);
    if (!measured->is_ok) {
        ht_texts_add(failures, "%s fails at tick %zu (%s)%s%s.", measured->label, measured->tick,
                     measured->status, *measured->reason ? ": " : "", measured->reason);
    }
}

static void word(ht_finding *finding, const ht_scenario_run *scenario, const ht_field *finished,
                 const ht_field *eligible) {
    const bool has_budget = json_object_size(json_object_get(scenario->json, "budget")) > 0;
    finding->advice = advise(scenario, eligible, has_budget);
    if (has_budget && eligible->count > 1) {
        char *list = list_of(eligible, " and ");
        ht_texts_add(&finding->grounds, "%s fit the budget.", list);
        free(list);
    }
    if (eligible->count > 1 && eligible->count < finished->count) {
        note_standings(eligible, " within the budget", &finding->grounds);
    } else {
        note_standings(finished, eligible->count < finished->count ? ", budget aside" : "",
                       &finding->grounds);
    }
}

bool ht_finding_make(ht_finding *finding, const ht_run *run, const ht_scenario_run *scenario,
                     ht_error *error) {
    *finding = (ht_finding){0};
    ht_field finished = {0};
    ht_field eligible = {0};
    ht_texts failures = {0};
    bool is_judged = true;
    for (size_t index = 0; is_judged && index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        ht_budget_verdict verdict;
        is_judged = ht_judge_budget(run, scenario, measured, &verdict, error);
        if (measured->is_ok) {
            ht_field_add(&finished, measured);
        }
        if (measured->is_ok && (verdict.fit == HT_FITS || verdict.fit == HT_NO_BUDGET)) {
            ht_field_add(&eligible, measured);
        }
        note_failure(measured, &verdict, &failures);
    }
    word(finding, scenario, &finished, &eligible);
    for (size_t index = 0; index < failures.count; index++) {
        ht_texts_add(&finding->grounds, "%s", failures.items[index]);
    }
    ht_texts_free(&failures);
    ht_field_free(&eligible);
    ht_field_free(&finished);
    return is_judged;
}

void ht_finding_free(ht_finding *finding) {
    free(finding->advice);
    ht_texts_free(&finding->grounds);
    *finding = (ht_finding){0};
}
