#pragma once

#include "base/formats/text_table.h"
#include "harness/profile/sites/profile.h"

/* The frames of a profile that are worth a look, and why. */
ht_text_table ht_worst_frames_table(const ht_profile *profile);
