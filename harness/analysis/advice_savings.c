/* The advice that saves time. Each piece was measured: a route in the replay, or a malloc in the
 * program itself. */
#include "base/quantity.h"
#include "harness/analysis/advice_parts.h"
#include "harness/analysis/case_spread.h"
#include "harness/analysis/choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The least saving that is worth a change, as a share of the period. The recorder can make a frame
 * several times as long, and a replay is only the allocator's part of one. */
static const double least_shares[] = {
    [HT_OF_PROGRAM] = 0.01, [HT_OF_RECORDING] = 0.002, [HT_OF_REPLAY] = 0.03};

/* For a malloc that is advised for its memory alone. */
#define LEAST_MEMORY_SHARE 0.15
enum { LEAST_MEMORY_BYTES = 16 << 20, NOTABLE_BYTES = 16 << 10, MOST_NAMED_SURVIVORS = 3 };

/* ---- Routes ---- */

typedef struct {
    const ht_habit *habit;
    const json_t *route; /* as run.json describes it */
    ht_interval saving;  /* in nanoseconds for each period */
    double cost_bytes;
} trial;

static const ht_case *case_of_route(const ht_scenario_run *replay, const char *name) {
    for (size_t index = 0; index < replay->case_count; index++) {
        const json_t *routes = json_object_get(replay->cases[index].json, "routes");
        const char *first = json_string_value(json_array_get(routes, 0));
        if (json_array_size(routes) == 1 && first && ht_text_equal(first, name)) {
            return &replay->cases[index];
        }
    }
    return NULL;
}

/* The chance of error is split evenly among the routes. */
static ht_interval measure_saving(const ht_evidence *evidence, const ht_case *routed) {
    const double route_count = fmax((double)evidence->replay->case_count - 1, 1);
    double *savings = ht_allocate(routed->pass_count, sizeof *savings);
    size_t count = 0;
    const double *plain_ns = evidence->totals[evidence->plain - evidence->replay->cases];
    const double *routed_ns = evidence->totals[routed - evidence->replay->cases];
    for (size_t pass = 0; pass < routed->pass_count && pass < evidence->plain->pass_count; pass++) {
        savings[count] =
            (plain_ns[pass] - routed_ns[pass]) / evidence->timed_ticks * evidence->period_ticks;
        count += isfinite(savings[count]) != 0;
    }
    const ht_interval saving =
        ht_trimmed_mean(savings, count, 1 - (1 - HT_CONFIDENCE) / route_count);
    free(savings);
    return count < HT_LEAST_PASSES ? (ht_interval){saving.value, NAN, NAN} : saving;
}

/* A peak that comes at another moment, as in loading, would hide the cost that the mean shows. */
static double measure_cost(const ht_case *plain, const ht_case *routed) {
    return fmax(ht_case_metric(routed, "peak_rss_bytes") - ht_case_metric(plain, "peak_rss_bytes"),
                ht_case_metric(routed, "mean_rss_bytes") - ht_case_metric(plain, "mean_rss_bytes"));
}

static char *name_change(const ht_profile *profile, const ht_habit *habit) {
    char *subject = ht_habit_subject(profile, habit);
    char *name = ht_format("%s %s",
                           habit->kind == HT_HABIT_ARENA         ? "Frame arena for"
                           : habit->kind == HT_HABIT_SHORT_LIVED ? "Arena for"
                           : habit->kind == HT_HABIT_POOL        ? "Pool for"
                                                                 : "Reserve room in",
                           subject);
    free(subject);
    return name;
}

static void append_reason(char **text, const ht_profile *profile, const trial *tried) {
    const ht_habit *habit = tried->habit;
    const ht_str96 calls = ht_show_rate(profile, (double)habit->calls);
    const ht_str96 size = ht_show_bytes((double)habit->size);
    if (habit->kind == HT_HABIT_ARENA) {
        const bool all_die = !(ht_json_number(tried->route, "outliving") > 0);
        ht_append(text, ": %s, %sall dead by its end.", calls.text, all_die ? "" : "nearly ");
    } else if (habit->kind == HT_HABIT_SHORT_LIVED) {
        ht_append(text, ": %s, %sall soon freed.", calls.text, habit->survivors ? "nearly " : "");
    } else if (habit->kind == HT_HABIT_POOL) {
        ht_append(text, ": %s, of %s each, with up to %s alive.", calls.text, size.text,
                  ht_show_count((double)habit->live_objects).text);
    } else {
        ht_append(text, ": its buffers grow step by step (%s), typically to %s and at most to %s.",
                  ht_show_rate(profile, (double)habit->steps).text,
                  ht_show_bytes((double)habit->typical_size).text, size.text);
    }
}

static void append_share(char **text, const ht_evidence *evidence, ht_interval saving) {
    static const char *const wholes[][2] = {
        [HT_OF_PROGRAM] = {" of the run", ""},
        [HT_OF_RECORDING] = {" of the recorded run", " of a recorded frame"},
        [HT_OF_REPLAY] = {" of the replay", " of the replay"}};
    ht_append(text, "%s%s", ht_show_rough_share(saving.value / evidence->period_ns).text,
              wholes[evidence->basis][evidence->profile.has_frames]);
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

static void name_survivors(const trial *tried, ht_advice_item *item) {
    json_t *outliving = ht_json_array_at(item->json, "outliving");
    size_t index = 0;
    json_t *site = NULL;
    json_array_foreach(json_object_get(tried->route, "sites"), index, site) {
        const double count = ht_json_number(site, "outliving");
        if (count > 0) {
            json_array_append(outliving, site);
        }
        if (count > 0 && json_array_size(outliving) <= MOST_NAMED_SURVIVORS) {
            char *name =
                ht_place_name(&(ht_place){.function = (char *)ht_json_text(site, "function"),
                                          .file = basename(ht_json_text(site, "file")),
                                          .line = (uint64_t)fmax(ht_json_number(site, "line"), 0),
                                          .module = ""});
            ht_texts_add(&item->details,
                         "Take care: %s of the objects from %s would outlive the arena's frame, "
                         "and must stay with malloc.",
                         ht_show_count(count).text, name);
            free(name);
        }
    }
    if (json_array_size(outliving) > MOST_NAMED_SURVIVORS) {
        ht_texts_add(&item->details,
                     "So would objects from %zu more sites, which findings.json lists.",
                     json_array_size(outliving) - MOST_NAMED_SURVIVORS);
    }
}

static void set_saving(json_t *json, ht_interval ns_per_tick, double share, ht_share_basis basis,
                       double cost_bytes) {
    static const char *const bases[] = {"program", "recording", "replay"};
    ht_json_set_number(json, "saves_ns_per_tick", round(ns_per_tick.value));
    ht_json_set_number(json, "saves_ns_per_tick_low", round(ns_per_tick.low));
    ht_json_set_number(json, "saves_ns_per_tick_high", round(ns_per_tick.high));
    ht_json_set_number(json, "saves_share", round(share * 1e6) / 1e6);
    ht_json_set_text(json, "share_of", bases[basis]);
    ht_json_set_number(json, "costs_bytes", round(cost_bytes));
}

static void advise_route(const ht_evidence *evidence, const trial *tried, ht_advice *advice) {
    const ht_habit_kind kind = tried->habit->kind;
    const ht_interval saving = tried->saving;
    const double ticks = evidence->period_ticks;
    const double share = saving.value / evidence->period_ns;
    char *text = name_change(&evidence->profile, tried->habit);
    append_reason(&text, &evidence->profile, tried);
    ht_append(&text, " Saves ");
    append_effect(&text, evidence, tried);
    if (tried->cost_bytes < NOTABLE_BYTES) {
        ht_append(&text, ", costs no memory to speak of.");
    } else if (!isnan(tried->cost_bytes)) {
        ht_append(&text, ", costs %s.", ht_show_bytes(tried->cost_bytes).text);
    }
    ht_advice_item *item = ht_advice_add(advice,
                                         kind == HT_HABIT_POOL      ? "pool"
                                         : kind == HT_HABIT_RESERVE ? "reserve"
                                                                    : "arena",
                                         text, share, &evidence->profile, tried->habit);
    set_saving(item->json,
               (ht_interval){saving.value / ticks, saving.low / ticks, saving.high / ticks}, share,
               evidence->basis, tried->cost_bytes);
    ht_json_set_text(item->json, "route", ht_json_text(tried->route, "name"));
    if (kind == HT_HABIT_ARENA) {
        name_survivors(tried, item);
    }
    if (kind != HT_HABIT_RESERVE && json_is_true(json_object_get(tried->route, "shared"))) {
        ht_texts_add(&item->details, "Several threads use it, so it was measured behind a lock.");
    }
}

static void judge_route(const ht_evidence *evidence, const trial *tried, ht_advice *advice,
                        bool *is_in_doubt) {
    const ht_interval saving = tried->saving;
    const double least_ns =
        fmax(least_shares[evidence->basis] * evidence->period_ns,
             evidence->basis == HT_OF_RECORDING ? 0.01 * evidence->replay_ns : 0);
    if (saving.value >= least_ns && saving.low > least_ns / 2) {
        advise_route(evidence, tried, advice);
        return;
    }
    const bool is_clear = (saving.low > 0 && saving.value < least_ns) || saving.high < 0;
    char *text = name_change(&evidence->profile, tried->habit);
    ht_append(&text, saving.value < 0 ? " loses " : " saves ");
    append_effect(&text, evidence, tried);
    ht_texts_add(&advice->tried, "%s%s.", text,
                 isnan(saving.low)  ? ", over too few rounds to tell from noise"
                 : !is_clear        ? ", which may be noise"
                 : saving.value > 0 ? ", which is too little to matter"
                                    : "");
    *is_in_doubt |= !is_clear && !(saving.high < 2 * least_ns);
    free(text);
}

void ht_advise_on_routes(const ht_evidence *evidence, ht_advice *advice, bool *is_in_doubt) {
    const ht_profile *profile = &evidence->profile;
    const json_t *habits = json_object_get(evidence->replay->json, "habit_of_route");
    size_t index = 0;
    json_t *route = NULL;
    json_array_foreach(json_object_get(evidence->replay->json, "routes"), index, route) {
        const char *name = ht_json_text(route, "name");
        const ht_case *routed = case_of_route(evidence->replay, name);
        const double habit = ht_json_number(habits, name);
        if (!routed || !(habit >= 0 && habit < (double)profile->habit_count)) {
            continue;
        }
        if (routed->is_ok) {
            const trial tried = {&profile->habits[(size_t)habit], route,
                                 measure_saving(evidence, routed),
                                 measure_cost(evidence->plain, routed)};
            judge_route(evidence, &tried, advice, is_in_doubt);
        } else {
            ht_texts_add(&advice->tried, "The route %s could not be measured: %s.", name,
                         routed->reason);
            *is_in_doubt = true;
        }
    }
}

/* ---- Mallocs ---- */

static char *describe_malloc(const ht_case *measured, ht_interval time, double memory) {
    const bool is_faster = time.value <= 1;
    char *text =
        ht_format("%s, measured on the program itself: %s %s", measured->label,
                  ht_show_rough_share(fabs(1 - time.value)).text, is_faster ? "faster" : "slower");
    if (!isnan(time.low)) {
        ht_append(&text, " (from %s to %s)",
                  ht_show_rough_share(is_faster ? 1 - time.high : time.low - 1).text,
                  ht_show_rough_share(is_faster ? 1 - time.low : time.high - 1).text);
    }
    ht_append(&text, ", %.0f%% %s memory.", 100 * fabs(memory - 1), memory < 1 ? "less" : "more");
    return text;
}

static bool is_improvement(const ht_evidence *evidence, const ht_case *measured) {
    const ht_standing time =
        ht_relate(evidence->program, measured, evidence->as_is, HT_BY_TIME).standing;
    const ht_relation size =
        ht_relate(evidence->program, measured, evidence->as_is, HT_BY_PEAK_RSS);
    const double saved_share = 1 - size.ratio.value;
    return time == HT_BETTER ||
           (time == HT_LEVEL && size.standing == HT_BETTER && saved_share >= LEAST_MEMORY_SHARE &&
            saved_share * ht_case_metric(evidence->as_is, "peak_rss_bytes") >= LEAST_MEMORY_BYTES);
}

/* The one that the program's own verdict would choose, among those that beat its usual malloc. */
static const ht_case *choose_malloc(const ht_evidence *evidence) {
    ht_case_set eligible = ht_eligible_cases(evidence->program);
    ht_case_set better = {.scenario = evidence->program};
    for (size_t index = 0; index < eligible.count; index++) {
        if (is_improvement(evidence, eligible.cases[index])) {
            ht_case_set_add(&better, eligible.cases[index]);
        }
    }
    ht_selection selection = ht_choose(&better);
    const ht_case *chosen =
        selection.for_speed.chosen.count ? selection.for_speed.chosen.cases[0] : NULL;
    ht_selection_free(&selection);
    ht_case_set_free(&better);
    ht_case_set_free(&eligible);
    return chosen;
}

static void advise_malloc(const ht_evidence *evidence, const ht_case *chosen, char *text,
                          ht_interval time, ht_advice *advice) {
    const double tick_ns =
        evidence->basis == HT_OF_PROGRAM ? evidence->period_ns / evidence->period_ticks : NAN;
    ht_advice_item *item = ht_advice_add(advice, "malloc", text, 1 - time.value, NULL, NULL);
    set_saving(item->json,
               (ht_interval){(1 - time.value) * tick_ns, (1 - time.high) * tick_ns,
                             (1 - time.low) * tick_ns},
               1 - time.value, HT_OF_PROGRAM,
               ht_case_metric(chosen, "peak_rss_bytes") -
                   ht_case_metric(evidence->as_is, "peak_rss_bytes"));
    ht_json_set_text(item->json, "backend", chosen->label);
    size_t index = 0;
    json_t *caveat = NULL;
    json_array_foreach(json_object_get(evidence->program->json, "caveats"), index, caveat) {
        if (json_is_string(caveat)) {
            ht_texts_add(&item->details, "%s", json_string_value(caveat));
        }
    }
}

void ht_advise_on_mallocs(const ht_evidence *evidence, ht_advice *advice, bool *is_in_doubt) {
    const ht_scenario_run *program = evidence->program;
    const ht_case *chosen = choose_malloc(evidence);
    for (const ht_case *other = program->cases; other < program->cases + program->case_count;
         other++) {
        if (!other->is_ok) {
            ht_texts_add(&advice->tried, "The program did not run on %s: %s.", other->label,
                         other->reason);
        }
        if (!other->is_ok || other == evidence->as_is) {
            continue;
        }
        const ht_relation time = ht_relate(program, other, evidence->as_is, HT_BY_TIME);
        char *text =
            describe_malloc(other, time.ratio,
                            ht_relate(program, other, evidence->as_is, HT_BY_PEAK_RSS).ratio.value);
        if (other == chosen) {
            advise_malloc(evidence, chosen, text, time.ratio, advice);
            continue;
        }
        const bool is_open = time.standing == HT_UNDECIDED && !(time.ratio.low > 1);
        ht_texts_add(&advice->tried, "%s%s", text, is_open ? " Its speed is undecided." : "");
        *is_in_doubt |= is_open && !(time.ratio.low > 1 - time.margin);
        free(text);
    }
}
