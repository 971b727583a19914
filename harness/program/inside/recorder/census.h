/* Decides when the program stands still for heaptick to read its pages. Call these within
 * `ht_own_work_begin`. They take no lock, and leave errno alone. */
#pragma once

#include <stdint.h>

/* Starts afresh, as in a forked child. */
void ht_census_start(void);

void ht_census_at_frame(void);
void ht_census_now_and_then(void);

/* The RSS peaks just before memory is given back, so a new height is read there. */
enum { HT_LARGE_RELEASE_BYTES = 256 * 1024 };
void ht_census_before_release(void);

void ht_census_at_exit(void);

/* For a pause that has another reason. */
void ht_count_pause(uint64_t ns);

/* The clock without the pauses, which are no part of any frame. */
uint64_t ht_unpaused_ns(void);
