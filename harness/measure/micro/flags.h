/* Google Benchmark's flags. They are checked here, because it answers a bad value with its usage
 * and exit code 0, and because its versions spell some of them differently. */
#pragma once

#include "harness/measure/micro/session.h"

/* What is left for the caller to do. */
typedef struct ht_micro_choices {
    const char *out_path; /* points into the flags; NULL for none */
    bool lists_only;
} ht_micro_choices;

/* Applies them to a session whose suite is listed, and drops what the filter leaves out. */
bool ht_micro_read_flags(ht_session *session, const ht_texts *flags, ht_micro_choices *choices,
                         ht_error *error);
