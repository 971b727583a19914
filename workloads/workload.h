/* A workload says what a tick does. It sees the backend interface, never a backend or a clock. */
#pragma once

#include "base/settings.h"
#include "workloads/world/world.h"

/* A kind of section that a workload's scenarios may have, such as [phase NAME]. */
typedef struct ht_section_form {
    const char *name;
    const ht_option *options;
    const char *summary;
} ht_section_form;

typedef struct ht_workload {
    const char *name;
    const char *summary;
    const ht_option *options;
    const ht_option *table_options; /* further keys of a [table]; may be NULL */
    ht_section_form sections[3];    /* a NULL name ends them */

    /* Checks what the option tables cannot, and lists the tables. The scenario's [table] sections
     * are applied afterwards. NULL where that means reading files, which harness/plan/ does. */
    bool (*declare)(const ht_settings *scenario, ht_workload_plan *workload_plan, ht_error *error);
    /* Sets the tables' constructors, and returns its state, which lives in scratch memory for as
     * long as the process does. */
    void *(*open)(ht_world *world, const ht_settings *scenario);
    /* Runs the systems and queues changes; the caller commits them. Tick 0 is start-up. */
    void (*tick)(void *state, ht_world *world);
    /* Whether its decisions never depend on what it reads, so that `tick` can follow a schedule. */
    bool can_be_scheduled;
    /* Whether a key at the top has no effect on this scenario; may be NULL. */
    bool (*ignores_key)(const ht_settings *scenario, const char *key);
} ht_workload;

/* Checks that a section's tick lies within the scenario. When the command line shortens a run, what
 * its file places later is simply not reached. */
bool ht_check_tick(const ht_settings *scenario, size_t section, const char *key, ht_error *error);

bool ht_check_alignment(const ht_settings *scenario, ht_error *error);
