#include "harness/analysis/spikes.h"

#include "harness/analysis/reduce.h"

#include <math.h>

static bool is_listed(const ht_spikes *spikes, size_t tick) {
    for (size_t index = 0; index < spikes->count; index++) {
        if (spikes->items[index].tick == tick) {
            return true;
        }
    }
    return false;
}

/* Of the ticks that are above `floor_ns` and not in `except`. SIZE_MAX if there is none. */
static size_t slowest_tick(const ht_series *series, size_t first, double floor_ns,
                           const ht_spikes *except) {
    size_t slowest = SIZE_MAX;
    for (size_t tick = first; tick < series->length; tick++) {
        const double tick_ns = ht_series_at(series, HT_TICK_NS, tick);
        if (tick_ns > floor_ns && !is_listed(except, tick)) {
            slowest = tick;
            floor_ns = tick_ns;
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
static ht_spike spike_at(const ht_series *series, size_t first, size_t tick) {
    static const struct {
        ht_column column;
        const char *name;
    } phases[] = {{HT_UPDATE_NS, "update"},        {HT_LOOKUP_NS, "lookups"},
                  {HT_DEATH_NS, "deaths"},         {HT_BIRTH_NS, "births"},
                  {HT_MAINTAIN_NS, "maintenance"}, {HT_TICK_NS, "births and deaths"}};
    ht_spike spike = {.tick = tick, .tick_ns = ht_series_at(series, HT_TICK_NS, tick)};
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
            spike.phase = phases[index].name;
            spike.phase_ns = phase_ns;
        }
    }
    return spike;
}

static size_t pass_with_slowest_tick(const ht_case *measured) {
    size_t worst = 0;
    for (size_t pass = 1; pass < measured->pass_count; pass++) {
        if (ht_case_pass_metric(measured, pass, "tick_max_ns") >
            ht_case_pass_metric(measured, worst, "tick_max_ns")) {
            worst = pass;
        }
    }
    return worst;
}

static void count_repeats(const ht_case *measured, size_t pass, const ht_series *series,
                          ht_spikes *spikes) {
    const double usual_ns = ht_case_metric(measured, "tick_p50_ns");
    const double pass_usual_ns = ht_case_pass_metric(measured, pass, "tick_p50_ns");
    for (size_t index = 0; index < spikes->count; index++) {
        ht_spike *spike = &spikes->items[index];
        const double rise_ns = ht_series_at(series, HT_TICK_NS, spike->tick) - pass_usual_ns;
        spike->repeat_count += rise_ns >= (spike->tick_ns - usual_ns) / 2;
    }
}

bool ht_find_slow_ticks(const ht_run *run, const ht_scenario_run *scenario, const ht_case *measured,
                        ht_spikes *spikes, ht_error *error) {
    const size_t first = ht_metric_first_tick(ht_metric_named("tick_max_ns"), scenario->warmup);
    const double usual_ns = ht_case_metric(measured, "tick_p50_ns");
    *spikes = (ht_spikes){0};
    ht_series series;
    if (!measured->is_ok || !measured->pass_count || !ht_has_frames(scenario)) {
        return true;
    }
    if (!ht_case_read_series(run, measured, &series, error)) {
        return false;
    }
    while (spikes->count < HT_MOST_SPIKES - 1) {
        const size_t tick = slowest_tick(&series, first, usual_ns, spikes);
        if (tick == SIZE_MAX) {
            break;
        }
        spikes->items[spikes->count++] = spike_at(&series, first, tick);
    }
    ht_series_free(&series);
    /* The worst pass goes first, so that its spike is known when the others are read. */
    const size_t worst = pass_with_slowest_tick(measured);
    for (size_t step = 0; step < measured->pass_count; step++) {
        const size_t pass = (worst + step) % measured->pass_count;
        if (!ht_case_read_pass(run, measured, pass, &series, error)) {
            return false;
        }
        const size_t tick =
            step ? SIZE_MAX : slowest_tick(&series, first, usual_ns, &(ht_spikes){0});
        if (tick != SIZE_MAX && !is_listed(spikes, tick)) {
            spikes->items[spikes->count] = spike_at(&series, first, tick);
            spikes->items[spikes->count++].is_of_one_pass = true;
        }
        count_repeats(measured, pass, &series, spikes);
        ht_series_free(&series);
    }
    return true;
}
