/* profile.json, which holds an ht_profile. */
#pragma once

#include "base/formats/json_struct.h"
#include "harness/profile/sites/profile.h"

#define HT_PROFILE_FILE "profile.json"

bool ht_profile_write(const ht_profile *profile, const char *path, ht_error *error);

/* Every index and tick in the result is in range, and no text is NULL. A failure leaves nothing to
 * free. */
bool ht_profile_read(ht_profile *profile, const char *path, ht_error *error);

/* Of an ht_ledger_entry. */
extern const ht_json_field ht_ledger_fields[];
