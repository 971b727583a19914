#include "harness/analysis/steady_time.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_SLACK_NS = 20000 };

static void add_tick(const ht_series *passes, size_t count, size_t tick, double slack_ns,
                     double *totals) {
    double least_ns = NAN;
    for (size_t pass = 0; pass < count; pass++) {
        least_ns = fmin(least_ns, ht_series_at(&passes[pass], HT_TICK_NS, tick));
    }
    for (size_t pass = 0; !isnan(least_ns) && pass < count; pass++) {
        totals[pass] += fmin(ht_series_at(&passes[pass], HT_TICK_NS, tick), least_ns + slack_ns);
    }
}

double *ht_steady_totals(const ht_run *run, const ht_scenario_run *scenario,
                         const ht_case *measured, ht_error *error) {
    const size_t count = measured->pass_count;
    const double slack_ns = fmax(ht_case_metric(measured, "tick_p50_ns"), LEAST_SLACK_NS);
    ht_series *passes = ht_allocate(count + 1, sizeof *passes);
    bool is_read = true;
    for (size_t pass = 0; is_read && pass < count; pass++) {
        is_read = ht_case_read_pass(run, measured, pass, &passes[pass], error);
    }
    double *totals = is_read ? ht_allocate(count + 1, sizeof *totals) : NULL;
    for (size_t tick = scenario->warmup + 1; is_read && tick < measured->length; tick++) {
        add_tick(passes, count, tick, slack_ns, totals);
    }
    for (size_t pass = 0; pass < count; pass++) {
        ht_series_free(&passes[pass]);
    }
    free(passes);
    return totals;
}
