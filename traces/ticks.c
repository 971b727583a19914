#include "traces/ticks.h"

#include "allocators/internal/sizes.h"

enum { MOST_SLICES = 1000, LEAST_SLICE_OPERATIONS = 100 };

size_t ht_trace_slice_count(const ht_trace_summary *summary) {
    const uint64_t operations = summary->elapsed[HT_BY_OPERATION];
    return ht_min(ht_max(operations / LEAST_SLICE_OPERATIONS, ht_min(operations, 10)), MOST_SLICES);
}

/* One slice is made to end at the peak, so that the memory there is accounted for in full. */
uint64_t ht_trace_tick_end(const ht_trace_summary *summary, ht_trace_measure measure,
                           uint64_t ticks, uint64_t tick) {
    const uint64_t total = summary->elapsed[measure];
    const uint64_t peak = summary->peak_operation;
    if (tick == ticks) {
        return UINT64_MAX;
    }
    if (measure != HT_BY_OPERATION) {
        return total * tick / ticks + 1;
    }
    if (ticks == 1 || peak == total) {
        return total * tick / ticks;
    }
    const uint64_t peak_tick = ht_min(ticks * peak / total + 1, ticks - 1);
    return tick <= peak_tick ? peak * tick / peak_tick
                             : peak + (total - peak) * (tick - peak_tick) / (ticks - peak_tick);
}

bool ht_trace_has_frames(const ht_trace_summary *summary, ht_trace_measure measure) {
    return measure == HT_BY_MARK ||
           (measure == HT_BY_CLOCK && summary->facts[HT_FACT_FOUND_FRAMES]);
}

/* What follows a recorded program's last mark is its shutdown. Other traces do not say, so there a
 * last tick is shutdown if most objects die in it. Ticks that hold equal numbers of operations need
 * no such care. */
bool ht_trace_has_shutdown(const ht_trace_summary *summary, ht_trace_measure measure) {
    return measure != HT_BY_OPERATION &&
           ((ht_trace_has_frames(summary, measure) && summary->kind == HT_TRACE_NATIVE) ||
            2 * summary->live_objects < summary->live_objects_at_tick[measure]);
}
