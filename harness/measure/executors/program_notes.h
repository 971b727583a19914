/* What a program's passes showed, in facts and in words. */
#pragma once

#include "harness/measure/executors/program_pass.h"

/* A sentence on how the passes differ, to free; or NULL if they were not seen to. */
char *ht_work_differences(const ht_work_seen *work, bool has_frames);

/* Brings a scenario up to date with the passes so far. */
void ht_describe_program(const ht_program_runner *runner, ht_scenario *scenario);
