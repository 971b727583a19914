/* The frames of a profile that stand out, and the sites that were busy in each frame. */
#pragma once

#include "base/formats/json.h"
#include "base/formats/text_table.h"
#include "harness/profile/sites/profile.h"

#include <jansson.h>

/* The slowest frames of play, the busiest, and that of the peak. */
ht_text_table ht_worst_frames_table(const ht_profile *profile);

/* For script/frame_sites.js: the sites' names, and each tick's leaders. */
json_t *ht_frame_sites_json(const ht_profile *profile);
