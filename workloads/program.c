/* The keys of a scenario that runs a user's own program. No worker has a part in it. */
#include "base/os/clock.h"
#include "workloads/workload.h"

static const ht_option options[] = {
    {"command", HT_OPTION_TEXT, NULL, 0, 0, NULL, "the program and its arguments, with no shell"},
    {"executable", HT_OPTION_PATH, NULL, 0, 0, NULL,
     "another build, to run in place of the command's program"},
    {"folder", HT_OPTION_PATH, NULL, 0, 0, NULL, "to run in; the scenario file's own by default"},
    {"environment", HT_OPTION_TEXT, NULL, 0, 0, NULL, "NAME=VALUE words, added to heaptick's own"},
    {"input", HT_OPTION_PATH, NULL, 0, 0, NULL, "a file for its standard input"},
    {"exit_code", HT_OPTION_COUNT, NULL, 0, 255, NULL, "the one that means success"},
    {"tick_on", HT_OPTION_TEXT, NULL, 0, 0, NULL,
     "an imported function whose calls end the frames"},
    {"process", HT_OPTION_TEXT, NULL, 0, 0, NULL,
     "the name of the program to measure, where the command starts several"},
    {"process_number", HT_OPTION_COUNT, NULL, 1, 4096, NULL, "and which of those of that name"},
    {"duration", HT_OPTION_TIME, NULL, HT_SECOND_NS / 10, 86400 * (int64_t)HT_SECOND_NS, NULL,
     "stop a program that has not ended by then"},
    {0},
};

const ht_workload ht_program_workload = {
    .name = "program",
    .summary = "your own program, unmodified, under each malloc",
    .options = options,
};
