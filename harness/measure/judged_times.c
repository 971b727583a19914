#include "harness/measure/judged_times.h"

#include "harness/judge/relation.h"
#include "harness/run/reduce.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>

/* Interrupts delay some tick of every pass, but by less than this. */
#define LEAST_STALL_NS 150000.0

/* Which phase was preempted is not stored. It is plain where only one is long enough, and otherwise
 * they share the loss. */
static void take_from_phases(ht_series *pass, size_t tick, double tick_ns, double preempted_ns) {
    ht_column longest = HT_TICK_NS;
    for (ht_column phase = HT_UPDATE_NS; phase < HT_TICK_NS; phase++) {
        const double ns = ht_series_at(pass, phase, tick);
        longest = ns >= preempted_ns && tick_ns - ns < preempted_ns ? phase : longest;
    }
    for (ht_column phase = HT_UPDATE_NS; phase < HT_TICK_NS; phase++) {
        double *ns = &ht_series_column(pass, phase)[tick];
        *ns -= longest == HT_TICK_NS ? preempted_ns * *ns / tick_ns
               : phase == longest    ? preempted_ns
                                     : 0;
    }
}

void ht_remove_preemption(ht_series *pass) {
    for (size_t tick = 0; tick < pass->length; tick++) {
        const double tick_ns = ht_series_at(pass, HT_TICK_NS, tick);
        const double preempted_ns = ht_series_at(pass, HT_PREEMPTED_NS, tick);
        if (preempted_ns > 0 && preempted_ns <= tick_ns) {
            take_from_phases(pass, tick, tick_ns, preempted_ns);
            ht_series_column(pass, HT_TICK_NS)[tick] -= preempted_ns;
        }
    }
}

ht_timed_pass ht_timed_pass_of(const ht_series *pass, const ht_metric *metric, size_t warmup) {
    ht_timed_pass timed = ht_timed_pass_make(pass->length);
    size_t count = 0;
    size_t reading_count = 0;
    for (size_t tick = ht_metric_first_tick(metric, warmup); tick < pass->length; tick++) {
        timed.ns[count] = ht_metric_at(metric, pass, tick);
        timed.gauge_ns[count] = ht_series_at(pass, HT_GAUGE_NS, tick);
        reading_count += !isnan(timed.ns[count]) && !isnan(timed.gauge_ns[count]);
        count += isnan(timed.ns[count]) == 0;
    }
    timed.tick_count = count;
    if (count && metric->reduction != HT_TOTAL && metric->reduction != HT_ALLOCATOR_TOTAL) {
        timed.ns[0] = ht_metric_of(metric, pass, warmup);
        timed.gauge_ns[0] = reading_count == count ? ht_median(timed.gauge_ns, count) : NAN;
        timed.tick_count = 1;
    }
    return timed;
}

/* A program that runs for a set time has more frames where it is faster, and the same total. */
static void keep_common_frames(const ht_pass_runner *runner, ht_pass *pass, ht_series *series) {
    static const ht_column columns[] = {HT_TICK_NS, HT_WAIT_NS, HT_CPU_NS};
    const ht_work_seen *work = &runner->program.seen.work;
    if (work->least_ticks != work->most_ticks && runner->traits.times_ticks) {
        for (size_t cell = work->least_ticks * HT_LENGTH(columns);
             cell < series->length * HT_LENGTH(columns); cell++) {
            ht_series_column(series,
                             columns[cell % HT_LENGTH(columns)])[cell / HT_LENGTH(columns)] = NAN;
        }
        pass->metrics = ht_runner_time_metrics(runner, series);
    }
}

bool ht_read_passes(const ht_round_group *group, const ht_group_case *measured, ht_series **passes,
                    size_t *count, ht_error *error) {
    *count = measured->entry->is_ok ? measured->entry->pass_count : 0;
    *passes = ht_allocate(*count, sizeof **passes);
    for (size_t pass = 0; pass < *count; pass++) {
        if (!ht_case_read_pass(group->run, measured->entry, pass, *passes + pass, error)) {
            return false;
        }
        keep_common_frames(measured->runner, &measured->entry->passes[pass], *passes + pass);
    }
    return true;
}

void ht_free_passes(ht_series *passes, size_t count) {
    for (size_t pass = 0; pass < count; pass++) {
        ht_series_free(&passes[pass]);
    }
    free(passes);
}

/* The tick whose work takes longest. 0 if a stall that moves from pass to pass is longer still: one
 * that even the better passes have somewhere, and so is not the machine's. */
static size_t find_worst_tick(const ht_series *passes, size_t count, size_t warmup) {
    double *times = ht_allocate(count, sizeof *times);
    size_t worst = 0;
    double worst_ns = 0;
    for (size_t tick = warmup + 1; tick < passes->length; tick++) {
        for (size_t pass = 0; pass < count; pass++) {
            times[pass] = fmax(ht_series_at(&passes[pass], HT_TICK_NS, tick), 0);
        }
        const double ns = ht_median(times, count);
        worst = ns > worst_ns ? tick : worst;
        worst_ns = fmax(ns, worst_ns);
    }
    for (size_t pass = 0; pass < count; pass++) {
        times[pass] = fmax(ht_metric_of(HT_METRIC(tick_max_ns), &passes[pass], warmup), 0);
    }
    const bool has_moving_stall =
        ht_quantile(times, count, 0.25) >
        worst_ns * (1 + ht_criteria[HT_BY_WORST_TICK].margin) + LEAST_STALL_NS;
    free(times);
    return has_moving_stall ? 0 : worst;
}

static void judge_frames(const ht_group_case *measured, const ht_series *passes, size_t count,
                         const ht_pass_time *totals) {
    const size_t warmup = measured->runner->planned->scenario->warmup;
    const size_t worst = find_worst_tick(passes, count, warmup);
    measured->entry->worst_frame_moves = !worst;
    for (size_t pass = 0; pass < count; pass++) {
        const double crowded_share = totals[pass].crowded_share;
        const ht_series *own = &passes[pass];
        const double median_ns = ht_metric_of(HT_METRIC(tick_p50_ns), own, warmup);
        const double p99_ns = ht_metric_of(HT_METRIC(tick_p99_ns), own, warmup);
        const double worst_ns = worst ? fmax(ht_series_at(own, HT_TICK_NS, worst), p99_ns)
                                      : ht_metric_of(HT_METRIC(tick_max_ns), own, warmup);
        ht_pass *entry = &measured->entry->passes[pass];
        ht_set_judged_time(entry, HT_METRIC(tick_p50_ns), (ht_pass_time){median_ns, crowded_share});
        ht_set_judged_time(entry, HT_METRIC(tick_p99_ns), (ht_pass_time){p99_ns, crowded_share});
        ht_set_judged_time(entry, &ht_worst_tick, (ht_pass_time){worst_ns, crowded_share});
    }
}

static const ht_metric *const totals[] = {HT_METRIC(total_ns), HT_METRIC(alloc_ns)};

static bool add_case(const ht_round_group *group, size_t index, double calm_gauge_ns,
                     ht_pass_times *times, ht_error *error) {
    const ht_group_case *measured = &group->cases[index];
    ht_series *passes = NULL;
    size_t count = 0;
    const bool is_read = ht_read_passes(group, measured, &passes, &count, error);
    ht_timed_pass *timed = ht_allocate(count, sizeof *timed);
    for (size_t pass = 0; is_read && pass < count; pass++) {
        ht_remove_preemption(&passes[pass]);
    }
    for (size_t kind = 0; is_read && kind < HT_LENGTH(totals); kind++) {
        for (size_t pass = 0; pass < count; pass++) {
            timed[pass] = ht_timed_pass_of(&passes[pass], totals[kind],
                                           measured->runner->planned->scenario->warmup);
        }
        ht_pass_times_add(&times[kind], index, timed, count, calm_gauge_ns);
        for (size_t pass = 0; pass < count; pass++) {
            ht_timed_pass_free(&timed[pass]);
        }
    }
    if (is_read && count && measured->runner->traits.times_ticks) {
        judge_frames(measured, passes, count, ht_times_of(&times->totals, index));
    }
    free(timed);
    ht_free_passes(passes, count);
    return is_read;
}

bool ht_judge_passes(ht_round_group *group, ht_error *error) {
    double calm_gauge_ns = NAN;
    size_t round_count = 0;
    for (size_t index = 0; index < group->case_count; index++) {
        const ht_case *entry = group->cases[index].entry;
        for (size_t pass = 0; pass < entry->pass_count; pass++) {
            calm_gauge_ns = fmin(calm_gauge_ns, entry->passes[pass].calmest_gauge_ns);
            round_count = ht_max(round_count, pass + 1);
        }
    }
    ht_pass_times times[] = {ht_pass_times_make(group->case_count, round_count),
                             ht_pass_times_make(group->case_count, round_count)};
    bool is_read = true;
    for (size_t index = 0; is_read && index < group->case_count; index++) {
        is_read = add_case(group, index, calm_gauge_ns, times, error);
    }
    group->has_unrepeated_ticks = times->has_unrepeated_ticks;
    for (size_t kind = 0; kind < HT_LENGTH(totals); kind++) {
        const ht_round_times *compared = ht_times_to_compare(&times[kind]);
        for (size_t index = 0; is_read && index < group->case_count; index++) {
            const ht_case *entry = group->cases[index].entry;
            for (size_t pass = 0; pass < entry->pass_count; pass++) {
                ht_set_judged_time(&entry->passes[pass], totals[kind],
                                   ht_times_of(compared, index)[pass]);
            }
        }
        ht_pass_times_free(&times[kind]);
    }
    group->judged_round_count = is_read ? group->round_count : 0;
    return is_read;
}
