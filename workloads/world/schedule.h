/* What happens in a scenario, as the dry run decided it. Every later pass plays it back, and so
 * spends its time on the backend. It is a stream with no framing: the code that writes a piece is
 * the code that reads it. Only a workload whose decisions never depend on what it reads can have
 * one.
 */
#pragma once

#include "base/scratch.h"

#include <stdbool.h>

typedef enum { HT_NO_SCHEDULE, HT_RECORDS_SCHEDULE, HT_PLAYS_SCHEDULE } ht_schedule_mode;

/* All zeros is no schedule. Set the first three fields for one. */
typedef struct ht_schedule {
    ht_schedule_mode mode;
    int file;
    uint64_t most_bytes; /* a recording that passes this, or cannot be written, is given up */
    uint64_t offset;
    ht_list buffer; /* its count is the bytes written to it, or read from it */
    size_t filled_bytes;
} ht_schedule;

static inline bool ht_is_playing(const ht_schedule *schedule) {
    return schedule->mode == HT_PLAYS_SCHEDULE;
}

/* These write when recording, overwrite their argument when playing, and otherwise do nothing. */
void ht_schedule_bytes(ht_schedule *schedule, void *bytes, size_t count);
void ht_schedule_list(ht_schedule *schedule, ht_list *list, size_t item_bytes);

/* Returns whether the file now holds a whole recording. */
bool ht_schedule_finish(ht_schedule *schedule);
