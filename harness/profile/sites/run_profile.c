#include "harness/profile/sites/run_profile.h"
#include "base/os/files.h"
#include "harness/profile/sites/activity.h"
#include "harness/profile/sites/timeline.h"
#include "harness/run/store/folder.h"

#include <stdlib.h>

bool ht_scenario_read_profile(const ht_run *run, const ht_scenario *scenario, ht_profile *profile,
                              ht_error *error) {
    char *path = ht_run_path(run, scenario->profile, error);
    const bool is_read = path && ht_profile_read(profile, path, error);
    free(path);
    return is_read;
}

bool ht_scenario_read_shown_profile(const ht_run *run, const ht_scenario *scenario,
                                    ht_profile *profile, ht_error *error) {
    if (!ht_scenario_read_profile(run, scenario, profile, error)) {
        return false;
    }
    const ht_scenario *program = ht_run_find(run, scenario->program_scenario);
    const ht_case *as_is = ht_case_labelled(program, "malloc");
    ht_series real = {0};
    if (!as_is || !as_is->is_ok || !profile->has_frames || !program->has_frames) {
        return true;
    }
    if (!ht_case_read_series(run, as_is, &real, error)) {
        ht_profile_free(profile);
        return false;
    }
    profile->has_real_times = ht_series_at(&real, HT_TICK_NS, profile->last_play) > 0;
    for (size_t tick = 0; profile->has_real_times && tick < profile->tick_count; tick++) {
        profile->ticks[tick].work_ns = ht_series_at(&real, HT_TICK_NS, tick);
    }
    ht_sum_up_times(profile);
    ht_series_free(&real);
    return true;
}

bool ht_run_write_profile(const ht_run *run, const ht_profile *profile, ht_error *error) {
    char *activity_path = ht_format("%s/" HT_ACTIVITY_FILE, run->folder);
    char *path = ht_format("%s/" HT_PROFILE_FILE, run->folder);
    ht_output output;
    bool is_written = ht_output_open(&output, activity_path, error);
    if (is_written) {
        fwrite(profile->activity, 1, profile->activity_bytes, output.stream);
        is_written = ht_output_commit(&output, error) && ht_profile_write(profile, path, error);
    }
    free(activity_path);
    free(path);
    return is_written;
}

void ht_run_read_activity(const ht_run *run, ht_profile *profile) {
    enum { MOST_BYTES = 64 << 20 };
    ht_error missing;
    char *path = ht_run_path(run, HT_ACTIVITY_FILE, &missing);
    char *bytes = path ? ht_file_read(path, MOST_BYTES, &profile->activity_bytes, &missing) : NULL;
    profile->activity = (unsigned char *)bytes;
    profile->activity_bytes = bytes ? profile->activity_bytes : 0;
    free(path);
}
