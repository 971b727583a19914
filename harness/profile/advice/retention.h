/* Memory that the program has freed and the process keeps. */
#pragma once

#include "harness/profile/sites/profile.h"

/* The backends that might cure it, for those of these mallocs that can be tried. There are none
 * unless the malloc holds much at the end of play. Of mimalloc's two, one fits each version. */
void ht_list_cures(const ht_profile *profile, const ht_texts *mallocs, ht_texts *backends);

/* Whether a case's backend is one of those. */
bool ht_is_cure(const ht_profile *profile, const char *backend);
