#include "workloads/world/schedule.h"

#include "allocators/internal/sizes.h"

#include <string.h>
#include <unistd.h>

/* Small, so that it takes little of the caches from the backend. */
enum { BUFFER_BYTES = 32 * 1024 };

static void flush(ht_schedule *schedule) {
    const size_t count = schedule->buffer.count;
    if (schedule->offset + count > schedule->most_bytes ||
        pwrite(schedule->file, schedule->buffer.items, count, (off_t)schedule->offset) !=
            (ssize_t)count) {
        schedule->mode = HT_NO_SCHEDULE;
    }
    schedule->offset += count;
    schedule->filled_bytes = BUFFER_BYTES;
}

/* Only a backend that has written over the harness's memory can lead a pass beyond the end. */
static void refill(ht_schedule *schedule) {
    const ssize_t count =
        pread(schedule->file, schedule->buffer.items, BUFFER_BYTES, (off_t)schedule->offset);
    if (count <= 0) {
        __builtin_trap();
    }
    schedule->offset += (size_t)count;
    schedule->filled_bytes = (size_t)count;
}

void ht_schedule_bytes(ht_schedule *schedule, void *bytes, size_t count) {
    for (size_t done = 0; done < count && schedule->mode != HT_NO_SCHEDULE;) {
        unsigned char *buffer = ht_list_reserve(&schedule->buffer, BUFFER_BYTES);
        if (schedule->buffer.count == schedule->filled_bytes) {
            (ht_is_playing(schedule) ? refill : flush)(schedule);
            schedule->buffer.count = 0;
        }
        unsigned char *own = (unsigned char *)bytes + done;
        unsigned char *stored = buffer + schedule->buffer.count;
        const size_t length = ht_min(count - done, schedule->filled_bytes - schedule->buffer.count);
        memcpy(ht_is_playing(schedule) ? own : stored, ht_is_playing(schedule) ? stored : own,
               length);
        schedule->buffer.count += length;
        done += length;
    }
}

void ht_schedule_list(ht_schedule *schedule, ht_list *list, size_t item_bytes) {
    ht_schedule_bytes(schedule, &list->count, sizeof list->count);
    if (list->count) {
        ht_schedule_bytes(schedule, ht_list_reserve(list, list->count * item_bytes),
                          list->count * item_bytes);
    }
}

bool ht_schedule_finish(ht_schedule *schedule) {
    if (schedule->mode == HT_RECORDS_SCHEDULE) {
        flush(schedule);
    }
    return schedule->mode == HT_RECORDS_SCHEDULE;
}
