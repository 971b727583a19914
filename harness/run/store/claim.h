/* Taking a folder to write into, so that no run is overwritten and no two runs share one. */
#pragma once

#include "base/error.h"

/* Makes `wanted`, or with NULL a new folder under results/, and locks it until this process ends.
 * It must be writable, and empty unless `may_hold_files`. Returns its path, to free, or NULL. */
char *ht_claim_folder(const char *wanted, bool may_hold_files, ht_error *error);
