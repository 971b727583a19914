#include "harness/judge/contenders.h"

#include "harness/judge/budget.h"
#include "harness/judge/choice.h"
#include "harness/judge/pareto.h"
#include "harness/run/case_spread.h"

/* A short run leaves most pairs undecided, and a chart of them all would say nothing. */
enum { MOST_WITH_RIVALS = 3 };

const ht_case *ht_baseline_case(const ht_scenario *scenario) {
    const ht_case *plain = ht_case_labelled(scenario, "malloc");
    return plain || !scenario->case_count ? plain : scenario->cases;
}

static void add_label(ht_texts *labels, const ht_case *measured) {
    if (measured && !ht_texts_contain(labels, measured->label)) {
        ht_texts_add(labels, "%s", measured->label);
    }
}

static const ht_case *worst_offender(const ht_scenario *scenario) {
    const ht_case *worst = NULL;
    double most = 0;
    for (const ht_case *measured = scenario->cases;
         measured < scenario->cases + scenario->case_count; measured++) {
        for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
            const double times_over = ht_times_over(scenario, measured, metric);
            worst = times_over > most ? measured : worst;
            most = times_over > most ? times_over : most;
        }
    }
    return worst;
}

void ht_add_contenders(ht_texts *labels, const ht_scenario *scenario) {
    ht_case_set eligible = ht_eligible_cases(scenario);
    ht_selection choice = ht_choose(&eligible);
    for (size_t index = 0; index < choice.chosen.count; index++) {
        add_label(labels, choice.chosen.cases[index]);
    }
    for (size_t index = 0; index < choice.undecided.count && labels->count < MOST_WITH_RIVALS;
         index++) {
        const ht_case *rival = choice.undecided.cases[index];
        add_label(labels, ht_is_ranked(scenario, rival) ? rival : NULL);
    }
    add_label(labels, ht_baseline_case(scenario));
    add_label(labels, worst_offender(scenario));
    for (size_t index = 0; index < scenario->case_count; index++) {
        add_label(labels, scenario->cases[index].is_ok ? NULL : &scenario->cases[index]);
    }
    ht_selection_free(&choice);
    ht_case_set_free(&eligible);
}

void ht_add_runners_up(ht_texts *labels, const ht_scenario *scenario, size_t count) {
    ht_case_set finished = ht_finished_cases(scenario);
    ht_case_set taken = {.scenario = scenario};
    for (size_t turn = 0; turn < 2 * count && labels->count < count; turn++) {
        for (size_t index = 0; index < finished.count; index++) {
            if (ht_texts_contain(labels, finished.cases[index]->label)) {
                ht_case_set_add(&taken, finished.cases[index]);
            }
        }
        add_label(labels,
                  ht_case_set_best(&finished, &taken, turn % 2 ? HT_BY_PEAK_RSS : HT_BY_TIME));
    }
    for (size_t index = 0; index < scenario->case_count && labels->count < count; index++) {
        add_label(labels, &scenario->cases[index]);
    }
    ht_case_set_free(&taken);
    ht_case_set_free(&finished);
}

/* That of a limit which rules out a case that would have been chosen, or HT_TICK. */
static ht_column ruled_out_by(const ht_scenario *scenario) {
    ht_case_set finished = ht_finished_cases(scenario);
    ht_selection unlimited = ht_choose(&finished);
    ht_column column = HT_TICK;
    for (size_t index = 0; index < unlimited.chosen.count; index++) {
        for (const ht_metric *metric = ht_metrics; column == HT_TICK && metric->name; metric++) {
            if (ht_case_metric(unlimited.chosen.cases[index], metric) >
                ht_limit_of(scenario, metric)) {
                column = metric->kind == HT_OF_TIME        ? HT_TICK_NS
                         : metric->unit == HT_OPTION_SHARE ? metric->column
                                                           : HT_RSS_BYTES;
            }
        }
    }
    ht_selection_free(&unlimited);
    ht_case_set_free(&finished);
    return column;
}

/* That in which the choice beats a case that is as fast and as small, or HT_TICK. */
static ht_column tie_broken_by(const ht_scenario *scenario) {
    ht_case_set eligible = ht_eligible_cases(scenario);
    ht_selection choice = ht_choose(&eligible);
    ht_column column = HT_TICK;
    for (size_t index = 0; choice.chosen.count && index < choice.fastest.count; index++) {
        const ht_case *rival = choice.fastest.cases[index];
        if (!ht_case_set_has(&choice.smallest, rival) || ht_case_set_has(&choice.chosen, rival)) {
            continue;
        }
        for (ht_criterion by = HT_BY_MEAN_RSS; column == HT_TICK && by <= HT_BY_WORST_TICK; by++) {
            if (ht_relate(scenario, rival, choice.chosen.cases[0], by).standing == HT_WORSE) {
                column = ht_criteria[by].is_time ? HT_TICK_NS : HT_RSS_BYTES;
            }
        }
    }
    ht_selection_free(&choice);
    ht_case_set_free(&eligible);
    return column;
}

ht_column ht_deciding_column(const ht_scenario *scenario) {
    size_t placed_count = 0;
    for (size_t index = 0; index < scenario->case_count; index++) {
        placed_count += ht_has_tradeoff(&scenario->cases[index]);
    }
    const ht_column limited = ruled_out_by(scenario);
    return limited != HT_TICK ? limited : placed_count < 2 ? HT_RSS_BYTES : tie_broken_by(scenario);
}
