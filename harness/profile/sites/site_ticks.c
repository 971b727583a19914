#include "harness/profile/sites/site_ticks.h"

#include "allocators/internal/sizes.h"

enum { LEADERS_BY_CALLS = 5, LEADERS_BY_OTHERS = 3, RANKINGS = 5 };

#define LEAST_FILLING_BYTES 0x1p18

void ht_site_log_start_play(ht_site_log *log) {
    for (ht_logged_site *site = log->sites; site < log->sites + log->site_count; site++) {
        site->growth_log.bytes = (double)site->live_bytes;
        site->figures.loading_peak_bytes = site->figures.own_peak_bytes;
        site->figures.live_bytes = site->figures.most_live_bytes = site->live_bytes;
        site->figures.most_live_objects = site->live_objects;
    }
}

static void add_to_bin(ht_logged_site *site, size_t bin, uint64_t peak_bytes) {
    if (!site->bin_count || site->bins[site->bin_count - 1].bin != bin) {
        if (!(site->bin_count & (site->bin_count - 1))) {
            site->bins = ht_reallocate(site->bins, 2 * site->bin_count + 1, sizeof *site->bins);
        }
        site->bins[site->bin_count++] = (ht_logged_bin){.bin = bin};
    }
    ht_site_bin *counts = &site->bins[site->bin_count - 1].counts;
    counts->allocations += site->now.allocations - site->now_reallocs;
    counts->live_bytes = site->live_bytes;
    counts->peak_bytes = ht_max(counts->peak_bytes, peak_bytes);
}

static void add_to_play(const ht_profile *profile, ht_logged_site *site, uint64_t peak_bytes) {
    const ht_tick_leader *now = &site->now;
    ht_profile_site *figures = &site->figures;
    if (now->allocations || now->bytes) {
        figures->first_active_tick =
            figures->active_ticks++ ? figures->first_active_tick : now->tick;
        ht_histogram_add(&site->allocations_per_tick, now->allocations - site->now_reallocs);
        ht_histogram_add(&site->reallocs_per_tick, site->now_reallocs);
        ht_histogram_add(&site->bytes_per_tick, now->bytes);
    }
    if (now->rise_bytes > figures->rise_bytes) {
        figures->rise_bytes = now->rise_bytes;
        figures->rise_tick = now->tick;
    }
    site->frees += now->frees;
    figures->reallocs += site->now_reallocs;
    figures->live_bytes = site->live_bytes;
    figures->most_live_bytes = ht_max(figures->most_live_bytes, peak_bytes);
    ht_growth_log_add(&site->growth_log, ht_profile_play_ticks(profile),
                      now->tick - profile->first_play, (double)site->live_bytes);
}

static uint64_t rank_of(const ht_tick_leader *now, size_t ranking) {
    return (uint64_t[RANKINGS]){now->allocations, now->bytes, now->rise_bytes, now->frees,
                                now->touched_bytes}[ranking];
}

/* Moves the sites that lead a ranking, and that are not among the first `kept` yet, up behind
 * those. Returns how many are kept then. */
static size_t keep_leaders(ht_site_log *log, size_t kept, size_t ranking, size_t wanted) {
    size_t *sites = log->sites_in_tick;
    for (; kept < log->sites_in_tick_count; kept++) {
        size_t best = kept;
        for (size_t index = kept + 1; index < log->sites_in_tick_count; index++) {
            if (rank_of(&log->sites[sites[index]].now, ranking) >
                rank_of(&log->sites[sites[best]].now, ranking)) {
                best = index;
            }
        }
        const size_t site = sites[best];
        const uint64_t rank = rank_of(&log->sites[site].now, ranking);
        size_t ahead = 0;
        for (size_t index = 0; index < kept; index++) {
            ahead += rank_of(&log->sites[sites[index]].now, ranking) >= rank;
        }
        if (!rank || ahead >= wanted) {
            break;
        }
        sites[best] = sites[kept];
        sites[kept] = site;
    }
    return kept;
}

static void add_leaders(ht_site_log *log) {
    ht_profile *profile = log->profile;
    size_t kept = 0;
    for (size_t ranking = 0; ranking < RANKINGS; ranking++) {
        kept = keep_leaders(log, kept, ranking, ranking ? LEADERS_BY_OTHERS : LEADERS_BY_CALLS);
    }
    for (size_t index = 0; index < kept; index++) {
        profile->leaders = ht_make_room(profile->leaders, &log->leader_room, profile->leader_count,
                                        sizeof *profile->leaders);
        profile->leaders[profile->leader_count++] = log->sites[log->sites_in_tick[index]].now;
    }
}

void ht_site_log_end_tick(ht_site_log *log) {
    for (size_t index = 0; index < log->sites_in_tick_count; index++) {
        ht_logged_site *site = &log->sites[log->sites_in_tick[index]];
        const uint64_t peak_bytes = site->start_bytes + site->now.rise_bytes;
        site->is_in_tick = false;
        site->now.live_bytes = site->live_bytes;
        site->figures.own_peak_bytes = ht_max(site->figures.own_peak_bytes, peak_bytes);
        add_to_bin(site, log->tick / log->profile->bin_ticks, peak_bytes);
        if (log->is_play) {
            add_to_play(log->profile, site, peak_bytes);
        }
    }
    if (!log->wants_leaders || log->wants_leaders[log->tick]) {
        add_leaders(log);
    }
    log->sites_in_tick_count = 0;
}

static ht_per_tick spread_of(const ht_histogram *histogram, uint64_t sum, size_t ticks) {
    return (ht_per_tick){(double)sum / (double)ticks, ht_histogram_median(histogram, ticks),
                         (double)ht_histogram_max(histogram)};
}

/* An arena in a mapping touches another page whenever its load sets a record, which is no leak. */
static ht_growth without_records(const ht_profile *profile, const ht_logged_site *site,
                                 ht_growth growth) {
    const size_t ticks = ht_profile_play_ticks(profile);
    const bool is_filling = site->figures.mappings == site->figures.total_allocations &&
                            site->last_mapping_tick < profile->first_play + ticks / 2;
    return is_filling && growth.bytes_per_tick > 0 &&
                   growth.bytes_per_tick * (double)(ticks - growth.first_tick) < LEAST_FILLING_BYTES
               ? (ht_growth){.trend = HT_TREND_STEPS}
               : growth;
}

static void sum_up_site(const ht_site_log *log, ht_logged_site *site) {
    const ht_profile *profile = log->profile;
    const bool knows_threads = ht_trace_knows_threads(log->whole);
    const size_t ticks = ht_profile_play_ticks(profile);
    ht_profile_site *figures = &site->figures;
    figures->allocations_per_tick =
        spread_of(&site->allocations_per_tick, figures->allocations, ticks);
    figures->reallocs_per_tick = spread_of(&site->reallocs_per_tick, figures->reallocs, ticks);
    figures->bytes_per_tick = spread_of(&site->bytes_per_tick, figures->bytes, ticks);
    figures->threads = knows_threads ? (uint64_t)__builtin_popcountll(site->thread_bits) : 0;
    figures->leaked_bytes = site->live_bytes;
    figures->max_size = ht_histogram_max(&site->sizes);
    for (size_t index = 0; index < site->sizes.length; index++) {
        if (site->sizes.entries[index].count >= figures->common_size_count) {
            figures->common_size_count = site->sizes.entries[index].count;
            figures->common_size = site->sizes.entries[index].value;
        }
    }
    const uint64_t freed_bytes = figures->bytes - ht_min(figures->bytes, figures->live_bytes);
    figures->kept_bytes = ht_kept_bytes(site->survivor_log);
    const bool has_garbage =
        10 * freed_bytes > figures->bytes && 10 * figures->kept_bytes < freed_bytes;
    const ht_growth plain =
        without_records(profile, site, ht_growth_of_log(&site->growth_log, ticks));
    const ht_growth growth = site->is_lua && profile->ticks
                                 ? ht_growth_of_survivors(site->survivor_log, &log->collections,
                                                          profile, plain, has_garbage)
                                 : plain;
    figures->trend = growth.trend;
    figures->growth_bytes_per_tick = growth.bytes_per_tick;
    figures->growth_more_ticks = growth.more_ticks;
    figures->growth_first_tick =
        growth.bytes_per_tick > 0
            ? ht_max(profile->first_play + growth.first_tick, figures->first_active_tick)
            : 0;
}

/* Objects from one site may take the place of another's, as spawned ones do of those loaded. A
 * pool that fills up is no such case. */
static void excuse_replacement(const ht_site_log *log, ht_logged_site *site) {
    ht_profile_site *figures = &site->figures;
    for (const ht_logged_site *other = log->sites;
         figures->growth_first_tick && other < log->sites + log->site_count; other++) {
        if (other->figures.trend == HT_TREND_FALLING && !other->figures.most_lent_bytes &&
            ht_growth_replaces(&site->growth_log, &other->growth_log)) {
            figures->trend = HT_TREND_LEVELS_OFF;
            figures->growth_bytes_per_tick = 0;
            figures->growth_first_tick = figures->growth_more_ticks = 0;
        }
    }
}

void ht_site_log_sum_up(ht_site_log *log) {
    for (size_t number = 0; number < log->stack_count; number++) {
        const ht_profile_stack *stack = &log->stacks[number].figures;
        ht_profile_site *site = &log->sites[stack->site].figures;
        site->allocations += stack->allocations;
        site->bytes += stack->bytes;
        site->total_allocations += stack->total_allocations;
        site->total_bytes += stack->total_bytes;
        site->bytes_at_peak += stack->bytes_at_peak;
    }
    for (size_t index = 0; index < log->site_count; index++) {
        sum_up_site(log, &log->sites[index]);
    }
    for (size_t index = 0; index < log->site_count; index++) {
        excuse_replacement(log, &log->sites[index]);
    }
}
