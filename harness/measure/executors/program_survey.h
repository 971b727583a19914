/* What a program's first run shows: which of its processes to measure, and what ends its frames. */
#pragma once

#include "base/settings.h"
#include "harness/program/monitored_run.h"

typedef struct ht_survey {
    ht_subject_choice choice;
    char function[HT_FUNCTION_NAME_BYTES]; /* that ends its frames */
    uint64_t frame_count;
    bool is_launched; /* the subject is not the command's own program */
    char path[PATH_MAX];
    ht_program_end end;
    uint64_t larger_process_bytes;
} ht_survey;

/* Fails, naming the cause, if the program that matters is one whose malloc heaptick cannot choose.
 * The choice has no name if nothing loaded the monitor and no cause is known. */
bool ht_survey_read(ht_survey *survey, const ht_monitored_run *run, const ht_settings *scenario,
                    ht_error *error);
