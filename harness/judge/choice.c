#include "harness/judge/choice.h"

#include "base/memory.h"
#include "harness/judge/budget.h"
#include "harness/run/case_spread.h"

#include <math.h>
#include <stdlib.h>

void ht_case_set_add(ht_case_set *set, const ht_case *measured) {
    if (ht_case_set_has(set, measured)) {
        return;
    }
    set->cases = ht_reallocate(set->cases, set->count + 1, sizeof(const ht_case *));
    set->cases[set->count++] = measured;
}

bool ht_case_set_has(const ht_case_set *set, const ht_case *measured) {
    for (size_t index = 0; index < set->count; index++) {
        if (set->cases[index] == measured) {
            return true;
        }
    }
    return false;
}

void ht_case_set_free(ht_case_set *set) {
    free(set->cases);
    *set = (ht_case_set){.scenario = set->scenario};
}

void ht_append_labels(char **text, const ht_case_set *set) {
    for (size_t index = 0; index < set->count; index++) {
        const char *joint = index == 0 ? "" : index + 1 == set->count ? " and " : ", ";
        ht_append(text, "%s%s", joint, set->cases[index]->label);
    }
}

static void add_all(ht_case_set *set, const ht_case_set *more) {
    for (size_t index = 0; index < more->count; index++) {
        ht_case_set_add(set, more->cases[index]);
    }
}

ht_case_set ht_finished_cases(const ht_scenario *scenario) {
    ht_case_set set = {.scenario = scenario};
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (scenario->cases[index].is_ok) {
            ht_case_set_add(&set, &scenario->cases[index]);
        }
    }
    return set;
}

ht_case_set ht_eligible_cases(const ht_scenario *scenario) {
    ht_case_set set = {.scenario = scenario};
    for (size_t index = 0; !*scenario->no_verdict && index < scenario->case_count; index++) {
        const ht_fit fit = ht_budget_fit(scenario, &scenario->cases[index]);
        if (scenario->cases[index].is_ok && (fit == HT_FITS || fit == HT_NO_BUDGET)) {
            ht_case_set_add(&set, &scenario->cases[index]);
        }
    }
    return set;
}

const ht_case *ht_case_set_best(const ht_case_set *set, const ht_case_set *except,
                                ht_criterion criterion) {
    const ht_case *best = NULL;
    for (size_t index = 0; index < set->count; index++) {
        const ht_case *next = set->cases[index];
        if (!isnan(ht_criterion_value(set->scenario, next, criterion)) &&
            !ht_case_set_has(except, next) &&
            (!best || ht_relate(set->scenario, next, best, criterion).ratio.value < 1)) {
            best = next;
        }
    }
    return best;
}

static size_t count_standings(const ht_case_set *set, const ht_case *measured,
                              ht_criterion criterion, ht_standing standing) {
    size_t count = 0;
    for (size_t index = 0; index < set->count; index++) {
        count +=
            ht_relate(set->scenario, measured, set->cases[index], criterion).standing == standing;
    }
    return count;
}

ht_case_set ht_case_set_leaders(const ht_case_set *set, ht_criterion criterion) {
    ht_case_set unbeaten = {.scenario = set->scenario};
    for (size_t index = 0; index < set->count; index++) {
        if (!count_standings(set, set->cases[index], criterion, HT_WORSE)) {
            ht_case_set_add(&unbeaten, set->cases[index]);
        }
    }
    ht_case_set leaders = {.scenario = set->scenario};
    for (const ht_case *next = ht_case_set_best(&unbeaten, &leaders, criterion); next;
         next = ht_case_set_best(&unbeaten, &leaders, criterion)) {
        ht_case_set_add(&leaders, next);
    }
    ht_case_set_free(&unbeaten);
    return leaders;
}

bool ht_case_set_is_timed(const ht_case_set *set) {
    for (size_t index = 0; index < set->count; index++) {
        if (!ht_is_ranked(set->scenario, set->cases[index])) {
            return false;
        }
    }
    return true;
}

/* Keeps the leaders, unless the figure is unknown for all. */
static void narrow(ht_case_set *set, ht_criterion criterion) {
    ht_case_set leaders = ht_case_set_leaders(set, criterion);
    ht_case_set_free(leaders.count ? set : &leaders);
    *set = leaders.count ? leaders : *set;
}

static void add_undecided(ht_case_set *open, const ht_case_set *rivals, const ht_case *lead,
                          ht_criterion criterion) {
    for (size_t index = 0; ht_case_set_has(rivals, lead) && index < rivals->count; index++) {
        const ht_case *rival = rivals->cases[index];
        if (rival != lead &&
            ht_relate(rivals->scenario, rival, lead, criterion).standing == HT_UNDECIDED) {
            ht_case_set_add(open, rival);
        }
    }
}

/* Those whose time is likely within the margin of the first's. Others may be undecided against it,
 * but to choose one of them for its speed would mislead. */
static ht_case_set likely_as_fast(const ht_case_set *fastest) {
    ht_case_set near = {.scenario = fastest->scenario};
    for (size_t index = 0; index < fastest->count; index++) {
        const ht_relation relation =
            ht_relate(fastest->scenario, fastest->cases[index], fastest->cases[0], HT_BY_TIME);
        if (!(relation.ratio.value > 1 + relation.margin)) {
            ht_case_set_add(&near, fastest->cases[index]);
        }
    }
    return near;
}

/* Picks one of those that lead in both sets. Each holds the rivals in its own figure. */
static ht_pick pick_from(const ht_case_set *fast, const ht_case_set *small) {
    const ht_case_set none = {.scenario = fast->scenario};
    ht_pick pick = {none, none, none};
    ht_case_set rest = none;
    for (size_t index = 0; index < fast->count; index++) {
        if (ht_case_set_has(small, fast->cases[index])) {
            ht_case_set_add(&rest, fast->cases[index]);
        }
    }
    const bool is_timed = ht_case_set_is_timed(&rest);
    if (is_timed) {
        const ht_case_set near = likely_as_fast(&rest);
        ht_case_set_free(&rest);
        rest = near;
    }
    for (ht_criterion lesser = HT_BY_MEAN_RSS; lesser <= HT_BY_WORST_TICK; lesser++) {
        narrow(&rest, lesser);
    }
    narrow(&rest, is_timed ? HT_BY_TIME : HT_BY_PEAK_RSS);
    if (rest.count) {
        add_undecided(&pick.open_in_time, fast, rest.cases[0], HT_BY_TIME);
        add_undecided(&pick.open_in_size, small, rest.cases[0], HT_BY_PEAK_RSS);
    }
    for (size_t index = 0; index < rest.count; index++) {
        if (!(is_timed && ht_case_set_has(&pick.open_in_time, rest.cases[index])) &&
            !ht_case_set_has(&pick.open_in_size, rest.cases[index])) {
            ht_case_set_add(&pick.chosen, rest.cases[index]);
        }
    }
    ht_case_set_free(&rest);
    return pick;
}

static void free_pick(ht_pick *pick) {
    ht_case_set_free(&pick->chosen);
    ht_case_set_free(&pick->open_in_time);
    ht_case_set_free(&pick->open_in_size);
}

static void make_picks(ht_selection *choice) {
    choice->for_speed = pick_from(&choice->fastest, &choice->smallest);
    choice->for_memory = pick_from(&choice->fastest, &choice->smallest);
    choice->is_trade = !choice->for_speed.chosen.count;
    if (choice->is_trade) {
        ht_case_set near = likely_as_fast(&choice->fastest);
        ht_case_set small = ht_case_set_leaders(&near, HT_BY_PEAK_RSS);
        ht_case_set fast = ht_case_set_leaders(&choice->smallest, HT_BY_TIME);
        choice->for_speed = pick_from(&choice->fastest, small.count ? &small : &choice->fastest);
        choice->for_memory = pick_from(&fast, &choice->smallest);
        ht_case_set_free(&fast);
        ht_case_set_free(&small);
        ht_case_set_free(&near);
    }
}

static void take_pick(ht_selection *choice, const ht_pick *pick) {
    add_all(&choice->chosen, &pick->chosen);
    if (pick->open_in_time.count || pick->open_in_size.count) {
        ht_case_set_add(&choice->undecided, pick->chosen.cases[0]);
    }
    add_all(&choice->undecided, &pick->open_in_time);
    add_all(&choice->undecided, &pick->open_in_size);
}

/* Of the leaders in the criterion, but for those in `except`, the fastest that beats everything
 * chosen so far. Which of several level leaders measured best is chance. */
static const ht_case *outdoes(const ht_case_set *set, const ht_case_set *except,
                              const ht_case_set *chosen, ht_criterion criterion) {
    ht_case_set better = {.scenario = set->scenario};
    for (size_t index = 0; chosen->count && index < set->count; index++) {
        if (!ht_case_set_has(except, set->cases[index]) &&
            count_standings(chosen, set->cases[index], criterion, HT_BETTER) == chosen->count) {
            ht_case_set_add(&better, set->cases[index]);
        }
    }
    ht_case_set leaders = ht_case_set_leaders(&better, criterion);
    const ht_case *fastest = ht_case_set_best(&leaders, &(ht_case_set){0}, HT_BY_TIME);
    fastest = fastest || !leaders.count ? fastest : leaders.cases[0];
    ht_case_set_free(&leaders);
    ht_case_set_free(&better);
    return fastest;
}

static ht_case_set candidates_of(const ht_case_set *set) {
    ht_case_set candidates = {.scenario = set->scenario};
    for (size_t index = 0; index < set->count; index++) {
        if (!set->cases[index]->is_sized_from_dry_run || set->cases[index]->was_asked_for) {
            ht_case_set_add(&candidates, set->cases[index]);
        }
    }
    if (!candidates.count) {
        add_all(&candidates, set);
    }
    return candidates;
}

static void add_alternatives(ht_selection *choice, const ht_case_set *set) {
    for (ht_criterion by = 0; !choice->with_foresight && by <= HT_BY_PEAK_RSS; by++) {
        choice->with_foresight = outdoes(set, &choice->candidates, &choice->chosen, by);
    }
    for (ht_criterion lesser = HT_BY_MEAN_RSS; lesser <= HT_BY_WORST_TICK; lesser++) {
        choice->also[lesser] = outdoes(set, &(ht_case_set){0}, &choice->chosen, lesser);
        if (choice->also[lesser]) {
            ht_case_set_add(&choice->chosen, choice->also[lesser]);
        }
    }
    if (choice->with_foresight) {
        ht_case_set_add(&choice->chosen, choice->with_foresight);
    }
}

/* This asks for twice the margin, and forgives only half, so that a figure which lies near a margin
 * cannot make a backend the choice of one run and the loser of the next. */
static bool plainly_beats(const ht_scenario *scenario, const ht_case *rival,
                          const ht_case *measured) {
    bool is_far_behind = false;
    for (ht_criterion criterion = 0; criterion <= HT_BY_WORST_TICK; criterion++) {
        const ht_relation relation = ht_relate(scenario, measured, rival, criterion);
        const bool is_main = criterion <= HT_BY_PEAK_RSS;
        if (1 / relation.ratio.value > 1 + relation.margin / 2 ||
            (is_main && relation.standing == HT_UNDECIDED)) {
            return false;
        }
        is_far_behind = is_far_behind || (is_main && relation.standing == HT_WORSE &&
                                          relation.ratio.value > 1 + 2 * relation.margin);
    }
    return is_far_behind;
}

ht_selection ht_choose(const ht_case_set *set) {
    const ht_case_set none = {.scenario = set->scenario};
    const ht_case_set candidates = candidates_of(set);
    ht_selection choice = {.candidates = candidates,
                           .fastest = ht_case_set_leaders(&candidates, HT_BY_TIME),
                           .smallest = ht_case_set_leaders(&candidates, HT_BY_PEAK_RSS),
                           .chosen = none,
                           .undecided = none,
                           .beaten = none};
    make_picks(&choice);
    take_pick(&choice, &choice.for_speed);
    take_pick(&choice, &choice.for_memory);
    add_alternatives(&choice, set);
    for (size_t cell = 0; cell < set->count * candidates.count; cell++) {
        const ht_case *measured = set->cases[cell / candidates.count];
        if (!ht_case_set_has(&choice.chosen, measured) &&
            !ht_case_set_has(&choice.undecided, measured) &&
            plainly_beats(set->scenario, candidates.cases[cell % candidates.count], measured)) {
            ht_case_set_add(&choice.beaten, measured);
        }
    }
    return choice;
}

void ht_selection_free(ht_selection *choice) {
    free_pick(&choice->for_speed);
    free_pick(&choice->for_memory);
    ht_case_set_free(&choice->candidates);
    ht_case_set_free(&choice->fastest);
    ht_case_set_free(&choice->smallest);
    ht_case_set_free(&choice->chosen);
    ht_case_set_free(&choice->undecided);
    ht_case_set_free(&choice->beaten);
}
