/* How a trace is cut into ticks. A replay and a profile must agree on it. */
#pragma once

#include "traces/summary.h"

/* How many ticks a trace with too few of its own is cut into. */
size_t ht_trace_slice_count(const ht_trace_summary *summary);

/* How much of `measure` has elapsed once `tick` is over, in a trace that is fitted into `ticks`.
 * The last tick takes whatever is left. */
uint64_t ht_trace_tick_end(const ht_trace_summary *summary, ht_trace_measure measure,
                           uint64_t ticks, uint64_t tick);

/* Whether `measure` counts the program's frames. */
bool ht_trace_has_frames(const ht_trace_summary *summary, ht_trace_measure measure);

/* Whether the last tick is shutdown. */
bool ht_trace_has_shutdown(const ht_trace_summary *summary, ht_trace_measure measure);
