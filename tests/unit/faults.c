#include "tests/unit/faults.h"

#include "allocators/backends/registry.h"
#include "allocators/dense.h"

static ht_injected_fault fault;
static const ht_backend *sound;

static void *open_table(const ht_table_config *config) {
    ht_table_config changed = *config;
    if (fault == HT_FAULT_MISALIGNS) {
        changed.alignment = ht_min(config->alignment, 8);
    }
    return sound->open(&changed);
}

static void slide_second_row(const ht_dense *dense, size_t count, void **objects) {
    for (size_t index = 0; fault == HT_FAULT_OVERLAPS && index < count; index++) {
        if (objects[index] && objects[index] == dense->rows.base + dense->stride) {
            objects[index] = dense->rows.base + dense->stride / 2;
        }
    }
}

static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    const size_t wanted = fault == HT_FAULT_REFUSES_WITH_ROOM ? ht_min(count, 1000) : count;
    const size_t made = sound->spawn(table, wanted, sizes, handles, objects);
    for (size_t index = 0; fault == HT_FAULT_USES_TOP_BITS && index < made; index++) {
        handles[index] |= (ht_handle)1 << 60;
    }
    slide_second_row(table, made, objects);
    return made;
}

static void wrap_generations(ht_dense *dense) {
    ht_handle_entry *entries = ht_handle_map_entries(&dense->map);
    for (size_t slot = 0; slot < dense->map.slots.used; slot++) {
        if (entries[slot].generation == (HT_ENTRY_VACANT | 0x10001)) {
            entries[slot].generation = HT_ENTRY_VACANT | 1;
        }
    }
}

static void kill_objects(void *table, size_t count, const ht_handle *handles) {
    ht_dense *dense = table;
    const uint64_t moved_bytes = dense->moved_bytes;
    sound->kill(table, count, handles);
    if (fault == HT_FAULT_CORRUPTS_ON_A_MOVE && dense->moved_bytes > moved_bytes) {
        dense->rows.base[dense->stride / 2] ^= 1;
    }
    if (fault == HT_FAULT_WRAPS_GENERATIONS) {
        wrap_generations(dense);
    }
}

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    const ht_handle next_generation = (ht_handle)1 << 32;
    sound->resolve(table, count, handles, objects);
    slide_second_row(table, count, objects);
    for (size_t index = 0; fault == HT_FAULT_REVIVES_A_HANDLE && index < count; index++) {
        if (handles[index] && !objects[index]) {
            objects[index] = ht_dense_get(table, handles[index] + next_generation);
        }
    }
}

static void visit(void *table, ht_visitor visitor, void *context) {
    ht_dense shorter = *(const ht_dense *)table;
    shorter.live -= fault == HT_FAULT_SKIPS_IN_A_VISIT && shorter.live > 4;
    sound->visit(&shorter, visitor, context);
}

static void clear(void *table) {
    if (fault != HT_FAULT_IGNORES_CLEAR) {
        sound->clear(table);
    }
}

static void maintain(void *table) {
    ht_dense *dense = table;
    if (fault == HT_FAULT_LOSES_AN_OBJECT && dense->live > 2) {
        const uint32_t generation = ht_handle_map_entries(&dense->map)[0].generation;
        ht_dense_kill(dense, ht_slots_handle(&dense->map.slots, 0, generation & ~HT_ENTRY_VACANT));
    }
    sound->maintain(table);
}

static void account(void *table, ht_usage *usage) {
    sound->account(table, usage);
    if (fault == HT_FAULT_WRONG_FOOTPRINT) {
        usage->footprint_bytes -= usage->object_bytes / 4;
    }
    if (fault == HT_FAULT_HIDES_OBJECT_BYTES) {
        usage->spare_bytes += usage->object_bytes;
        usage->object_bytes = 0;
    }
}

static const char *check(void *table) {
    const ht_dense *dense = table;
    return fault == HT_FAULT_FAILS_ITS_CHECK && dense->live ? "out of order" : sound->check(table);
}

const ht_backend *ht_faulty_backend(ht_injected_fault chosen) {
    static ht_backend faulty;
    fault = chosen;
    sound = ht_builtin_named("dense")->backend;
    faulty = *sound;
    faulty.open = open_table;
    faulty.spawn = spawn;
    faulty.kill = kill_objects;
    faulty.resolve = resolve;
    faulty.visit = visit;
    faulty.clear = clear;
    faulty.maintain = maintain;
    faulty.account = account;
    faulty.check = check;
    return &faulty;
}
