#include "harness/profile/trial/trial.h"

#include "allocators/internal/sizes.h"
#include "harness/profile/trial/lane_plan.h"
#include "harness/profile/trial/schedule.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_ARENAS = 4, MOST_POOLS = 3, MOST_RUNS = 8 };

/* No further pair of runs starts after this long. */
#define TRIAL_NS (4 * HT_SECOND_NS)

/* A stretch of a pool settles for this many mean lifetimes, and is timed for as long again. */
#define SETTLING_LIVES 1.5

/* The changes are followed by their placebos, which those that take turns share, and last by the
 * one that leaves out the matching. */
typedef struct {
    size_t habits[HT_MOST_LANES];
    size_t lane_count;
    ht_trial_change changes[2 * HT_MOST_LANES + 1];
    size_t placebo_of[2 * HT_MOST_LANES];
    size_t change_count;

    double *frame_ns; /* of play, in all runs */
    size_t frame_count;
    size_t frame_room;
    double matched_calls[HT_MOST_LANES];
    uint64_t arena_bytes;
    bool is_shared[HT_MOST_LANES];
    bool has_failed;
} experiment;

/* ---- What to try ---- */

/* A stretch is long enough for its sites to be active in it. By Little's law, the mean lifetime of
 * a pool's objects is their number over their rate of birth. */
static ht_trial_change change_for(const ht_profile *profile, const ht_habit *habit) {
    const double ticks = (double)ht_profile_play_ticks(profile);
    const double period =
        round(ticks / fmax((double)profile->sites[habit->sites[0]].active_ticks, 1));
    const double life = (double)habit->live_objects * ticks / fmax((double)habit->calls, 1);
    const double settling = habit->kind == HT_HABIT_POOL ? fmax(ceil(SETTLING_LIVES * life), 1) : 0;
    return (ht_trial_change){.settle_ticks = (size_t)settling,
                             .timed_ticks = (size_t)fmax(fmax(settling, period), 1)};
}

static bool can_be_tried(const ht_profile *profile, const ht_habit *habit) {
    const ht_trial_change change = change_for(profile, habit);
    return profile->has_frames && habit->is_own &&
           (ht_is_arena_habit(habit) || habit->kind == HT_HABIT_POOL) &&
           4 * (change.settle_ticks + change.timed_ticks) <= ht_profile_play_ticks(profile);
}

static void choose_habits(const ht_profile *profile, experiment *run) {
    size_t counts[HT_HABIT_COUNT] = {0};
    for (size_t index = 0; index < profile->habit_count; index++) {
        const ht_habit *habit = &profile->habits[index];
        if (can_be_tried(profile, habit) &&
            counts[habit->kind]++ < (habit->kind == HT_HABIT_POOL ? MOST_POOLS : MOST_ARENAS)) {
            run->habits[run->lane_count++] = index;
        }
    }
}

bool ht_has_trial_habits(const ht_profile *profile) {
    experiment run = {0};
    choose_habits(profile, &run);
    return run.lane_count > 0;
}

static void add_placebos(experiment *run) {
    size_t shared = 0;
    for (size_t index = 0, count = run->change_count; index < count; index++) {
        ht_trial_change placebo = run->changes[index];
        placebo.lanes = 0;
        run->placebo_of[index] = !placebo.settle_ticks && shared ? shared : run->change_count++;
        if (run->placebo_of[index] != shared) {
            run->changes[run->placebo_of[index]] = placebo;
        }
        shared = placebo.settle_ticks ? shared : run->placebo_of[index];
    }
}

/* ---- Running ---- */

static void add_tally(experiment *run, const ht_trial_pass *pass, size_t first_tick) {
    for (size_t tick = first_tick; tick < pass->times.tick_count; tick++) {
        run->frame_ns =
            ht_make_room(run->frame_ns, &run->frame_room, run->frame_count, sizeof(double));
        run->frame_ns[run->frame_count] = pass->times.ns[tick];
        run->frame_count += pass->times.ns[tick] > 0;
    }
    run->arena_bytes = ht_max(run->arena_bytes, pass->tally.arena_bytes);
    for (size_t lane = 0; lane < run->lane_count; lane++) {
        for (size_t node = 0; node < pass->plan->node_count; node++) {
            run->matched_calls[lane] += pass->plan->nodes[node].lanes >> lane & 1
                                            ? (double)pass->tally.matched_calls[node]
                                            : 0;
        }
        run->is_shared[lane] |= pass->tally.is_shared[lane];
    }
}

static bool run_twice(const ht_trial *trial, const ht_trial_plan *plan, experiment *run,
                      ht_texts *notes, ht_error *error) {
    ht_random random = ht_random_for(ht_now_ns(), (uint64_t)getpid(), 0);
    ht_trial_schedule schedule =
        ht_schedule_make(run->changes, run->change_count, trial->profile->first_play,
                         trial->profile->last_play, &random);
    ht_timed_pass times[] = {ht_timed_pass_make(schedule.tick_count),
                             ht_timed_pass_make(schedule.tick_count)};
    bool is_going = true;
    for (size_t side = 0; is_going && !run->has_failed && side < 2; side++) {
        ht_trial_pass pass = {
            .plan = plan, .open_lanes = schedule.open_lanes[side], .times = times[side]};
        is_going = ht_program_take_trial(trial->runner, trial->backend, &pass, error);
        run->has_failed = is_going && !pass.has_ended_well;
        if (run->has_failed) {
            ht_texts_add(
                notes,
                "The program failed with arenas and pools put in, though not without them, "
                "so none of that trial is used: %s.",
                pass.failure.text);
        }
        add_tally(run, &pass, trial->profile->first_play);
    }
    ht_schedule_take_rounds(&schedule, times);
    ht_timed_pass_free(&times[0]);
    ht_timed_pass_free(&times[1]);
    ht_schedule_free(&schedule);
    return is_going;
}

/* A change that cannot save enough leaves its frames to the others. Returns whether any is left. */
static bool drop_hopeless(experiment *run) {
    bool is_any_left = false;
    for (ht_trial_change *change = run->changes; change < run->changes + run->change_count;
         change++) {
        double frame_ns = NAN;
        if (change->lanes && change->lanes != HT_NO_MATCHING) {
            const ht_interval saving = ht_change_saving_ns(change, &frame_ns);
            change->is_dropped |= saving.high < HT_LEAST_SAVED_SHARE * frame_ns;
            is_any_left |= !change->is_dropped;
        }
    }
    return is_any_left;
}

static bool conduct(const ht_trial *trial, experiment *run, const char *subject, uint64_t limit_ns,
                    ht_texts *notes, ht_error *error) {
    ht_trial_plan *plan = ht_plan_lanes(trial->profile, run->habits, run->lane_count);
    const uint64_t start_ns = ht_now_ns();
    bool is_going = true;
    add_placebos(run);
    run->changes[run->change_count++] =
        (ht_trial_change){.lanes = HT_NO_MATCHING, .timed_ticks = 1};
    for (size_t runs = 0; is_going && !run->has_failed &&
                          (trial->repeats ? runs < trial->repeats
                                          : !runs || (drop_hopeless(run) && runs < MOST_RUNS &&
                                                      ht_now_ns() - start_ns < limit_ns));
         runs += 2) {
        ht_progress_stage(trial->progress, "trying %s in the running program, runs %zu and %zu",
                          subject, runs + 1, runs + 2);
        is_going = run_twice(trial, plan, run, notes, error);
    }
    free(plan);
    return is_going;
}

static void end_experiment(const experiment *run) {
    free(run->frame_ns);
    for (size_t index = 0; index < run->change_count; index++) {
        free(run->changes[index].rounds);
    }
}

/* ---- Results ---- */

/* Whether the lane matched at least half of the calls that the recording foretold. */
static bool has_served(const ht_profile *profile, const experiment *run, size_t lane) {
    const double rate =
        (double)profile->habits[run->habits[lane]].calls / (double)ht_profile_play_ticks(profile);
    return !run->is_shared[lane] && 2 * run->matched_calls[lane] >= rate * (double)run->frame_count;
}

/* What the median frame would have taken without the trial, on the machine as it was just then. */
static double bare_frame_ns(const experiment *run) {
    double frame_ns = NAN;
    const double matching_ns =
        ht_change_saving_ns(&run->changes[run->change_count - 1], &frame_ns).value;
    return ht_median(run->frame_ns, run->frame_count) * (1 - fmax(matching_ns / frame_ns, 0));
}

static ht_trial_facts result_of(const ht_profile *profile, const experiment *run, size_t index) {
    const ht_trial_change *change = &run->changes[index];
    ht_trial_facts result = {.bare_frame_ns = bare_frame_ns(run), .rounds = change->round_count};
    result.placebo_ns =
        ht_change_saving_ns(&run->changes[run->placebo_of[index]], &result.frame_ns).value;
    result.saving_ns = ht_change_saving_ns(change, &result.frame_ns);
    bool has_arena = false;
    for (size_t lane = 0; lane < run->lane_count; lane++) {
        const ht_habit *habit = &profile->habits[run->habits[lane]];
        if (change->lanes >> lane & 1) {
            result.cost_bytes += (double)(habit->live_objects * (habit->size + sizeof(ht_handle)));
            has_arena |= ht_is_arena_habit(habit);
        }
    }
    result.cost_bytes += has_arena ? (double)run->arena_bytes : 0;
    return result;
}

bool ht_try_habits(const ht_trial *trial, ht_recording_facts *facts, ht_error *error) {
    const ht_profile *profile = trial->profile;
    experiment run = {0};
    choose_habits(profile, &run);
    for (; run.change_count < run.lane_count; run.change_count++) {
        run.changes[run.change_count] =
            change_for(profile, &profile->habits[run.habits[run.change_count]]);
        run.changes[run.change_count].lanes = (ht_lane_set)(1U << run.change_count);
    }
    const bool is_done = conduct(trial, &run, "arenas and pools", TRIAL_NS, &facts->notes, error);
    facts->trials = ht_reallocate(facts->trials, run.lane_count + 1, sizeof *facts->trials);
    facts->trial_count = 0;
    for (size_t lane = 0; is_done && !run.has_failed && lane < run.lane_count; lane++) {
        ht_trial_facts result = result_of(profile, &run, lane);
        result.habit = run.habits[lane];
        if (!has_served(profile, &run, lane)) {
            ht_texts_add_once(&facts->notes,
                              run.is_shared[lane]
                                  ? "A pool that several threads use was left to the replay."
                                  : "Some sites could not be told by their stacks in the running "
                                    "program, and were left to the replay.");
        } else if (!isnan(result.saving_ns.low) && !isnan(result.placebo_ns)) {
            facts->trials[facts->trial_count++] = result;
        }
    }
    end_experiment(&run);
    return is_done;
}

bool ht_try_plan(const ht_trial *trial, const size_t *habits, size_t count,
                 ht_recording_facts *facts, ht_error *error) {
    experiment run = {.change_count = 1};
    ht_trial_change *whole = run.changes;
    for (; run.lane_count < count; run.lane_count++) {
        const ht_trial_change part =
            change_for(trial->profile, &trial->profile->habits[habits[run.lane_count]]);
        run.habits[run.lane_count] = habits[run.lane_count];
        whole->lanes |= (ht_lane_set)(1U << run.lane_count);
        whole->settle_ticks = ht_max(whole->settle_ticks, part.settle_ticks);
        whole->timed_ticks = ht_max(whole->timed_ticks, part.timed_ticks);
    }
    const bool is_done = conduct(trial, &run, "the whole plan", TRIAL_NS / 4, &facts->notes, error);
    bool is_sound = is_done && !run.has_failed;
    for (size_t lane = 0; lane < count; lane++) {
        is_sound = is_sound && has_served(trial->profile, &run, lane);
    }
    if (is_sound) {
        facts->plan = result_of(trial->profile, &run, 0);
    }
    end_experiment(&run);
    return is_done;
}
