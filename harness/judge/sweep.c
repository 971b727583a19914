#include "harness/judge/sweep.h"

#include "base/memory.h"
#include "harness/judge/budget.h"
#include "harness/judge/choice.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CELLS = 100000 };

const ht_sweep_measure ht_sweep_measures[HT_SWEEP_MEASURE_COUNT] = {
    {HT_BY_TIME, "time", "Time in all ticks", "Fastest over whole ticks"},
    {HT_BY_ALLOCATOR_TIME, "alloc", "Allocator time", "Fastest in allocator time"},
    {HT_BY_PEAK_RSS, "rss", "Peak RSS", "Smallest in peak RSS"},
    {HT_BY_MEAN_RSS, "mean-rss", "Mean RSS", "Smallest in mean RSS"},
};

static ht_sweep_axis view_axis(const ht_swept_key *swept) {
    static const char *const units[] = {"", "count", "bytes", "time", "share"};
    ht_sweep_axis axis = {swept->key, HT_OPTION_TEXT, swept->values.count, swept->values.items};
    for (uint32_t unit = HT_OPTION_COUNT; unit < HT_LENGTH(units); unit++) {
        axis.unit = ht_text_equal(units[unit], swept->unit) ? unit : axis.unit;
    }
    return axis;
}

/* Takes the axes that this point has values for. */
static bool start_sweep(const ht_run *run, const ht_scenario *point, ht_sweep *sweep) {
    size_t found = 0;
    *sweep = (ht_sweep){.name = point->name, .axes[1].count = 1};
    for (size_t index = 0; index < run->swept_count; index++) {
        const ht_sweep_axis axis = view_axis(&run->sweep[index]);
        if (ht_pairs_find(&point->params, axis.key) && found++ < 2) {
            sweep->axes[found - 1] = axis;
        }
    }
    const size_t cells = sweep->axes[0].count * sweep->axes[1].count;
    if (found > 2 || cells == 0 || cells > MOST_CELLS) {
        return false;
    }
    sweep->points = ht_allocate(cells, sizeof(ht_scenario *));
    return true;
}

static size_t place_on(const ht_sweep_axis *axis, const ht_scenario *point) {
    size_t index = 0;
    while (axis->key && index < axis->count &&
           !ht_have_same_value(&axis->values[index], ht_pairs_find(&point->params, axis->key))) {
        index++;
    }
    return index;
}

ht_sweep *ht_sweeps_of(const ht_run *run, size_t *count) {
    ht_sweep *sweeps = ht_allocate(run->scenario_count, sizeof *sweeps);
    const bool is_shard = run->plan.shard != 0;
    *count = 0;
    for (size_t index = 0; !is_shard && index < run->scenario_count; index++) {
        const ht_scenario *point = &run->scenarios[index];
        ht_sweep *sweep = sweeps;
        while (sweep < sweeps + *count && !ht_text_equal(sweep->name, point->name)) {
            sweep++;
        }
        if (sweep == sweeps + *count && !start_sweep(run, point, sweep)) {
            continue;
        }
        *count += sweep == sweeps + *count;
        const size_t column = place_on(&sweep->axes[0], point);
        const size_t row = place_on(&sweep->axes[1], point);
        if (column < sweep->axes[0].count && row < sweep->axes[1].count) {
            sweep->points[column + row * sweep->axes[0].count] = point;
        }
    }
    return sweeps;
}

void ht_sweeps_free(ht_sweep *sweeps, size_t count) {
    for (size_t index = 0; index < count; index++) {
        free(sweeps[index].points);
    }
    free(sweeps);
}

const char *ht_sweep_label(const ht_sweep_axis *axis, size_t index) {
    return axis->values[index].key;
}

const ht_case *ht_leader(const ht_scenario *point, ht_criterion criterion) {
    if (!point) {
        return NULL;
    }
    ht_case_set eligible = ht_eligible_cases(point);
    const ht_case *best = ht_case_set_best(&eligible, &(ht_case_set){0}, criterion);
    ht_case_set_free(&eligible);
    return best;
}

ht_standing ht_standing_at(const ht_scenario *point, const ht_case *measured,
                           ht_criterion criterion) {
    const ht_case *best = ht_leader(point, criterion);
    if (!best || measured == best) {
        return best ? HT_BETTER : HT_WORSE;
    }
    const ht_fit fit = ht_budget_fit(point, measured);
    if (fit != HT_FITS && fit != HT_NO_BUDGET) {
        return HT_WORSE;
    }
    const ht_relation relation = ht_relate(point, measured, best, criterion);
    return isnan(relation.ratio.low) ? HT_WORSE : relation.standing;
}

static bool label_leads(const ht_scenario *point, const char *label, ht_criterion criterion) {
    const ht_case *measured = ht_case_labelled(point, label);
    return measured && ht_standing_at(point, measured, criterion) != HT_WORSE;
}

size_t ht_sweep_stretch(const ht_sweep *sweep, size_t row, size_t start, ht_criterion criterion,
                        char *names, size_t capacity) {
    const size_t count = sweep->axes[0].count;
    const ht_scenario *const *points = sweep->points + row * count;
    size_t furthest = start + 1;
    names[0] = '\0';
    for (size_t index = 0; points[start] && index < points[start]->case_count; index++) {
        const char *label = points[start]->cases[index].label;
        size_t end = start;
        while (end < count && label_leads(points[end], label, criterion)) {
            end++;
        }
        if (end > furthest) {
            furthest = end;
            names[0] = '\0';
        }
        if (end == furthest) {
            ht_text_append(names, capacity, "%s%s", *names ? " and " : "", label);
        }
    }
    return furthest;
}
