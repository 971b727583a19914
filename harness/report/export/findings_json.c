#include "harness/report/export/findings_json.h"

#include "base/formats/json.h"
#include "harness/judge/budget.h"
#include "harness/judge/gaps.h"
#include "harness/judge/verdict.h"
#include "harness/profile/advice/advice.h"
#include "harness/profile/sites/profile_json.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

static json_t *labels_of(const ht_case_set *set) {
    json_t *labels = json_array();
    for (size_t index = 0; index < set->count; index++) {
        json_array_append_new(labels, ht_json_from_text(set->cases[index]->label));
    }
    return labels;
}

static json_t *leaders_of(const ht_case_set *set, ht_criterion criterion) {
    ht_case_set leaders = ht_case_set_leaders(set, criterion);
    json_t *labels = labels_of(&leaders);
    ht_case_set_free(&leaders);
    return labels;
}

static json_t *describe_time_ratios(const ht_scenario *scenario) {
    static const char *const standings[] = {
        [HT_UNDECIDED] = "undecided", [HT_LEVEL] = "level", [HT_WORSE] = "slower"};
    const ht_case *fastest = ht_best_case(scenario, HT_BY_TIME);
    json_t *ratios = json_object();
    for (size_t index = 0; fastest && index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        const ht_relation relation = ht_relate(scenario, measured, fastest, HT_BY_TIME);
        if (!isnan(relation.ratio.value)) {
            json_t *entry = ht_json_object_at(ratios, measured->label);
            ht_json_set_number(entry, "ratio", round(relation.ratio.value * 1e4) / 1e4);
            ht_json_set_number(entry, "low", round(relation.ratio.low * 1e4) / 1e4);
            ht_json_set_number(entry, "high", round(relation.ratio.high * 1e4) / 1e4);
            ht_json_set_text(entry, "standing",
                             measured == fastest ? "best" : standings[relation.standing]);
        }
    }
    return ratios;
}

static json_t *describe(const ht_scenario *scenario) {
    ht_case_set eligible = ht_eligible_cases(scenario);
    ht_selection choice = ht_choose(&eligible);
    const bool is_ranked = eligible.count == 1 || ht_case_set_is_timed(&eligible);
    char *verdict = ht_verdict_text(scenario);
    json_t *described = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:[]}", "choice", labels_of(&choice.chosen), "fastest",
        is_ranked ? leaders_of(&eligible, HT_BY_TIME) : json_array(), "smallest",
        leaders_of(&eligible, HT_BY_PEAK_RSS), "undecided", labels_of(&choice.undecided), "beaten",
        labels_of(&choice.beaten), "verdict", ht_json_from_text(verdict), "advice");
    json_object_set_new(described, "time_ratios", describe_time_ratios(scenario));
    ht_case_set with_handles = {.scenario = scenario};
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (scenario->cases[index].needs_handles) {
            ht_case_set_add(&with_handles, &scenario->cases[index]);
        }
    }
    json_object_set_new(described, "needs_handles", labels_of(&with_handles));
    ht_case_set_free(&with_handles);
    free(verdict);
    ht_selection_free(&choice);
    ht_case_set_free(&eligible);
    return described;
}

static void set_texts(json_t *described, const char *key, const ht_texts *texts) {
    json_t *array = json_array();
    for (size_t index = 0; index < texts->count; index++) {
        json_array_append_new(array, ht_json_from_text(texts->items[index]));
    }
    json_object_set_new(described, key, array);
}

/* A gate judges its budget, so with one, what only the advice could not tell is no gap. */
static bool add_advice(const ht_run *run, const ht_scenario *scenario, json_t *described,
                       ht_error *error) {
    ht_advice advice;
    const bool is_made = ht_advice_make(&advice, run, scenario, error);
    bool has_budget = false;
    for (size_t index = 0; index < run->scenario_count; index++) {
        has_budget |= ht_has_budget(&run->scenarios[index]);
    }
    for (size_t index = 0; index < advice.count; index++) {
        json_array_append_new(json_object_get(described, "advice"),
                              ht_json_from_struct(&advice.items[index], ht_advice_fields));
    }
    json_object_set_new(described, "plan",
                        advice.plan.text ? ht_json_from_struct(&advice.plan, ht_advice_plan_fields)
                                         : json_null());
    json_object_set_new(described, "advice_was_tried", json_boolean(advice.was_tried));
    json_object_set_new(described, "memory",
                        advice.ledger_line
                            ? json_pack("{s:o, s:o}", "peak",
                                        ht_json_from_struct(&advice.peak, ht_ledger_fields), "end",
                                        ht_json_from_struct(&advice.end, ht_ledger_fields))
                            : json_null());
    set_texts(described, "advice_notes", &advice.notes);
    if (!has_budget) {
        set_texts(described, "not_judged", &advice.gaps);
    }
    ht_advice_free(&advice);
    return is_made;
}

bool ht_findings_write(const ht_run *run, ht_error *error) {
    json_t *findings = json_object();
    bool is_made = true;
    for (size_t index = 0; is_made && index < run->scenario_count; index++) {
        const ht_scenario *scenario = &run->scenarios[index];
        json_t *described = describe(scenario);
        json_object_set_new(findings, scenario->key, described);
        ht_texts gaps = {0};
        ht_add_gaps(&gaps, run, scenario);
        set_texts(described, "not_judged", &gaps);
        ht_texts_free(&gaps);
        is_made = !ht_is_profiled(scenario) || add_advice(run, scenario, described, error);
    }
    char *path = is_made ? ht_run_path(run, "findings.json", error) : NULL;
    const bool is_written = path && ht_json_write(path, findings, error);
    free(path);
    json_decref(findings);
    return is_written;
}
