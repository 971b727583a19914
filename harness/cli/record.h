/* The flags of the commands that record a program. */
#pragma once

#include "harness/cli/command.h"
#include "harness/program/recording/recording.h"

#define HT_TICK_EVERY_FLAG                                                                         \
    {                                                                                              \
        "tick-every", 0, "TIME|N",                                                                 \
            "for a program with no frames: such as 16ms, 60Hz, or 1000 operations"                 \
    }
#define HT_WRAPPER_FLAG                                                                            \
    { "wrapper", 0, "FUNCTION", "name sites by this function's callers; may be repeated" }

/* Reads those two, --tick-on and --no-stacks. */
bool ht_read_recording_flags(const ht_arguments *arguments, ht_recording *recording,
                             ht_error *error);
