#include "workloads/replay/replay_batch.h"

#include "allocators/region.h"
#include "workloads/world/content_hash.h"
#include "workloads/world/systems.h"

enum { NO_HEIR = HT_SCRIPT_LENGTH };

/* A backend may give back an object of this size as soon as it dies. */
enum { LARGE_BYTES = 64 * 1024 };

static void probe(const ht_script *script) {
    if (script->world->probe) {
        script->world->probe(script->world->meter_context);
    }
}

/* ---- Timed ---- */

static bool play_births(ht_script *script, size_t first, size_t count) {
    const ht_instance *instance = &script->table->instance;
    void *objects[HT_SCRIPT_LENGTH];
    if (instance->calls->spawn(instance->table, count, script->sizes + first,
                               script->handles + first, objects) < count) {
        return false;
    }
    for (size_t index = 0, step = first; index < count; index++, step++) {
        ht_prefetch_newborn(objects, index, count);
        ht_fill(objects[index], script->sizes[step], (uint32_t)script->ids[step]);
        if (script->sizes[step] >= sizeof *script->ids) {
            memcpy(objects[index], &script->ids[step], sizeof *script->ids);
        }
        script->handles[script->heirs[step]] = script->handles[step];
    }
    return true;
}

static bool play_resize(ht_script *script, size_t step) {
    const ht_instance *instance = &script->table->instance;
    const ht_handle handle = script->handles[step];
    const size_t size = script->sizes[step];
    const size_t old_size = script->old_sizes[step];
    const size_t kept_bytes = ht_min(size, old_size);
    void *object = instance->calls->resize
                       ? instance->calls->resize(instance->table, handle, old_size, size)
                       : NULL;
    const bool must_copy = !object && size != old_size;
    if (must_copy) {
        void *old_object = NULL;
        if (!instance->calls->spawn(instance->table, 1, &size, &script->handles[step], &object)) {
            return false;
        }
        instance->calls->resolve(instance->table, 1, &handle, &old_object);
        memcpy(object, old_object, kept_bytes);
    }
    if (object && size > kept_bytes) {
        ht_fill((char *)object + kept_bytes, size - kept_bytes,
                (uint32_t)(script->ids[step] + size));
    }
    if (must_copy) {
        if (old_size >= LARGE_BYTES) {
            probe(script);
        }
        instance->calls->kill(instance->table, 1, &handle);
    }
    script->handles[script->heirs[step]] = script->handles[step];
    return true;
}

static void audit(const ht_script *script, size_t first, size_t count) {
    for (size_t step = first; step < first + count; step++) {
        const ht_member dying = {.handle = script->handles[step],
                                 .id = script->ids[step],
                                 .size = script->old_sizes[step]};
        script->world->audit += ht_digest_member(script->table, &dying);
    }
}

static void play(void *context) {
    ht_script *script = context;
    const ht_instance *instance = &script->table->instance;
    size_t first = 0;
    for (size_t index = 0; index < script->run_count && !script->has_no_room; index++) {
        const ht_script_run run = script->runs[index];
        if (run.kind == HT_RECORD_DEATH) {
            if (script->world->is_auditing) {
                audit(script, first, run.count);
            }
            instance->calls->kill(instance->table, run.count, script->handles + first);
        } else {
            script->has_no_room = run.kind == HT_RECORD_BIRTH
                                      ? !play_births(script, first, run.count)
                                      : !play_resize(script, first);
        }
        if (run.is_probed) {
            probe(script);
        }
        first += run.count;
    }
}

/* ---- Outside the timers ---- */

void ht_script_play(ht_script *script) {
    if (script->peak_run) {
        script->runs[script->peak_run - 1].is_probed = true;
    }
    if (script->count && !script->world->fault) {
        ht_world_timed(script->world, HT_PHASE_INTERLEAVED, play, script);
    }
    if (script->has_no_room) {
        ht_world_fail_for_room(script->world, script->table);
    }
    for (size_t step = 0; step < script->count; step++) {
        if (script->members[step] == HT_NOBODY) {
            ht_table_add_grave(script->table, script->handles[step]);
        } else if (script->heirs[step] == NO_HEIR) {
            ht_roster_member(&script->table->roster, script->members[step])->handle =
                script->handles[step];
        }
    }
    script->played_count += script->count;
    script->count = 0;
    script->run_count = 0;
    script->peak_run = 0;
}

static void add_to_runs(ht_script *script, ht_record_kind kind) {
    if (!script->run_count || script->runs[script->run_count - 1].kind != kind ||
        kind == HT_RECORD_RESIZE) {
        script->runs[script->run_count++] = (ht_script_run){.kind = (uint16_t)kind};
    }
    script->runs[script->run_count - 1].count++;
}

/* The roster reuses numbers as the trace format reuses slots, so member n + 1 is slot n. */
void ht_script_add(ht_script *script, ht_record record) {
    ht_roster *roster = &script->table->roster;
    ht_tick_counts *counts = &script->world->counts;
    const bool is_birth = record.kind == HT_RECORD_BIRTH || record.kind == HT_RECORD_POOL_BIRTH;
    const uint32_t number = is_birth ? ht_roster_add(roster, script->table->next_id++, record.value)
                                     : (uint32_t)record.value + 1;
    const ht_member *member = ht_roster_member(roster, number);
    uint64_t *last_use =
        (uint64_t *)ht_list_reserve(&script->last_uses, (number + (size_t)1) * sizeof(uint64_t)) +
        number;
    const size_t step = script->count++;
    if (!is_birth && *last_use > script->played_count) {
        script->heirs[*last_use - script->played_count - 1] = (uint16_t)step;
    }
    *last_use = script->played_count + script->count;
    script->handles[step] = member->handle;
    script->ids[step] = member->id;
    script->old_sizes[step] = member->size;
    script->sizes[step] = is_birth ? record.value : record.extra;
    script->heirs[step] = NO_HEIR;
    script->members[step] = record.kind == HT_RECORD_DEATH ? HT_NOBODY : number;
    add_to_runs(script, is_birth ? HT_RECORD_BIRTH : record.kind);
    if (!is_birth && member->size >= LARGE_BYTES && script->run_count > 1) {
        script->runs[script->run_count - 2].is_probed = true;
    }
    if (is_birth) {
        counts->births++;
        counts->born_bytes += record.value;
    } else if (record.kind == HT_RECORD_DEATH) {
        counts->deaths++;
        ht_roster_remove(roster, number);
    } else {
        counts->born_bytes += record.extra - ht_min(record.extra, member->size);
        ht_roster_resize(roster, number, record.extra);
    }
    if (roster->live_bytes > script->world->peak_live_bytes) {
        script->peak_run = script->run_count;
        ht_world_note_growth(script->world);
    }
    if (script->count == HT_SCRIPT_LENGTH) {
        ht_script_play(script);
    }
}
