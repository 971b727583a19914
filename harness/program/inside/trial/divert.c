#include "harness/program/inside/trial/divert.h"

atomic_bool ht_is_matching;
_Atomic ht_lane_set ht_open_lanes;
