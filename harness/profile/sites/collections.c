#include "harness/profile/sites/collections.h"

#include "allocators/internal/sizes.h"
#include "base/memory.h"

/* A table that grows frees one young block, and nothing but a sweep frees several in a row. */
enum { LEAST_YOUNG_FREES = 8 };

/* A sweep takes a step for every few allocations, so it is over after this many without a run. */
enum { QUIET_BIRTHS = 2000 };

/* Lua collects once its heap has doubled, unless a script asks for another pace. */
#define SURELY_COLLECTED 2.5

static void end_latest(ht_collections *seen) {
    if (seen->ended.operation != seen->latest.operation) {
        seen->earlier = seen->ended;
        seen->ended = seen->latest;
    }
}

void ht_collections_note_birth(ht_collections *seen) {
    seen->quiet_births = seen->run_length >= LEAST_YOUNG_FREES ? 0 : seen->quiet_births + 1;
    if (seen->quiet_births >= QUIET_BIRTHS) {
        end_latest(seen);
    }
    seen->run_length = seen->young_count = 0;
}

/* A free that follows an allocation at once is that of a block which has just been replaced. */
ht_moment ht_collections_note_death(ht_collections *seen, uint64_t born_operation, ht_moment now) {
    const bool is_first = !seen->run_length++;
    seen->run = is_first ? now : seen->run;
    if (born_operation > seen->latest.operation && ++seen->young_count == LEAST_YOUNG_FREES) {
        end_latest(seen);
        seen->latest = seen->run;
    }
    return is_first && born_operation < seen->ended.operation ? now : seen->ended;
}

static size_t bin_width(const ht_profile *profile) {
    return (ht_profile_play_ticks(profile) + HT_GROWTH_BINS - 1) / HT_GROWTH_BINS;
}

static size_t bin_of(const ht_profile *profile, size_t tick) {
    return tick < profile->first_play
               ? 0
               : ht_min((tick - profile->first_play) / bin_width(profile) + 1, HT_GROWTH_BINS);
}

void ht_survivor_log_add(ht_survivor_log **log, const ht_collections *seen,
                         const ht_profile *profile, ht_moment born, size_t last_tick,
                         uint64_t bytes) {
    ht_survivor_log *own = *log = *log ? *log : ht_allocate(1, sizeof **log);
    if (born.operation < seen->earlier.operation) {
        own->changes[bin_of(profile, born.tick)] += (double)bytes;
        own->changes[bin_of(profile, last_tick)] -= (double)bytes;
        own->proven_bytes += born.tick >= profile->first_play ? (double)bytes : 0;
    } else if (last_tick == SIZE_MAX) {
        own->unproven[bin_of(profile, born.tick)] += (double)bytes;
    } else {
        own->floating_bytes += (double)bytes;
    }
}

/* The last survivors are taken to fare as the site's earlier ones did. */
static double share_in_use(const ht_survivor_log *log) {
    return log->floating_bytes > 0 ? log->proven_bytes / (log->proven_bytes + log->floating_bytes)
                                   : 1;
}

uint64_t ht_kept_bytes(const ht_survivor_log *log) {
    double bytes = log ? log->proven_bytes : 0;
    for (size_t bin = 1; log && bin <= HT_GROWTH_BINS; bin++) {
        bytes += share_in_use(log) * log->unproven[bin];
    }
    return (uint64_t)bytes;
}

/* With too few collections to go by, a rise may be garbage that is still waiting for one. */
static ht_growth without_collections(const ht_profile *profile, ht_growth plain, bool has_garbage) {
    const double first = (double)profile->ticks[profile->first_play].lua_bytes;
    if (plain.trend == HT_TREND_GROWING &&
        (has_garbage ||
         (double)profile->ticks[profile->last_play].lua_bytes < SURELY_COLLECTED * first)) {
        plain.trend = HT_TREND_UNDECIDED;
        plain.more_ticks = 2 * ht_profile_play_ticks(profile);
    }
    return plain;
}

ht_growth ht_growth_of_survivors(const ht_survivor_log *log, const ht_collections *seen,
                                 const ht_profile *profile, ht_growth plain, bool has_garbage) {
    const size_t width = bin_width(profile);
    const size_t bin_count = bin_of(profile, seen->ended.tick);
    const size_t ticks = bin_count * width;
    if (2 * ticks < ht_profile_play_ticks(profile) || ticks < HT_LEAST_GROWTH_TICKS) {
        return without_collections(profile, plain, has_garbage);
    }
    ht_growth_log held = {0};
    double bytes = 0;
    for (size_t bin = 0; log && bin < bin_count; bin++) {
        bytes += log->changes[bin] + (share_in_use(log) > 0.5 ? log->unproven[bin] : 0);
        ht_growth_log_add(&held, ticks, bin * width, bytes);
    }
    ht_growth growth = ht_growth_of_log(&held, ticks);
    /* Where each collection falls makes this series waver, so a trickle cannot be told in it. */
    if (growth.bytes_per_tick > 0 &&
        growth.bytes_per_tick * (double)(ticks - growth.first_tick) < HT_LEAST_GROWTH_BYTES) {
        growth = (ht_growth){.trend = HT_TREND_STEPS};
    }
    growth.trend = growth.trend == HT_TREND_FLAT && plain.trend != HT_TREND_FLAT ? HT_TREND_VARIES
                                                                                 : growth.trend;
    return growth;
}
