/* The advice on arenas, pools and reserving, from the trial or from a route in the replay. */
#include "base/quantity.h"
#include "harness/judge/relation.h"
#include "harness/profile/advice/advice_parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The least saving that is worth a change, as a share of the period. The recorder can make a frame
 * several times as long, and a replay is only the allocator's part of one. */
static const double least_shares[] = {
    [HT_OF_PROGRAM] = HT_LEAST_SAVED_SHARE, [HT_OF_RECORDING] = 0.002, [HT_OF_REPLAY] = 0.03};

#define MOST_OF_THE_GAIN (2.0 / 3)

enum { MOST_NAMED_SPLITS = 3, MOST_LISTED_TRIALS = 3 };
static const int NOTABLE_BYTES = 16 << 10;

typedef struct {
    const ht_habit *habit;
    const ht_route_facts *route; /* NULL if it was tried in the program */
    ht_interval saving;          /* in nanoseconds for each period */
    double cost_bytes;
    double placebo_ns;
} trial;

static const ht_case *case_of_route(const ht_scenario *replay, const char *name) {
    for (size_t index = 0; index < replay->case_count; index++) {
        const ht_texts *routes = &replay->cases[index].routes;
        if (routes->count == 1 && ht_text_equal(routes->items[0], name)) {
            return &replay->cases[index];
        }
    }
    return NULL;
}

static ht_interval measure_saving(const ht_evidence *evidence, const ht_case *routed) {
    const ht_interval ratio =
        ht_relate(evidence->replay, routed, evidence->plain, HT_BY_TIME).ratio;
    return (ht_interval){(1 - ratio.value) * evidence->replay_ns,
                         (1 - ratio.high) * evidence->replay_ns,
                         (1 - ratio.low) * evidence->replay_ns};
}

/* A peak that comes at another moment, as in loading, would hide the cost that the mean shows. */
static double measure_cost(const ht_case *plain, const ht_case *routed) {
    return fmax(routed->metrics.peak_rss_bytes - plain->metrics.peak_rss_bytes,
                routed->metrics.mean_rss_bytes - plain->metrics.mean_rss_bytes);
}

static char *name_change(const ht_profile *profile, const ht_habit *habit) {
    char *subject = ht_habit_subject(profile, habit);
    if (habit->kind == HT_HABIT_SHARED_ARENA && *habit->subsystem) {
        ht_append(&subject, ", all under %s", habit->subsystem);
    }
    char *name = ht_format("%s %s",
                           habit->kind == HT_HABIT_ARENA          ? "Frame arena for"
                           : habit->kind == HT_HABIT_SHARED_ARENA ? "One frame arena for"
                           : habit->kind == HT_HABIT_SHORT_LIVED  ? "Arena for"
                           : habit->kind == HT_HABIT_POOL         ? "Pool for"
                                                                  : "Reserve room in",
                           subject);
    free(subject);
    return name;
}

static void append_reason(char **text, const ht_profile *profile, const trial *tried) {
    const ht_habit *habit = tried->habit;
    const ht_str96 calls = ht_show_rate(profile, (double)habit->calls);
    const ht_str96 size = ht_show_bytes((double)habit->size);
    if (ht_is_arena_habit(habit)) {
        ht_append(text, ": %s, all dead by its end.", calls.text);
    } else if (habit->kind == HT_HABIT_SHORT_LIVED) {
        ht_append(text, ": %s, %sall soon freed.", calls.text, habit->survivors ? "nearly " : "");
    } else if (habit->kind == HT_HABIT_POOL) {
        ht_append(text, ": %s, of %s each, with up to %s alive.", calls.text, size.text,
                  ht_show_count((double)habit->live_objects).text);
    } else {
        const ht_str96 typical = ht_show_bytes((double)habit->typical_size);
        ht_append(text, ": its buffers grow step by step (%s), ",
                  ht_show_rate(profile, (double)habit->steps).text);
        if (!ht_text_equal(typical.text, size.text)) {
            ht_append(text, "typically to %s and at most ", typical.text);
        }
        ht_append(text, "to %s.", size.text);
    }
}

static void append_share(char **text, const ht_evidence *evidence, ht_interval saving) {
    static const char *const wholes[][2] = {
        [HT_OF_PROGRAM] = {" of the run", ""},
        [HT_OF_RECORDING] = {" of the recorded run", " of a recorded frame"},
        [HT_OF_REPLAY] = {" of the replay", " of the replay"}};
    ht_append(text, "%s%s", ht_show_rough_share(saving.value / evidence->period_ns).text,
              ht_has_uneven_frames(evidence)
                  ? " of the mean"
                  : wholes[evidence->basis][evidence->profile.has_frames]);
    if (!isnan(saving.low)) {
        ht_append(text, ", from %s to %s",
                  ht_show_rough_share(saving.low / evidence->period_ns).text,
                  ht_show_rough_share(saving.high / evidence->period_ns).text);
    }
}

static void append_effect(char **text, const ht_evidence *evidence, const trial *tried) {
    const ht_interval saving = tried->saving;
    ht_append(text, "%s%s (", ht_show_ns(fabs(saving.value)).text,
              evidence->profile.has_frames ? " a frame" : "");
    append_share(text, evidence,
                 saving.value < 0 ? (ht_interval){-saving.value, -saving.high, -saving.low}
                                  : saving);
    ht_append(text, ")");
}

static void name_splits(const ht_profile *profile, const ht_habit *habit, ht_texts *details) {
    size_t count = 0;
    for (size_t index = 0; ht_is_arena_habit(habit) && index < habit->site_count; index++) {
        const ht_profile_site *site = &profile->sites[habit->sites[index]];
        if (*site->frame_callers && ++count <= MOST_NAMED_SPLITS) {
            char *name = ht_place_name(&site->place);
            ht_texts_add(details,
                         "Use it in %s only for calls from %s. Other callers keep their objects.",
                         name, site->frame_callers);
            free(name);
        }
    }
    if (count > MOST_NAMED_SPLITS) {
        ht_texts_add(
            details,
            "%zu more of the sites suit it only for the frame_callers that profile.json names.",
            count - MOST_NAMED_SPLITS);
    }
}

static ht_advice_item *advise_change(const ht_evidence *evidence, const trial *tried,
                                     ht_advice *advice) {
    const ht_habit_kind kind = tried->habit->kind;
    const ht_interval saving = tried->saving;
    const double ticks = evidence->period_ticks;
    const double share = saving.value / evidence->period_ns;
    char *text = name_change(&evidence->profile, tried->habit);
    append_reason(&text, &evidence->profile, tried);
    ht_append(&text, " Saves ");
    append_effect(&text, evidence, tried);
    ht_append(&text, tried->route ? " in a replay" : " in the running program");
    if (tried->cost_bytes < NOTABLE_BYTES) {
        ht_append(&text, ", and costs no memory to speak of");
    } else if (!isnan(tried->cost_bytes)) {
        ht_append(&text, ", and costs %s%s", tried->route ? "" : "at most ",
                  ht_show_bytes(tried->cost_bytes).text);
    }
    ht_append(&text, ".");
    ht_advice_item *item = ht_advice_add(advice,
                                         kind == HT_HABIT_POOL      ? "pool"
                                         : kind == HT_HABIT_RESERVE ? "reserve"
                                                                    : "arena",
                                         text, share, &evidence->profile, tried->habit);
    ht_advice_set_saving(
        item, (ht_interval){saving.value / ticks, saving.low / ticks, saving.high / ticks}, share,
        evidence->basis, tried->cost_bytes);
    item->habit = (size_t)(tried->habit - evidence->profile.habits);
    ht_set_text(&item->tried_in, tried->route ? "replay" : "program");
    const ht_pairs *routes = &evidence->replay->habit_of_route;
    for (const ht_pair *route = routes->items; route < routes->items + routes->count; route++) {
        if (route->number == (double)item->habit) {
            ht_set_text(&item->route, route->key);
        }
    }
    name_splits(&evidence->profile, tried->habit, &item->details);
    if (kind != HT_HABIT_RESERVE && tried->route && tried->route->shared) {
        ht_texts_add(&item->details, "Several threads use it, so it was measured behind a lock.");
    }
    return item;
}

static double least_saving_ns(const ht_evidence *evidence) {
    return fmax(least_shares[evidence->basis] * evidence->period_ns,
                evidence->basis == HT_OF_RECORDING ? 0.01 * evidence->replay_ns : 0);
}

/* Only a folder of an earlier release has such a route. */
static double count_outliving(const trial *tried) {
    return tried->route && ht_is_arena_habit(tried->habit) ? fmax(tried->route->outliving, 0) : 0;
}

static bool is_worthwhile(const ht_evidence *evidence, const trial *tried) {
    const double least_ns = least_saving_ns(evidence);
    return tried->saving.value >= least_ns &&
           tried->saving.low > fmax(least_ns / 2, fabs(tried->placebo_ns)) &&
           count_outliving(tried) == 0;
}

static void list_as_tried(const ht_evidence *evidence, const trial *tried, ht_advice *advice) {
    const ht_interval saving = tried->saving;
    char *text = name_change(&evidence->profile, tried->habit);
    ht_append(&text, saving.value < 0 ? " loses " : " saves ");
    append_effect(&text, evidence, tried);
    if (count_outliving(tried) > 0) {
        ht_append(&text, ", but %s of its objects would outlive the frame",
                  ht_show_count(count_outliving(tried)).text);
    } else {
        ht_append(&text, "%s",
                  isnan(saving.low) ? ", over too few rounds to tell from noise"
                  : saving.high < 0 ? ""
                  : saving.low <= 0 ? ", which may be noise"
                  : saving.high < least_saving_ns(evidence) ? ", which is too little to matter"
                  : saving.low <= fabs(tried->placebo_ns)   ? ", but changing nothing gave as much"
                  : is_worthwhile(evidence, tried)
                      ? ", which is hardly more than its busiest part does"
                      : ", which may be too little to matter");
    }
    ht_texts_add(&advice->tried, "%s.", text);
    free(text);
}

static int compare_trials(const void *left, const void *right) {
    const double first = ((const trial *)left)->saving.value;
    const double second = ((const trial *)right)->saving.value;
    return (first < second) - (first > second);
}

/* The shared arena of the fewest sites that gives most of what the widest does, unless a single
 * function's does nearly as well. Either result may be NULL. */
static const trial *choose_shared(const ht_evidence *evidence, const trial *trials, size_t count,
                                  const trial **widest) {
    const trial *chosen = NULL;
    double single_ns = -INFINITY;
    *widest = NULL;
    for (const trial *tried = trials; tried < trials + count; tried++) {
        if (tried->habit->kind == HT_HABIT_ARENA && is_worthwhile(evidence, tried)) {
            single_ns = fmax(single_ns, tried->saving.value);
        } else if (tried->habit->kind == HT_HABIT_SHARED_ARENA &&
                   (!*widest || tried->habit->site_count > (*widest)->habit->site_count)) {
            *widest = tried;
        }
    }
    for (const trial *tried = trials; *widest && tried < trials + count; tried++) {
        if (tried->habit->kind == HT_HABIT_SHARED_ARENA && is_worthwhile(evidence, tried) &&
            tried->saving.value >= MOST_OF_THE_GAIN * (*widest)->saving.value &&
            tried->saving.value >= single_ns + least_saving_ns(evidence) &&
            (!chosen || tried->habit->site_count < chosen->habit->site_count)) {
            chosen = tried;
        }
    }
    return chosen;
}

static void tell_of_widest(const ht_evidence *evidence, const trial *widest, ht_advice_item *item) {
    char *effect = NULL;
    append_effect(&effect, evidence, widest);
    ht_texts_add(&item->details, "With all %zu sites whose objects die in their frame, it %s %s.",
                 widest->habit->site_count, widest->saving.value < 0 ? "loses" : "saves", effect);
    free(effect);
}

static void judge_trials(const ht_evidence *evidence, trial *trials, size_t count,
                         ht_advice *advice, bool *is_in_doubt) {
    size_t refused_count = 0;
    qsort(trials, count, sizeof *trials, compare_trials);
    const trial *widest = NULL;
    const trial *shared = choose_shared(evidence, trials, count, &widest);
    for (const trial *tried = trials; tried < trials + count; tried++) {
        const bool is_shared = tried->habit->kind == HT_HABIT_SHARED_ARENA;
        if (is_shared ? tried == shared : is_worthwhile(evidence, tried)) {
            ht_advice_item *item = advise_change(evidence, tried, advice);
            if (is_shared && widest && tried != widest) {
                tell_of_widest(evidence, widest, item);
            }
        } else if (!(shared &&
                     (is_shared || (tried->habit->kind == HT_HABIT_ARENA &&
                                    ht_habit_has_site(shared->habit, tried->habit->sites[0]))))) {
            *is_in_doubt |= !(tried->saving.high < 2 * least_saving_ns(evidence));
            if (++refused_count <= MOST_LISTED_TRIALS) {
                list_as_tried(evidence, tried, advice);
            }
        }
    }
    if (refused_count > MOST_LISTED_TRIALS) {
        ht_texts_add(&advice->tried, "%zu other change%s saved less.",
                     refused_count - MOST_LISTED_TRIALS,
                     refused_count - MOST_LISTED_TRIALS > 1 ? "s" : "");
    }
}

void ht_advise_on_changes(const ht_evidence *evidence, ht_advice *advice, bool *is_in_doubt) {
    const ht_profile *profile = &evidence->profile;
    const ht_scenario *replay = evidence->replay;
    const ht_recording_facts *recording = &replay->recording;
    trial *trials = ht_allocate(replay->route_count + recording->trial_count + 1, sizeof *trials);
    size_t count = 0;
    for (size_t index = 0; index < recording->trial_count; index++) {
        const ht_trial_facts live = ht_at_quoted_pace(evidence, recording->trials[index]);
        if (live.habit < profile->habit_count) {
            trials[count++] = (trial){&profile->habits[live.habit], NULL, live.saving_ns,
                                      live.cost_bytes, live.placebo_ns};
        }
    }
    for (size_t index = 0; evidence->plain && !*replay->no_verdict && index < replay->route_count;
         index++) {
        const ht_route_facts *route = &replay->routes[index];
        const char *name = route->name;
        const ht_case *routed = case_of_route(replay, name);
        const ht_pair *place = ht_pairs_find(&replay->habit_of_route, name);
        const double habit = place ? place->number : NAN;
        if (routed && !routed->is_ok) {
            ht_texts_add(&advice->tried, "The route %s could not be measured: %s.", name,
                         routed->reason);
            *is_in_doubt = true;
        } else if (routed && habit >= 0 && habit < (double)profile->habit_count) {
            trials[count++] =
                (trial){&profile->habits[(size_t)habit], route, measure_saving(evidence, routed),
                        measure_cost(evidence->plain, routed), 0};
        }
    }
    if (!replay->route_count && !count && profile->allocations) {
        ht_texts_add(&advice->notes, "No busy site of the program has a habit that an arena, a "
                                     "pool or reserving would mend.");
    }
    judge_trials(evidence, trials, count, advice, is_in_doubt);
    free(trials);
}
