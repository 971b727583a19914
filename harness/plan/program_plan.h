/* Checks the keys of a scenario that runs a user's program, and the program itself. */
#pragma once

#include "base/settings.h"
#include "harness/program/command.h"

/* The most frames that are measured where `ticks` is not given. */
enum { HT_DEFAULT_PROGRAM_TICKS = 1000000 };

/* `folder` is the scenario file's, or NULL. Free the program even if this fails. */
bool ht_plan_program(const ht_settings *scenario, const char *folder, ht_program *program,
                     ht_error *error);

/* Fails, naming the cause, if heaptick cannot choose the executable's malloc. */
bool ht_check_executable(const char *path, const char *name, ht_error *error);

/* The command with the program's folder left out, to free: two builds run the same scenario. */
char *ht_describe_command(const ht_program *program);
