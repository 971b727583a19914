/* How the report of a profile opens: the advice, the pictures and the leading sites. */
#pragma once

#include "harness/report/pages/document.h"

/* Fails if the profile cannot be read. */
bool ht_put_profile(ht_document *document, const ht_run *run, const ht_scenario *scenario,
                    ht_error *error);
