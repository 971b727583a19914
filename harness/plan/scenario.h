/* A scenario: read from a file or built in, overridden from the command line, and checked. */
#pragma once

#include "base/pairs.h"
#include "harness/plan/route_plan.h"
#include "harness/program/command.h"

#include <jansson.h>

/* "KEY=VALUE", and the words of the command line that it came from. */
typedef struct ht_override {
    const char *assignment;
    const char *source;
} ht_override;

typedef struct ht_scenario_source {
    char *name;
    char *folder; /* of its file, which relative paths start from; NULL for a built-in */
    const ht_workload *workload;
    size_t ticks;
    size_t warmup;
    bool is_warmup_shortened;
    ht_settings settings;
    ht_workload_plan workload_plan;
    ht_routes routes;
    ht_program program; /* its path is NULL for a model or a trace */
} ht_scenario_source;

/* The keys of every scenario, and of a [table]. */
extern const ht_option ht_scenario_options[];
extern const ht_option ht_table_options[];

bool ht_wants_huge_pages(const ht_settings *settings);

/* The names of the built-ins, the default suite first. */
enum { HT_DEFAULT_SUITE_SIZE = 3 };
void ht_builtin_scenarios(ht_texts *names);
void ht_offer_builtin_scenarios(ht_guess *guess);

/* Returns NULL if there is no such built-in. */
const char *ht_builtin_scenario_text(const char *name);

/* Starts a source that is a command, and no file. */
#define HT_COMMAND_SOURCE "command="

/* "xvfb-run -a ./game" is called "game". Free the name. */
char *ht_command_name(const ht_texts *words);

/* `source` is a built-in's name, a file's path or a command. Returns NULL on failure. */
ht_scenario_source *ht_scenario_source_load(const char *source, const ht_override *overrides,
                                            size_t count, ht_error *error);
void ht_scenario_source_free(ht_scenario_source *scenario);

/* Checks settings that have been parsed into a zeroed scenario, and fills in the rest of it. */
bool ht_scenario_check(ht_scenario_source *scenario, ht_error *error);

/* Whether the scenario has what an override names: that key, table or section. */
bool ht_scenario_knows(const ht_scenario_source *scenario, const char *assignment);

/* Every key as --set names it, with its value. */
ht_pairs ht_scenario_source_describe(const ht_scenario_source *scenario);
