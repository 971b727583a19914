#include "harness/analysis/steady_time.h"

#include <math.h>
#include <stdlib.h>

/* A stall takes this many of the tick's medians, and this much more. */
enum { STALL_MEDIANS = 2, STALL_NS = 20000 };

static double steady_total(const ht_series *pass, const ht_series *medians, size_t warmup) {
    double total_ns = 0;
    for (size_t tick = warmup + 1; tick < medians->length; tick++) {
        const double usual_ns = ht_series_at(medians, HT_TICK_NS, tick);
        const double ns = ht_series_at(pass, HT_TICK_NS, tick);
        if (!isnan(usual_ns)) {
            total_ns += ns > STALL_MEDIANS * usual_ns + STALL_NS ? usual_ns : ns;
        }
    }
    return total_ns;
}

double *ht_steady_totals(const ht_run *run, const ht_scenario_run *scenario,
                         const ht_case *measured, ht_error *error) {
    double *totals = ht_allocate(measured->pass_count + 1, sizeof *totals);
    ht_series medians = {0};
    bool is_read = ht_case_read_series(run, measured, &medians, error);
    for (size_t index = 0; is_read && index < measured->pass_count; index++) {
        ht_series pass = {0};
        is_read = ht_case_read_pass(run, measured, index, &pass, error);
        totals[index] = steady_total(&pass, &medians, scenario->warmup);
        ht_series_free(&pass);
    }
    ht_series_free(&medians);
    if (!is_read) {
        free(totals);
    }
    return is_read ? totals : NULL;
}
