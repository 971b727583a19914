#include "harness/profile/gate/site_compare.h"

#include "allocators/internal/sizes.h"
#include "harness/judge/gaps.h"
#include "harness/profile/gate/recording_gaps.h"
#include "harness/profile/gate/site_match.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BLAMED = 3, MOST_NEW_LISTED = 10 };

typedef struct {
    ht_comparison *comparison;
    const ht_rules *rules;
    const char *name;
    const ht_profile *profiles[2];
    ht_site_match match;
    bool has_sites;
    ht_site_figures program[2];
    ht_tolerance for_sites[HT_SITE_FIGURE_COUNT];
} judge;

static const ht_metric *metric_of(const judge *state, ht_site_figure figure) {
    return ht_site_metric(figure, state->profiles[HT_OLD]->has_frames);
}

/* The group's line that differs most from all its lines on the other side. NULL if it has none. */
static const ht_profile_site *changed_site(const judge *state, size_t number, size_t side,
                                           ht_site_figure figure) {
    const ht_profile *own = state->profiles[side];
    const ht_profile *other = state->profiles[!side];
    const ht_profile_site *changed = NULL;
    double widest_gap = -1;
    for (size_t index = 0; index < own->site_count; index++) {
        if (state->match.group_of[side][index] != number) {
            continue;
        }
        const double value =
            ht_figures_of_site(own, &own->sites[index], state->match.goes_by_clock[side][index])
                .of[figure];
        double gap = value;
        for (size_t each = 0; each < other->site_count; each++) {
            if (state->match.group_of[!side][each] == number) {
                const ht_site_figures figures = ht_figures_of_site(
                    other, &other->sites[each], state->match.goes_by_clock[!side][each]);
                gap = fmin(gap, fabs(value - figures.of[figure]));
            }
        }
        if (gap > widest_gap) {
            widest_gap = gap;
            changed = &own->sites[index];
        }
    }
    return changed;
}

static const ht_profile_site *site_for(const judge *state, size_t number, ht_site_figure figure) {
    const size_t side = state->match.groups[number].site_counts[HT_NEW] ? HT_NEW : HT_OLD;
    return changed_site(state, number, side, figure);
}

static ht_tolerance group_tolerance(const judge *state, size_t number, ht_site_figure figure) {
    const ht_metric *metric = metric_of(state, figure);
    const ht_profile_site *site =
        ht_has_site_rule(state->rules, metric) ? site_for(state, number, figure) : NULL;
    const ht_rule *rule = site ? ht_rule_for_site(state->rules, &site->place, metric) : NULL;
    return rule ? rule->tolerance : state->for_sites[figure];
}

static ht_metric_change change_between(const judge *state, const ht_site_figures sides[2],
                                       ht_site_figure figure, ht_tolerance tolerance) {
    const double base = sides[HT_OLD].of[figure];
    /* Equal sums differ in their last digits if the sites came in another order. */
    const double next =
        fabs(sides[HT_NEW].of[figure] - base) < 1e-12 * base ? base : sides[HT_NEW].of[figure];
    /* Loading frames also do what every frame does, and their number may differ. */
    if (figure >= HT_SITE_LOADING_CALLS) {
        const size_t frames =
            ht_max(state->profiles[HT_OLD]->first_play, state->profiles[HT_NEW]->first_play);
        const double each = sides[HT_OLD].of[figure - HT_SITE_LOADING_CALLS + HT_SITE_CALLS];
        tolerance.absolute +=
            state->profiles[HT_OLD]->has_window ? 0 : round(each * (double)frames);
    }
    const ht_judgement moved = next < base ? HT_IMPROVED : HT_REGRESSED;
    return (ht_metric_change){metric_of(state, figure),
                              ht_is_beyond(tolerance, base, next) ? moved : HT_UNCHANGED,
                              base,
                              next,
                              tolerance,
                              HT_NO_TICK};
}

static double rise_in(const ht_site_group *group, ht_site_figure figure) {
    return group->sums[HT_NEW].of[figure] - group->sums[HT_OLD].of[figure];
}

/* Near the line between a step and growth, two runs of one build may fall on either side. So a rise
 * in the rate counts only if the two also differ in what they hold, by `held_bytes`. Where the run
 * ends too soon to tell, that is a gap and no regression. */
static void confirm_growth(const judge *state, ht_metric_change *change, ht_growth growth,
                           double held_bytes, const ht_profile_site *site) {
    const double frames = (double)state->profiles[HT_NEW]->last_play - (double)growth.first_tick;
    if (change->judgement != HT_REGRESSED) {
        return;
    }
    const bool holds_the_same = fabs(held_bytes) < (change->next - change->base) * frames / 64;
    change->tick = growth.first_tick && !holds_the_same ? growth.first_tick : HT_NO_TICK;
    if (holds_the_same || growth.trend != HT_TREND_GROWING) {
        change->judgement = HT_UNCHANGED;
    }
    if (!holds_the_same && growth.trend == HT_TREND_UNDECIDED &&
        (site ? site->is_own : !state->has_sites)) {
        char *name = site ? ht_place_name(&site->place) : NULL;
        ht_add_growth_gap(&state->comparison->obstacles, name, growth);
        free(name);
    }
}

static void confirm_program_growth(const judge *state, ht_metric_change *change) {
    const ht_profile *old = state->profiles[HT_OLD];
    const ht_profile *new = state->profiles[HT_NEW];
    const double end_bytes = (double)new->ticks[new->last_play].live_bytes -
                             (double)old->ticks[old->last_play].live_bytes;
    const double peak_bytes =
        state->program[HT_NEW].of[HT_SITE_PEAK] - state->program[HT_OLD].of[HT_SITE_PEAK];
    const double unexplained_bytes =
        (new->unexplained_bytes_per_tick - old->unexplained_bytes_per_tick) *
        (double)(new->last_play - new->unexplained_first_tick);
    /* Where there are sites, they have the last word on one that leaks below the peak. */
    confirm_growth(state, change,
                   (ht_growth){new->trend, new->growth_bytes_per_tick, new->growth_first_tick,
                               new->growth_more_ticks, false},
                   unexplained_bytes > 0                                    ? unexplained_bytes
                   : state->has_sites && fabs(peak_bytes) < fabs(end_bytes) ? peak_bytes
                                                                            : end_bytes,
                   NULL);
}

static void confirm_group_growth(const judge *state, size_t number, ht_metric_change *change) {
    const ht_profile *new = state->profiles[HT_NEW];
    const ht_profile_site *leader = NULL;
    bool goes_by_clock = false;
    for (size_t index = 0; change->judgement == HT_REGRESSED && index < new->site_count; index++) {
        const ht_profile_site *site = &new->sites[index];
        if (state->match.group_of[HT_NEW][index] == number &&
            (!leader || site->growth_bytes_per_tick > leader->growth_bytes_per_tick)) {
            leader = site;
            goes_by_clock = state->match.goes_by_clock[HT_NEW][index];
        }
    }
    if (leader) {
        confirm_growth(
            state, change,
            (ht_growth){leader->trend, leader->growth_bytes_per_tick, leader->growth_first_tick,
                        leader->growth_more_ticks, false},
            rise_in(&state->match.groups[number], goes_by_clock ? HT_SITE_PEAK : HT_SITE_KEPT),
            leader);
    }
}

/* Names the sites behind a rise in the whole, though each may be within its own allowance. */
static void blame(const judge *state, ht_case_comparison *result, ht_site_figure figure) {
    const ht_metric *metric = metric_of(state, figure);
    const ht_site_group *groups = state->match.groups;
    const double least =
        (state->program[HT_NEW].of[figure] - state->program[HT_OLD].of[figure]) / 20;
    bool *is_named = ht_allocate(state->match.count, sizeof *is_named);
    char *list = NULL;
    for (size_t place = 0; place < MOST_BLAMED; place++) {
        size_t worst = SIZE_MAX;
        double most = least;
        for (size_t number = 0; number < state->match.count; number++) {
            if (!is_named[number] && rise_in(&groups[number], figure) > most) {
                worst = number;
                most = rise_in(&groups[number], figure);
            }
        }
        if (worst != SIZE_MAX) {
            char *name = ht_place_name(&site_for(state, worst, figure)->place);
            ht_append(&list, "%s%s, by %s", list ? "; " : "", name,
                      ht_metric_show(metric, most).text);
            is_named[worst] = true;
            free(name);
        }
    }
    if (list) {
        ht_texts_add(&result->findings, "%s rose most in %s", metric->name, list);
    }
    free(list);
    free(is_named);
}

/* A rule for the whole program lets each site move by as much as it lets the whole. */
static void set_site_tolerances(judge *state) {
    for (ht_site_figure figure = 0; figure < HT_SITE_FIGURE_COUNT; figure++) {
        const ht_rule *rule = ht_rule_for(state->rules, state->name, metric_of(state, figure));
        ht_tolerance *tolerance = &state->for_sites[figure];
        *tolerance =
            rule ? rule->tolerance
                 : ht_site_tolerance(figure, state->profiles[HT_OLD], &state->program[HT_OLD]);
        if (rule) {
            tolerance->absolute =
                fmax(tolerance->absolute, tolerance->relative * state->program[HT_OLD].of[figure]);
        }
    }
}

/* Only sums can lose a site: a peak is not the sum of the sites' peaks. */
static void leave_out_ignored_sites(judge *state, ht_site_figure figure) {
    const bool is_sum =
        figure <= HT_SITE_BYTES || figure == HT_SITE_GROWTH || figure >= HT_SITE_LOADING_CALLS;
    for (size_t number = 0; is_sum && number < state->match.count; number++) {
        if (!group_tolerance(state, number, figure).is_ignored) {
            continue;
        }
        for (size_t side = 0; side < 2; side++) {
            double *value = &state->program[side].of[figure];
            *value = fmax(*value - state->match.groups[number].sums[side].of[figure], 0);
        }
    }
}

static void judge_program(judge *state, ht_case_comparison *result) {
    for (ht_site_figure figure = 0; figure < HT_SITE_FIGURE_COUNT; figure++) {
        const ht_rule *rule = ht_rule_for(state->rules, state->name, metric_of(state, figure));
        const ht_tolerance tolerance =
            rule ? rule->tolerance : ht_program_tolerance(figure, state->profiles[HT_OLD]);
        if (tolerance.is_ignored ||
            isnan(state->program[HT_OLD].of[figure] + state->program[HT_NEW].of[figure])) {
            continue;
        }
        if (state->has_sites) {
            leave_out_ignored_sites(state, figure);
        }
        ht_metric_change change = change_between(state, state->program, figure, tolerance);
        if (change.judgement == HT_REGRESSED && figure == HT_SITE_PEAK &&
            state->profiles[HT_NEW]->has_frames) {
            change.tick = state->profiles[HT_NEW]->peak_tick;
        }
        if (figure == HT_SITE_GROWTH) {
            confirm_program_growth(state, &change);
        }
        ht_add_change(result, change);
        if (change.judgement == HT_REGRESSED && state->has_sites) {
            blame(state, result, figure);
        }
    }
}

static void describe_group(const ht_site_group *group, const ht_profile_site *site,
                           ht_case_comparison *result) {
    if (!group->site_counts[HT_OLD] || !group->site_counts[HT_NEW]) {
        ht_texts_add(&result->findings, "this site is %s",
                     group->site_counts[HT_NEW] ? "new" : "gone");
    }
    if (!site->is_own && *site->caller.function) {
        char *caller = ht_place_name(&site->caller);
        ht_texts_add(&result->findings, "it is reached from %s", caller);
        free(caller);
    }
}

/* Returns whether the group is new and within its allowances, and has been listed all the same. */
static bool judge_group(const judge *state, size_t number, bool may_list_new) {
    const ht_site_group *group = &state->match.groups[number];
    ht_case_comparison result = {.scenario_key = state->name};
    ht_site_figure gravest = HT_SITE_CALLS;
    for (ht_site_figure figure = 0; figure < HT_SITE_FIGURE_COUNT; figure++) {
        ht_metric_change change =
            change_between(state, group->sums, figure, group_tolerance(state, number, figure));
        if (change.judgement == HT_REGRESSED && figure == HT_SITE_SPIKE) {
            change.tick = site_for(state, number, figure)->rise_tick;
        }
        /* Where the end of play finds a site that comes and goes is chance, and its peak is judged.
         */
        if (change.judgement != HT_UNCHANGED && figure == HT_SITE_KEPT &&
            site_for(state, number, figure)->trend == HT_TREND_VARIES) {
            change.judgement = HT_UNCHANGED;
        }
        /* A driver holds a buffer for each frame in flight, and the clock decides how many are. */
        if (change.judgement != HT_UNCHANGED &&
            (figure == HT_SITE_PEAK || figure == HT_SITE_KEPT) &&
            ht_is_driver_module(site_for(state, number, figure)->place.module)) {
            change.judgement = HT_UNCHANGED;
        }
        if (figure == HT_SITE_GROWTH) {
            confirm_group_growth(state, number, &change);
        }
        if (change.judgement != HT_UNCHANGED) {
            gravest = change.judgement > result.judgement ? figure : gravest;
            ht_add_change(&result, change);
        }
    }
    const bool is_listed_new =
        may_list_new && !result.change_count && !group->site_counts[HT_OLD] &&
        rise_in(group, HT_SITE_CALLS) > state->program[HT_NEW].of[HT_SITE_CALLS] / 1000;
    if (is_listed_new) {
        ht_add_change(&result, change_between(state, group->sums, HT_SITE_CALLS,
                                              group_tolerance(state, number, HT_SITE_CALLS)));
        result.judgement = HT_ADDED;
    }
    if (result.change_count) {
        const ht_profile_site *site = site_for(state, number, gravest);
        char *name = ht_place_name(&site->place);
        ht_texts *names = &state->comparison->site_names;
        ht_texts_add(names, "%s", name);
        free(name);
        result.id = names->items[names->count - 1];
        describe_group(group, site, &result);
        *ht_add_case(state->comparison, state->name, result.id) = result;
    }
    return is_listed_new;
}

static void judge_sites(const judge *state) {
    size_t listed = 0;
    size_t moved = 0;
    for (size_t number = 0; number < state->match.count; number++) {
        listed += judge_group(state, number, listed < MOST_NEW_LISTED);
        moved += state->match.groups[number].has_moved;
    }
    if (moved) {
        ht_texts_add(&state->comparison->notes,
                     "Functions whose allocations only moved, as after a rename: %zu.", moved);
    }
}

static void note_idle_site_rules(const judge *state) {
    for (size_t index = 0; index < state->rules->count; index++) {
        const ht_rule *rule = &state->rules->items[index];
        bool is_used = !rule->is_for_sites;
        for (size_t side = 0; side < 2; side++) {
            const ht_profile *profile = state->profiles[side];
            for (size_t site = 0; !is_used && site < profile->site_count; site++) {
                is_used = ht_rule_covers_site(rule, &profile->sites[site].place);
            }
        }
        if (!is_used) {
            ht_note_idle_rule(state->comparison, rule);
        }
    }
}

void ht_compare_recordings(ht_comparison *comparison, const ht_recording_side sides[2],
                           const ht_rules *rules) {
    const ht_profile *old = &sides[HT_OLD].profile;
    const ht_profile *new = &sides[HT_NEW].profile;
    *comparison = (ht_comparison){.profiles = {old, new}};
    judge state = {.comparison = comparison,
                   .rules = rules,
                   .name = sides[HT_NEW].name,
                   .profiles = {old, new},
                   .has_sites = old->has_stacks && new->has_stacks};
    state.match = ht_match_sites(state.profiles);
    state.program[HT_OLD] = ht_figures_of_program(old, state.match.goes_by_clock[HT_OLD]);
    state.program[HT_NEW] = ht_figures_of_program(new, state.match.goes_by_clock[HT_NEW]);
    /* The peak may lie in the shutdown, which a run that was cut no longer has. */
    if (!sides[HT_OLD].is_cut && !sides[HT_NEW].is_cut) {
        state.program[HT_OLD].of[HT_SITE_PEAK] = (double)old->peak_bytes;
        state.program[HT_NEW].of[HT_SITE_PEAK] = (double)new->peak_bytes;
    }
    ht_case_comparison *program = ht_add_case(comparison, state.name, state.name);
    if (ht_check_recordings(comparison, sides, state.match.shared)) {
        set_site_tolerances(&state);
        judge_program(&state, program);
        if (state.has_sites) {
            judge_sites(&state);
        } else {
            ht_texts_add(&comparison->notes,
                         "A recording has no call stacks, so only the whole program is judged.");
        }
        note_idle_site_rules(&state);
    }
    if (comparison->obstacles.count && comparison->cases->judgement != HT_REGRESSED) {
        comparison->cases->judgement = HT_NOT_COMPARABLE;
    }
    ht_comparison_sum_up(comparison, rules);
    ht_site_match_free(&state.match);
}
