#include "harness/profile/sites/habit_list.h"

bool ht_habit_add_site(ht_habit *habit, const ht_profile *profile, size_t site) {
    if (ht_habit_has_site(habit, site)) {
        return false;
    }
    habit->sites = ht_reallocate(habit->sites, habit->site_count + 1, sizeof *habit->sites);
    habit->sites[habit->site_count++] = site;
    habit->is_own = profile->sites[habit->sites[0]].is_own;
    habit->calls += profile->sites[site].allocations + profile->sites[site].reallocs;
    habit->bytes += profile->sites[site].bytes;
    return true;
}

void ht_habit_keep(ht_profile *profile, ht_habit habit) {
    profile->habits = ht_reallocate(profile->habits, profile->habit_count + 1, sizeof habit);
    profile->habits[profile->habit_count++] = habit;
}
