#include "base/statistics/quantile.h"
#include "harness/report/charts/chart_makers.h"
#include "harness/report/charts/scenario_chart.h"
#include "harness/report/description/line_styles.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

/* Of a long run, only the first passes are read: those that hold MOST_TICKS, or the fewest. */
enum { MOST_TICKS = 3000000, FEWEST_PASSES = 3 };
static const int STEPS_PER_NINE = 12;

/* From the median, in even steps, to where only the slowest of `ticks` is left. */
static ht_point *spread_percentiles(size_t ticks, size_t *count) {
    const double first = log10(2);
    const double last = fmax(log10((double)ticks), first);
    ht_point *points = ht_allocate((size_t)(last * STEPS_PER_NINE) + 3, sizeof *points);
    points[0].x = first;
    *count = 1;
    for (size_t step = (size_t)(first * STEPS_PER_NINE) + 1; points[*count - 1].x < last; step++) {
        points[(*count)++].x = fmin((double)step / STEPS_PER_NINE, last);
    }
    return points;
}

/* Writes the pass's time at each point to every `stride`th of `times`. Percentiles are by nearest
 * rank, as the metrics' are, and the last is the slowest tick. */
static void rank_pass(ht_series *pass, size_t warmup, const ht_point *points, size_t count,
                      double *times, size_t stride) {
    double *values = ht_series_column(pass, HT_TICK_NS);
    size_t known = 0;
    for (size_t tick = warmup + 1; tick < pass->length; tick++) {
        if (isfinite(values[tick])) {
            values[known++] = values[tick];
        }
    }
    size_t passed = 0;
    for (size_t index = 0; index < count; index++) {
        const size_t slower =
            index + 1 < count ? (size_t)((double)known * pow(10, -points[index].x) + 1e-6) : 0;
        const size_t rank = known ? known - 1 - slower : 0;
        times[index * stride] =
            known ? ht_select(values + passed, known - passed, rank - passed) : NAN;
        passed = rank;
    }
}

static bool add_case(ht_chart *chart, const ht_run *run, const ht_scenario *scenario,
                     const ht_case *measured, size_t passes, ht_error *error) {
    size_t count = 0;
    ht_point *points = spread_percentiles(
        ht_frames_end(scenario, measured->length) - scenario->warmup - 1, &count);
    double *times = ht_allocate(count * passes, sizeof *times);
    bool is_read = true;
    bool is_known = true;
    for (size_t pass = 0; is_read && pass < passes; pass++) {
        ht_series series;
        is_read = ht_case_read_pass(run, measured, pass, &series, error);
        if (is_read) {
            rank_pass(&series, scenario->warmup, points, count, times + pass, passes);
            is_known = is_known && isfinite(times[pass]);
            ht_series_free(&series);
        }
    }
    for (size_t index = 0; is_known && index < count; index++) {
        const double ns = ht_median(times + index * passes, passes);
        points[index] = (ht_point){points[index].x, ns, ns, ns, points[index].x};
    }
    free(times);
    ht_chart_add_curve(chart, HT_LINE, measured->label, ht_style_for(run, measured->label), points,
                       is_known ? count : 0);
    return is_read;
}

bool ht_tail_chart(const ht_run *run, const ht_scenario *scenario, ht_chart *chart,
                   ht_error *error) {
    *chart = ht_start_chart("The slowest ticks", scenario, NULL,
                            (ht_axis){"percentile of ticks", HT_NINES, false, 0},
                            (ht_axis){"tick time", HT_OPTION_TIME, true, 0});
    ht_texts_add(&chart->notes, "Lower is better. Each percentile is taken in each raw pass, and "
                                "the line is their median. Its end includes any stall of the "
                                "machine, so it can lie above the worst frame.");
    ht_note_shutdown(chart, scenario);
    const size_t affordable = MOST_TICKS / ht_last_tick(scenario);
    const size_t most_passes = affordable > FEWEST_PASSES ? affordable : FEWEST_PASSES;
    bool is_sampled = false;
    for (size_t index = 0; index < scenario->case_count; index++) {
        const ht_case *measured = &scenario->cases[index];
        const size_t passes =
            measured->summed_count < most_passes ? measured->summed_count : most_passes;
        is_sampled = is_sampled || passes < measured->summed_count;
        if (!measured->is_ok || !passes ||
            ht_frames_end(scenario, measured->length) <= scenario->warmup + 1) {
            ht_texts_add(&chart->notes, "Left out: %s (%s).", measured->label,
                         measured->is_ok ? "no times" : measured->status);
        } else if (!add_case(chart, run, scenario, measured, passes, error)) {
            return false;
        }
    }
    if (is_sampled) {
        ht_texts_add(&chart->notes, "From the first %zu passes.", most_passes);
    }
    ht_add_budgets(chart, scenario, HT_TICK_NS);
    return true;
}
