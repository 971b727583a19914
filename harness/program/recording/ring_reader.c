#include "harness/program/recording/ring_reader.h"

#include "base/temporary.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATIENCE_NS = 200000000 };

bool ht_ring_reader_open(ht_ring_reader *reader, ht_error *error) {
    *reader = (ht_ring_reader){0};
    reader->ring = ht_shared_memory(HT_RING_NAME, sizeof(ht_ring), &reader->ring_file);
    if (!reader->ring) {
        return HT_FAIL(error, "cannot share memory with the program: %s", strerror(errno));
    }
    /* The kernel gives up a robust mutex when its holder dies, so a writer can tell a reader that
     * was killed from one that is slow. */
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&reader->ring->reader_alive, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(&reader->ring->reader_alive);
    return true;
}

void ht_ring_reader_close(ht_ring_reader *reader) {
    if (reader->ring) {
        reader->ring->is_abandoned = true;
        pthread_mutex_unlock(&reader->ring->reader_alive);
        munmap(reader->ring, sizeof(ht_ring));
    }
    close(reader->ring_file);
}

/* One wait covers every place that had room when it began, however many writers died. A claim
 * beyond those is not late: its writer is waiting for the reader. */
static bool is_overdue(ht_ring_reader *reader) {
    if (reader->read_count >= reader->stalled_count) {
        const uint64_t claimed = reader->ring->claimed_count;
        const uint64_t room = reader->ring->read_count + HT_RING_LENGTH;
        reader->stalled_count = claimed < room ? claimed : room;
        reader->stalled_ns = ht_now_ns();
    }
    return reader->read_count < reader->overdue_count ||
           (reader->read_count < reader->stalled_count &&
            ht_now_ns() - reader->stalled_ns > PATIENCE_NS);
}

size_t ht_ring_read(ht_ring_reader *reader, ht_ring_event *events, size_t most) {
    const uint64_t claimed = reader->ring->claimed_count;
    size_t count = 0;
    for (size_t turn = 0; turn < most && reader->read_count < claimed; turn++) {
        ht_ring_place *place = &reader->ring->places[reader->read_count % HT_RING_LENGTH];
        ht_event_header header = {place->header};
        if (header.bits == HT_RETIRED_PLACE) {
            reader->read_count++;
        } else if (header.lap == ht_ring_lap(reader->read_count)) {
            events[count].header = header;
            memcpy(events[count++].values, place->values, sizeof place->values);
            reader->read_count++;
        } else if (is_overdue(reader)) {
            /* Either this swap or the writer's succeeds, and the next turn sees which. */
            atomic_compare_exchange_strong(&place->header, &header.bits, HT_RETIRED_PLACE);
        } else {
            break;
        }
    }
    /* This hands the places back to the writers, so it must follow the copies. */
    reader->ring->read_count = reader->read_count;
    return count;
}

uint64_t ht_ring_stop_waiting(ht_ring_reader *reader) {
    const uint64_t claimed = reader->ring->claimed_count;
    const uint64_t room = reader->read_count + HT_RING_LENGTH;
    return reader->overdue_count = claimed < room ? claimed : room;
}
