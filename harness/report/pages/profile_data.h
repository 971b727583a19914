#pragma once

#include "base/formats/json.h"
#include "harness/profile/sites/profile.h"

/* All that the page's script needs to follow a selection of frames. script/profile_data.js
 * describes it. */
json_t *ht_profile_page_data(const ht_profile *profile);
