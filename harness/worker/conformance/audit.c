#include "harness/worker/conformance/audit.h"

#include "allocators/backends/strategy_adapter.h"

#include <inttypes.h>
#include <string.h>

bool ht_trial_inspect(ht_trial *trial, size_t number, const void *object, size_t bytes) {
    if (!object) {
        return HT_BREACH(trial, "a live object must have an address, but #%zu has NULL", number);
    }
    if ((uintptr_t)object % trial->setting.alignment) {
        return HT_BREACH(trial, "objects must be aligned, but #%zu lies %zu past a multiple of %zu",
                         number, (uintptr_t)object % trial->setting.alignment,
                         trial->setting.alignment);
    }
    return memcmp(object, ht_trial_pattern(trial, number), bytes) == 0 ||
           HT_BREACH(trial, "contents must survive, but those of #%zu have changed", number);
}

static bool note_address(ht_trial *trial, size_t number, const void *address) {
    const void *before = trial->objects[number].address;
    trial->objects[number].address = address;
    return !(trial->backend->flags & HT_STABLE_ADDRESSES) || !before || !address ||
           address == before ||
           HT_BREACH(trial, "HT_STABLE_ADDRESSES must keep objects in place, but #%zu has moved",
                     number);
}

/* Resolves every handle ever given out, and lists the live objects by address. */
static bool audit_handles(ht_trial *trial) {
    const ht_instance *instance = &trial->instance;
    ht_handle handles[HT_BATCH_MAX] = {0};
    void *objects[HT_BATCH_MAX] = {trial};
    instance->calls->resolve(instance->table, 1, handles, objects);
    if (objects[0]) {
        return HT_BREACH(trial, "the zero handle must resolve to NULL");
    }
    trial->resolved.count = 0;
    for (size_t first = 0; first < trial->born; first += HT_BATCH_MAX) {
        const size_t count = ht_min(trial->born - first, HT_BATCH_MAX);
        for (size_t index = 0; index < count; index++) {
            handles[index] = trial->objects[first + index].handle;
        }
        instance->calls->resolve(instance->table, count, handles, objects);
        for (size_t index = 0; index < count; index++) {
            const size_t number = first + index;
            if (trial->objects[number].is_live) {
                if (!ht_trial_inspect(trial, number, objects[index], 0)) {
                    return false;
                }
                if (!note_address(trial, number, objects[index])) {
                    return false;
                }
                const ht_keyed place = {(uintptr_t)objects[index], number};
                HT_PUSH(&trial->resolved, ht_keyed, place);
            } else if (objects[index]) {
                return HT_BREACH(trial, "a stale handle must resolve to NULL, but #%zu's does not",
                                 number);
            }
        }
    }
    return true;
}

static bool audit_overlap(ht_trial *trial) {
    ht_list_sort(&trial->resolved, &trial->spare);
    const ht_keyed *places = trial->resolved.items;
    uint64_t end = 0;
    uint64_t previous = 0;
    for (size_t index = 0; index < trial->resolved.count; index++) {
        const size_t size = trial->objects[places[index].value].size;
        if (size == 0) {
            continue;
        }
        if (places[index].key < end) {
            return HT_BREACH(trial,
                             "objects must not overlap, but #%" PRIu64 " and #%" PRIu64 " do",
                             previous, places[index].value);
        }
        end = places[index].key + size;
        previous = places[index].value;
    }
    return true;
}

static bool audit_contents(ht_trial *trial) {
    for (size_t place = 0; place < trial->live_count; place++) {
        const ht_trial_object *known = &trial->objects[trial->live[place]];
        if (!ht_trial_inspect(trial, trial->live[place], known->address, known->size)) {
            return false;
        }
    }
    return true;
}

static void note_object(void *object, void *context) {
    ht_trial *trial = context;
    const ht_keyed place = {(uintptr_t)object, 0};
    HT_PUSH(&trial->visited, ht_keyed, place);
}

static void note_span(const ht_span *span, void *context) {
    ht_trial *trial = context;
    const size_t tail = span->count % 64;
    if (!span->pointers && span->live && tail && span->live[span->count / 64] >> tail) {
        ht_text_copy(trial->rule, sizeof trial->rule, "a span's bits past its count must be 0");
        return;
    }
    ht_span_each(span, note_object, trial);
}

static bool audit_visit(ht_trial *trial) {
    trial->visited.count = 0;
    trial->instance.calls->visit(trial->instance.table, note_span, trial);
    if (trial->rule[0]) {
        return false;
    }
    if (trial->visited.count != trial->live_count) {
        return HT_BREACH(trial, "a visit must yield each live object once, but yields %zu of %zu",
                         trial->visited.count, trial->live_count);
    }
    ht_list_sort(&trial->visited, &trial->spare);
    const ht_keyed *visited = trial->visited.items;
    const ht_keyed *resolved = trial->resolved.items;
    for (size_t index = 0; index < trial->live_count; index++) {
        if (visited[index].key != resolved[index].key) {
            return HT_BREACH(trial, "a visit must yield each live object once, but its addresses "
                                    "are not those that the handles resolve to");
        }
    }
    return true;
}

static bool audit_sum(ht_trial *trial, ht_usage usage) {
    const uint64_t parts[] = {usage.object_bytes, usage.metadata_bytes, usage.hole_bytes,
                              usage.spare_bytes};
    uint64_t sum = 0;
    bool is_complete = true;
    for (size_t index = 0; index < HT_LENGTH(parts); index++) {
        is_complete &= parts[index] != HT_UNKNOWN;
        if (parts[index] != HT_UNKNOWN && parts[index] > INT64_MAX / 4) {
            return HT_BREACH(trial, "accounting must not go below zero, but a part is %" PRId64,
                             (int64_t)parts[index]);
        }
        sum += parts[index] == HT_UNKNOWN ? 0 : parts[index];
    }
    if (usage.footprint_bytes == HT_UNKNOWN ||
        (is_complete ? sum == usage.footprint_bytes : sum <= usage.footprint_bytes)) {
        return true;
    }
    return HT_BREACH(trial,
                     "accounting must add up, but the parts come to %" PRIu64
                     " bytes and the footprint is %" PRIu64,
                     sum, usage.footprint_bytes);
}

/* HT_UNKNOWN is the largest number, so it covers anything. */
static bool audit_cover(ht_trial *trial, ht_usage usage, size_t allowance_bytes) {
    const uint64_t counted = ht_min(usage.object_bytes, usage.footprint_bytes);
    return ht_known_sum(counted, allowance_bytes) >= trial->live_bytes ||
           HT_BREACH(trial,
                     "accounting must cover the live objects, but counts %" PRIu64
                     " of their %zu bytes",
                     counted, trial->live_bytes);
}

static bool audit_account(ht_trial *trial) {
    const ht_usage usage = ht_instance_usage(&trial->instance);
    if (usage.moved_bytes < trial->moved_bytes) {
        return HT_BREACH(trial, "accounting of moved bytes must never fall");
    }
    trial->moved_bytes = usage.moved_bytes == HT_UNKNOWN ? trial->moved_bytes : usage.moved_bytes;
    return audit_sum(trial, usage) &&
           (trial->backend->account_heap || audit_cover(trial, usage, 0));
}

bool ht_trial_audit_heap(ht_trial *trial) {
    /* A heap may count from a mark, and blocks that its caches held then are reused unseen. */
    enum { CACHED_BYTES = 256 * 1024 };
    ht_usage heap = HT_USAGE_UNKNOWN;
    trial->backend->account_heap(&heap);
    return audit_sum(trial, heap) &&
           audit_cover(trial, ht_usage_sum(heap, ht_instance_usage(&trial->instance)),
                       CACHED_BYTES);
}

bool ht_trial_audit(ht_trial *trial) {
    if (!audit_handles(trial) || !audit_overlap(trial) || !audit_contents(trial) ||
        !audit_visit(trial) || !audit_account(trial)) {
        return false;
    }
    const ht_instance *instance = &trial->instance;
    const char *broken = instance->calls->check ? instance->calls->check(instance->table) : NULL;
    return !broken || HT_BREACH(trial, "the backend's own check must pass, but says: %s", broken);
}
