/* A leak may lie under noise, a sawtooth or a level that comes and goes. So the series is looked at
 * in several views, each of which takes one of those away, and it grows if it does in any. */
#include "base/statistics/growth.h"

#include "allocators/internal/sizes.h"

#include <math.h>
#include <string.h>

enum { MANY_RISES = 16, LEAST_TRICKLE_BYTES = 64 };

/* A rise this many times its neighbours is something else, such as a level that is loaded. */
#define OUTLIER 4.0

/* The next rise is overdue after this many of the longest wait so far. An array that doubles waits
 * twice as long each time. */
#define PATIENCE 2.5

/* Rounding up keeps every tick of play within HT_GROWTH_BINS bins. */
static size_t bin_width(size_t play_ticks) {
    return (play_ticks + HT_GROWTH_BINS - 1) / HT_GROWTH_BINS;
}

void ht_growth_log_add(ht_growth_log *log, size_t play_ticks, size_t tick, double bytes) {
    const size_t width = bin_width(play_ticks);
    for (size_t bin = log->tick / width; tick > log->tick && bin <= (tick - 1) / width; bin++) {
        log->floors[bin] = bin < log->bin_count ? fmin(log->floors[bin], log->bytes) : log->bytes;
        log->bin_count = ht_max(log->bin_count, bin + 1);
    }
    log->tick = tick;
    log->bytes = bytes;
}

typedef struct {
    double floors[HT_GROWTH_BINS];
    size_t count;
    double start_tick;
    double width;  /* of a bin, in ticks */
    double wander; /* how far the series strays without keeping anything */
} view;

/* The times at which more was kept, by bin. */
typedef struct {
    size_t count;
    double bins[HT_GROWTH_BINS];
    double bytes[HT_GROWTH_BINS];
} rises;

/* ---- The shape of some rises ---- */

/* Rises that are close, beside the longest wait, are one event, such as one reload. */
static rises in_events(const rises *all, size_t first, double longest_wait) {
    rises events = {0};
    for (size_t index = first; index < all->count; index++) {
        if (index == first || 4 * (all->bins[index] - all->bins[index - 1]) >= longest_wait) {
            events.bins[events.count++] = all->bins[index];
        }
        events.bytes[events.count - 1] += all->bytes[index];
    }
    const rises whole = events;
    for (size_t index = 0; events.count > 1 && index < events.count; index++) {
        const double neighbour = fmax(index ? whole.bytes[index - 1] : 0,
                                      index + 1 < whole.count ? whole.bytes[index + 1] : 0);
        events.bytes[index] =
            whole.bytes[index] > OUTLIER * neighbour ? neighbour : whole.bytes[index];
    }
    return events;
}

/* What was added between two times, with each event spread over the wait before it. */
static double added_between(const rises *events, double from, double to) {
    double bytes = 0;
    for (size_t index = 1; index < events->count; index++) {
        const double start = events->bins[index - 1];
        const double end = events->bins[index];
        bytes += events->bytes[index] * fmax(fmin(to, end) - fmax(from, start), 0) / (end - start);
    }
    return bytes;
}

/* A pace that has fallen is taken to go on falling as it did, and what that would still add
 * decides. Sets `pace` to the last quarter's if it has. */
static ht_trend judge_pace(const rises *events, double kept, double *pace) {
    const double end = events->bins[events->count - 1];
    const double quarter = (end - events->bins[0]) / 4;
    const double last = added_between(events, end - quarter, end);
    const double before = added_between(events, end - 2 * quarter, end - quarter);
    if (last >= added_between(events, events->bins[0], end) / 8) {
        return HT_TREND_GROWING;
    }
    /* A leak shows only once the cache beside it has filled. */
    const double sixteenth = quarter / 4;
    const double latest = added_between(events, end - sixteenth, end);
    if (latest >= 4 * LEAST_TRICKLE_BYTES && events->count >= MANY_RISES &&
        latest >= 0.9 * added_between(events, end - 2 * sixteenth, end - sixteenth)) {
        *pace = latest / sixteenth;
        return HT_TREND_GROWING;
    }
    *pace = last / quarter;
    /* Quarters that each shrink by last / before sum to last^2 / (before - last). */
    return last >= 0.8 * before ? HT_TREND_GROWING
           : last * last / (before - last) > fmax(kept / 20, HT_LEAST_GROWTH_BYTES)
               ? HT_TREND_UNDECIDED
               : HT_TREND_LEVELS_OFF;
}

static double opening_rise(const rises *all, const rises *events, size_t event) {
    size_t index = 0;
    while (all->bins[index] < events->bins[event]) {
        index++;
    }
    return fmin(all->bytes[index], events->bytes[event]);
}

/* Each of many rises holds what came before it, however unevenly they were read. The first event is
 * left out, since it starts part of the way through, and may have been cut down as an outlier. */
static double pace_of_many(const rises *all, const rises *events) {
    const size_t last = events->count - 1;
    double bytes = opening_rise(all, events, last) - opening_rise(all, events, 1);
    for (size_t event = 1; event < last; event++) {
        bytes += events->bytes[event];
    }
    return bytes / (events->bins[last] - events->bins[1]);
}

/* Judges the rises from `first` on. */
static ht_growth judge_rises(const view *seen, const rises *all, size_t first,
                             double longest_wait) {
    const rises events = in_events(all, first, longest_wait);
    /* The longest wait parts two events, so there are at least two and the span is above 0. */
    const double span = events.bins[events.count - 1] - events.bins[0];
    const double silence = (double)seen->count - 1 - all->bins[all->count - 1];
    double kept = 0;
    for (size_t index = 0; index < events.count; index++) {
        kept += events.bytes[index];
    }
    const bool is_smooth = events.count >= MANY_RISES;
    if ((kept < HT_LEAST_GROWTH_BYTES && !is_smooth) || kept <= 2 * seen->wander ||
        (events.count < 3 && (first || events.bins[0] <= 1))) {
        return (ht_growth){.trend = HT_TREND_STEPS};
    }
    /* One of a few steps makes room for what follows. */
    double pace = all->count - first >= MANY_RISES && events.count > 2
                      ? pace_of_many(all, &events)
                      : (kept - events.bytes[events.count - 1]) / span;
    const ht_trend shape = judge_pace(&events, kept, &pace);
    const bool is_overdue = silence > PATIENCE * longest_wait;
    if (shape == HT_TREND_LEVELS_OFF || pace * span < LEAST_TRICKLE_BYTES ||
        (is_overdue && silence >= span / 10)) {
        return (ht_growth){.trend = is_smooth ? HT_TREND_LEVELS_OFF : HT_TREND_STEPS};
    }
    /* A brief rise at the very end may be a level that is still loading. */
    const bool is_sure = shape == HT_TREND_GROWING && events.count >= 3 && !is_overdue &&
                         kept > 3 * seen->wander && span + silence >= (double)seen->count / 10;
    const double more = is_sure ? 0 : fmax(PATIENCE * longest_wait, (double)seen->count / 2);
    return (ht_growth){is_sure ? HT_TREND_GROWING : HT_TREND_UNDECIDED, pace / seen->width,
                       (size_t)(seen->start_tick + (events.bins[0] - 1) * seen->width) + 1,
                       (size_t)ceil(more * seen->width), is_smooth};
}

/* Growing comes before undecided, and that before the rest. Then the one that keeps more wins, but
 * a finer view, which comes first, is not given up for a little. */
static void take_graver(ht_growth *gravest, ht_growth other, size_t play_ticks) {
    static const int ranks[HT_TREND_COUNT] = {[HT_TREND_STEPS] = 1,
                                              [HT_TREND_LEVELS_OFF] = 2,
                                              [HT_TREND_UNDECIDED] = 3,
                                              [HT_TREND_GROWING] = 4};
    const double kept = gravest->bytes_per_tick * (double)(play_ticks - gravest->first_tick);
    if (ranks[other.trend] > ranks[gravest->trend] ||
        (other.trend == gravest->trend &&
         other.bytes_per_tick * (double)(play_ticks - other.first_tick) > 1.5 * kept)) {
        *gravest = other;
    }
}

/* ---- Views ---- */

/* The least from each bin to the end. It never falls, and nothing that is given back later shows in
 * it. */
static void take_kept(const view *seen, double *kept) {
    for (size_t bin = seen->count; bin--;) {
        kept[bin] = fmin(seen->floors[bin], bin + 1 < seen->count ? kept[bin + 1] : INFINITY);
    }
}

/* A leak may start at any point, so every stretch at the end that follows a longer wait than any
 * within it is judged by itself. */
static void judge_stretches(const view *seen, const rises *all, size_t play_ticks,
                            ht_growth *gravest) {
    double waits[HT_GROWTH_BINS + 1] = {0}; /* the longest from each rise on */
    for (size_t index = all->count; index-- > 1;) {
        waits[index - 1] = fmax(waits[index], all->bins[index] - all->bins[index - 1]);
    }
    for (size_t first = 0; first + 1 < all->count; first++) {
        if (!first || waits[first - 1] > waits[first]) {
            take_graver(gravest, judge_rises(seen, all, first, waits[first]), play_ticks);
        }
    }
}

static rises rises_above(const view *seen, double least, double *largest) {
    double kept[HT_GROWTH_BINS];
    rises all = {0};
    take_kept(seen, kept);
    for (size_t bin = 1; bin < seen->count; bin++) {
        if (kept[bin] - kept[bin - 1] > least) {
            all.bins[all.count] = (double)bin;
            all.bytes[all.count++] = kept[bin] - kept[bin - 1];
            *largest = fmax(*largest, kept[bin] - kept[bin - 1]);
        }
    }
    return all;
}

/* Among small rises, a large one is taken for a level. So the large are also judged by themselves.
 */
static void judge_view(const view *seen, size_t play_ticks, ht_growth *gravest) {
    double largest = 0;
    const rises all = rises_above(seen, 0, &largest);
    const rises large = rises_above(seen, largest / 10, &largest);
    judge_stretches(seen, &all, play_ticks, gravest);
    if (large.count < all.count && large.count > 2) {
        judge_stretches(seen, &large, play_ticks, gravest);
    }
}

/* The most that was given back, or the spread of a random walk with such falls if that is more.
 * Falls are half of such a walk's steps, so their squares count twice. */
static view with_wander(view seen) {
    double kept[HT_GROWTH_BINS];
    double squares = 0;
    take_kept(&seen, kept);
    seen.wander = 0;
    for (size_t bin = 1; bin < seen.count; bin++) {
        seen.wander = fmax(seen.wander, seen.floors[bin - 1] - kept[bin - 1]);
        squares += pow(fmax(seen.floors[bin - 1] - seen.floors[bin], 0), 2);
    }
    seen.wander = fmax(seen.wander, sqrt(2 * squares));
    return seen;
}

/* The floor of a longer stretch is steadier. The last one is whole. */
static view coarser(const view *fine) {
    enum { FACTOR = 4 };
    const size_t skipped = fine->count % FACTOR;
    view seen = {.count = fine->count / FACTOR,
                 .start_tick = fine->start_tick + (double)skipped * fine->width,
                 .width = FACTOR * fine->width};
    for (size_t bin = 0; bin < seen.count * FACTOR; bin++) {
        const double floor = fine->floors[skipped + bin];
        seen.floors[bin / FACTOR] = bin % FACTOR ? fmin(seen.floors[bin / FACTOR], floor) : floor;
    }
    return with_wander(seen);
}

/* Waves of any height are no noise if each one leaves more behind: noise would take long,
 * somewhere, to come back to its floor. The last wave may be unfinished, and is left out. It has no
 * bins if the series is not like that. */
static view between_waves(const view *whole) {
    double kept[HT_GROWTH_BINS];
    size_t longest = 0;
    take_kept(whole, kept);
    for (size_t bin = 0, length = 0; bin < whole->count; bin++) {
        length = whole->floors[bin] > kept[bin] ? length + 1 : 0;
        longest = ht_max(longest, length);
    }
    view seen = *whole;
    seen.count = longest && 5 * longest <= whole->count ? whole->count - longest : 0;
    seen.wander = 0;
    memcpy(seen.floors, kept, seen.count * sizeof *kept);
    return seen;
}

static double step_at(const view *seen, size_t bin) {
    return bin && bin < seen->count ? seen->floors[bin] - seen->floors[bin - 1] : 0;
}

/* The part of a step that stands alone above its neighbours, or 0. */
static double jump_at(const view *seen, size_t bin) {
    const double before = step_at(seen, bin - 1);
    const double after = step_at(seen, bin + 1);
    const double jump = step_at(seen, bin) - (before + after) / 2;
    return fabs(jump) > OUTLIER * fmax(fabs(before), fabs(after)) ? jump : 0;
}

/* A level that is loaded and unloaded, each at once, is taken out with all that it hid. */
static view without_levels(view seen) {
    for (size_t end = 2; end < seen.count; end++) {
        const double unloaded = -jump_at(&seen, end);
        for (size_t start = end - 1; unloaded > 0 && start; start--) {
            const double loaded = jump_at(&seen, start);
            if (fabs(loaded - unloaded) <= unloaded / 10) {
                for (size_t bin = start; bin < end; bin++) {
                    seen.floors[bin] -= fmin(loaded, unloaded);
                }
                break;
            }
        }
    }
    return with_wander(seen);
}

/* Steps may be smaller than the first rises of a cache beside them. */
static view only_jumps(const view *whole) {
    view seen = *whole;
    for (size_t bin = 1; bin < seen.count; bin++) {
        seen.floors[bin] = seen.floors[bin - 1] + jump_at(whole, bin);
    }
    return seen;
}

static double kept_rise(const view *seen) {
    double kept[HT_GROWTH_BINS] = {0};
    take_kept(seen, kept);
    return seen->count ? kept[seen->count - 1] - kept[0] : 0;
}

/* ---- The whole ---- */

static ht_trend harmless_trend(const view *whole, ht_trend of_rises) {
    double rise = 0;
    double fall = 0;
    for (size_t bin = 1; bin < whole->count; bin++) {
        rise += fmax(step_at(whole, bin), 0);
        fall += fmax(-step_at(whole, bin), 0);
    }
    return rise + fall < HT_LEAST_GROWTH_BYTES ? HT_TREND_FLAT
           : fall > 4 * rise                   ? HT_TREND_FALLING
           : rise <= 4 * fall                  ? HT_TREND_VARIES
           : of_rises == HT_TREND_LEVELS_OFF   ? HT_TREND_LEVELS_OFF
                                               : HT_TREND_STEPS;
}

ht_growth ht_growth_of_log(ht_growth_log *log, size_t play_ticks) {
    if (play_ticks < HT_LEAST_GROWTH_TICKS) {
        return (ht_growth){.bytes_per_tick = NAN};
    }
    ht_growth_log_add(log, play_ticks, play_ticks, log->bytes);
    view whole = {.count = log->bin_count, .width = (double)bin_width(play_ticks)};
    memcpy(whole.floors, log->floors, sizeof whole.floors);
    whole = with_wander(whole);
    ht_growth growth = {0};
    const view jumps = only_jumps(&whole);
    judge_view(&whole, play_ticks, &growth);
    /* What comes at once and goes bit by bit, as a wave of enemies does, has not been kept. */
    if (2 * kept_rise(&whole) >= kept_rise(&jumps)) {
        judge_view(&jumps, play_ticks, &growth);
    }
    if (whole.wander > 0) {
        const view waves = between_waves(&whole);
        view seen = without_levels(whole);
        judge_view(&waves, play_ticks, &growth);
        for (; seen.count >= HT_LEAST_GROWTH_TICKS; seen = coarser(&seen)) {
            judge_view(&seen, play_ticks, &growth);
        }
    }
    if (growth.trend != HT_TREND_GROWING && growth.trend != HT_TREND_UNDECIDED) {
        growth.trend = harmless_trend(&whole, growth.trend);
    }
    return growth;
}

bool ht_growth_replaces(const ht_growth_log *gainer, const ht_growth_log *loser) {
    double least = INFINITY;
    double most = 0;
    for (size_t bin = 0; bin < gainer->bin_count; bin++) {
        least = fmin(least, gainer->floors[bin] + loser->floors[bin]);
        most = fmax(most, gainer->floors[bin] + loser->floors[bin]);
    }
    return 8 * (most - least) < gainer->bytes - gainer->floors[0];
}
