#include "harness/plan/replay_plan.h"

#include "allocators/internal/sizes.h"
#include "base/distribution.h"
#include "base/quantity.h"
#include "traces/import/replay_file.h"
#include "traces/ticks.h"

enum { KEEP_ALL, KEEP_MALLOC, KEEP_POOLS };
enum { MOST_OWN_TICKS = 100000 };

static bool make_replay_file(const ht_settings *scenario, bool has_stacks, ht_replay_file *file,
                             ht_error *error) {
    const char *path = ht_setting_text(scenario, HT_TOP, "trace");
    const int64_t keep = ht_setting_number(scenario, HT_TOP, "keep");
    const ht_trace_filter filter = {ht_setting_size(scenario, HT_TOP, "min_size"),
                                    (uint64_t)ht_setting_number(scenario, HT_TOP, "max_size"),
                                    keep != KEEP_POOLS, keep != KEEP_MALLOC};
    if (!*path) {
        return HT_FAIL_AT(scenario, HT_TOP, "workload", error,
                          "the workload needs \"trace = FILE\"");
    }
    if (!ht_replay_file_make(path, filter, has_stacks, file, error)) {
        return false;
    }
    if (!file->kept.allocations) {
        return HT_FAIL(error, "%s: there is nothing to replay: %s", path,
                       file->whole.allocations ? "min_size, max_size and keep leave no object"
                                               : "it holds no allocation");
    }
    return file->kept.max_size <= (uint64_t)HT_MAX_OBJECT_BYTES ||
           HT_FAIL(error, "%s: an object of %s is past the limit of %s; max_size leaves it out",
                   path, ht_show_bytes((double)file->kept.max_size).text,
                   ht_quantity_spell(HT_OPTION_BYTES, HT_MAX_OBJECT_BYTES).text);
}

/* A trace's own ticks can be merged, but not split. */
static bool plan_ticks(const ht_settings *scenario, ht_workload_plan *workload_plan,
                       ht_error *error) {
    ht_replay_plan *replay = &workload_plan->replay;
    const uint64_t *elapsed = replay->file.kept.elapsed;
    const uint64_t operations = elapsed[HT_BY_OPERATION];
    const ht_setting *ticks = ht_setting_find(scenario, HT_TOP, "ticks");
    replay->tick_every = ht_setting_size(scenario, HT_TOP, "tick_every");
    replay->measure = replay->frame_measure = ht_trace_measure_of(&replay->file.kept);
    if (replay->tick_every) {
        replay->measure = HT_BY_OPERATION;
        workload_plan->ticks = (operations + replay->tick_every - 1) / replay->tick_every;
        return (ticks->is_preset || HT_FAIL_AT(scenario, HT_TOP, "ticks", error,
                                               "give ticks or tick_every, not both")) &&
               (workload_plan->ticks <= HT_MAX_TICKS ||
                HT_FAIL_AT(scenario, HT_TOP, "tick_every", error,
                           "tick_every: that makes more than %s ticks",
                           ht_show_count(HT_MAX_TICKS).text));
    }
    if (!ticks->is_preset) {
        workload_plan->ticks = (size_t)ticks->number;
        replay->measure =
            workload_plan->ticks > elapsed[replay->measure] ? HT_BY_OPERATION : replay->measure;
    } else if (replay->measure == HT_BY_OPERATION) {
        workload_plan->ticks = ht_trace_slice_count(&replay->file.kept);
    } else {
        workload_plan->ticks = ht_min(elapsed[replay->measure], MOST_OWN_TICKS);
    }
    return true;
}

static void find_shutdown(const ht_settings *scenario, ht_workload_plan *workload_plan) {
    const ht_trace_measure measure = workload_plan->replay.measure;
    const ht_trace_summary *whole = &workload_plan->replay.file.whole;
    workload_plan->has_no_frames = !ht_trace_has_frames(whole, measure);
    if (ht_trace_has_shutdown(whole, measure) &&
        workload_plan->ticks > ht_setting_size(scenario, HT_TOP, "warmup") + 1) {
        workload_plan->shutdown_tick = workload_plan->ticks;
    }
}

static uint64_t tick_of_phase(const ht_workload_plan *workload_plan, const ht_trace_phase *phase) {
    const ht_trace_measure measure = workload_plan->replay.measure;
    const uint64_t total = workload_plan->replay.file.kept.elapsed[measure];
    return (phase->elapsed[measure] * workload_plan->ticks + total - 1) / total;
}

static void mark_phases(ht_workload_plan *workload_plan) {
    const ht_trace_summary *kept = &workload_plan->replay.file.kept;
    for (const ht_trace_phase *phase = kept->phases; phase < kept->phases + kept->phase_count;
         phase++) {
        ht_plan_add_mark(workload_plan, tick_of_phase(workload_plan, phase), phase->name);
    }
}

/* The first phase of that name, until the tick in which another starts. */
static bool find_phase(const ht_settings *scenario, const ht_workload_plan *workload_plan,
                       uint64_t *first, uint64_t *last, ht_error *error) {
    const ht_trace_summary *kept = &workload_plan->replay.file.kept;
    const ht_trace_phase *const end = kept->phases + kept->phase_count;
    const ht_trace_phase *phase = kept->phases;
    ht_guess name = {.typed = ht_setting_text(scenario, HT_TOP, "phase")};
    for (; phase < end && !ht_name_equal(phase->name.text, name.typed); phase++) {
        ht_guess_offer(&name, phase->name.text);
    }
    if (phase == end) {
        return HT_FAIL_AT(scenario, HT_TOP, "phase", error, "the trace has no phase \"%.96s\"%s",
                          name.typed, ht_guess_hint(&name));
    }
    *first = tick_of_phase(workload_plan, phase);
    while (phase < end && ht_name_equal(phase->name.text, name.typed)) {
        phase++;
    }
    *last = phase < end ? ht_max(tick_of_phase(workload_plan, phase), *first + 1) - 1 : *last;
    return true;
}

/* Where ticks merge frames, it is the tick that holds the frame. */
static void take_frame(const ht_setting *frame, const ht_workload_plan *workload_plan,
                       uint64_t *tick) {
    const ht_replay_plan *replay = &workload_plan->replay;
    const uint64_t total = replay->measure == HT_BY_OPERATION
                               ? workload_plan->ticks
                               : replay->file.kept.elapsed[replay->measure];
    if (frame && total) {
        *tick = ((uint64_t)frame->number * workload_plan->ticks + total - 1) / total;
    }
}

static bool plan_window(const ht_settings *scenario, ht_workload_plan *workload_plan,
                        ht_error *error) {
    const ht_setting *first_frame = ht_setting_find(scenario, HT_TOP, "first_frame");
    const ht_setting *last_frame = ht_setting_find(scenario, HT_TOP, "last_frame");
    const ht_setting *phase = ht_setting_find(scenario, HT_TOP, "phase");
    const uint64_t final = workload_plan->ticks - (workload_plan->shutdown_tick != 0);
    uint64_t first = 1;
    uint64_t last = final;
    if (!first_frame && !last_frame && !phase) {
        return true;
    }
    if (phase && (first_frame || last_frame)) {
        return HT_FAIL_AT(scenario, HT_TOP, "phase", error, "give a phase or frames, not both");
    }
    if (phase && !find_phase(scenario, workload_plan, &first, &last, error)) {
        return false;
    }
    take_frame(first_frame, workload_plan, &first);
    take_frame(last_frame, workload_plan, &last);
    workload_plan->first_timed_tick =
        ht_max(first, ht_setting_size(scenario, HT_TOP, "warmup") + 1);
    workload_plan->last_timed_tick = last < final ? last : 0;
    return workload_plan->first_timed_tick <= ht_min(last, final) ||
           HT_FAIL_AT(scenario, HT_TOP,
                      phase         ? "phase"
                      : first_frame ? "first_frame"
                                    : "last_frame",
                      error, "that leaves no tick to time, of the %s between start-up and shutdown",
                      ht_show_count((double) final).text);
}

static bool refuse_limits(const ht_settings *scenario, ht_error *error) {
    static const char *const keys[] = {"capacity", "capacity_bytes", "on_full", "victim"};
    for (size_t section = HT_TOP;
         (section = ht_section_next(scenario, "table", section)) != HT_TOP;) {
        for (size_t index = 0; index < HT_LENGTH(keys); index++) {
            if (ht_setting_find(scenario, section, keys[index])) {
                return HT_FAIL_AT(scenario, section, keys[index], error,
                                  "%s: a trace decides every birth and death; use a [budget]",
                                  keys[index]);
            }
        }
    }
    return true;
}

bool ht_plan_replay(const ht_settings *scenario, ht_workload_plan *workload_plan, ht_routes *routes,
                    ht_error *error) {
    if (!ht_check_alignment(scenario, error) || !refuse_limits(scenario, error) ||
        !ht_check_routes(scenario, routes, error) ||
        !make_replay_file(scenario, routes->count, &workload_plan->replay.file, error)) {
        return false;
    }
    const ht_trace_summary *kept = &workload_plan->replay.file.kept;
    const size_t alignment = ht_setting_size(scenario, HT_TOP, "alignment");
    if (kept->max_alignment > (uint64_t)HT_MAX_OBJECT_BYTES / 2) {
        return HT_FAIL(error, "%s: an alignment of %s is past the limit",
                       ht_setting_text(scenario, HT_TOP, "trace"),
                       ht_show_bytes((double)kept->max_alignment).text);
    }
    workload_plan->thread_count = kept->peak_threads;
    workload_plan->holds_pointers =
        ht_text_equal(ht_setting_text(scenario, HT_TOP, "references"), "pointers");
    ht_plan_add_table(workload_plan, "heap",
                      kept->max_size + (kept->max_alignment > alignment ? kept->max_alignment : 0),
                      alignment)
        ->min_size = kept->min_size;
    if (!plan_ticks(scenario, workload_plan, error)) {
        return false;
    }
    find_shutdown(scenario, workload_plan);
    mark_phases(workload_plan);
    return plan_window(scenario, workload_plan, error) &&
           (!routes->count || ht_plan_routes(scenario, routes, &workload_plan->replay, error));
}
