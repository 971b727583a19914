#include "workloads/replay/replay_batch.h"

#include "allocators/internal/sizes.h"
#include "workloads/replay/replay_store.h"

/* Few enough to stay in the cache, and enough to hide the reading of the clock. */
enum { BATCH_STEPS = 1024 };

enum { SHORTEST_RUN = 16 };

/* Threads that keep in step may differ from the recorded order by no more than this. */
enum { IN_STEP_BYTES = 64 * 1024 };

_Static_assert((int)HT_TRACE_MOST_THREADS <= (int)HT_TEAM_MOST_MEMBERS,
               "each thread of a trace gets a real one");

typedef struct {
    uint32_t batch;
    uint32_t step : 24;
    uint32_t thread : 8;
} last_use;

typedef struct {
    uint32_t reserved_bytes; /* or 0 */
    uint8_t lane;
} placement;

void ht_replay_batch_open(ht_replay_batch *batch, ht_world *world) {
    ht_replay_player_open(&batch->player, world);
    batch->team.world = world;
    batch->team.work = ht_replay_play;
    batch->team.context = &batch->player;
    batch->number = 1;
}

static void take_results(ht_replay_batch *batch, size_t number) {
    ht_replay_player *player = &batch->player;
    ht_replay_thread *thread = &player->threads[number];
    const ht_replay_step *steps = thread->steps.items;
    const uint32_t *entries = batch->entries[number].items;
    for (size_t index = 0; index < thread->steps.count; index++) {
        if (entries[index] == HT_NO_ENTRY && !player->table->holds_pointers) {
            ht_table_add_stale_handle(player->table, steps[index].handle);
        } else if (entries[index] != HT_NO_ENTRY && steps[index].next == index &&
                   steps[index].next_thread == number) {
            ht_index_info(&player->table->object_index, entries[index])->handle =
                steps[index].handle;
        }
    }
    player->world->content_hash += thread->content_hash;
    thread->content_hash = 0;
    thread->steps.count = 0;
    batch->entries[number].count = 0;
}

void ht_replay_batch_play(ht_replay_batch *batch) {
    ht_replay_player *player = &batch->player;
    const size_t thread_count = batch->team.called_count;
    if (batch->peak_step && player->world->probe) {
        ht_steps_of(player, batch->peak_thread)[batch->peak_step - 1].flags |= HT_PROBED;
    }
    player->may_probe = thread_count == 1;
    ht_team_run(&batch->team, HT_PHASE_INTERLEAVED);
    if (player->has_no_room) {
        ht_world_fail_for_room(player->world, player->table);
    }
    for (size_t index = 0; index < thread_count; index++) {
        take_results(batch, batch->team.called[index]);
    }
    batch->number++;
    batch->step_count = 0;
    batch->step_bytes = 0;
    batch->peak_step = 0;
}

void ht_replay_batch_end_frame(ht_replay_batch *batch) {
    if (batch->player.has_routes) {
        ht_replay_batch_play(batch);
        ht_world_timed(batch->player.world, HT_PHASE_INTERLEAVED, ht_stores_end_frame,
                       &batch->player);
    }
}

static placement *placement_of(ht_replay_batch *batch, uint32_t entry) {
    return (placement *)ht_list_reserve(&batch->placements,
                                        (entry + (size_t)1) * sizeof(placement)) +
           entry;
}

/* The first route that can take a newborn does. One that outlives its frame takes no frame arena.
 */
static void place_object(ht_replay_batch *batch, uint32_t entry) {
    const ht_replay_plan *plan = &batch->player.world->workload_plan->replay;
    const ht_route_note *note = &batch->note;
    placement *placed = placement_of(batch, entry);
    *placed = (placement){0};
    for (uint8_t route = 0; note->routes >> route; route++) {
        if (!(note->routes >> route & 1) || (plan->routes[route].resets && note->outlives)) {
            continue;
        }
        placed->lane = placed->lane ? placed->lane : (uint8_t)(route + 1);
        if (plan->taken_routes >> route & 1) {
            placed->reserved_bytes = plan->routes[route].reserves ? note->largest_size : 0;
            ht_index_info(&batch->player.table->object_index, entry)->store =
                plan->routes[route].table;
            return;
        }
    }
}

static void route_step(const placement *placed, const ht_object_info *object,
                       ht_replay_step *step) {
    step->store = (unsigned)object->store & 0xFU;
    step->lane = (unsigned)placed->lane & 0xFU;
    if (placed->reserved_bytes && step->kind == HT_REPLAY_BIRTH) {
        step->old_size = placed->reserved_bytes;
    } else if (step->kind == HT_REPLAY_DEATH) {
        step->size = placed->reserved_bytes;
    } else if (placed->reserved_bytes && step->kind == HT_REPLAY_RESIZE) {
        step->flags |= HT_RESERVED;
    }
}

static bool has_room(const ht_replay_batch *batch, uint64_t bytes) {
    const ht_threading threading = batch->player.world->threading;
    if (threading == HT_THREADS_FREE) {
        return batch->step_count < HT_THREADED_BATCH_STEPS &&
               batch->step_bytes < HT_THREADED_BATCH_BYTES;
    }
    const bool is_alone = batch->player.threads[batch->thread].steps.count == batch->step_count;
    return batch->step_count < BATCH_STEPS &&
           (is_alone || batch->step_bytes + bytes <= IN_STEP_BYTES);
}

static last_use *last_use_of(ht_replay_batch *batch, uint32_t entry) {
    return (last_use *)ht_list_reserve(&batch->last_uses, (entry + (size_t)1) * sizeof(last_use)) +
           entry;
}

/* Has the step before on the same object hand this one its handle. */
static void link_step(ht_replay_batch *batch, uint32_t entry, size_t place) {
    last_use *use = last_use_of(batch, entry);
    ht_replay_step *step = &ht_steps_of(&batch->player, batch->thread)[place];
    if (step->kind != HT_REPLAY_BIRTH && use->batch == batch->number) {
        ht_replay_step *earlier = &ht_steps_of(&batch->player, use->thread)[use->step];
        earlier->next = step->next;
        earlier->next_thread = step->next_thread;
        step->handle = 0;
        if (use->thread != batch->thread) {
            earlier->flags |= HT_SIGNALS;
            step->flags |= HT_AWAITS;
        }
    }
    *use = (last_use){batch->number, step->next, step->next_thread};
}

static void mark_run(ht_replay_batch *batch, ht_replay_step *step, size_t place) {
    size_t *length = &batch->run_lengths[batch->thread];
    *length = place && step[-1].kind == step->kind ? *length + 1 : 1;
    if (*length >= SHORTEST_RUN && !batch->player.adapter) {
        step[1 - SHORTEST_RUN].flags |= HT_STARTS_RUN;
    }
}

/* The object is as it was before the step, or has just been added. */
static ht_replay_step *add_step(ht_replay_batch *batch, ht_replay_kind kind, uint32_t entry,
                                uint64_t size) {
    const ht_world *world = batch->player.world;
    const ht_object_info *object = ht_index_info(&batch->player.table->object_index, entry);
    ht_list *steps = &batch->player.threads[batch->thread].steps;
    const size_t place = steps->count;
    const bool frees = kind == HT_REPLAY_DEATH || kind == HT_REPLAY_RESIZE;
    if (!place) {
        ht_team_call(&batch->team, batch->thread);
    } else if (frees && object->size >= HT_RELEASED_AT_ONCE_BYTES && world->probe) {
        ((ht_replay_step *)steps->items)[place - 1].flags |= HT_PROBED;
    }
    ht_replay_step *step = ht_list_add(steps, sizeof *step);
    *step = (ht_replay_step){.handle = object->handle,
                             .id = object->id,
                             .size = (uint32_t)size,
                             .old_size = object->size,
                             .next = place & 0xFFFFFF,
                             .next_thread = batch->thread & 0xFF,
                             .kind = (uint8_t)kind,
                             .old_padding_bits = object->padding_bits};
    if (kind == HT_REPLAY_DEATH && world->hashes_contents) {
        step->flags = HT_HASHED | (object->is_sparse ? HT_WAS_SPARSE : 0);
    }
    if (batch->player.has_routes) {
        route_step(placement_of(batch, entry), object, step);
    }
    HT_PUSH(&batch->entries[batch->thread], uint32_t,
            kind == HT_REPLAY_DEATH ? HT_NO_ENTRY : entry);
    link_step(batch, entry, place);
    mark_run(batch, step, place);
    batch->step_count++;
    return step;
}

static void make_room(ht_replay_batch *batch, uint64_t bytes) {
    if (!has_room(batch, bytes)) {
        ht_replay_batch_play(batch);
    }
    batch->step_bytes += bytes;
}

static void note_growth(ht_replay_batch *batch, ht_object_info *object, unsigned traits) {
    ht_world *world = batch->player.world;
    const uint64_t live_bytes = batch->player.table->object_index.live_bytes;
    object->is_sparse |= (traits & HT_SPARSE) != 0;
    world->unwritten_bytes += object->is_sparse ? object->size : 0;
    if (live_bytes > world->peak_live_bytes ||
        live_bytes - world->unwritten_bytes > world->peak_written_bytes) {
        batch->peak_thread = batch->thread;
        batch->peak_step = batch->entries[batch->thread].count;
        ht_world_note_growth(world);
    }
}

/* A container with room never enters its code for growing, so that must cost no step. The step
 * before on the buffer writes the new bytes too. Returns false if there is none that can. */
static bool extend_last_write(ht_replay_batch *batch, uint32_t entry, uint64_t size,
                              unsigned traits) {
    const last_use use = *last_use_of(batch, entry);
    if (!placement_of(batch, entry)->reserved_bytes || use.batch != batch->number ||
        use.thread != batch->thread) {
        return false;
    }
    ht_replay_step *last = &ht_steps_of(&batch->player, use.thread)[use.step];
    const bool fills_alike =
        last->kind == HT_REPLAY_BIRTH ? last->size >= sizeof last->id : last->flags & HT_COPIES;
    if (!fills_alike || ((last->traits | traits) & HT_SPARSE)) {
        return false;
    }
    last->size = (uint32_t)size;
    batch->step_count++; /* so that every case reads the clock as often */
    return true;
}

/* A container that allocates, copies and frees makes one resize, and keeps its id. Its old buffer
 * then stays on the books, with no bytes, until the trace frees it. */
static void add_replacement(ht_replay_batch *batch, uint32_t old_entry, uint64_t size,
                            unsigned traits) {
    ht_table *table = batch->player.table;
    if (!extend_last_write(batch, old_entry, size, traits)) {
        ht_replay_step *step = add_step(batch, HT_REPLAY_RESIZE, old_entry, size);
        step->flags |= HT_COPIES;
        step->traits = (uint8_t)traits;
    }
    const uint64_t id = ht_index_info(&table->object_index, old_entry)->id;
    const uint32_t entry = ht_index_add(&table->object_index, id, size);
    table->next_id++; /* so that later objects have the ids of an unrouted replay */
    ht_object_info *old = ht_index_info(&table->object_index, old_entry);
    ht_object_info *object = ht_index_info(&table->object_index, entry);
    const last_use use = *last_use_of(batch, old_entry);
    const placement placed = *placement_of(batch, old_entry);
    *last_use_of(batch, entry) = use;
    *placement_of(batch, entry) = placed;
    ((uint32_t *)batch->entries[batch->thread].items)[use.step] = entry;
    object->store = old->store;
    object->is_sparse = old->is_sparse;
    batch->player.world->unwritten_bytes -= old->is_sparse ? old->size : 0;
    old->is_sparse = false;
    old->is_dying = true;
    ht_index_resize(&table->object_index, old_entry, 0);
    batch->replaced_count++;
    note_growth(batch, object, traits);
}

static void add_birth(ht_replay_batch *batch, uint64_t size, unsigned traits) {
    ht_table *table = batch->player.table;
    const bool is_aligned_anyway =
        (uint64_t)1 << (traits & HT_ALIGNMENT_BITS) <=
        ht_natural_alignment(table->plan, table->holds_pointers ? size : SIZE_MAX);
    traits &= is_aligned_anyway ? ~(unsigned)HT_ALIGNMENT_BITS : ~0U;
    make_room(batch, size);
    batch->player.world->counts.births++;
    batch->player.world->counts.born_bytes += size;
    if (batch->note.replaces) {
        add_replacement(batch, batch->note.replaces, size, traits);
        return;
    }
    const uint32_t entry =
        ht_index_add_padded(&table->object_index, table->next_id++, size,
                            table->holds_pointers ? 0 : traits & HT_ALIGNMENT_BITS);
    if (batch->player.has_routes) {
        place_object(batch, entry);
    }
    add_step(batch, HT_REPLAY_BIRTH, entry, size)->traits = (uint8_t)traits;
    note_growth(batch, ht_index_info(&table->object_index, entry), traits);
}

/* The object index reuses numbers as the trace format reuses slots, so entry n + 1 is slot n. */
static void add_change(ht_replay_batch *batch, const ht_record *record, unsigned traits) {
    ht_world *world = batch->player.world;
    ht_object_index *object_index = &batch->player.table->object_index;
    const uint32_t entry = (uint32_t)record->value + 1;
    ht_object_info *object = ht_index_info(object_index, entry);
    make_room(batch, ht_max(object->size, record->extra));
    world->unwritten_bytes -= object->is_sparse ? object->size : 0;
    if (record->kind == HT_RECORD_DEATH) {
        if (object->is_dying) {
            batch->replaced_count--;
        } else {
            add_step(batch, HT_REPLAY_DEATH, entry, 0);
        }
        world->counts.deaths++;
        ht_index_remove(object_index, entry);
        return;
    }
    add_step(batch, HT_REPLAY_RESIZE, entry, record->extra)->traits = traits & HT_SPARSE;
    world->counts.resizes++;
    world->counts.born_bytes += record->extra - ht_min(record->extra, object->size);
    ht_index_resize(object_index, entry, record->extra);
    note_growth(batch, object, traits);
}

static void add_touch(ht_replay_batch *batch, ht_payload payload) {
    const uint32_t entry = (uint32_t)ht_payload_number(&payload) + 1;
    const uint64_t offset = ht_payload_number(&payload);
    const uint64_t bytes = ht_payload_number(&payload);
    if (ht_index_info(&batch->player.table->object_index, entry)->is_sparse) {
        make_room(batch, bytes);
        add_step(batch, HT_REPLAY_TOUCH, entry, bytes)->old_size = (uint32_t)offset;
    }
}

static void take_tagged(ht_replay_batch *batch, const ht_record *record) {
    const bool has_threads = batch->player.world->threading != HT_ONE_THREAD;
    if (record->value == HT_TAG_TRAITS) {
        batch->traits = (unsigned)record->extra;
    } else if (record->value == HT_TAG_ROUTE) {
        memcpy(&batch->note, record->payload, sizeof batch->note);
    } else if (record->value == HT_TAG_TOUCH) {
        add_touch(batch, ht_payload_of(*record));
    } else if (record->value == HT_TAG_THREAD && has_threads) {
        batch->thread = record->extra;
    } else if (record->value == HT_TAG_THREAD_END && has_threads) {
        ht_replay_batch_play(batch);
        ht_team_retire(&batch->team, record->extra);
    }
}

void ht_replay_batch_add(ht_replay_batch *batch, const ht_record *record) {
    const unsigned traits = batch->traits;
    if (record->kind == HT_RECORD_TAGGED) {
        take_tagged(batch, record);
        return;
    }
    batch->traits = 0;
    if (record->kind == HT_RECORD_BIRTH || record->kind == HT_RECORD_POOL_BIRTH) {
        add_birth(batch, record->value, traits);
        batch->note = (ht_route_note){0};
    } else if (record->kind == HT_RECORD_DEATH || record->kind == HT_RECORD_RESIZE) {
        add_change(batch, record, traits);
    }
}
