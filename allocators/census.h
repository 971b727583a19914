/* Other names for evac_occupancy.h, which programs may rely on. */
#ifndef HT_CENSUS_H
#define HT_CENSUS_H

#include "evac_occupancy.h"

#define HT_CENSUS_QUEUES HT_OCCUPANCY_QUEUES
#define ht_census ht_occupancy
#define ht_census_choose ht_occupancy_choose
#define ht_census_count_queued ht_occupancy_count_queued
#define ht_census_file ht_occupancy_file
#define ht_census_tally ht_occupancy_tally
#define ht_census_withdraw ht_occupancy_withdraw

#endif
