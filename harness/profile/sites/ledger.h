/* The parts of a program's RSS over its frames. */
#pragma once

#include "harness/profile/sites/logged_sites.h"

/* Both are NULL if there is no ledger. The peak is that of the window, if the profile has one. */
const ht_ledger_entry *ht_ledger_at_peak(const ht_profile *profile);
const ht_ledger_entry *ht_ledger_at_end(const ht_profile *profile);

/* The free memory that the malloc holds at the end of play; 0 unless that is much. */
uint64_t ht_retained_bytes(const ht_profile *profile);

/* Takes a ledger or a retention from the trace. */
void ht_log_memory(ht_site_log *log, const ht_trace_event *event);

/* Gives each site the memory that it pins at the end of play. The sites must not be ranked yet. */
void ht_settle_retention(ht_site_log *log);

void ht_find_unexplained_growth(ht_profile *profile);
