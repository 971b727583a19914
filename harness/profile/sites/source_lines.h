#pragma once

#include "harness/profile/sites/logged_sites.h"

/* Gives the program's own sites that have cells, or lead, the lines around them. A file is left out
 * if it is no source file, or has changed since the program was built or recorded. */
void ht_keep_sources(ht_profile *profile, const ht_site_log *log, const char *trace_path);
