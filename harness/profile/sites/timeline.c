#include "harness/profile/sites/timeline.h"

#include "allocators/internal/sizes.h"
#include "base/statistics/quantile.h"
#include "harness/profile/sites/histogram.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PAUSE_TICKS = 10, MOST_LOADING_TICKS = 1200, MOST_BUSY_TICKS = 10 };
static const int LEAST_LOADING_CALLS = 100;
static const int LEAST_LOADING_BYTES = 256 << 10;

void ht_timeline_reach(ht_timeline *timeline, size_t tick) {
    timeline->ticks = ht_make_room(timeline->ticks, &timeline->room, tick, sizeof *timeline->ticks);
    for (; timeline->count <= tick; timeline->count++) {
        const uint64_t live = timeline->count ? timeline->ticks[timeline->count - 1].live_bytes : 0;
        const uint64_t lua = timeline->count ? timeline->ticks[timeline->count - 1].lua_bytes : 0;
        timeline->ticks[timeline->count] = (ht_profile_tick){
            .live_bytes = live, .peak_bytes = live, .work_ns = NAN, .lua_bytes = lua};
    }
}

void ht_timeline_count(ht_timeline *timeline, size_t tick, const ht_trace_event *event) {
    if (tick >= timeline->count) {
        ht_timeline_reach(timeline, tick);
    }
    ht_profile_tick *totals = &timeline->ticks[tick];
    totals->work_ns = event->kind == HT_TRACE_WORK ? (double)event->work_ns : totals->work_ns;
    if (event->kind == HT_TRACE_COSTS) {
        totals->allocation_ns += event->costs->allocation_ns;
        totals->free_ns += event->costs->free_ns;
        totals->stall_ns += event->costs->stall_ns;
        totals->collector_ns += event->costs->collector_ns;
        totals->page_faults += event->costs->page_faults;
    }
    totals->allocations += event->kind == HT_TRACE_BIRTH || event->kind == HT_TRACE_MAPPING;
    totals->reallocs += event->kind == HT_TRACE_RESIZE;
    totals->frees += event->kind == HT_TRACE_DEATH;
    totals->bytes += event->bytes;
    totals->live_bytes += event->size - event->old_size;
    totals->peak_bytes = ht_max(totals->peak_bytes, totals->live_bytes);
}

double ht_tick_calls(const ht_profile_tick *tick) {
    return (double)(tick->allocations + tick->reallocs);
}

double ht_tick_bytes(const ht_profile_tick *tick) {
    return (double)tick->bytes;
}

double ht_tick_work(const ht_profile_tick *tick) {
    return tick->work_ns;
}

static double allocations_of(const ht_profile_tick *tick) {
    return (double)tick->allocations;
}

static double gain_of(const ht_profile_tick *tick) {
    return fmax(0, (double)tick->live_bytes - (double)tick[-1].live_bytes);
}

static double objects_gained(const ht_profile_tick *tick) {
    return fmax(0, (double)tick->allocations - (double)tick->frees);
}

double ht_ticks_quantile(const ht_profile_tick *ticks, size_t count, ht_tick_figure *figure,
                         double share) {
    double *values = ht_allocate(count, sizeof *values);
    size_t known = 0;
    for (size_t index = 0; index < count; index++) {
        values[known] = figure(&ticks[index]);
        known += isnan(values[known]) ? 0 : 1;
    }
    const double quantile = ht_quantile(values, known, share);
    free(values);
    return quantile;
}

/* What happens three times in play belongs to play. */
static double third_largest(const ht_profile_tick *ticks, size_t count, ht_tick_figure *figure) {
    return ht_ticks_quantile(ticks, count, figure, count > 4 ? 1 - 2.5 / (double)count : 0.5);
}

/* Only plain and brief loading is set aside: frames in the first fifth that keep far more than
 * later ones do. It may pause briefly, or for as long as an idle title screen lasts, and a few
 * frames that are only busy may follow it. */
size_t ht_count_loading_ticks(const ht_profile_tick *ticks, size_t last_frame) {
    const size_t most = ht_min(last_frame / 5, MOST_LOADING_TICKS);
    const ht_profile_tick *later = ticks + most + 1;
    const size_t count = last_frame - most;
    const double idle_calls = ht_ticks_quantile(later, count, ht_tick_calls, 0.5) / 4;
    const double heavy_calls = 3 * third_largest(later, count, ht_tick_calls) + LEAST_LOADING_CALLS;
    const double heavy_gain = 4 * third_largest(later, count, gain_of) + LEAST_LOADING_BYTES;
    const double heavy_objects =
        4 * third_largest(later, count, objects_gained) + LEAST_LOADING_CALLS;
    size_t loading = 0;
    for (size_t tick = 1, pause = 0; tick <= most && pause < MOST_PAUSE_TICKS; tick++) {
        const double calls = ht_tick_calls(&ticks[tick]);
        if (gain_of(&ticks[tick]) > heavy_gain ||
            objects_gained(&ticks[tick]) > fmax(heavy_objects, calls / 2)) {
            loading = tick;
            pause = 0;
        } else {
            pause += calls >= idle_calls;
        }
    }
    size_t tick = loading + 1;
    while (tick <= most && ht_tick_calls(&ticks[tick]) < idle_calls) {
        tick++;
    }
    const size_t end = ht_min(tick + ht_min(last_frame / 30 + 1, MOST_BUSY_TICKS), most + 1);
    while (tick < end && ht_tick_calls(&ticks[tick]) > heavy_calls) {
        loading = tick++;
    }
    return loading;
}

static ht_per_tick spread_of(const ht_profile *profile, ht_tick_figure *figure) {
    const ht_profile_tick *play = profile->ticks + profile->first_play;
    const size_t count = ht_profile_play_ticks(profile);
    double sum = 0;
    double known = 0;
    for (size_t index = 0; index < count; index++) {
        sum += fmax(figure(&play[index]), 0);
        known += !isnan(figure(&play[index]));
    }
    return (ht_per_tick){known > 0 ? sum / known : NAN, ht_ticks_quantile(play, count, figure, 0.5),
                         ht_ticks_quantile(play, count, figure, 1)};
}

static void take_growth(ht_profile *profile, ht_growth growth) {
    profile->trend = growth.trend;
    profile->growth_bytes_per_tick = growth.bytes_per_tick;
    profile->growth_first_tick = growth.first_tick;
    profile->growth_more_ticks = growth.more_ticks;
}

/* A few rises of the whole may be unrelated loads at different sites, and the sites tell that. */
static void settle_growth(ht_profile *profile, ht_growth whole) {
    const bool rises = whole.bytes_per_tick > 0;
    const ht_profile_site *leader = NULL;
    whole.first_tick += rises ? profile->first_play : 0;
    take_growth(profile, rises && !(whole.is_smooth && whole.trend == HT_TREND_GROWING)
                             ? (ht_growth){.trend = HT_TREND_STEPS}
                             : whole);
    const ht_growth sure = ht_program_growth(profile, HT_TREND_GROWING, &leader);
    const ht_growth unsure = ht_program_growth(profile, HT_TREND_UNDECIDED, &leader);
    if (sure.bytes_per_tick > 0 || unsure.bytes_per_tick > 0) {
        take_growth(profile, sure.bytes_per_tick > 0 ? sure : unsure);
    }
}

void ht_sum_up_times(ht_profile *profile) {
    profile->work_ns = spread_of(profile, ht_tick_work);
}

void ht_sum_up_play(ht_profile *profile) {
    const size_t count = ht_profile_play_ticks(profile);
    ht_growth_log log = {0};
    for (size_t index = 0; index < count; index++) {
        const ht_profile_tick *tick = &profile->ticks[profile->first_play + index];
        profile->allocations += tick->allocations;
        profile->reallocs += tick->reallocs;
        profile->bytes += tick->bytes;
        ht_growth_log_add(&log, count, index, (double)tick->live_bytes - (double)tick->lua_bytes);
    }
    profile->allocations_per_tick = spread_of(profile, allocations_of);
    profile->bytes_per_tick = spread_of(profile, ht_tick_bytes);
    ht_sum_up_times(profile);
    settle_growth(profile, ht_growth_of_log(&log, count));
}

size_t ht_greatest_tick(const ht_profile *profile, ht_tick_figure *figure) {
    size_t greatest = 0;
    double most = 0;
    for (size_t tick = profile->first_play; tick <= profile->last_play; tick++) {
        if (figure(&profile->ticks[tick]) > most) {
            greatest = tick;
            most = figure(&profile->ticks[tick]);
        }
    }
    return greatest;
}
