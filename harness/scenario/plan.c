#include "harness/scenario/plan.h"

#include "harness/scenario/lineup.h"

#include <stdlib.h>

void ht_request_set(ht_request *request, const char *assignment, const char *flag,
                    const char *typed) {
    ht_texts_add(&request->assignments, "%s", assignment);
    ht_texts_add(&request->assignment_sources, "%s %.200s", flag, typed);
}

void ht_request_free(ht_request *request) {
    ht_texts_free(&request->scenarios);
    ht_texts_free(&request->backends);
    ht_texts_free(&request->assignments);
    ht_texts_free(&request->assignment_sources);
}

/* The scenarios as written, which show where each override belongs. One that does not load stays
 * NULL and gets them all, since they may be what mends it. */
typedef struct {
    const ht_texts *sources;
    ht_scenario **scenarios;
} originals;

/* An override goes to the scenarios that have its key. If none has, it goes to all, and fails. */
static bool belongs(const originals *all, size_t index, const char *assignment) {
    if (!all->scenarios[index] || ht_scenario_knows(all->scenarios[index], assignment)) {
        return true;
    }
    for (size_t other = 0; other < all->sources->count; other++) {
        if (all->scenarios[other] && ht_scenario_knows(all->scenarios[other], assignment)) {
            return false;
        }
    }
    return true;
}

static bool add_lineup(ht_plan *plan, const ht_request *request, ht_scenario *scenario,
                       ht_texts *notes, ht_error *error) {
    plan->lineups = ht_reallocate(plan->lineups, plan->lineup_count + 1, sizeof *plan->lineups);
    ht_lineup *lineup = &plan->lineups[plan->lineup_count++];
    *lineup = (ht_lineup){
        .key = ht_duplicate(scenario->name), .params = json_object(), .scenario = scenario};
    for (const ht_lineup *other = plan->lineups; other < lineup; other++) {
        if (ht_text_equal(other->key, lineup->key)) {
            return HT_FAIL(error, "two scenarios are both called \"%s\"", lineup->key);
        }
    }
    if (scenario->is_warmup_shortened) {
        ht_texts_add(notes, "%s: the warm-up is cut to %zu ticks, to fit the shorter run",
                     scenario->name, scenario->warmup);
    }
    return ht_lineup_choose(lineup, request, notes, error);
}

static bool add_scenario(ht_plan *plan, const ht_request *request, const originals *all,
                         size_t index, ht_texts *notes, ht_error *error) {
    ht_override *overrides = ht_allocate(request->assignments.count, sizeof *overrides);
    size_t count = 0;
    for (size_t each = 0; each < request->assignments.count; each++) {
        const ht_override override = {request->assignments.items[each],
                                      request->assignment_sources.items[each]};
        if (belongs(all, index, override.assignment)) {
            overrides[count++] = override;
        } else {
            ht_texts_add(notes, "%s does not apply to %s", override.source,
                         all->scenarios[index]->name);
        }
    }
    ht_scenario *scenario = ht_scenario_load(all->sources->items[index], overrides, count, error);
    free(overrides);
    return scenario && add_lineup(plan, request, scenario, notes, error);
}

bool ht_plan_make(ht_plan *plan, const ht_request *request, ht_error *error) {
    *plan = (ht_plan){0};
    ht_texts builtins = {0};
    ht_builtin_scenarios(&builtins);
    const ht_texts suite = {builtins.items, HT_DEFAULT_SUITE_SIZE};
    originals all = {.sources = request->scenarios.count ? &request->scenarios : &suite};
    all.scenarios = ht_allocate(all.sources->count, sizeof(ht_scenario *));
    for (size_t index = 0; all.sources->count > 1 && index < all.sources->count; index++) {
        all.scenarios[index] = ht_scenario_load(all.sources->items[index], NULL, 0, error);
    }
    ht_texts notes = {0};
    bool is_valid = true;
    for (size_t index = 0; is_valid && index < all.sources->count; index++) {
        is_valid = add_scenario(plan, request, &all, index, &notes, error);
    }
    for (size_t index = 0; index < notes.count; index++) {
        if (!ht_texts_contain(&plan->notes, notes.items[index])) {
            ht_texts_add(&plan->notes, "%s", notes.items[index]);
        }
    }
    for (size_t index = 0; index < all.sources->count; index++) {
        ht_scenario_free(all.scenarios[index]);
    }
    free(all.scenarios);
    ht_texts_free(&notes);
    ht_texts_free(&builtins);
    return is_valid;
}

void ht_plan_free(ht_plan *plan) {
    for (size_t index = 0; index < plan->lineup_count; index++) {
        ht_lineup_free(&plan->lineups[index]);
    }
    free(plan->lineups);
    ht_texts_free(&plan->notes);
    *plan = (ht_plan){0};
}
