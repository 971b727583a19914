#include "harness/judge/pareto.h"

#include <math.h>

bool ht_has_tradeoff(const ht_case *measured) {
    return measured->is_ok && isfinite(measured->metrics.total_ns) &&
           isfinite(measured->metrics.peak_rss_bytes);
}

static bool counts(const ht_case *measured, const ht_texts *labels) {
    return ht_has_tradeoff(measured) && (!labels || ht_texts_contain(labels, measured->label));
}

static bool beats(const ht_scenario *scenario, const ht_case *rival, const ht_case *measured) {
    const double saved_ns = ht_criterion_value(scenario, measured, HT_BY_TIME) -
                            ht_criterion_value(scenario, rival, HT_BY_TIME);
    const double saved_bytes = measured->metrics.peak_rss_bytes - rival->metrics.peak_rss_bytes;
    return saved_ns >= 0 && saved_bytes >= 0 && (saved_ns > 0 || saved_bytes > 0);
}

bool ht_is_on_front(const ht_scenario *scenario, const ht_case *measured, const ht_texts *labels) {
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (counts(&scenario->cases[index], labels) &&
            beats(scenario, &scenario->cases[index], measured)) {
            return false;
        }
    }
    return counts(measured, labels);
}
