/* Follows every object of a trace, and keeps what each site and stack does from tick to tick. */
#pragma once

#include "harness/profile/sites/logged_sites.h"

/* Reads the trace again. It gives the profile its ticks, leaders and peak. */
bool ht_site_log_read(ht_site_log *log, const char *path, ht_error *error);

/* Frees the sites too, but not the texts of their figures. */
void ht_site_log_free(ht_site_log *log);
