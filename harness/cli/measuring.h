/* The steps of the commands that measure into a run folder. */
#pragma once

#include "harness/cli/command.h"
#include "harness/measure/start_run.h"

/* Reads --repeats and --extra-time. */
bool ht_read_rounds(const ht_arguments *arguments, ht_procedure *procedure, ht_error *error);

/* Reads -o, --resume and --shard. */
bool ht_read_start(const ht_arguments *arguments, ht_start *start, ht_error *error);

/* Also prints the warnings about the machine, and the plan's notes. */
bool ht_open_run(ht_run *run, const ht_start *start, const ht_plan *plan,
                 const ht_procedure *procedure, const ht_arguments *arguments, ht_error *error);

/* Measures those of the plan's scenarios that the run lacks, and shows the progress. */
bool ht_measure_plan(ht_run *run, const ht_start *start, const ht_plan *plan,
                     const ht_procedure *procedure, ht_error *error);
bool ht_complete_run(ht_run *run, ht_error *error);

/* Whether a case bears on the exit code. */
typedef bool ht_case_filter(const ht_scenario *scenario, const ht_case *measured);

/* Both print what is wrong, and return the exit code. A NULL filter takes every case. */
int ht_measuring_exit_code(const ht_run *run, ht_case_filter *filter);
int ht_enforce_budgets(const ht_run *run);
