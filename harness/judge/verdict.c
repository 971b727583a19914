#include "harness/judge/verdict.h"

#include "base/quantity.h"
#include "harness/judge/budget.h"
#include "harness/run/case_spread.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ALTERNATIVES = 2 };

ht_str96 ht_show_criterion(const ht_scenario *scenario, const ht_case *measured,
                           ht_criterion criterion) {
    const double value = ht_criterion_value(scenario, measured, criterion);
    return ht_criteria[criterion].is_time ? ht_show_ns(value) : ht_show_bytes(value);
}

static ht_str96 show_percent(double share) {
    return ht_str96_format("%.*f%%", share < 0.0095, 100 * share);
}

ht_str96 ht_show_excess(const ht_scenario *scenario, const ht_case *more, const ht_case *less,
                        ht_criterion criterion) {
    const double above = ht_criterion_value(scenario, more, criterion);
    const double below = ht_criterion_value(scenario, less, criterion);
    const double ratio = above / below;
    if (ht_criteria[criterion].is_time) {
        return !isfinite(ratio) ? ht_str96_format("%.30s longer", ht_show_ns(above - below).text)
               : ratio >= 2     ? ht_str96_format("%.1f times as long", ratio)
                                : ht_str96_format("%.30s longer", show_percent(ratio - 1).text);
    }
    return ratio < 2
               ? ht_str96_format("%.30s (%.30s) more memory", ht_show_bytes(above - below).text,
                                 show_percent(ratio - 1).text)
               : ht_str96_format("%.30s more memory", ht_show_bytes(above - below).text);
}

typedef struct {
    const ht_scenario *scenario;
    const ht_case_set *eligible;
    const ht_selection *choice;
    const ht_case *first;
    ht_case_set named; /* so far, the first included */
    ht_texts *lines;
} wording;

static ht_standing standing_against_first(const wording *state, const ht_case *other,
                                          ht_criterion criterion) {
    return ht_relate(state->scenario, other, state->first, criterion).standing;
}

/* ---- The first sentence ---- */

/* From the strongest claim to none. */
typedef enum { LEADS, SHARES_LEAD, IS_UNBEATEN, IS_BEHIND } claim;

/* A backend that was told its peak is no rival, but it is put in `aside` if it would have been. */
static claim claim_of_first(const wording *state, ht_criterion criterion, ht_case_set *aside) {
    if (isnan(ht_criterion_value(state->scenario, state->first, criterion))) {
        return IS_BEHIND;
    }
    claim claims[2] = {LEADS, LEADS};
    ht_case_set ahead = {.scenario = state->scenario};
    for (size_t index = 0; index < state->eligible->count; index++) {
        const ht_case *other = state->eligible->cases[index];
        const ht_standing standing = standing_against_first(state, other, criterion);
        const claim left = other == state->first || standing == HT_WORSE ? LEADS
                           : standing == HT_LEVEL                        ? SHARES_LEAD
                           : standing == HT_UNDECIDED                    ? IS_UNBEATEN
                                                                         : IS_BEHIND;
        const bool is_aside = !ht_case_set_has(&state->choice->candidates, other);
        claims[is_aside] = left > claims[is_aside] ? left : claims[is_aside];
        if (is_aside && left != LEADS) {
            ht_case_set_add(&ahead, other);
        }
    }
    for (size_t index = 0; claims[0] != IS_BEHIND && claims[1] > claims[0] && index < ahead.count;
         index++) {
        ht_case_set_add(aside, ahead.cases[index]);
    }
    ht_case_set_free(&ahead);
    return claims[0];
}

/* A lesser figure in which it beats every rival; or NULL. */
static const char *lesser_lead(const wording *state) {
    static const char *const leads[] = {[HT_BY_MEAN_RSS] = "needs the least memory on average",
                                        [HT_BY_P99] = "has the shortest slow ticks",
                                        [HT_BY_WORST_TICK] = "has the shortest worst frame"};
    const ht_case_set *rivals = &state->choice->candidates;
    for (ht_criterion by = HT_BY_MEAN_RSS; by <= HT_BY_WORST_TICK; by++) {
        bool leads_all = true;
        for (size_t index = 0; index < rivals->count; index++) {
            const ht_case *other = rivals->cases[index];
            leads_all &=
                other == state->first || standing_against_first(state, other, by) == HT_WORSE;
        }
        if (leads_all) {
            return leads[by];
        }
    }
    return NULL;
}

static void append_reason(char **text, const wording *state) {
    static const char *const reasons[][4] = {
        {"it is the fastest and has the lowest peak",
         "it is the fastest, and its peak is as low as any",
         "it is the fastest, and no lower peak was shown", "it is the fastest"},
        {"it has the lowest peak, and is as fast as any", "no other is faster or has a lower peak",
         "it is as fast as any, and no lower peak was shown", "it is as fast as any"},
        {"it has the lowest peak, and no other was shown to be faster",
         "its peak is as low as any, and no other was shown to be faster",
         "no other was shown to be faster or smaller", "no other was shown to be faster"},
        {"it has the lowest peak", "its peak is as low as any", "no lower peak was shown",
         "no other is better in both time and memory"}};
    ht_case_set aside = {.scenario = state->scenario};
    const bool is_timed = ht_case_set_is_timed(state->eligible);
    const claim speed = is_timed ? claim_of_first(state, HT_BY_TIME, &aside) : IS_BEHIND;
    const claim size = claim_of_first(state, HT_BY_PEAK_RSS, &aside);
    if (aside.count) {
        ht_append_labels(text, &aside);
        ht_append(text, " aside, ");
    }
    const char *lead = speed != LEADS && size != LEADS ? lesser_lead(state) : NULL;
    ht_append(text, "%s%s%s%s", lead ? "it " : "", lead ? lead : "", lead ? "; " : "",
              reasons[speed][size]);
    if (!is_timed && ht_traits_of(state->scenario).has_times) {
        ht_append(text, ", and there are too few passes to choose on time");
    }
    ht_case_set_free(&aside);
}

/* What a backend was granted, which a real program may not be able to give it; or NULL. */
static const char *condition_of(const ht_case *measured) {
    return measured->needs_handles           ? "needs handles in place of pointers"
           : measured->is_sized_from_dry_run ? "must be told its peak in advance"
                                             : NULL;
}

static void add_choice(const wording *state) {
    const bool is_held = ht_has_budget(state->scenario);
    const bool is_alone = state->eligible->count == 1;
    char *text = ht_format("%s %s: ", is_held && !is_alone ? "Within the budget, choose" : "Choose",
                           state->first->label);
    if (is_alone) {
        ht_append(&text, "it alone %s", is_held ? "fits the budget" : "ran to the end");
    } else if (state->choice->candidates.count == 1) {
        ht_append(&text, "it alone needs no peak in advance");
    } else {
        append_reason(&text, state);
    }
    const char *condition = condition_of(state->first);
    ht_texts_add(state->lines, "%s%s%s.", text, condition ? ", but it " : "",
                 condition ? condition : "");
    free(text);
}

/* ---- The alternatives ---- */

static ht_str96 show_gain(const wording *state, const ht_case *other, ht_criterion criterion) {
    const double own = ht_criterion_value(state->scenario, other, criterion);
    const double first = ht_criterion_value(state->scenario, state->first, criterion);
    if (criterion == HT_BY_TIME) {
        return ht_str96_format("takes %.30s less time", show_percent(1 - own / first).text);
    }
    if (ht_criteria[criterion].is_time) {
        return ht_str96_format("cuts the %s from %.20s to %.20s",
                               criterion == HT_BY_P99 ? "p99 tick" : "worst frame",
                               ht_show_ns(first).text, ht_show_ns(own).text);
    }
    return ht_str96_format("needs %.20s (%.20s) less memory %s", ht_show_bytes(first - own).text,
                           show_percent(1 - own / first).text,
                           criterion == HT_BY_PEAK_RSS ? "at its peak" : "on average");
}

/* The price in time and peak, or failing that in a lesser figure. */
static void list_prices(const wording *state, const ht_case *other, ht_texts *prices) {
    static const char *const frames[][2] = {[HT_BY_TIME] = {"takes ", ""},
                                            [HT_BY_PEAK_RSS] = {"needs ", " at its peak"},
                                            [HT_BY_MEAN_RSS] = {"needs ", " on average"},
                                            [HT_BY_P99] = {"its p99 tick takes ", ""},
                                            [HT_BY_WORST_TICK] = {"its worst frame takes ", ""}};
    if (condition_of(other) && condition_of(other) != condition_of(state->first)) {
        ht_texts_add(prices, "%s", condition_of(other));
    }
    for (ht_criterion by = 0; by <= HT_BY_WORST_TICK && (by <= HT_BY_PEAK_RSS || !prices->count);
         by++) {
        const ht_relation relation = ht_relate(state->scenario, other, state->first, by);
        const bool is_likely = by <= HT_BY_PEAK_RSS && !isnan(relation.ratio.low) &&
                               relation.ratio.value > 1 + relation.margin;
        if (prices->count < 2 && (relation.standing == HT_WORSE || is_likely)) {
            const bool is_brief = prices->count && by == HT_BY_PEAK_RSS;
            const ht_str96 excess = is_brief
                                        ? show_percent(relation.ratio.value - 1)
                                        : ht_show_excess(state->scenario, other, state->first, by);
            ht_texts_add(prices, "%s%s%s%s", relation.standing == HT_WORSE ? "" : "likely ",
                         is_brief ? "peaks " : frames[by][0], excess.text,
                         is_brief ? " higher" : frames[by][1]);
        }
    }
}

static void offer(wording *state, const ht_case *other, const char *gain) {
    if (state->named.count > MOST_ALTERNATIVES || ht_case_set_has(&state->named, other)) {
        return;
    }
    ht_texts prices = {0};
    list_prices(state, other, &prices);
    char *price = ht_texts_join(&prices, " and ");
    ht_texts_add(state->lines, "%s %s%s%s.", other->label, gain, prices.count ? ", but " : "",
                 price);
    ht_case_set_add(&state->named, other);
    free(price);
    ht_texts_free(&prices);
}

/* By the first figure, from `from` on, in which it beats the first choice. */
static void offer_if_better(wording *state, const ht_case *other, ht_criterion from) {
    for (ht_criterion by = from; other && by <= HT_BY_WORST_TICK; by++) {
        if (standing_against_first(state, other, by) == HT_BETTER) {
            offer(state, other, show_gain(state, other, by).text);
        }
    }
}

static const ht_case *first_of(const ht_selection *choice, bool is_timed) {
    const ht_case_set *picked = &(is_timed ? &choice->for_speed : &choice->for_memory)->chosen;
    picked = picked->count || !is_timed ? picked : &choice->chosen;
    return picked->count ? picked->cases[0] : NULL;
}

static void offer_pointers(wording *state) {
    ht_case_set staying = {.scenario = state->scenario};
    for (size_t index = 0; state->first->needs_handles && index < state->eligible->count; index++) {
        if (!state->eligible->cases[index]->needs_handles) {
            ht_case_set_add(&staying, state->eligible->cases[index]);
        }
    }
    ht_selection second = ht_choose(&staying);
    const ht_case *other = first_of(&second, ht_case_set_is_timed(&staying));
    if (other) {
        offer(state, other, "lets the program keep its pointers");
    }
    ht_selection_free(&second);
    ht_case_set_free(&staying);
}

static void offer_close_rival(wording *state) {
    const ht_pick *pick = &state->choice->for_speed;
    const ht_case *rival = ht_case_set_best(&pick->open_in_time, &state->named, HT_BY_TIME);
    if (rival && ht_case_set_is_timed(state->eligible)) {
        const ht_interval ratio = ht_relate(state->scenario, rival, state->first, HT_BY_TIME).ratio;
        offer(state, rival,
              ht_str96_format("is too close to call, at %.2f to %.2f of its time", ratio.low,
                              ratio.high)
                  .text);
    }
    rival = ht_case_set_best(&pick->open_in_size, &state->named, HT_BY_PEAK_RSS);
    if (rival) {
        offer(state, rival, "is too close to call in peak memory");
    }
    if (pick->chosen.count > 1 && ht_case_set_is_timed(state->eligible)) {
        offer(state, pick->chosen.cases[1], "is level with it in time and peak memory");
    }
}

/* In the order in which they are likely to change a reader's mind. */
static void add_alternatives(wording *state) {
    const ht_selection *choice = state->choice;
    offer_pointers(state);
    offer_if_better(state, first_of(choice, false), HT_BY_PEAK_RSS);
    offer_if_better(state, choice->with_foresight, HT_BY_TIME);
    for (ht_criterion lesser = HT_BY_MEAN_RSS; lesser <= HT_BY_WORST_TICK; lesser++) {
        offer_if_better(state, choice->also[lesser], lesser);
    }
    offer_close_rival(state);
}

/* ---- The whole ---- */

static void describe_only_case(ht_texts *lines, const ht_scenario *scenario) {
    const ht_case *only = scenario->cases;
    const bool has_ticks = !isnan(ht_criterion_value(scenario, only, HT_BY_MEDIAN_TICK));
    const ht_criterion time = has_ticks ? HT_BY_MEDIAN_TICK : HT_BY_TIME;
    ht_texts_add(lines, "Only %s was measured%s: %sits RSS peaks at %s.", only->label,
                 ht_has_budget(scenario) ? ", and it fits the budget" : "",
                 isnan(ht_criterion_value(scenario, only, time))
                     ? ""
                     : ht_str96_format("%s takes %.30s, and ", has_ticks ? "its median tick" : "it",
                                       ht_show_criterion(scenario, only, time).text)
                           .text,
                 ht_show_criterion(scenario, only, HT_BY_PEAK_RSS).text);
}

static void add_advice(ht_texts *lines, const ht_case_set *eligible, const ht_selection *choice) {
    const ht_scenario *scenario = eligible->scenario;
    const ht_case *first = eligible->count == 1 ? eligible->cases[0]
                                                : first_of(choice, ht_case_set_is_timed(eligible));
    if (*scenario->no_verdict) {
        ht_texts_add(lines, "No verdict: %s.", scenario->no_verdict);
    } else if (!eligible->count) {
        ht_texts_add(lines, ht_first_ok(scenario) ? "No backend is known to fit the budget."
                                                  : "No backend ran to the end.");
    } else if (scenario->case_count == 1) {
        describe_only_case(lines, scenario);
    } else if (!first) {
        ht_texts_add(lines, "The run lacks the figures to choose by.");
    } else {
        wording state = {scenario, eligible, choice, first, {.scenario = scenario}, lines};
        ht_case_set_add(&state.named, first);
        add_choice(&state);
        add_alternatives(&state);
        ht_case_set_free(&state.named);
    }
}

void ht_add_verdict(ht_texts *lines, const ht_scenario *scenario) {
    ht_case_set eligible = ht_eligible_cases(scenario);
    ht_selection choice = ht_choose(&eligible);
    add_advice(lines, &eligible, &choice);
    ht_texts_add_all(lines, &scenario->caveats);
    ht_selection_free(&choice);
    ht_case_set_free(&eligible);
}

char *ht_verdict_text(const ht_scenario *scenario) {
    ht_texts lines = {0};
    ht_add_verdict(&lines, scenario);
    char *text = ht_texts_join(&lines, " ");
    ht_texts_free(&lines);
    return text;
}
