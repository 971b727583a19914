#include "traces/recorder/ring_reader.h"

#include "base/temporary.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EVENTS_AT_ONCE = 16 * 1024 };

bool ht_drain_open(ht_drain *drain, uint64_t tick_ns, uint64_t tick_operations, ht_error *error) {
    *drain = (ht_drain){.tick_operations = tick_operations,
                        .heap = {.flow = &drain->flow},
                        .pools = {.flow = &drain->flow, .is_pooled = true}};
    drain->ring = ht_shared_memory(HT_RING_NAME, sizeof(ht_ring), &drain->ring_file);
    if (!drain->ring) {
        return HT_FAIL(error, "cannot share memory with the program: %s", strerror(errno));
    }
    drain->ring->reader = getpid();
    drain->ring->period_ns = tick_ns;
    return true;
}

void ht_drain_close(ht_drain *drain) {
    if (drain->ring) {
        munmap(drain->ring, sizeof(ht_ring));
    }
    close(drain->ring_file);
    ht_addresses_free(&drain->heap);
    ht_addresses_free(&drain->pools);
    ht_flow_free(&drain->flow);
}

static void start_afresh(ht_drain *drain) {
    ht_flow_oddity(&drain->flow, HT_ODD_EXEC, drain->has_started);
    ht_addresses_kill_all(&drain->heap);
    ht_addresses_kill_all(&drain->pools);
    drain->has_started = true;
}

static bool take(ht_drain *drain, ht_ring_event event, ht_error *error) {
    ht_flow *flow = &drain->flow;
    if (event.kind <= HT_EVENT_RESIZE && !event.address) {
        ht_flow_oddity(flow, HT_ODD_FAILED_CALL, 1);
        return true;
    }
    switch (event.kind) {
    case HT_EVENT_BIRTH:
    case HT_EVENT_ALIGNED_BIRTH:
        ht_flow_oddity(flow, HT_ODD_OVER_ALIGNED, event.kind == HT_EVENT_ALIGNED_BIRTH);
        return ht_addresses_birth(&drain->heap, event.address, event.size, error);
    case HT_EVENT_POOL_BIRTH:
        return ht_addresses_birth(&drain->pools, event.address, event.size, error);
    case HT_EVENT_DEATH:
    case HT_EVENT_POOL_DEATH:
        ht_addresses_death(event.kind == HT_EVENT_DEATH ? &drain->heap : &drain->pools,
                           event.address);
        return true;
    case HT_EVENT_RESIZE:
        return ht_addresses_resize(&drain->heap, event.old_address, event.address, event.size,
                                   error);
    case HT_EVENT_MARK:
        return ht_flow_ticks(flow, HT_BY_MARK, 1, error);
    case HT_EVENT_CLOCK:
        return ht_flow_ticks(flow, HT_BY_CLOCK, event.size, error);
    case HT_EVENT_START:
        start_afresh(drain);
        return true;
    default:
        return HT_FAIL(error, "the program wrote over the recording's memory");
    }
}

static bool count_tick(ht_drain *drain, ht_error *error) {
    const uint64_t operations = drain->flow.summary.elapsed[HT_BY_OPERATION];
    if (!drain->tick_operations || operations < drain->next_tick_operation) {
        return true;
    }
    drain->next_tick_operation = operations + drain->tick_operations;
    return ht_flow_ticks(&drain->flow, HT_BY_CLOCK, 1, error);
}

bool ht_drain_some(ht_drain *drain, ht_error *error) {
    const uint64_t waiting = drain->ring->written_count - drain->read_count;
    if (waiting > HT_RING_LENGTH) {
        return HT_FAIL(error, "the program wrote over the recording's memory");
    }
    for (uint64_t left = waiting < EVENTS_AT_ONCE ? waiting : EVENTS_AT_ONCE; left; left--) {
        const ht_ring_event event = drain->ring->events[drain->read_count++ % HT_RING_LENGTH];
        if (!count_tick(drain, error) || !take(drain, event, error)) {
            return false;
        }
    }
    drain->ring->read_count = drain->read_count;
    return true;
}
