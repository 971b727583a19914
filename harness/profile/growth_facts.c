#include "harness/profile/growth_facts.h"

#include "harness/run/reduce.h"

#include <math.h>
#include <stdlib.h>

void ht_describe_profile_growth(const ht_profile *profile, ht_scenario *scenario) {
    static const ht_trend trends[] = {HT_TREND_GROWING, HT_TREND_UNDECIDED};
    for (size_t index = 0; profile->has_frames && index < HT_LENGTH(trends); index++) {
        const ht_profile_site *leader = NULL;
        const ht_growth growth = ht_program_growth(profile, trends[index], &leader);
        char *name = leader ? ht_place_name(&leader->place) : NULL;
        if (!index || growth.bytes_per_tick > 0) {
            ht_set_growth(index ? &scenario->undecided_growth : &scenario->growth, growth, name);
        }
        free(name);
    }
}

/* Only a whole trace in its own frames is the same in a profile as in its replay. */
void ht_describe_replay_growth(const void *context, const ht_scenario_source *source,
                               ht_scenario *scenario) {
    (void)context;
    static const char *const filters[] = {"min_size", "max_size", "keep"};
    const ht_workload_plan *plan = &source->workload_plan;
    bool is_due = ht_is_replay(plan) && !plan->has_no_frames &&
                  !isnan(scenario->budget.growth_bytes_per_tick);
    for (size_t index = 0; is_due && index < HT_LENGTH(filters); index++) {
        is_due = ht_setting_find(&source->settings, HT_TOP, filters[index])->is_preset;
    }
    const ht_profile_options options = {.first_tick = source->warmup + 1,
                                        .last_tick = plan->last_timed_tick};
    ht_profile profile;
    ht_error ignored;
    if (is_due && ht_profile_make(&profile, ht_setting_text(&source->settings, HT_TOP, "trace"),
                                  &options, &ignored)) {
        if (profile.last_tick == source->ticks) {
            ht_describe_profile_growth(&profile, scenario);
        }
        ht_profile_free(&profile);
    }
}
