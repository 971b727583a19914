#include "harness/profile/sites/ledger.h"

#include "allocators/internal/sizes.h"
#include "base/memory.h"

#include <math.h>

/* Less comes and goes with the loader's and the threads' own small needs. */
enum { LEAST_UNEXPLAINED_RISE = 1 << 20 };

enum { LEAST_RETAINED_BYTES = 8 << 20 };

const ht_ledger_entry *ht_ledger_at_peak(const ht_profile *profile) {
    const ht_ledger_entry *peak = ht_ledger_at_end(profile);
    for (size_t index = profile->ledger_count; index--;) {
        const ht_ledger_entry *entry = &profile->ledger[index];
        const bool is_inside =
            entry->tick >= profile->first_play && entry->tick <= profile->last_play;
        if ((is_inside || !profile->has_window) &&
            entry->parts.rss_bytes >= peak->parts.rss_bytes) {
            peak = entry;
        }
    }
    return peak;
}

/* Nobody knows that a frame is the last until it is over. So this is the last entry of play, or the
 * one after it if the sites then held more nearly what they did as play ended. */
const ht_ledger_entry *ht_ledger_at_end(const ht_profile *profile) {
    const ht_ledger_entry *last = profile->ledger;
    const ht_ledger_entry *end = profile->ledger + profile->ledger_count;
    if (!profile->ledger_count) {
        return NULL;
    }
    while (last + 1 < end && last[1].tick <= profile->last_play) {
        last++;
    }
    const double held = (double)profile->ticks[profile->last_play].live_bytes;
    return last + 1 < end && last[1].tick == profile->last_play + 1 &&
                   fabs((double)last[1].recorded_bytes - held) <=
                       fabs((double)last->recorded_bytes - held)
               ? last + 1
               : last;
}

uint64_t ht_retained_bytes(const ht_profile *profile) {
    const ht_ledger_entry *end = ht_ledger_at_end(profile);
    const uint64_t bytes =
        end ? ht_min(end->parts.malloc_held_bytes, profile->retained.gap_bytes) : 0;
    return bytes && bytes >= ht_max(LEAST_RETAINED_BYTES, end->parts.rss_bytes / 5) ? bytes : 0;
}

void ht_log_memory(ht_site_log *log, const ht_trace_event *event) {
    ht_profile *profile = log->profile;
    const uint64_t held = log->timeline.ticks[log->tick].live_bytes;
    if (event->kind == HT_TRACE_LEDGER) {
        profile->ledger = ht_make_room(profile->ledger, &log->ledger_room, profile->ledger_count,
                                       sizeof *profile->ledger);
        profile->ledger[profile->ledger_count++] =
            (ht_ledger_entry){log->tick, *event->ledger, held};
        return;
    }
    /* What a shutdown frees is no retention. */
    if (log->tick <= profile->last_play ||
        held >= log->timeline.ticks[profile->last_play].live_bytes) {
        const ht_retention *found = event->retention;
        const bool is_new = !profile->retained.tick ||
                            10 * found->free_page_bytes > 11 * profile->retained.free_page_bytes;
        const size_t tick = is_new ? log->tick : profile->retained.tick;
        log->retention = *found;
        profile->retained = (ht_retained){tick,
                                          found->gap_bytes,
                                          found->arena_count,
                                          found->arena_bytes,
                                          found->top_bytes,
                                          found->free_page_bytes};
    }
}

void ht_settle_retention(ht_site_log *log) {
    for (const ht_pin *pin = log->retention.pins; pin < log->retention.pins + HT_MOST_PINS; pin++) {
        if (pin->objects && pin->stack < log->stack_count) {
            ht_pinning *sum = &log->sites[log->stacks[pin->stack].figures.site].pinning;
            sum->pinned_bytes += pin->pinned_bytes;
            sum->objects += pin->objects;
            sum->live_bytes += pin->live_bytes;
        }
    }
}

/* Nothing is known of the frames between two entries, so the entries themselves are the ticks. */
void ht_find_unexplained_growth(ht_profile *profile) {
    const ht_ledger_entry *first = profile->ledger;
    const ht_ledger_entry *last = ht_ledger_at_end(profile);
    if (!last) {
        return;
    }
    while (first < last && first->tick < profile->first_play) {
        first++;
    }
    const size_t count = (size_t)(last - first) + 1;
    ht_growth_log log = {0};
    for (size_t index = 0; index < count; index++) {
        ht_growth_log_add(&log, count, index, (double)first[index].parts.unexplained_bytes);
    }
    const ht_growth growth = ht_growth_of_log(&log, count);
    first += growth.first_tick ? ht_min(growth.first_tick, count) - 1 : 0;
    const double rise =
        (double)last->parts.unexplained_bytes - (double)first->parts.unexplained_bytes;
    if (growth.trend == HT_TREND_GROWING && rise >= LEAST_UNEXPLAINED_RISE &&
        last->tick > first->tick) {
        profile->unexplained_bytes_per_tick = rise / (double)(last->tick - first->tick);
        profile->unexplained_first_tick = ht_max(first->tick, profile->first_play);
    }
}
