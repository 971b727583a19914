#include "harness/judge/compare/compare.h"

#include "allocators/internal/sizes.h"
#include "base/quantity.h"
#include "harness/judge/compare/comparability.h"
#include "harness/judge/gaps.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

/* One case that both runs have, while it is judged. */
typedef struct pair {
    ht_comparison *whole;
    ht_case_comparison *result;
    const ht_rules *rules;
    unsigned differences;
    bool is_exact;
    const ht_scenario *scenario; /* the base's */
    ht_series base;
    ht_series next;
} pair;

static void raise_to(ht_judgement *judgement, ht_judgement least) {
    *judgement = least > *judgement ? least : *judgement;
}

static bool is_set_aside(const pair *cases, const ht_metric *metric) {
    return ht_is_set_aside(cases->differences, metric, cases->is_exact);
}

static size_t first_difference(const pair *cases, ht_column column, ht_tolerance tolerance) {
    for (size_t tick = 0; tick < cases->base.length; tick++) {
        if (ht_is_beyond(tolerance, ht_series_at(&cases->base, column, tick),
                         ht_series_at(&cases->next, column, tick))) {
            return tick;
        }
    }
    return HT_NO_TICK;
}

/* The columns that no metric sums up often hold the cause: metadata, padding or spare room. */
static void explain_first_difference(const pair *cases) {
    static const ht_column work[] = {HT_LIVE,       HT_BIRTHS,        HT_DEATHS,        HT_DROPPED,
                                     HT_LIVE_BYTES, HT_STALE_LOOKUPS, HT_HISTORY_MISSES};
    static const ht_column accounts[] = {HT_PADDING_BYTES, HT_METADATA_BYTES, HT_HOLE_BYTES,
                                         HT_SPARE_BYTES, HT_MOVED_BYTES};
    const bool has_accounts =
        cases->is_exact && !is_set_aside(cases, HT_METRIC(final_footprint_bytes));
    const size_t count = HT_LENGTH(work) + (has_accounts ? HT_LENGTH(accounts) : 0);
    size_t first = HT_NO_TICK;
    char list[1024] = "";
    for (size_t index = 0; index < count; index++) {
        const ht_column column =
            index < HT_LENGTH(work) ? work[index] : accounts[index - HT_LENGTH(work)];
        const size_t tick = first_difference(cases, column, (ht_tolerance){0});
        if (tick < first) {
            first = tick;
            *list = '\0';
        }
        if (tick == first && tick != HT_NO_TICK) {
            ht_text_append(list, sizeof list, "%s%s from %.0f to %.0f", *list ? "; " : "",
                           ht_column_name(column), ht_series_at(&cases->base, column, tick),
                           ht_series_at(&cases->next, column, tick));
        }
    }
    if (first != HT_NO_TICK) {
        ht_texts_add(&cases->result->findings, "the series first part at tick %zu: %s", first,
                     list);
    }
}

/* A function that is not among a case's hottest ran at most as much as the last of them. */
static double most_instructions_in(const ht_case *measured, const char *function) {
    double count = NAN;
    for (size_t index = 0; index < measured->hottest_count; index++) {
        count = measured->hottest[index].instructions;
        if (ht_text_equal(measured->hottest[index].function, function)) {
            break;
        }
    }
    return count;
}

static void explain_instructions(ht_case_comparison *result) {
    const char *culprit = NULL;
    double most_growth = 0;
    for (size_t index = 0; index < result->next->hottest_count; index++) {
        const ht_hot_function *hot = &result->next->hottest[index];
        const double growth = hot->instructions - most_instructions_in(result->base, hot->function);
        if (growth > most_growth) {
            most_growth = growth;
            culprit = hot->function;
        }
    }
    if (culprit) {
        ht_texts_add(&result->findings,
                     "of the hottest functions, %s grew most: by at least %s instructions", culprit,
                     ht_show_count(most_growth).text);
    }
}

/* A figure that is no longer known fails if it can always be had, and is mentioned otherwise: a
 * malloc's heap is not read at every tick, and another release may lack a metric altogether. */
static bool judge_loss(ht_case_comparison *result, const ht_metric *metric) {
    const bool is_listed = !result->next->metrics.is_unlisted[metric->place];
    if (metric->reduction == HT_GROWTH && is_listed) {
        raise_to(&result->judgement, HT_NOT_COMPARABLE);
        ht_texts_add(&result->findings, "it ends too soon to tell whether it grows");
        return false;
    }
    const bool fails = metric->kind == HT_OF_ACCOUNTING ? result->base->is_exact : is_listed;
    if (!fails) {
        ht_texts_add(&result->findings, "%s is no longer known, so it is not judged", metric->name);
    }
    return fails;
}

void ht_add_change(ht_case_comparison *result, ht_metric_change change) {
    raise_to(&result->judgement, change.judgement);
    result->changes = ht_reallocate(result->changes, result->change_count + 1, sizeof change);
    result->changes[result->change_count++] = change;
}

static void judge_metric(const pair *cases, const ht_metric *metric) {
    ht_case_comparison *result = cases->result;
    const ht_rule *rule = ht_rule_for(cases->rules, result->id, metric);
    ht_metric_change change = {.metric = metric,
                               .base = ht_case_metric(result->base, metric),
                               .next = ht_case_metric(result->next, metric),
                               .tolerance =
                                   rule ? rule->tolerance
                                        : ht_default_tolerance(metric, result->base, result->next),
                               .tick = HT_NO_TICK};
    if (!rule && change.tolerance.is_ignored) {
        ht_texts_add_once(&cases->whole->notes,
                          "jemalloc and mimalloc give memory back by the clock, so their "
                          "final and mean figures are set aside.");
    }
    /* The same live bytes cannot grow otherwise, whichever release's detector looked at them. */
    if (change.tolerance.is_ignored ||
        (metric->reduction == HT_GROWTH &&
         first_difference(cases, metric->column, (ht_tolerance){0}) == HT_NO_TICK)) {
        return;
    }
    if (metric->kind == HT_OF_INSTRUCTIONS &&
        (cases->whole->base->lacks_callgrind || cases->whole->next->lacks_callgrind)) {
        raise_to(&result->judgement, HT_NOT_COMPARABLE);
        ht_texts_add(&result->findings, "a run was to count instructions, and had no valgrind");
    } else if (metric->kind == HT_OF_INSTRUCTIONS && !isnan(change.base) != !isnan(change.next)) {
        ht_texts_add_once(&cases->whole->notes,
                          "Instructions are set aside where only one run counted them: "
                          "give both --with callgrind.");
    }
    const bool is_lost = metric->kind != HT_OF_INSTRUCTIONS && !isnan(change.base) &&
                         isnan(change.next) && judge_loss(result, metric);
    if (!is_lost && !ht_is_beyond(change.tolerance, change.base, change.next)) {
        return;
    }
    /* Less work is other work, not better work. */
    const bool is_better = change.next < change.base && metric->kind != HT_OF_WORK;
    change.judgement = is_better ? HT_IMPROVED : HT_REGRESSED;
    if (metric->reduction != HT_NOT_IN_SERIES && metric->reduction != HT_GROWTH) {
        change.tick = first_difference(cases, metric->column, change.tolerance);
    }
    if (metric->kind == HT_OF_INSTRUCTIONS && !is_better) {
        explain_instructions(result);
    }
    ht_add_change(result, change);
}

static void add_status(ht_case_comparison *result, const char *lead, const ht_case *measured) {
    ht_texts_add(&result->findings, "%s %s at tick %zu%s%s", lead, measured->status, measured->tick,
                 *measured->reason ? ": " : "", measured->reason);
}

/* Returns whether both went through the same ticks, so that their metrics can be compared. */
static bool judge_status(const ht_scenario *scenario, ht_case_comparison *result) {
    const ht_case *base = result->base;
    const ht_case *next = result->next;
    if (base->is_ok && next->is_ok) {
        return true;
    }
    if (base->is_ok || next->is_ok) {
        const bool has_broken_off =
            !ht_traits_of(scenario).has_checksum && !ht_is_out_of_room(next->status);
        result->judgement = !base->is_ok     ? HT_IMPROVED
                            : has_broken_off ? HT_NOT_COMPARABLE
                                             : HT_REGRESSED;
        add_status(result, base->is_ok ? "no longer ok:" : "now ok, and was",
                   base->is_ok ? next : base);
        return false;
    }
    add_status(result, "was", base);
    add_status(result, "is", next);
    if (!ht_is_out_of_room(base->status) || !ht_is_out_of_room(next->status)) {
        result->judgement = ht_is_out_of_room(base->status) ? HT_REGRESSED : HT_NOT_COMPARABLE;
        return false;
    }
    /* The memory limit follows what the machine has free, so only a full table's tick repeats. */
    const bool repeats = base->is_exact && next->is_exact && ht_text_equal(base->status, "full") &&
                         ht_text_equal(next->status, "full");
    if (repeats && base->tick != next->tick) {
        result->judgement = next->tick < base->tick ? HT_REGRESSED : HT_IMPROVED;
    }
    return repeats && base->tick == next->tick;
}

static void judge_figures(pair *cases) {
    ht_case_comparison *result = cases->result;
    const ht_case *base = result->base;
    const ht_case *next = result->next;
    cases->differences |= ht_cases_differ(base, next, &cases->whole->notes);
    if (base->is_exact != next->is_exact) {
        ht_texts_add(&cases->whole->notes,
                     "%s: only one run's accounting is exact, so it is judged with a tolerance.",
                     result->id);
    }
    if (base->is_ok && !ht_text_equal(base->checksum, next->checksum)) {
        result->judgement = HT_REGRESSED;
        ht_texts_add(&result->findings, "the checksum changed from %s to %s: the work differs",
                     base->checksum, next->checksum);
    }
    if (cases->scenario->has_frames && base->is_ok && base->length != next->length) {
        ht_texts_add(&result->findings, "its frames went from %zu to %zu, so the work may differ",
                     base->length - 1, next->length - 1);
    }
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        if (metric->kind != HT_OF_TIME && !is_set_aside(cases, metric)) {
            judge_metric(cases, metric);
        }
    }
    if (result->judgement != HT_UNCHANGED) {
        explain_first_difference(cases);
    }
}

static bool judge_pair(pair cases, ht_error *error) {
    ht_case_comparison *result = cases.result;
    cases.is_exact = result->base->is_exact && result->next->is_exact;
    const bool is_read = ht_case_read_series(cases.whole->base, result->base, &cases.base, error) &&
                         ht_case_read_series(cases.whole->next, result->next, &cases.next, error);
    if (is_read && judge_status(cases.scenario, result)) {
        judge_figures(&cases);
    }
    char *options = ht_options_differ(result->base, result->next);
    if (options) {
        ht_texts_add(&result->findings, "its options changed: %s", options);
    }
    free(options);
    ht_series_free(&cases.base);
    ht_series_free(&cases.next);
    return is_read;
}

ht_case_comparison *ht_add_case(ht_comparison *comparison, const char *key, const char *id) {
    comparison->cases =
        ht_reallocate(comparison->cases, comparison->case_count + 1, sizeof *comparison->cases);
    ht_case_comparison *result = &comparison->cases[comparison->case_count++];
    *result = (ht_case_comparison){.id = id, .scenario_key = key};
    return result;
}

static bool judge_scenario(pair cases, const ht_scenario *base, ht_error *error) {
    ht_comparison *comparison = cases.whole;
    const ht_scenario *next = ht_run_find(comparison->next, base->key);
    cases.scenario = base;
    char *changed = next ? ht_scenarios_differ(base, next, &comparison->notes) : NULL;
    if (next && !changed) {
        ht_add_gaps_of_both(&comparison->obstacles, ht_coverage_of(base), ht_coverage_of(next));
    }
    bool is_judged = true;
    for (size_t index = 0; is_judged && index < base->case_count; index++) {
        ht_case_comparison *result = ht_add_case(comparison, base->key, base->cases[index].id);
        result->base = &base->cases[index];
        result->next = ht_scenario_find(next, result->id);
        if (!result->next) {
            const bool is_lost = comparison->next->is_complete;
            result->judgement = is_lost ? HT_REGRESSED : HT_NOT_COMPARABLE;
            ht_texts_add(&result->findings, "%s",
                         is_lost ? "missing from the new run" : "the new run did not get this far");
        } else if (changed) {
            result->judgement = HT_NOT_COMPARABLE;
            ht_texts_add(&result->findings, "the scenario changed: %s", changed);
        } else {
            cases.result = result;
            is_judged = judge_pair(cases, error);
        }
    }
    free(changed);
    return is_judged;
}

static void list_new_cases(ht_comparison *comparison, const ht_scenario *next) {
    const ht_scenario *base = ht_run_find(comparison->base, next->key);
    for (size_t index = 0; index < next->case_count; index++) {
        const ht_case *measured = &next->cases[index];
        if (ht_scenario_find(base, measured->id)) {
            continue;
        }
        ht_case_comparison *result = ht_add_case(comparison, next->key, measured->id);
        result->next = measured;
        result->judgement = HT_ADDED;
        if (!measured->is_ok) {
            add_status(result, "is", measured);
        }
    }
}

/* A misspelt pattern would otherwise pass for a rule in force. */
void ht_note_idle_rule(ht_comparison *comparison, const ht_rule *rule) {
    char *note = ht_format("The rules for \"%s\" match no %s.", rule->pattern,
                           rule->is_for_sites ? "site" : "case");
    ht_texts_add_once(&comparison->notes, note);
    free(note);
}

void ht_comparison_sum_up(ht_comparison *comparison, const ht_rules *rules) {
    for (size_t index = 0; index < rules->count; index++) {
        const ht_rule *rule = &rules->items[index];
        bool is_used = !rule->pattern || (rule->is_for_sites && !comparison->base);
        for (size_t other = 0; !is_used && other < comparison->case_count; other++) {
            is_used = ht_rule_covers(rule, comparison->cases[other].id);
        }
        if (!is_used) {
            ht_note_idle_rule(comparison, rule);
        }
    }
    for (size_t index = 0; index < comparison->case_count; index++) {
        comparison->counts[comparison->cases[index].judgement]++;
        raise_to(&comparison->judgement, comparison->cases[index].judgement);
    }
    if (comparison->obstacles.count) {
        raise_to(&comparison->judgement, HT_NOT_COMPARABLE);
    }
}

static void find_obstacles(ht_comparison *comparison) {
    if (!comparison->base->is_complete) {
        ht_texts_add(&comparison->obstacles, "The base run did not finish.");
    } else if (!comparison->case_count || !comparison->cases[0].base) {
        ht_texts_add(&comparison->obstacles, "The base run has no cases.");
    }
    if (!comparison->next->is_complete) {
        ht_texts_add(&comparison->obstacles, "The new run did not finish.");
    }
}

static void refuse_methods(ht_comparison *comparison) {
    const ht_run *base = comparison->base;
    const ht_run *next = comparison->next;
    const ht_run *older = base->method < next->method ? base : next;
    char *folder = ht_format("%s-renewed", older->folder);
    char *command = ht_repeating_command(older, folder);
    ht_texts_add(&comparison->obstacles,
                 "The base was measured by method %zu and the new run by method %zu, so no figure "
                 "can be judged. %s%s",
                 base->method, next->method,
                 ht_max(base->method, next->method) > HT_METHOD
                     ? "Upgrade heaptick, and then renew the older run with: "
                 : older == base ? "Renew the baseline with: "
                                 : "Measure the new run again with: ",
                 command);
    ht_text_make_printable(comparison->obstacles.items[0]);
    comparison->judgement = HT_NOT_COMPARABLE;
    free(command);
    free(folder);
}

bool ht_compare(ht_comparison *comparison, const ht_run *base, const ht_run *next,
                const ht_rules *rules, ht_error *error) {
    *comparison = (ht_comparison){.base = base, .next = next};
    if (base->method != next->method) {
        refuse_methods(comparison);
        return true;
    }
    const pair cases = {.whole = comparison,
                        .rules = rules,
                        .differences = ht_runs_differ(base, next, &comparison->notes)};
    for (size_t index = 0; index < base->scenario_count; index++) {
        if (!judge_scenario(cases, &base->scenarios[index], error)) {
            return false;
        }
    }
    for (size_t index = 0; index < next->scenario_count; index++) {
        list_new_cases(comparison, &next->scenarios[index]);
    }
    find_obstacles(comparison);
    ht_comparison_sum_up(comparison, rules);
    return true;
}

void ht_comparison_free(ht_comparison *comparison) {
    for (size_t index = 0; index < comparison->case_count; index++) {
        ht_texts_free(&comparison->cases[index].findings);
        free(comparison->cases[index].changes);
    }
    free(comparison->cases);
    ht_texts_free(&comparison->site_names);
    ht_texts_free(&comparison->obstacles);
    ht_texts_free(&comparison->notes);
    *comparison = (ht_comparison){0};
}
