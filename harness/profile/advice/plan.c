/* The savings that were measured together, since they do not add up. */
#include "base/quantity.h"
#include "harness/judge/relation.h"
#include "harness/profile/advice/advice_parts.h"

#include <math.h>
#include <stdlib.h>

static bool is_saving(const ht_advice_item *item) {
    return !isnan(item->saves_share);
}

static bool is_part_of_another(const ht_profile *profile, const ht_advice *advice,
                               const ht_advice_item *item) {
    bool is_so = false;
    for (const ht_advice_item *other = advice->items; other < advice->items + advice->count;
         other++) {
        is_so |= other != item && item->site_count && other->site_count &&
                 profile->habits[other->habit].kind == HT_HABIT_SHARED_ARENA &&
                 ht_habit_has_site(&profile->habits[other->habit],
                                   profile->habits[item->habit].sites[0]);
    }
    return is_so;
}

/* The arenas and pools were tried on top of the malloc, so the two ratios multiply. Their errors
 * are independent. */
static ht_interval share_saved(const ht_advice_item *malloc_item, const ht_evidence *evidence) {
    const ht_case *chosen =
        malloc_item ? ht_case_labelled(evidence->program, malloc_item->backend) : NULL;
    const ht_interval ratio =
        chosen ? ht_relate(evidence->program, chosen, evidence->as_is, HT_BY_TIME).ratio
               : (ht_interval){1, 1, 1};
    ht_trial_facts trial = evidence->replay->recording.plan;
    trial.bare_frame_ns /= ratio.value;
    const ht_interval saving = ht_at_quoted_pace(evidence, trial).saving_ns;
    const double ns = evidence->period_ns;
    const double share = 1 - ratio.value + saving.value / ns;
    return (ht_interval){share,
                         share - hypot(ratio.high - ratio.value, (saving.value - saving.low) / ns),
                         share + hypot(ratio.value - ratio.low, (saving.high - saving.value) / ns)};
}

static void append_numbers(char **text, const size_t *places, size_t count) {
    for (size_t index = 0; index < count; index++) {
        ht_append(text, "%s%zu",
                  !index              ? ""
                  : index + 1 < count ? ", "
                                      : " and ",
                  places[index] + 1);
    }
}

static void describe_plan(const ht_evidence *evidence, const ht_advice_item *malloc_item,
                          ht_advice_plan *plan) {
    const ht_interval share = share_saved(malloc_item, evidence);
    plan->saves_share = share;
    plan->saves_ns_per_tick = round(share.value * evidence->period_ns);
    ht_append(&plan->text, "The plan: ");
    append_numbers(&plan->text, plan->pieces, plan->piece_count);
    ht_append(&plan->text, ", measured together, save %s a frame (%s, from %s to %s).",
              ht_show_ns(plan->saves_ns_per_tick).text, ht_show_rough_share(share.value).text,
              ht_show_rough_share(share.low).text, ht_show_rough_share(share.high).text);
    if (malloc_item && malloc_item->saves_share >= share.value - 0.01) {
        ht_append(&plan->text, " On %s the others add next to nothing.", malloc_item->backend);
    }
}

void ht_advise_on_plan(const ht_evidence *evidence, ht_advice *advice) {
    ht_advice_plan *plan = &advice->plan;
    const ht_advice_item *malloc_item = NULL;
    size_t *replayed = ht_allocate(advice->count, sizeof *replayed);
    size_t replayed_count = 0;
    size_t saving_count = 0;
    plan->pieces = ht_allocate(advice->count, sizeof *plan->pieces);
    plan->saves_share = (ht_interval){NAN, NAN, NAN};
    plan->saves_ns_per_tick = NAN;
    for (size_t index = 0; index < advice->count; index++) {
        const ht_advice_item *item = &advice->items[index];
        saving_count += is_saving(item);
        if (!is_saving(item) || is_part_of_another(&evidence->profile, advice, item)) {
            continue;
        }
        if (ht_text_equal(item->tried_in, "program")) {
            plan->pieces[plan->piece_count++] = index;
            malloc_item = item->site_count ? malloc_item : item;
        } else {
            replayed[replayed_count++] = index;
        }
    }
    if (plan->piece_count > 1 && !isnan(evidence->replay->recording.plan.saving_ns.low)) {
        describe_plan(evidence, malloc_item, plan);
    } else if (plan->piece_count == 1 && saving_count > 1) {
        const ht_advice_item *only = &advice->items[plan->pieces[0]];
        plan->saves_share =
            (ht_interval){only->saves_share, only->saves_ns_per_tick.low / evidence->period_ns,
                          only->saves_ns_per_tick.high / evidence->period_ns};
        plan->saves_ns_per_tick = only->saves_ns_per_tick.value;
        ht_append(&plan->text, "The plan: start with %zu, which saves %s.", plan->pieces[0] + 1,
                  ht_show_rough_share(only->saves_share).text);
    } else if (saving_count > 1) {
        ht_texts_add(&advice->notes,
                     "Each saving was measured by itself, and they need not add up.");
    }
    if (plan->text && replayed_count) {
        ht_append(&plan->text, " What ");
        append_numbers(&plan->text, replayed, replayed_count);
        ht_append(&plan->text, " would add to that is not known, since only a replay can try %s.",
                  replayed_count > 1 ? "them" : "it");
    }
    free(replayed);
}
