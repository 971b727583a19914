/* The two scenario files that `heaptick profile` saves and then runs. `subject` is the scenario
 * that it was given: a program's or a trace's, with any budget. */
#pragma once

#include "harness/plan/scenario.h"
#include "harness/profile/sites/profile.h"
#include "harness/run/facts.h"

/* Fails if the subject has keys that a profile would have to ignore. */
bool ht_check_profile_subject(const ht_scenario_source *subject, ht_error *error);

/* Whether it limits something that only the program's own run can show, such as a frame's time. */
bool ht_has_program_budget(const ht_scenario_source *subject);

/* Whether the trial has answered for a habit. One for arenas answers for the lesser ones too. */
bool ht_was_tried(const ht_recording_facts *recording, const ht_profile *profile, size_t habit);

/* The replay of NAME.trace, with a route for each of the leading habits,
 * to free. Sets each route's name in `habit_of_route` to its habit's place in the profile. */
char *ht_replay_scenario_text(const char *name, const ht_scenario_source *subject,
                              const ht_profile *profile, const ht_recording_facts *recording,
                              ht_pairs *habit_of_route);

/* The program as it was recorded, to free. */
char *ht_program_scenario_text(const ht_scenario_source *subject, const ht_profile *profile,
                               const ht_recording_facts *recording);
