#include "harness/profile/growth_facts.h"

#include "base/formats/json.h"
#include "harness/run/reduce.h"

#include <math.h>
#include <stdlib.h>

static void describe(json_t *scenario, const char *key, ht_growth growth, const char *site) {
    json_t *json = ht_json_object_at(scenario, key);
    ht_json_set_number(json, "bytes_per_tick", ht_round_growth(growth.bytes_per_tick));
    ht_json_set_number(json, "first_tick", growth.first_tick ? (double)growth.first_tick : NAN);
    ht_json_set_text(json, "site", site);
    if (growth.more_ticks) {
        ht_json_set_number(json, "more_ticks", (double)growth.more_ticks);
    }
}

void ht_describe_profile_growth(const ht_profile *profile, json_t *scenario) {
    static const ht_trend trends[] = {HT_TREND_GROWING, HT_TREND_UNDECIDED};
    for (size_t index = 0; profile->has_frames && index < HT_LENGTH(trends); index++) {
        const ht_profile_site *leader = NULL;
        const ht_growth growth = ht_program_growth(profile, trends[index], &leader);
        char *name = leader ? ht_place_name(&leader->place) : NULL;
        if (!index || growth.bytes_per_tick > 0) {
            describe(scenario, index ? "undecided_growth" : "growth", growth, name);
        }
        free(name);
    }
}

/* Only a whole trace in its own frames is the same in a profile as in its replay. */
void ht_describe_replay_growth(const ht_scenario_source *scenario, json_t *json) {
    static const char *const filters[] = {"min_size", "max_size", "keep"};
    const ht_workload_plan *plan = &scenario->workload_plan;
    bool is_due = ht_is_replay(plan) && !plan->has_no_frames && !json_object_get(json, "growth") &&
                  json_object_get(json_object_get(json, "budget"), "growth_bytes_per_tick");
    for (size_t index = 0; is_due && index < HT_LENGTH(filters); index++) {
        is_due = ht_setting_find(&scenario->settings, HT_TOP, filters[index])->is_preset;
    }
    const ht_profile_options options = {.first_tick = scenario->warmup + 1,
                                        .last_tick = plan->last_timed_tick};
    ht_profile profile;
    ht_error ignored;
    if (is_due && ht_profile_make(&profile, ht_setting_text(&scenario->settings, HT_TOP, "trace"),
                                  &options, &ignored)) {
        if (profile.last_tick == scenario->ticks) {
            ht_describe_profile_growth(&profile, json);
        }
        ht_profile_free(&profile);
    }
}

void ht_settle_growth(json_t *scenario, json_t *entry, const ht_series *series, size_t warmup) {
    const json_t *known = json_object_get(scenario, "growth");
    if (!ht_text_equal(ht_json_text(entry, "status"), "ok")) {
        return;
    }
    if (known) {
        const double rate = ht_json_number(known, "bytes_per_tick");
        ht_json_set_number(json_object_get(entry, "metrics"), "growth_bytes_per_tick",
                           rate == 0 && json_object_get(scenario, "undecided_growth") ? NAN : rate);
        return;
    }
    const ht_growth growth = ht_growth_in(series, warmup);
    if (growth.trend == HT_TREND_UNDECIDED && !json_object_get(scenario, "undecided_growth")) {
        describe(scenario, "undecided_growth", growth, NULL);
    }
}
