#include "harness/judge/worst_frame.h"

#include "harness/run/reduce.h"
#include "harness/run/store/folder.h"

#include <math.h>

/* Returns 0 if no tick has a time. */
static size_t slowest_tick(const ht_series *series, size_t first) {
    size_t slowest = 0;
    double slowest_ns = -1;
    for (size_t tick = first; tick < series->length; tick++) {
        if (ht_series_at(series, HT_TICK_NS, tick) > slowest_ns) {
            slowest = tick;
            slowest_ns = ht_series_at(series, HT_TICK_NS, tick);
        }
    }
    return slowest;
}

/* HT_TICK_NS stands for a trace's operations, which are timed together; elsewhere it is unknown. */
static double phase_at(const ht_series *series, ht_column column, size_t tick) {
    const double ns = ht_series_at(series, column, tick);
    if (column != HT_TICK_NS) {
        return ns;
    }
    return isnan(ht_series_at(series, HT_BIRTH_NS, tick))
               ? ns - ht_series_at(series, HT_MAINTAIN_NS, tick)
               : NAN;
}

/* The longest phase is often the update, in any tick. The cause is the one that grew the most. */
static ht_worst_frame frame_at(const ht_series *series, size_t first, size_t tick) {
    static const struct {
        ht_column column;
        const char *name;
    } phases[] = {{HT_UPDATE_NS, "update"},        {HT_LOOKUP_NS, "lookups"},
                  {HT_DEATH_NS, "deaths"},         {HT_BIRTH_NS, "births"},
                  {HT_MAINTAIN_NS, "maintenance"}, {HT_TICK_NS, "births and deaths"}};
    ht_worst_frame frame = {.tick = tick, .tick_ns = ht_series_at(series, HT_TICK_NS, tick)};
    double greatest_rise_ns = 0;
    for (size_t index = 0; index < HT_LENGTH(phases); index++) {
        double total_ns = 0;
        for (size_t each = first; each < series->length; each++) {
            total_ns += phase_at(series, phases[index].column, each);
        }
        const double phase_ns = phase_at(series, phases[index].column, tick);
        const double rise_ns = phase_ns - total_ns / (double)(series->length - first);
        if (rise_ns > greatest_rise_ns) {
            greatest_rise_ns = rise_ns;
            frame.phase = phases[index].name;
            frame.phase_ns = phase_ns;
        }
    }
    return frame;
}

bool ht_find_worst_frame(const ht_run *run, const ht_scenario *scenario, const ht_case *measured,
                         ht_worst_frame *worst, ht_error *error) {
    const size_t first = ht_metric_first_tick(HT_METRIC(tick_max_ns), scenario->warmup);
    *worst = (ht_worst_frame){0};
    ht_series series;
    if (!measured->is_ok || !measured->summed_count || !scenario->has_frames) {
        return true;
    }
    if (!ht_case_read_series(run, measured, &series, error)) {
        return false;
    }
    const size_t tick = slowest_tick(&series, first);
    *worst = tick ? frame_at(&series, first, tick) : *worst;
    ht_series_free(&series);
    const double rise_ns = worst->tick_ns - measured->metrics.tick_p50_ns;
    for (size_t pass = 0; tick && pass < measured->summed_count; pass++) {
        if (!ht_case_read_pass(run, measured, pass, &series, error)) {
            return false;
        }
        worst->repeat_count +=
            ht_series_at(&series, HT_TICK_NS, tick) - measured->passes[pass].metrics.tick_p50_ns >=
            rise_ns / 2;
        ht_series_free(&series);
    }
    return true;
}
