/* Adds what each site did in a tick to its figures. */
#pragma once

#include "harness/profile/sites/logged_sites.h"

void ht_site_log_start_play(ht_site_log *log);
void ht_site_log_end_tick(ht_site_log *log);

/* Completes the figures of every site, once the trace has been read. */
void ht_site_log_sum_up(ht_site_log *log);
