/* Replays a recorded program in one table, keeping the order of its operations. */
#include "allocators/region.h"
#include "base/distribution.h"
#include "base/quantity.h"
#include "workloads/replay/replay_batch.h"
#include "workloads/workload.h"
#include "workloads/world/content_hash.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { KEEP_ALL, KEEP_MALLOC, KEEP_POOLS };
enum { MOST_OWN_TICKS = 100000, MOST_MADE_TICKS = 1000, LEAST_TICK_OPERATIONS = 100 };

static const ht_option options[] = {
    {"trace", HT_OPTION_PATH, NULL, 0, 0, NULL,
     "the file; with \"ticks\", all of it is fitted into that many"},
    {"tick_every", HT_OPTION_COUNT, NULL, 1, (int64_t)1 << 40, NULL,
     "operations in a tick, in place of the trace's own ticks"},
    {"min_size", HT_OPTION_BYTES, "0", 0, (int64_t)HT_TRACE_MOST_SIZE, NULL,
     "leave out smaller objects"},
    {"max_size", HT_OPTION_BYTES, "none", 0, (int64_t)HT_TRACE_MOST_SIZE, "none",
     "leave out larger objects"},
    {"keep", HT_OPTION_CHOICE, "all", 0, 0, "all|malloc|pools",
     "what went through malloc, what the engine reported from its pools, or both"},
    {"alignment", HT_OPTION_BYTES, "16", 1, 4096, NULL,
     "of every object, as malloc gives it; a power of two"},
    {0},
};

/* ---- Before the run ---- */

static bool make_replay_file(const ht_settings *scenario, ht_replay_file *file, ht_error *error) {
    const char *path = ht_setting_text(scenario, HT_TOP, "trace");
    const int64_t keep = ht_setting_number(scenario, HT_TOP, "keep");
    const ht_trace_filter filter = {ht_setting_size(scenario, HT_TOP, "min_size"),
                                    (uint64_t)ht_setting_number(scenario, HT_TOP, "max_size"),
                                    keep != KEEP_POOLS, keep != KEEP_MALLOC};
    if (!*path) {
        return HT_FAIL_AT(scenario, HT_TOP, "workload", error,
                          "the workload needs \"trace = FILE\"");
    }
    if (!ht_replay_file_make(path, filter, file, error)) {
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
    replay->measure = ht_trace_measure_of(&replay->file.kept);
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
        workload_plan->ticks = ht_min(
            ht_max(operations / LEAST_TICK_OPERATIONS, ht_min(operations, 10)), MOST_MADE_TICKS);
    } else {
        workload_plan->ticks = ht_min(elapsed[replay->measure], MOST_OWN_TICKS);
    }
    return true;
}

/* What follows a recorded program's last mark is its shutdown. Other traces do not say, so there a
 * last tick is shutdown if most objects die in it. Ticks that hold equal numbers of operations need
 * no such care. */
static void find_shutdown(const ht_settings *scenario, ht_workload_plan *workload_plan) {
    const ht_trace_measure measure = workload_plan->replay.measure;
    const ht_trace_summary *whole = &workload_plan->replay.file.whole;
    workload_plan->has_no_frames = measure != HT_BY_MARK;
    if (measure != HT_BY_OPERATION &&
        workload_plan->ticks > ht_setting_size(scenario, HT_TOP, "warmup") + 1 &&
        ((measure == HT_BY_MARK && whole->kind == HT_TRACE_NATIVE) ||
         2 * whole->live_objects < whole->live_objects_at_tick[measure])) {
        workload_plan->shutdown_tick = workload_plan->ticks;
    }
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

static bool declare(const ht_settings *scenario, ht_workload_plan *workload_plan, ht_error *error) {
    if (!ht_check_alignment(scenario, error) || !refuse_limits(scenario, error) ||
        !make_replay_file(scenario, &workload_plan->replay.file, error)) {
        return false;
    }
    const ht_trace_summary *kept = &workload_plan->replay.file.kept;
    ht_plan_add_table(workload_plan, "heap", kept->max_size,
                      ht_setting_size(scenario, HT_TOP, "alignment"))
        ->min_size = kept->min_size;
    if (!plan_ticks(scenario, workload_plan, error)) {
        return false;
    }
    find_shutdown(scenario, workload_plan);
    return true;
}

/* ---- In the worker ---- */

typedef struct {
    int file;
    size_t start;
    size_t end;
    bool has_ended;
    uint64_t elapsed; /* in the plan's measure */
    ht_replay_batch batch;
    unsigned char bytes[64 * 1024];
} replay;

static void *open_trace(ht_world *world, const ht_settings *scenario) {
    (void)scenario;
    replay *state = ht_scratch_take(sizeof *state);
    state->batch.world = world;
    state->batch.table = &world->tables[0];
    state->file = open(world->workload_plan->replay.file.path, O_RDONLY | O_CLOEXEC);
    if (state->file < 0 || lseek(state->file, HT_TRACE_HEADER_BYTES, SEEK_SET) < 0) {
        (void)HT_WORLD_FAIL(world, HT_FAULT_SYSTEM, "cannot open the trace's working copy: %s",
                            strerrordesc_np(errno));
    }
    return state;
}

static bool read_record(replay *state, ht_record *record) {
    size_t length = 0;
    while (!(length = ht_record_decode(state->bytes + state->start, state->end - state->start,
                                       record))) {
        memmove(state->bytes, state->bytes + state->start, state->end - state->start);
        state->end -= state->start;
        state->start = 0;
        const ssize_t more =
            read(state->file, state->bytes + state->end, sizeof state->bytes - state->end);
        if (more <= 0) {
            return HT_WORLD_FAIL(state->batch.world, HT_FAULT_SYSTEM,
                                 "cannot read the trace's working copy");
        }
        state->end += (size_t)more;
    }
    state->start += length;
    return true;
}

/* How many operations have been made at a tick's end. One tick is made to end at the peak, so that
 * the memory there is accounted for in full. */
static uint64_t operations_by(const ht_workload_plan *workload_plan, uint64_t tick) {
    const ht_replay_plan *plan = &workload_plan->replay;
    const uint64_t total = plan->file.kept.elapsed[HT_BY_OPERATION];
    const uint64_t ticks = workload_plan->ticks;
    const uint64_t peak = plan->file.kept.peak_operation;
    if (plan->tick_every) {
        return tick * plan->tick_every;
    }
    if (ticks == 1 || peak == total) {
        return total * tick / ticks;
    }
    const uint64_t peak_tick = ht_min(ticks * peak / total + 1, ticks - 1);
    return tick <= peak_tick ? peak * tick / peak_tick
                             : peak + (total - peak) * (tick - peak_tick) / (ticks - peak_tick);
}

/* A timing pass audits nothing, and a program may free everything before it ends. */
static void observe_one(ht_world *world, const ht_table *table) {
    const size_t count = ht_index_count(&table->object_index);
    if (count) {
        ht_object_info entry = *ht_index_info(
            &table->object_index,
            ht_index_at(&table->object_index, ht_random_below(&world->random, count)));
        entry.size = (uint32_t)ht_min(entry.size, 64);
        ht_world_observe(world, ht_hash_entry(table, &entry));
    }
}

static void tick(void *context, ht_world *world) {
    replay *state = context;
    const ht_replay_plan *plan = &world->workload_plan->replay;
    const uint64_t stop =
        plan->measure == HT_BY_OPERATION
            ? operations_by(world->workload_plan, world->tick)
            : plan->file.kept.elapsed[plan->measure] * world->tick / world->workload_plan->ticks +
                  1;
    ht_record record;
    while (state->elapsed < stop && !state->has_ended && !world->fault &&
           read_record(state, &record)) {
        if (record.kind == HT_RECORD_MARKS || record.kind == HT_RECORD_CLOCK) {
            const ht_trace_measure measure =
                record.kind == HT_RECORD_MARKS ? HT_BY_MARK : HT_BY_CLOCK;
            state->elapsed += measure == plan->measure ? record.value : 0;
        } else if (record.kind == HT_RECORD_END) {
            state->has_ended = true;
        } else {
            ht_replay_batch_add(&state->batch, record);
            state->elapsed += plan->measure == HT_BY_OPERATION;
        }
    }
    ht_replay_batch_play(&state->batch);
    if (!world->fault) {
        observe_one(world, state->batch.table);
    }
}

const ht_workload ht_trace_workload = {
    .name = "trace",
    .summary = "a recorded program's allocations, in the table \"heap\"",
    .options = options,
    .declare = declare,
    .open = open_trace,
    .tick = tick,
};
