#include "harness/profile/sites/run_profile.h"
#include "harness/run/store/folder.h"

#include <stdlib.h>

bool ht_scenario_read_profile(const ht_run *run, const ht_scenario *scenario, ht_profile *profile,
                              ht_error *error) {
    char *path = ht_run_path(run, scenario->profile, error);
    const bool is_read = path && ht_profile_read(profile, path, error);
    free(path);
    return is_read;
}
