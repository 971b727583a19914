#include "traces/recorder/ring_reader.h"

#include "base/temporary.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EVENTS_AT_ONCE = 16 * 1024 };

bool ht_ring_reader_open(ht_ring_reader *reader, uint64_t tick_ns, uint64_t tick_operations,
                         ht_error *error) {
    *reader = (ht_ring_reader){.tick_operations = tick_operations,
                               .heap = {.trace = &reader->trace},
                               .pools = {.trace = &reader->trace, .is_pooled = true}};
    reader->ring = ht_shared_memory(HT_RING_NAME, sizeof(ht_ring), &reader->ring_file);
    if (!reader->ring) {
        return HT_FAIL(error, "cannot share memory with the program: %s", strerror(errno));
    }
    reader->ring->reader = getpid();
    reader->ring->period_ns = tick_ns;
    return true;
}

void ht_ring_reader_close(ht_ring_reader *reader) {
    if (reader->ring) {
        munmap(reader->ring, sizeof(ht_ring));
    }
    close(reader->ring_file);
    ht_addresses_free(&reader->heap);
    ht_addresses_free(&reader->pools);
    ht_trace_free(&reader->trace);
}

static void start_afresh(ht_ring_reader *reader) {
    ht_trace_oddity(&reader->trace, HT_ODD_EXEC, reader->has_started);
    ht_addresses_kill_all(&reader->heap);
    ht_addresses_kill_all(&reader->pools);
    reader->has_started = true;
}

/* A period or a function that the user named comes before presents. */
static bool take_frame(ht_ring_reader *reader, bool is_from_function, ht_error *error) {
    reader->has_called_function |= is_from_function;
    if (reader->tick_operations || reader->ring->period_ns ||
        is_from_function != (*reader->ring->tick_function != '\0')) {
        return true;
    }
    ht_trace_set_fact(&reader->trace, HT_FACT_FOUND_FRAMES, 1);
    return ht_trace_ticks(&reader->trace, HT_BY_CLOCK, 1, error);
}

static bool take(ht_ring_reader *reader, ht_ring_event event, ht_error *error) {
    ht_trace_builder *trace = &reader->trace;
    if (event.kind <= HT_EVENT_RESIZE && !event.address) {
        ht_trace_oddity(trace, HT_ODD_FAILED_CALL, 1);
        return true;
    }
    switch (event.kind) {
    case HT_EVENT_BIRTH:
    case HT_EVENT_ALIGNED_BIRTH:
        ht_trace_oddity(trace, HT_ODD_OVER_ALIGNED, event.kind == HT_EVENT_ALIGNED_BIRTH);
        return ht_addresses_birth(&reader->heap, event.address, event.size, error);
    case HT_EVENT_POOL_BIRTH:
        return ht_addresses_birth(&reader->pools, event.address, event.size, error);
    case HT_EVENT_DEATH:
    case HT_EVENT_POOL_DEATH:
        ht_addresses_death(event.kind == HT_EVENT_DEATH ? &reader->heap : &reader->pools,
                           event.address);
        return true;
    case HT_EVENT_RESIZE:
        return ht_addresses_resize(&reader->heap, event.old_address, event.address, event.size,
                                   error);
    case HT_EVENT_MARK:
        return ht_trace_ticks(trace, HT_BY_MARK, 1, error);
    case HT_EVENT_CLOCK:
        return ht_trace_ticks(trace, HT_BY_CLOCK, event.size, error);
    case HT_EVENT_FRAME:
        return take_frame(reader, event.size == HT_FROM_FUNCTION, error);
    case HT_EVENT_START:
        start_afresh(reader);
        return true;
    default:
        return HT_FAIL(error, "the program wrote over the recording's memory");
    }
}

static bool count_tick(ht_ring_reader *reader, ht_error *error) {
    const uint64_t operations = reader->trace.summary.elapsed[HT_BY_OPERATION];
    if (!reader->tick_operations || operations < reader->next_tick_operation) {
        return true;
    }
    reader->next_tick_operation = operations + reader->tick_operations;
    return ht_trace_ticks(&reader->trace, HT_BY_CLOCK, 1, error);
}

bool ht_ring_read_some(ht_ring_reader *reader, ht_error *error) {
    const uint64_t waiting = reader->ring->written_count - reader->read_count;
    if (waiting > HT_RING_LENGTH) {
        return HT_FAIL(error, "the program wrote over the recording's memory");
    }
    for (uint64_t left = waiting < EVENTS_AT_ONCE ? waiting : EVENTS_AT_ONCE; left; left--) {
        const ht_ring_event event = reader->ring->events[reader->read_count++ % HT_RING_LENGTH];
        if (!count_tick(reader, error) || !take(reader, event, error)) {
            return false;
        }
    }
    reader->ring->read_count = reader->read_count;
    return true;
}
