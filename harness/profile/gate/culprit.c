#include "harness/profile/gate/culprit.h"

#include "harness/profile/sites/run_profile.h"

#include <stdlib.h>

/* NULL if the profile does not say. */
static const ht_profile_site *find_culprit(const ht_profile *profile, const ht_metric *metric,
                                           size_t tick) {
    const ht_profile_site *culprit = NULL;
    if (metric->reduction == HT_GROWTH) {
        ht_program_growth(profile, HT_TREND_GROWING, &culprit);
        return culprit;
    }
    uint64_t most = 0;
    size_t count = 0;
    const ht_tick_leader *leaders = ht_profile_leaders(profile, tick, &count);
    for (size_t index = 0; index < count; index++) {
        if (leaders[index].allocations > most) {
            most = leaders[index].allocations;
            culprit = &profile->sites[leaders[index].site];
        }
    }
    /* A long run keeps the leaders of few ticks, but only one site may be able to fill this one. */
    const double calls = (double)profile->ticks[tick].allocations;
    size_t suspects = 0;
    for (size_t index = 0; !count && index < profile->site_count; index++) {
        if (profile->sites[index].allocations_per_tick.max > calls / 2) {
            culprit = suspects++ ? NULL : &profile->sites[index];
        }
    }
    return culprit;
}

bool ht_judge_budget_by_site(const ht_run *run, const ht_scenario *scenario,
                             const ht_case *measured, ht_budget_verdict *verdict, ht_error *error) {
    ht_profile profile;
    if (!ht_judge_budget(run, scenario, measured, verdict, error)) {
        return false;
    }
    if (!verdict->metric || !ht_is_of_play(verdict->metric) || !ht_is_profiled(scenario)) {
        return true;
    }
    if (!ht_scenario_read_profile(run, scenario, &profile, error)) {
        return false;
    }
    const ht_profile_site *culprit = profile.has_stacks && profile.last_tick == scenario->ticks
                                         ? find_culprit(&profile, verdict->metric, verdict->tick)
                                         : NULL;
    char *name = culprit ? ht_place_name(&culprit->place) : NULL;
    verdict->site = ht_str96_format("%s", name ? name : "");
    free(name);
    ht_profile_free(&profile);
    return true;
}
