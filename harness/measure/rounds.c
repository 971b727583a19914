#include "harness/measure/rounds.h"

#include "allocators/internal/sizes.h"
#include "base/memory.h"
#include "base/os/clock.h"
#include "harness/judge/choice.h"
#include "harness/run/reduce.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONE_EXTRA_SECONDS = 12, /* for a run of one scenario; one of several is an overview */
    OVERVIEW_EXTRA_SECONDS = 2,
    EXTRA_PASSES = 24,
    HOPELESS_RATIO = 2 /* a case that is surely this much slower is worth no narrower interval */
};

/* Whether its memory passes spread over more than this part of the margin. */
static bool disagree(const ht_case *measured, ht_criterion criterion, double part) {
    const ht_criterion_info *info = &ht_criteria[criterion];
    double least = INFINITY;
    double most = 0;
    for (size_t pass = 0; pass < measured->memory_pass_count; pass++) {
        least = fmin(least, measured->memory_passes[pass].metrics.at[info->metric->place]);
        most = fmax(most, measured->memory_passes[pass].metrics.at[info->metric->place]);
    }
    return most - least > fmax(least * info->margin, info->least_margin) * part;
}

bool ht_needs_memory_pass(const ht_case *measured, size_t repeats) {
    const size_t count = measured->memory_pass_count;
    if (measured->is_exact || count == HT_MOST_MEMORY_PASSES || (repeats && count >= repeats)) {
        return count == 0;
    }
    /* Two that are the same to the byte are the median of three, whatever the third would be. */
    const double part = count > 2 ? 1.0 / 3 : 0;
    return count < (repeats ? 3U : 2U) || disagree(measured, HT_BY_PEAK_RSS, part) ||
           disagree(measured, HT_BY_MEAN_RSS, part);
}

uint64_t ht_default_extra_time(uint64_t pass_ns, size_t group_count) {
    const uint64_t seconds = group_count > 1 ? OVERVIEW_EXTRA_SECONDS : LONE_EXTRA_SECONDS;
    return ht_max(seconds * HT_SECOND_NS, EXTRA_PASSES * pass_ns);
}

static void take_medians(ht_case *measured, size_t count, unsigned kinds) {
    double *values = ht_allocate(count, sizeof *values);
    for (const ht_metric *metric = ht_metrics; count && metric->name; metric++) {
        const double scale = metric->unit == HT_OPTION_SHARE ? 1e6 : 1;
        bool is_known = true;
        if (!(kinds >> metric->kind & 1)) {
            continue;
        }
        for (size_t pass = 0; pass < count; pass++) {
            values[pass] = metric->kind == HT_OF_TIME
                               ? measured->passes[pass].metrics.at[metric->place]
                               : measured->memory_passes[pass].metrics.at[metric->place];
            is_known = is_known && !isnan(values[pass]);
        }
        measured->metrics.at[metric->place] =
            is_known ? round(ht_median(values, count) * scale) / scale : NAN;
    }
    free(values);
}

void ht_take_median_times(ht_case *measured, size_t most) {
    measured->summed_count = ht_min(measured->pass_count, most);
    take_medians(measured, measured->summed_count, HT_TIME_KINDS);
}

void ht_take_median_sizes(ht_case *measured) {
    take_medians(measured, measured->memory_pass_count, HT_MEMORY_KINDS);
}

size_t ht_count_summed_rounds(const ht_scenario *scenario) {
    size_t rounds = SIZE_MAX;
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (scenario->cases[index].is_ok) {
            rounds = ht_min(rounds, scenario->cases[index].pass_count);
        }
    }
    return ht_max(rounds, HT_USUAL_ROUNDS);
}

static bool is_settled(ht_relation time, double margin) {
    return ht_is_settled(time.ratio, margin) || time.ratio.low > HOPELESS_RATIO;
}

/* While any of the field is unsettled against its leader, that one races on, and so do all that
 * could still win. */
static void add_racers(ht_case_set *racers, const ht_case_set *field, const ht_case_set *leaders) {
    ht_case_set able = {.scenario = field->scenario};
    bool is_open = false;
    for (size_t index = 0; leaders->count && index < field->count; index++) {
        const ht_relation relation =
            ht_relate(field->scenario, field->cases[index], leaders->cases[0], HT_BY_TIME);
        is_open = is_open || !is_settled(relation, relation.margin);
        if (!is_settled(relation, relation.margin) || relation.standing != HT_WORSE) {
            ht_case_set_add(&able, field->cases[index]);
        }
    }
    for (size_t index = 0; is_open && index < able.count; index++) {
        ht_case_set_add(racers, leaders->cases[0]);
        ht_case_set_add(racers, able.cases[index]);
    }
    ht_case_set_free(&able);
}

/* Among a few passes, one that was disturbed can be told only if most of them were not. */
static bool has_steady_passes(const ht_case *measured) {
    double times[HT_USUAL_ROUNDS];
    for (size_t pass = 0; pass < measured->pass_count; pass++) {
        times[pass] = ht_judged_time(&measured->passes[pass], HT_METRIC(total_ns)).ns;
    }
    return ht_median(times, measured->pass_count) <=
           ht_quantile(times, measured->pass_count, 0) * (1 + ht_criteria[HT_BY_TIME].margin);
}

static bool has_time_budget(const ht_scenario *scenario) {
    bool has_one = false;
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        has_one |= HT_TIME_KINDS >> metric->kind & 1 && !isnan(scenario->budget.at[metric->place]);
    }
    return has_one;
}

static bool is_hopeless(const ht_scenario *scenario, const ht_case *measured) {
    return ht_relate(scenario, measured, ht_best_case(scenario, HT_BY_TIME), HT_BY_TIME)
               .ratio.value >= HOPELESS_RATIO;
}

/* Where there is a choice, the rounds that follow may find the machine noisier, which widens every
 * interval. So only a hopeless case leaves early, and not if the user or the verdict names it.
 * `chosen` is NULL where there is no choice. */
static void add_usual_rounds(ht_case_set *racers, const ht_case_set *chosen) {
    const ht_scenario *scenario = racers->scenario;
    for (const ht_case *measured = scenario->cases;
         measured < scenario->cases + scenario->case_count; measured++) {
        if (measured->is_ok && measured->pass_count < HT_USUAL_ROUNDS &&
            (has_time_budget(scenario) || !has_steady_passes(measured) ||
             (chosen && (measured->was_asked_for || ht_case_set_has(chosen, measured) ||
                         !is_hopeless(scenario, measured))))) {
            ht_case_set_add(racers, measured);
        }
    }
}

static ht_case_set racers_for_choice(const ht_scenario *scenario) {
    ht_case_set racers = {.scenario = scenario};
    ht_case_set eligible = ht_eligible_cases(scenario);
    ht_case_set fastest = ht_case_set_leaders(&eligible, HT_BY_TIME);
    ht_selection choice = ht_choose(&eligible);
    add_racers(&racers, &eligible, &fastest);
    add_racers(&racers, &choice.fastest, &choice.fastest);
    add_racers(&racers, &choice.for_speed.open_in_time, &choice.for_speed.chosen);
    add_racers(&racers, &choice.for_memory.open_in_time, &choice.for_memory.chosen);
    add_usual_rounds(&racers, &choice.chosen);
    ht_selection_free(&choice);
    ht_case_set_free(&fastest);
    ht_case_set_free(&eligible);
    return racers;
}

static ht_case_set racers_against_first(const ht_scenario *scenario, bool are_routes) {
    ht_case_set racers = {.scenario = scenario};
    ht_case_set finished = ht_finished_cases(scenario);
    for (size_t index = 1; index < finished.count; index++) {
        const ht_relation relation =
            ht_relate(scenario, finished.cases[index], finished.cases[0], HT_BY_TIME);
        if (!is_settled(relation, are_routes ? HT_LEAST_SAVED_SHARE : relation.margin)) {
            ht_case_set_add(&racers, finished.cases[index]);
        }
    }
    add_usual_rounds(&racers, NULL);
    for (size_t index = 0; racers.count && index < (are_routes ? finished.count : 1); index++) {
        ht_case_set_add(&racers, finished.cases[index]);
    }
    ht_case_set_free(&finished);
    return racers;
}

static double calmest_share(const ht_case *measured) {
    double least = 1;
    for (size_t pass = 0; pass < measured->pass_count; pass++) {
        least =
            fmin(least, ht_judged_time(&measured->passes[pass], HT_METRIC(total_ns)).crowded_share);
    }
    return least;
}

/* Later rounds may find the core calm, and the times then describe that state. One that has met
 * only a crowded core would be left with a guess, so it stays for as long as others race. */
static void keep_crowded(ht_case_set *racers) {
    const ht_scenario *scenario = racers->scenario;
    for (size_t index = 0; racers->count && index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        if (measured->is_ok && calmest_share(measured) > 0.5 && !is_hopeless(scenario, measured)) {
            ht_case_set_add(racers, measured);
        }
    }
}

size_t ht_drop_settled(const ht_scenario *scenario, ht_race race, bool *is_racing) {
    ht_scenario view = ht_scenario_view(scenario, scenario->case_count);
    /* Instructions are counted after the rounds, so their limit cannot rule a case out yet. */
    view.budget.instructions = NAN;
    for (size_t index = 0; index < view.case_count; index++) {
        view.cases[index] = scenario->cases[index];
        ht_take_median_times(&view.cases[index], ht_count_summed_rounds(scenario));
    }
    ht_case_set racers = race == HT_RACE_FOR_CHOICE
                             ? racers_for_choice(&view)
                             : racers_against_first(&view, race == HT_RACE_OF_ROUTES);
    keep_crowded(&racers);
    size_t racing_count = 0;
    for (size_t index = 0; index < view.case_count; index++) {
        is_racing[index] = is_racing[index] && ht_case_set_has(&racers, &view.cases[index]);
        racing_count += is_racing[index];
    }
    ht_case_set_free(&racers);
    ht_scenario_view_free(&view);
    return racing_count;
}
