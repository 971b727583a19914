/* Scenarios while they are measured. Their cases take turns in the same rounds, so that their times
 * compare. A group is one scenario on all its backends, or several designs with one case each. */
#pragma once

#include "base/os/clock.h"
#include "harness/measure/executors/pass_runner.h"
#include "harness/measure/rounds.h"
#include "harness/run/run.h"

typedef struct ht_procedure {
    size_t repeats;         /* 0 adds rounds while the choice is undecided */
    uint64_t extra_time_ns; /* the limit on those, for each group; 0 means the default */
    ht_race race;
    bool takes_one_memory_pass;
    /* Adds to a scenario what the scheduler cannot know, before it is measured. It may be NULL. */
    void (*annotate)(const void *context, const ht_scenario_source *source, ht_scenario *scenario);
    const void *context;
    ht_limits limits;
    bool with_hyperfine;
    bool with_micro;
    bool with_callgrind;
    bool lacks_callgrind; /* it was asked for, and cannot be had */
} ht_procedure;

typedef struct ht_group_scenario {
    ht_pass_runner runner;
    ht_scenario entry;
} ht_group_scenario;

typedef struct ht_group_case {
    ht_pass_runner *runner;
    size_t backend;
    ht_scenario *scenario;
    ht_case *entry;
    bool has_memory_passes;
} ht_group_case;

/* Series go to disk as soon as they are taken, and are read back one case at a time, so memory does
 * not grow with the number of cases. */
typedef struct ht_round_group {
    ht_run *run;
    const ht_procedure *procedure;
    ht_progress *progress;
    size_t group_count; /* in the run */
    char *name;         /* the scenarios' keys */
    size_t scenario_count;
    ht_group_scenario *scenarios;
    size_t case_count;
    ht_group_case *cases;
    size_t round_count;       /* of whole timing rounds so far */
    uint64_t first_rounds_ns; /* what those took that every case gets */
    uint64_t added_rounds_ns;
    bool has_all_rounds;
    size_t judged_round_count; /* when the passes were last judged */
    bool has_unrepeated_ticks;
    ht_throttle checkpoints;
} ht_round_group;

/* Does each scenario's dry run or first run. Close the group even if this fails. `group` comes with
 * its first four fields. */
bool ht_group_open(ht_round_group *group, const ht_scenario_plan *const *planned, size_t count,
                   ht_error *error);
void ht_group_close(ht_round_group *group);

/* Hands the scenarios over to the run. */
void ht_group_join_run(ht_round_group *group);

/* All the group's cases as those of one scenario. Free it as a view. */
ht_scenario ht_group_view(const ht_round_group *group);

void ht_record_ending(ht_case *measured, const ht_result *result);
