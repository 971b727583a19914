#include "harness/plan/plan.h"

#include "harness/plan/sweep_axes.h"

#include <stdlib.h>

void ht_request_set(ht_request *request, const char *assignment, const char *flag,
                    const char *typed) {
    ht_texts_add(&request->assignments, "%s", assignment);
    ht_texts_add(&request->assignment_sources, "%s %.200s", flag, typed);
}

void ht_request_free(ht_request *request) {
    ht_texts_free(&request->scenarios);
    ht_texts_free(&request->backends);
    ht_texts_free(&request->variations);
    ht_texts_free(&request->assignments);
    ht_texts_free(&request->assignment_sources);
}

typedef struct {
    ht_plan *plan;
    const ht_request *request;
    const ht_texts *sources;
    /* The scenarios as written, which show where each override belongs. One that does not load
     * stays NULL and gets them all, since they may be what mends it. */
    ht_scenario_source **originals;
    size_t axis_count;
    ht_axis_plan axes[HT_AXES_MAX];
    ht_texts notes;
} planning;

/* An override goes to the scenarios that have its key. If none has, it goes to all, and fails. */
static bool applies(planning *state, size_t index, ht_override override) {
    const ht_scenario_source *own = state->originals[index];
    if (!own || ht_scenario_knows(own, override.assignment)) {
        return true;
    }
    for (size_t other = 0; other < state->sources->count; other++) {
        if (state->originals[other] &&
            ht_scenario_knows(state->originals[other], override.assignment)) {
            ht_texts_add(&state->notes, "%s does not apply to %s", override.source, own->name);
            return false;
        }
    }
    return true;
}

/* One point of one scenario: for each axis, the place of its value, or NOT_VARIED. */
#define NOT_VARIED SIZE_MAX

static ht_scenario_source *load_point(planning *state, size_t index, const size_t *places,
                                      ht_error *error) {
    const ht_request *request = state->request;
    ht_override *overrides =
        ht_allocate(request->assignments.count + HT_AXES_MAX, sizeof *overrides);
    size_t count = 0;
    for (size_t each = 0; each < request->assignments.count; each++) {
        const ht_override override = {request->assignments.items[each],
                                      request->assignment_sources.items[each]};
        if (applies(state, index, override)) {
            overrides[count++] = override;
        }
    }
    for (size_t axis = 0; axis < state->axis_count; axis++) {
        if (places[axis] != NOT_VARIED) {
            overrides[count++] = (ht_override){state->axes[axis].assignments.items[places[axis]],
                                               state->axes[axis].source};
        }
    }
    ht_scenario_source *scenario =
        ht_scenario_source_load(state->sources->items[index], overrides, count, error);
    free(overrides);
    return scenario;
}

static bool add_point(planning *state, size_t index, const size_t *places, ht_error *error) {
    ht_plan *plan = state->plan;
    ht_scenario_source *scenario = load_point(state, index, places, error);
    if (!scenario) {
        return false;
    }
    plan->scenarios =
        ht_reallocate(plan->scenarios, plan->scenario_count + 1, sizeof *plan->scenarios);
    ht_scenario_plan *planned = &plan->scenarios[plan->scenario_count++];
    *planned = (ht_scenario_plan){.key = ht_duplicate(scenario->name),
                                  .scenario = scenario,
                                  .allows_same_labels = state->request->allows_same_labels,
                                  .has_named_backends = state->request->backends.count > 0};
    if (!ht_choose_backends(planned, &state->request->backends, &state->notes, error)) {
        return false;
    }
    for (size_t axis = 0; axis < state->axis_count; axis++) {
        if (places[axis] != NOT_VARIED) {
            ht_axis_label_point(&state->axes[axis], places[axis], planned);
        }
    }
    for (const ht_scenario_plan *other = plan->scenarios; other < planned; other++) {
        if (ht_text_equal(other->key, planned->key)) {
            return HT_FAIL(error, "two scenarios are both called \"%s\"", planned->key);
        }
    }
    if (scenario->is_warmup_shortened) {
        ht_texts_add(&state->notes, "%s: the warm-up is cut to %zu ticks, to fit the shorter run",
                     scenario->name, scenario->warmup);
    }
    return true;
}

/* Adds every combination of the values that apply to the scenario, the last key changing fastest.
 */
static bool add_scenario(planning *state, size_t index, ht_error *error) {
    size_t places[HT_AXES_MAX] = {0};
    size_t point_count = 1;
    for (size_t axis = 0; axis < state->axis_count; axis++) {
        const ht_texts *assignments = &state->axes[axis].assignments;
        if (applies(state, index, (ht_override){assignments->items[0], state->axes[axis].source})) {
            point_count *= point_count <= HT_POINTS_MAX ? assignments->count : 1;
        } else {
            places[axis] = NOT_VARIED;
        }
    }
    bool is_valid =
        state->plan->scenario_count + point_count <= HT_POINTS_MAX ||
        HT_FAIL(error, "a run has at most %d scenarios or points of a sweep", HT_POINTS_MAX);
    for (size_t point = 0; is_valid && point < point_count; point++) {
        for (size_t axis = state->axis_count, rest = point; axis-- > 0;) {
            if (places[axis] != NOT_VARIED) {
                places[axis] = rest % state->axes[axis].assignments.count;
                rest /= state->axes[axis].assignments.count;
            }
        }
        is_valid = add_point(state, index, places, error);
    }
    return is_valid;
}

static bool read_axes(planning *state, ht_error *error) {
    const ht_texts *variations = &state->request->variations;
    if (variations->count > HT_AXES_MAX) {
        return HT_FAIL(error, "--vary takes at most %d keys", HT_AXES_MAX);
    }
    for (size_t index = 0; index < variations->count; index++) {
        ht_axis_plan *axis = &state->axes[state->axis_count++];
        if (!ht_axis_parse(axis, variations->items[index], error)) {
            return false;
        }
        for (const ht_axis_plan *other = state->axes; other < axis; other++) {
            if (ht_name_equal(other->key, axis->key)) {
                return HT_FAIL(error, "%s: that key is varied twice", axis->source);
            }
        }
    }
    return true;
}

bool ht_plan_make(ht_plan *plan, const ht_request *request, ht_error *error) {
    *plan = (ht_plan){0};
    ht_texts builtins = {0};
    ht_builtin_scenarios(&builtins);
    const ht_texts suite = {builtins.items, HT_DEFAULT_SUITE_SIZE};
    const ht_texts *sources = request->scenarios.count ? &request->scenarios : &suite;
    planning state = {.plan = plan,
                      .request = request,
                      .sources = sources,
                      .originals = ht_allocate(sources->count, sizeof(ht_scenario_source *))};
    for (size_t index = 0; sources->count > 1 && index < sources->count; index++) {
        state.originals[index] = ht_scenario_source_load(sources->items[index], NULL, 0, error);
    }
    bool is_valid = read_axes(&state, error);
    for (size_t index = 0; is_valid && index < sources->count; index++) {
        is_valid = add_scenario(&state, index, error);
    }
    for (size_t axis = 0; axis < state.axis_count; axis++) {
        if (is_valid) {
            plan->sweep = ht_reallocate(plan->sweep, axis + 1, sizeof *plan->sweep);
            plan->sweep[plan->swept_count++] =
                ht_axis_finish(&state.axes[axis], plan->scenarios, plan->scenario_count);
        }
        ht_axis_free(&state.axes[axis]);
    }
    for (size_t index = 0; index < state.notes.count; index++) {
        if (!ht_texts_contain(&plan->notes, state.notes.items[index])) {
            ht_texts_add(&plan->notes, "%s", state.notes.items[index]);
        }
    }
    for (size_t index = 0; index < sources->count; index++) {
        ht_scenario_source_free(state.originals[index]);
    }
    free(state.originals);
    ht_texts_free(&state.notes);
    ht_texts_free(&builtins);
    return is_valid;
}

void ht_plan_free(ht_plan *plan) {
    for (size_t index = 0; index < plan->scenario_count; index++) {
        ht_scenario_plan_free(&plan->scenarios[index]);
    }
    free(plan->scenarios);
    for (size_t index = 0; index < plan->swept_count; index++) {
        free(plan->sweep[index].key);
        free(plan->sweep[index].unit);
        ht_pairs_free(&plan->sweep[index].values);
    }
    free(plan->sweep);
    ht_texts_free(&plan->notes);
    *plan = (ht_plan){0};
}
