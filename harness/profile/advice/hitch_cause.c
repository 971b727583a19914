#include "harness/profile/advice/hitch_cause.h"

#include "base/memory.h"
#include "base/quantity.h"
#include "base/statistics/quantile.h"

#include <math.h>
#include <stdlib.h>

/* Of what a frame takes beyond the median. The work around a call, such as a destructor's, is not
 * timed with it. */
#define LEAST_SHARE 0.15

const char *const ht_cause_names[HT_CAUSE_COUNT] = {NULL,          "allocation", "frees",
                                                    "first_touch", "malloc",     "collector"};

static bool has_real_frames(const ht_evidence *evidence) {
    return evidence->real.length == evidence->profile.tick_count;
}

double ht_real_frame_ns(const ht_evidence *evidence, size_t tick) {
    return has_real_frames(evidence) ? ht_series_at(&evidence->real, HT_TICK_NS, tick) : NAN;
}

/* The recorder drops a large block's pages at its birth, so the program's own count of faults is
 * the better one. A collector's frees, and the stalls among mass frees, are part of those. */
static double cost_of(const ht_evidence *evidence, size_t tick, ht_cause cause) {
    const ht_profile_tick *recorded = &evidence->profile.ticks[tick];
    const double real_faults =
        has_real_frames(evidence) ? ht_series_at(&evidence->real, HT_PAGE_FAULTS, tick) : NAN;
    const bool is_collecting = 2 * recorded->collector_ns > recorded->free_ns;
    const double free_ns =
        (double)recorded->free_ns + (recorded->frees > 1000 ? (double)recorded->stall_ns : 0);
    switch (cause) {
    case HT_CAUSE_ALLOCATION:
        return (double)recorded->allocation_ns;
    case HT_CAUSE_FREES:
        return is_collecting ? 0 : free_ns;
    case HT_CAUSE_FIRST_TOUCH:
        return fmin(real_faults, (double)recorded->page_faults) *
               (double)evidence->profile.fault_ns;
    case HT_CAUSE_MALLOC:
        return (double)recorded->stall_ns;
    default:
        return is_collecting ? (double)recorded->collector_ns + free_ns : 0;
    }
}

ht_usual_costs ht_usual_costs_of(const ht_evidence *evidence) {
    const size_t count = ht_profile_play_ticks(&evidence->profile);
    double *values = ht_allocate(count, sizeof *values);
    ht_usual_costs usual = {0};
    for (ht_cause cause = HT_CAUSE_ALLOCATION; cause < HT_CAUSE_COUNT; cause++) {
        for (size_t index = 0; index < count; index++) {
            values[index] = cost_of(evidence, evidence->profile.first_play + index, cause);
        }
        usual.ns[cause] = ht_median(values, count);
    }
    free(values);
    return usual;
}

static double part_of(const ht_profile *profile, const ht_tick_leader *leader, ht_cause cause) {
    const ht_profile_site *site = &profile->sites[leader->site];
    const double usual_calls = site->allocations_per_tick.median + site->reallocs_per_tick.median;
    return cause == HT_CAUSE_ALLOCATION ? (double)leader->allocations - usual_calls
           : cause == HT_CAUSE_FIRST_TOUCH
               ? fmax((double)leader->touched_bytes,
                      site->max_size < 0x10000 ? (double)leader->rise_bytes : 0)
           : cause == HT_CAUSE_MALLOC    ? (double)leader->bytes - site->bytes_per_tick.median
           : cause == HT_CAUSE_COLLECTOR ? (double)leader->frees * ht_is_lua_site(site)
                                         : (double)leader->frees - usual_calls;
}

static const ht_tick_leader *find_leader(const ht_profile *profile, size_t tick, ht_cause cause) {
    size_t count = 0;
    const ht_tick_leader *leaders = ht_profile_leaders(profile, tick, &count);
    const ht_tick_leader *best = NULL;
    for (size_t index = 0; profile->has_stacks && index < count; index++) {
        if (part_of(profile, &leaders[index], cause) > (best ? part_of(profile, best, cause) : 0)) {
            best = &leaders[index];
        }
    }
    return best;
}

ht_hitch ht_explain_frame(const ht_evidence *evidence, const ht_usual_costs *usual, size_t tick) {
    const ht_profile *profile = &evidence->profile;
    const double real_ns = ht_real_frame_ns(evidence, tick);
    ht_hitch hitch = {tick, isnan(real_ns) ? profile->ticks[tick].work_ns : real_ns,
                      .is_real = !isnan(real_ns)};
    const double median_ns = hitch.is_real ? evidence->median_frame_ns : profile->work_ns.median;
    for (ht_cause cause = HT_CAUSE_ALLOCATION; cause < HT_CAUSE_COUNT; cause++) {
        const double ns = cost_of(evidence, tick, cause) - usual->ns[cause];
        if (ns > fmax(hitch.cause_ns, LEAST_SHARE * (hitch.frame_ns - median_ns))) {
            hitch.cause = cause;
            hitch.cause_ns = ns;
        }
    }
    hitch.cause_ns = fmin(hitch.cause_ns, hitch.frame_ns - median_ns);
    hitch.leader = hitch.cause ? find_leader(profile, tick, hitch.cause) : NULL;
    return hitch;
}

void ht_append_cause(char **text, const ht_hitch *hitch) {
    static const char *const subjects[HT_CAUSE_COUNT] = {NULL,
                                                         "Allocating",
                                                         "Freeing",
                                                         "The first touch of fresh pages",
                                                         "The malloc's own merging or purging",
                                                         "The script's collector"};
    if (hitch->cause) {
        ht_append(text, " %s explains about %s of the frame (%s).", subjects[hitch->cause],
                  ht_show_ns(hitch->cause_ns).text,
                  ht_show_rough_share(hitch->cause_ns / hitch->frame_ns).text);
    }
}
