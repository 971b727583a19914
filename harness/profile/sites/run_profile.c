#include "harness/profile/sites/run_profile.h"

#include <stdlib.h>

const ht_scenario *ht_profiled_scenario(const ht_run *run) {
    for (size_t index = 0; index < run->scenario_count; index++) {
        if (*ht_json_text(run->scenarios[index].json, "profile")) {
            return &run->scenarios[index];
        }
    }
    return NULL;
}

bool ht_scenario_read_profile(const ht_run *run, const ht_scenario *scenario, ht_profile *profile,
                              ht_error *error) {
    char *path = ht_run_path(run, ht_json_text(scenario->json, "profile"), error);
    const bool is_read = path && ht_profile_read(profile, path, error);
    free(path);
    return is_read;
}
