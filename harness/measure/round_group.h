/* Scenarios while they are measured. Their cases take turns in the same rounds, so that their times
 * compare. A group is one scenario on all its backends, or several designs with one case each. */
#pragma once

#include "base/os/clock.h"
#include "harness/measure/executors/pass_runner.h"
#include "harness/run/run.h"

typedef struct ht_procedure {
    size_t repeats;         /* 0 adds rounds while the choice is undecided */
    uint64_t extra_time_ns; /* the limit on those, for each group; 0 means the default */
    bool keeps_every_case;  /* in the added rounds, and sets each against the first */
    bool takes_one_memory_pass;
    json_t *annotations; /* more fields for the scenario's entry, or NULL */
    ht_limits limits;
    bool with_hyperfine;
    bool with_micro;
    bool with_callgrind;
    bool lacks_callgrind; /* it was asked for, and cannot be had */
} ht_procedure;

typedef struct ht_group_scenario {
    ht_pass_runner runner;
    json_t *entry;
} ht_group_scenario;

typedef struct ht_group_case {
    ht_pass_runner *runner;
    size_t backend;
    json_t *entry;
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
    json_t *entries;          /* of the cases, in their order */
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

/* Adds the scenarios and their cases to the run's tree. */
void ht_group_join_run(const ht_round_group *group);

bool ht_entry_is_ok(const json_t *entry);
bool ht_entry_has_memory_passes(const json_t *entry);
void ht_entry_record_ending(json_t *entry, const ht_result *result);

/* `owner` is a case or a pass, which names its "series". */
bool ht_entry_write_series(const ht_run *run, const json_t *owner, const ht_series *series,
                           ht_error *error);
bool ht_entry_read_series(const ht_run *run, const json_t *owner, ht_series *series,
                          ht_error *error);
