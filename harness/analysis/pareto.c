#include "harness/analysis/pareto.h"

#include <math.h>

bool ht_has_tradeoff(const ht_case *measured) {
    return measured->is_ok && isfinite(ht_case_metric(measured, HT_FRONT_TIME)) &&
           isfinite(ht_case_metric(measured, HT_FRONT_MEMORY));
}

static bool beats(const ht_case *rival, const ht_case *measured) {
    const double saved_ns =
        ht_case_metric(measured, HT_FRONT_TIME) - ht_case_metric(rival, HT_FRONT_TIME);
    const double saved_bytes =
        ht_case_metric(measured, HT_FRONT_MEMORY) - ht_case_metric(rival, HT_FRONT_MEMORY);
    return ht_has_tradeoff(rival) && saved_ns >= 0 && saved_bytes >= 0 &&
           (saved_ns > 0 || saved_bytes > 0);
}

bool ht_is_on_front(const ht_scenario_run *scenario, const ht_case *measured) {
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (beats(&scenario->cases[index], measured)) {
            return false;
        }
    }
    return ht_has_tradeoff(measured);
}
