#include "workloads/replay/replay_batch.h"

#include "allocators/sizes.h"
#include "workloads/world/content_hash.h"
#include "workloads/world/systems.h"

enum { NO_NEXT_STEP = HT_REPLAY_BATCH_LENGTH };

/* A backend may give back an object of this size as soon as it dies. */
enum { LARGE_BYTES = 64 * 1024 };

static void probe(const ht_replay_batch *batch) {
    if (batch->world->probe) {
        batch->world->probe(batch->world->meter_context);
    }
}

/* ---- Timed ---- */

static bool play_births(ht_replay_batch *batch, size_t first, size_t count) {
    const ht_instance *instance = &batch->table->instance;
    void *objects[HT_REPLAY_BATCH_LENGTH];
    if (instance->calls->spawn(instance->table, count, batch->sizes + first, batch->handles + first,
                               objects) < count) {
        return false;
    }
    for (size_t index = 0, step = first; index < count; index++, step++) {
        ht_prefetch_newborn(objects, index, count);
        ht_fill(objects[index], batch->sizes[step], (uint32_t)batch->ids[step]);
        if (batch->sizes[step] >= sizeof *batch->ids) {
            memcpy(objects[index], &batch->ids[step], sizeof *batch->ids);
        }
        batch->handles[batch->next_steps[step]] = batch->handles[step];
    }
    return true;
}

static bool play_resize(ht_replay_batch *batch, size_t step) {
    const ht_instance *instance = &batch->table->instance;
    const ht_handle handle = batch->handles[step];
    const size_t size = batch->sizes[step];
    const size_t old_size = batch->old_sizes[step];
    const size_t kept_bytes = ht_min(size, old_size);
    void *object = instance->calls->resize
                       ? instance->calls->resize(instance->table, handle, old_size, size)
                       : NULL;
    const bool must_copy = !object && size != old_size;
    if (must_copy) {
        void *old_object = NULL;
        if (!instance->calls->spawn(instance->table, 1, &size, &batch->handles[step], &object)) {
            return false;
        }
        instance->calls->resolve(instance->table, 1, &handle, &old_object);
        memcpy(object, old_object, kept_bytes);
    }
    if (object && size > kept_bytes) {
        ht_fill((char *)object + kept_bytes, size - kept_bytes,
                (uint32_t)(batch->ids[step] + size));
    }
    if (must_copy) {
        if (old_size >= LARGE_BYTES) {
            probe(batch);
        }
        instance->calls->kill(instance->table, 1, &handle);
    }
    batch->handles[batch->next_steps[step]] = batch->handles[step];
    return true;
}

static void content_hash(const ht_replay_batch *batch, size_t first, size_t count) {
    for (size_t step = first; step < first + count; step++) {
        const ht_object_info dying = {
            .handle = batch->handles[step], .id = batch->ids[step], .size = batch->old_sizes[step]};
        batch->world->content_hash += ht_hash_entry(batch->table, &dying);
    }
}

static void play(void *context) {
    ht_replay_batch *batch = context;
    const ht_instance *instance = &batch->table->instance;
    size_t first = 0;
    for (size_t index = 0; index < batch->run_count && !batch->has_no_room; index++) {
        const ht_replay_batch_run run = batch->runs[index];
        if (run.kind == HT_RECORD_DEATH) {
            if (batch->world->hashes_contents) {
                content_hash(batch, first, run.count);
            }
            instance->calls->kill(instance->table, run.count, batch->handles + first);
        } else {
            batch->has_no_room = run.kind == HT_RECORD_BIRTH ? !play_births(batch, first, run.count)
                                                             : !play_resize(batch, first);
        }
        if (run.is_probed) {
            probe(batch);
        }
        first += run.count;
    }
}

/* ---- Outside the timers ---- */

void ht_replay_batch_play(ht_replay_batch *batch) {
    if (batch->peak_run) {
        batch->runs[batch->peak_run - 1].is_probed = true;
    }
    if (batch->count && !batch->world->fault) {
        ht_world_timed(batch->world, HT_PHASE_INTERLEAVED, play, batch);
    }
    if (batch->has_no_room) {
        ht_world_fail_for_room(batch->world, batch->table);
    }
    for (size_t step = 0; step < batch->count; step++) {
        if (batch->entries[step] == HT_NO_ENTRY) {
            ht_table_add_stale_handle(batch->table, batch->handles[step]);
        } else if (batch->next_steps[step] == NO_NEXT_STEP) {
            ht_index_info(&batch->table->object_index, batch->entries[step])->handle =
                batch->handles[step];
        }
    }
    batch->played_count += batch->count;
    batch->count = 0;
    batch->run_count = 0;
    batch->peak_run = 0;
}

static void add_to_runs(ht_replay_batch *batch, ht_record_kind kind) {
    if (!batch->run_count || batch->runs[batch->run_count - 1].kind != kind ||
        kind == HT_RECORD_RESIZE) {
        batch->runs[batch->run_count++] = (ht_replay_batch_run){.kind = (uint16_t)kind};
    }
    batch->runs[batch->run_count - 1].count++;
}

/* The object index reuses numbers as the trace format reuses slots, so entry n + 1 is slot n. */
void ht_replay_batch_add(ht_replay_batch *batch, ht_record record) {
    ht_object_index *object_index = &batch->table->object_index;
    ht_tick_counts *counts = &batch->world->counts;
    const bool is_birth = record.kind == HT_RECORD_BIRTH || record.kind == HT_RECORD_POOL_BIRTH;
    const uint32_t number = is_birth
                                ? ht_index_add(object_index, batch->table->next_id++, record.value)
                                : (uint32_t)record.value + 1;
    const ht_object_info *entry = ht_index_info(object_index, number);
    uint64_t *last_use =
        (uint64_t *)ht_list_reserve(&batch->last_uses, (number + (size_t)1) * sizeof(uint64_t)) +
        number;
    const size_t step = batch->count++;
    if (!is_birth && *last_use > batch->played_count) {
        batch->next_steps[*last_use - batch->played_count - 1] = (uint16_t)step;
    }
    *last_use = batch->played_count + batch->count;
    batch->handles[step] = entry->handle;
    batch->ids[step] = entry->id;
    batch->old_sizes[step] = entry->size;
    batch->sizes[step] = is_birth ? record.value : record.extra;
    batch->next_steps[step] = NO_NEXT_STEP;
    batch->entries[step] = record.kind == HT_RECORD_DEATH ? HT_NO_ENTRY : number;
    add_to_runs(batch, is_birth ? HT_RECORD_BIRTH : record.kind);
    if (!is_birth && entry->size >= LARGE_BYTES && batch->run_count > 1) {
        batch->runs[batch->run_count - 2].is_probed = true;
    }
    if (is_birth) {
        counts->births++;
        counts->born_bytes += record.value;
    } else if (record.kind == HT_RECORD_DEATH) {
        counts->deaths++;
        ht_index_remove(object_index, number);
    } else {
        counts->born_bytes += record.extra - ht_min(record.extra, entry->size);
        ht_index_resize(object_index, number, record.extra);
    }
    if (object_index->live_bytes > batch->world->peak_live_bytes) {
        batch->peak_run = batch->run_count;
        ht_world_note_growth(batch->world);
    }
    if (batch->count == HT_REPLAY_BATCH_LENGTH) {
        ht_replay_batch_play(batch);
    }
}
