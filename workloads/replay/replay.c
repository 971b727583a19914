/* Replays a recorded program in one table, keeping the order of each thread's operations. */
#include "allocators/internal/sizes.h"
#include "traces/ticks.h"
#include "workloads/replay/replay_batch.h"
#include "workloads/workload.h"
#include "workloads/world/content_hash.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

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
    {"references", HT_OPTION_CHOICE, "pointers", 0, 0, "pointers|handles",
     "how the program reaches its objects; with handles, every malloc gets a handle table"},
    {"first_frame", HT_OPTION_COUNT, NULL, 1, UINT32_MAX, NULL,
     "times are judged from this frame on"},
    {"last_frame", HT_OPTION_COUNT, NULL, 1, UINT32_MAX, NULL, "and up to this one"},
    {"phase", HT_OPTION_TEXT, NULL, 0, 0, NULL, "or only in the phase of this name"},
    {"exit_code", HT_OPTION_COUNT, NULL, 0, 255, NULL,
     "the one with which the recorded program ends when it succeeds"},
    {"wrapper", HT_OPTION_TEXT, NULL, 0, 0, NULL,
     "a function that only passes allocations on, and so is no route's site; may be repeated"},
    {0},
};

static const ht_option route_options[] = {
    {"site", HT_OPTION_TEXT, NULL, 0, 0, NULL,
     "a function, FILE:LINE or both, with wildcards; may be repeated"},
    {"backend", HT_OPTION_TEXT, NULL, 0, 0, NULL, "that gets the sites' objects, with its options"},
    {"reset", HT_OPTION_CHOICE, NULL, 0, 0, "frame|never",
     "an arena is reset at each frame's end, if the trace has frames; or frees objects one by one"},
    {"reserve", HT_OPTION_CHOICE, NULL, 0, 0, "off|on|no|yes|false|true",
     "each buffer is born at its largest size, and never grows"},
    {0},
};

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
    ht_replay_batch_open(&state->batch, world);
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
            return HT_WORLD_FAIL(state->batch.player.world, HT_FAULT_SYSTEM,
                                 "cannot read the trace's working copy");
        }
        state->end += (size_t)more;
    }
    state->start += length;
    return true;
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
    const uint64_t ticks = world->workload_plan->ticks;
    const uint64_t stop =
        plan->tick_every && world->tick < ticks
            ? world->tick * plan->tick_every
            : ht_trace_tick_end(&plan->file.kept, plan->measure, ticks, world->tick);
    ht_record record;
    while ((state->elapsed < stop || state->batch.replaced_count) && !state->has_ended &&
           !world->fault && read_record(state, &record)) {
        if (record.kind == HT_RECORD_MARKS || record.kind == HT_RECORD_CLOCK) {
            const ht_trace_measure measure =
                record.kind == HT_RECORD_MARKS ? HT_BY_MARK : HT_BY_CLOCK;
            state->elapsed += measure == plan->measure ? record.value : 0;
            if (measure == plan->frame_measure) {
                ht_replay_batch_end_frame(&state->batch);
            }
        } else if (record.kind == HT_RECORD_TAGGED && record.value == HT_TAG_END) {
            state->has_ended = true;
        } else {
            ht_replay_batch_add(&state->batch, &record);
            state->elapsed += plan->measure == HT_BY_OPERATION && record.kind < HT_RECORD_ODDITY;
        }
    }
    ht_replay_batch_play(&state->batch);
    if (!world->fault) {
        observe_one(world, &world->tables[0]);
    }
}

const ht_workload ht_trace_workload = {
    .name = "trace",
    .summary = "a recorded program's allocations, in the table \"heap\"",
    .options = options,
    .sections = {{"route", route_options, "tries another home for the objects of some call sites"}},
    .open = open_trace,
    .tick = tick,
};
