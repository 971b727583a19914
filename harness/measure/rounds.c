#include "harness/measure/rounds.h"

#include "allocators/internal/sizes.h"
#include "base/memory.h"
#include "base/os/clock.h"
#include "harness/judge/choice.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_MEMORY_PASSES = 3,
    RUN_EXTRA_SECONDS = 12,
    LEAST_EXTRA_SECONDS = 4,
    EXTRA_PASSES = 24
};

/* Of a replay's time. A change that saves less is not advised. */
#define CHANGE_MARGIN 0.01

static double metric_of(const json_t *passes, size_t pass, const char *name) {
    return ht_json_number(json_object_get(json_array_get(passes, pass), "metrics"), name);
}

/* Whether they spread over more than a third of the margin. */
static bool disagree(const json_t *passes, ht_criterion criterion) {
    const ht_criterion_info *info = &ht_criteria[criterion];
    double least = INFINITY;
    double most = 0;
    for (size_t pass = 0; pass < json_array_size(passes); pass++) {
        least = fmin(least, metric_of(passes, pass, info->metric));
        most = fmax(most, metric_of(passes, pass, info->metric));
    }
    return most - least > fmax(least * info->margin, info->least_margin) / 3;
}

bool ht_needs_memory_pass(const json_t *entry, const json_t *passes, size_t repeats) {
    const size_t count = json_array_size(passes);
    if (json_is_true(json_object_get(entry, "exact")) || count == HT_MOST_MEMORY_PASSES ||
        (repeats && count >= repeats)) {
        return count == 0;
    }
    return count < LEAST_MEMORY_PASSES || disagree(passes, HT_BY_PEAK_RSS) ||
           disagree(passes, HT_BY_MEAN_RSS);
}

uint64_t ht_default_extra_time(uint64_t pass_ns, size_t group_count) {
    const uint64_t seconds = ht_max(RUN_EXTRA_SECONDS / group_count, LEAST_EXTRA_SECONDS);
    return ht_max(seconds * HT_SECOND_NS, EXTRA_PASSES * pass_ns);
}

void ht_take_medians(json_t *entry, const json_t *passes, size_t most) {
    const size_t count = ht_min(json_array_size(passes), most);
    double *values = ht_allocate(count, sizeof *values);
    const char *name = NULL;
    json_t *first = NULL;
    json_object_foreach(json_object_get(json_array_get(passes, 0), "metrics"), name, first) {
        const ht_metric *metric = ht_metric_named(name);
        const double scale = metric && metric->unit == HT_OPTION_SHARE ? 1e6 : 1;
        bool is_known = true;
        for (size_t pass = 0; pass < count; pass++) {
            values[pass] = metric_of(passes, pass, name);
            is_known = is_known && !isnan(values[pass]);
        }
        ht_json_set_number(ht_json_object_at(entry, "metrics"), name,
                           is_known ? round(ht_median(values, count) * scale) / scale : NAN);
    }
    free(values);
}

size_t ht_count_shared_rounds(const json_t *cases) {
    size_t rounds = SIZE_MAX;
    for (size_t index = 0; index < json_array_size(cases); index++) {
        const json_t *entry = json_array_get(cases, index);
        if (ht_text_equal(ht_json_text(entry, "status"), "ok")) {
            rounds = ht_min(rounds, json_array_size(json_object_get(entry, "passes")));
        }
    }
    return rounds;
}

/* While any of the field is unsettled against its leader, that one races on, and so do all that
 * could still win. */
static void add_racers(ht_case_set *racers, const ht_case_set *field, const ht_case_set *leaders) {
    ht_case_set able = {.scenario = field->scenario};
    bool is_open = false;
    for (size_t index = 0; leaders->count && index < field->count; index++) {
        const ht_relation relation =
            ht_relate(field->scenario, field->cases[index], leaders->cases[0], HT_BY_TIME);
        const bool is_settled = ht_is_settled(relation.ratio, relation.margin);
        is_open = is_open || !is_settled;
        if (!is_settled || relation.standing != HT_WORSE) {
            ht_case_set_add(&able, field->cases[index]);
        }
    }
    for (size_t index = 0; is_open && index < able.count; index++) {
        ht_case_set_add(racers, leaders->cases[0]);
        ht_case_set_add(racers, able.cases[index]);
    }
    ht_case_set_free(&able);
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
    ht_selection_free(&choice);
    ht_case_set_free(&fastest);
    ht_case_set_free(&eligible);
    return racers;
}

static ht_case_set racers_against_first(const ht_scenario *scenario) {
    ht_case_set finished = ht_finished_cases(scenario);
    for (size_t index = 1; index < finished.count; index++) {
        if (!ht_is_settled(
                ht_relate(scenario, finished.cases[index], finished.cases[0], HT_BY_TIME).ratio,
                CHANGE_MARGIN)) {
            return finished;
        }
    }
    ht_case_set_free(&finished);
    return finished;
}

bool ht_drop_settled(json_t *scenario, json_t *cases, bool keeps_every_case, bool *is_racing,
                     size_t *racing_count, ht_error *error) {
    ht_scenario view = ht_scenario_view(json_deep_copy(scenario), json_array_size(cases));
    /* Instructions are counted after the rounds, so their limit cannot rule a case out yet. */
    json_object_del(json_object_get(view.json, "budget"), "instructions");
    const size_t shared_rounds = ht_count_shared_rounds(cases);
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < view.case_count; index++) {
        json_t *entry = json_array_get(cases, index);
        ht_take_medians(entry, json_object_get(entry, "passes"), shared_rounds);
        is_valid = ht_case_view(entry, &view.cases[index], error);
    }
    *racing_count = 0;
    if (is_valid) {
        ht_case_set racers = (keeps_every_case ? racers_against_first : racers_for_choice)(&view);
        for (size_t index = 0; index < view.case_count; index++) {
            is_racing[index] = is_racing[index] && ht_case_set_has(&racers, &view.cases[index]);
            *racing_count += is_racing[index];
        }
        ht_case_set_free(&racers);
    }
    ht_scenario_view_free(&view);
    json_decref(view.json);
    return is_valid;
}
