/* What the commands share: their flags, their exit codes, and how they print errors. */
#pragma once

#include "base/memory.h"
#include "harness/measure/executors/pass_runner.h"
#include "harness/report/pages/report.h"

enum {
    HT_EXIT_DONE = 0,
    HT_EXIT_FAILED = 1, /* a regression, a broken budget or a failed check */
    HT_EXIT_USAGE = 2,
    HT_EXIT_NOT_MEASURED = 3,
    HT_EXIT_INTERRUPTED = 130
};

enum { HT_FLAGS_MAX = 32 };

typedef struct ht_flag {
    const char *name; /* without its dashes; NULL ends a table */
    char letter;
    const char *value; /* what it takes, for help; NULL for a switch */
    const char *help;
} ht_flag;

typedef struct ht_cli_command ht_cli_command;

typedef struct ht_arguments {
    const ht_cli_command *command;
    char **whole;              /* the command line as it came */
    ht_texts words;            /* those that are not flags */
    size_t first_after_dashes; /* the place in `words` of the first after "--", or their count */
    ht_texts values[HT_FLAGS_MAX]; /* for each of the command's flags, every time it came */
    ht_texts unknown_flags;        /* if the command passes them on */
} ht_arguments;

struct ht_cli_command {
    const char *name;
    const char *usage; /* its words, such as "BASE_DIR NEW_DIR" */
    const char *summary;
    const ht_flag *flags;
    size_t least_words;
    size_t most_words;
    bool passes_flags_on;
    int (*run)(const ht_arguments *arguments);
};

/* `words` follow the command's name. Stops at --help, and says so in `wants_help`. */
bool ht_arguments_parse(ht_arguments *arguments, char **words, bool *wants_help, ht_error *error);
void ht_arguments_free(ht_arguments *arguments);
void ht_print_help(const ht_cli_command *command);

const ht_texts *ht_flag_values(const ht_arguments *arguments, const char *name);

/* The last value given, "" for a switch, or NULL if the flag did not come. */
const char *ht_flag_text(const ht_arguments *arguments, const char *name);

/* Adds the items between the commas of every value. A backend may hold commas of its own. */
void ht_flag_list(const ht_arguments *arguments, const char *name, ht_texts *items);

/* Leaves `value` alone if the flag did not come. `type` is as in ht_option. */
bool ht_flag_number(const ht_arguments *arguments, const char *name, uint32_t type, int64_t min,
                    int64_t max, uint64_t *value, ht_error *error);

/* Reads FIRST-LAST, neither below `least`. An end that is left out is 0. */
bool ht_flag_range(const ht_arguments *arguments, const char *name, int64_t least, size_t *first,
                   size_t *last, ht_error *error);

bool ht_flag_timeout(const ht_arguments *arguments, uint64_t *timeout_ns, ht_error *error);

/* For a flag that takes a list out of `words`, "a|b|c": sets bit n for the nth word. */
bool ht_flag_choices(const ht_arguments *arguments, const char *name, const char *words,
                     unsigned *bits, ht_error *error);

/* Prints the error as one line, and returns `code`; or 130 if heaptick was interrupted. */
int ht_print_error(int code, const ht_error *error);

/* Prints each as "heaptick: KIND: ...". */
void ht_print_messages(const char *kind, const ht_texts *lines);

/* The flags of every command that runs a scenario, and what they ask for. */
#define HT_TICK_ON_FLAG                                                                            \
    { "tick-on", 0, "FUNCTION", "end a program's frames where it calls this imported function" }
#define HT_DURATION_FLAG                                                                           \
    { "duration", 0, "TIME", "stop a program that has not ended by then" }
#define HT_SCENARIO_FLAGS                                                                          \
    {"set", 0, "KEY=VALUE", "override a scenario key; may be repeated"},                           \
        {"ticks", 0, "N", "the same as --set ticks=N"},                                            \
        {"seed", 0, "N", "the same as --set seed=N"}, HT_TICK_ON_FLAG, HT_DURATION_FLAG,           \
        {"max-memory", 0, "SIZE", "end a case whose RSS passes this (half of what is available)"}, \
    {                                                                                              \
        "timeout", 0, "TIME", "end a pass that runs longer than this (30min)"                      \
    }
bool ht_read_scenario_flags(const ht_arguments *arguments, ht_request *request, ht_limits *limits,
                            ht_error *error);

/* What follows "--" is a command if its first word is a program, and not a scenario or a trace. */
bool ht_has_command(const ht_arguments *arguments);

/* Adds the first `count` words as scenarios. A command runs in each of them, or else alone. */
void ht_read_scenarios(const ht_arguments *arguments, size_t count, ht_request *request);

/* Writes a new run's findings and report, prints its verdict, and returns the exit code. */
int ht_finish_run(const ht_run *run, const ht_arguments *arguments);
