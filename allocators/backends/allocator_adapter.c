#include "allocator_adapter.h"

#include "../internal/bitmap.h"
#include "strategy_adapter.h"

/* A slot's place is an offset into the window in units, or else FAR plus an index. */
#define FAR 0x80000000U
enum { UNIT_BYTES = 8 };

/* Mallocs map larger objects apart from their heap, so those would misplace the window. */
enum { LARGEST_SMALL_BYTES = 64 * 1024 };

/* ---- Addresses ---- */

static uintptr_t *far_list(const ht_allocator_adapter *adapter) {
    return (uintptr_t *)(void *)adapter->far_addresses.base;
}

HT_INLINE void *object_at(const ht_allocator_adapter *adapter, uint32_t place) {
    const uintptr_t address = __builtin_expect(place < FAR, true)
                                  ? adapter->window_start + (uintptr_t)place * UNIT_BYTES
                                  : far_list(adapter)[place - FAR];
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static bool fit_one_far(ht_allocator_adapter *adapter) {
    const size_t bytes = ((size_t)adapter->far_used + 1) * sizeof(uintptr_t);
    return adapter->far_free ||
           (adapter->far_used < FAR && ht_region_commit(&adapter->far_addresses, bytes));
}

static bool place_outside(ht_allocator_adapter *adapter, uintptr_t address, size_t size,
                          uint32_t *place) {
    if (!adapter->window_bytes && size <= LARGEST_SMALL_BYTES && address % UNIT_BYTES == 0) {
        adapter->window_bytes = (size_t)FAR * UNIT_BYTES;
        adapter->window_start = address - adapter->window_bytes / 2;
        *place = FAR / 2;
        return true;
    }
    if (!fit_one_far(adapter)) {
        return false;
    }
    if (adapter->far_free) {
        *place = adapter->far_free;
        adapter->far_free = (uint32_t)far_list(adapter)[*place - FAR];
    } else {
        *place = FAR + adapter->far_used++;
    }
    far_list(adapter)[*place - FAR] = address;
    adapter->far_live++;
    return true;
}

/* Cannot fail after `fit_one_far`. */
HT_INLINE bool take_place(ht_allocator_adapter *adapter, const void *object, size_t size,
                          uint32_t *place) {
    const uintptr_t offset = (uintptr_t)object - adapter->window_start;
    *place = (uint32_t)(offset / UNIT_BYTES);
    return (offset < adapter->window_bytes && offset % UNIT_BYTES == 0) ||
           place_outside(adapter, (uintptr_t)object, size, place);
}

HT_INLINE void release_place(ht_allocator_adapter *adapter, uint32_t place) {
    if (place >= FAR) {
        far_list(adapter)[place - FAR] = adapter->far_free;
        adapter->far_free = --adapter->far_live ? place : 0;
        adapter->far_used = adapter->far_live ? adapter->far_used : 0;
    }
}

/* ---- The table ---- */

static size_t *size_list(const ht_allocator_adapter *adapter) {
    return (size_t *)(void *)adapter->sizes.base;
}

static inline void free_object(const ht_allocator_adapter *adapter, void *object, size_t slot) {
    const size_t size = adapter->keeps_sizes ? size_list(adapter)[slot] : adapter->uniform_size;
    adapter->allocator->free(adapter->state, object, size);
}

void *ht_adapter_open(const ht_allocator *allocator, const ht_table_config *config,
                      bool is_free_sized) {
    ht_allocator_adapter *adapter = ht_pages_map(sizeof *adapter);
    if (!adapter) {
        return NULL;
    }
    adapter->map.slots = ht_slots_make(config->generations);
    adapter->uniform_size = ht_setup_for(config).size;
    adapter->keeps_sizes = is_free_sized && adapter->uniform_size == 0;
    adapter->alignment = config->alignment;
    adapter->allocator = allocator;
    adapter->state = allocator->create ? allocator->create(config) : adapter;
    return ht_keep_if(adapter->state != NULL, adapter, sizeof *adapter);
}

void ht_adapter_close(void *table) {
    ht_allocator_adapter *adapter = table;
    ht_adapter_clear(adapter);
    if (adapter->allocator->destroy) {
        adapter->allocator->destroy(adapter->state);
    }
    ht_region_free(&adapter->map.entries);
    ht_region_free(&adapter->live_bits);
    ht_region_free(&adapter->far_addresses);
    ht_region_free(&adapter->sizes);
    ht_pages_unmap(adapter, sizeof *adapter);
}

/* Makes room for `count` more objects, or as many as fit, and returns how many that is. */
static size_t fit(ht_allocator_adapter *adapter, size_t count) {
    count = ht_handle_map_fit(&adapter->map, count);
    const size_t reused = ht_min(count, adapter->map.free_count);
    size_t slots = ht_bitmap_fit(&adapter->live_bits, adapter->map.slots.used + count - reused);
    if (adapter->keeps_sizes) {
        slots = ht_region_fit(&adapter->sizes, slots, sizeof(size_t));
    }
    return reused + slots - adapter->map.slots.used;
}

size_t ht_adapter_spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                        void **objects) {
    ht_allocator_adapter *adapter = table;
    const size_t room = fit(adapter, count);
    void *(*const allocate)(void *, size_t, size_t) = adapter->allocator->allocate;
    uint64_t *live_bits = ht_bitmap_words(&adapter->live_bits);
    size_t made = 0;
    for (; made < room; made++) {
        const size_t size = ht_max(sizes[made], 1);
        void *object = allocate(adapter->state, size, adapter->alignment);
        uint32_t place = 0;
        uint32_t slot = 0;
        if (!object) {
            break;
        }
        if (!take_place(adapter, object, size, &place)) {
            adapter->allocator->free(adapter->state, object, size);
            break;
        }
        __builtin_prefetch(object, 1);
        objects[made] = object;
        handles[made] = ht_handle_map_issue(&adapter->map, place, &slot);
        ht_bitmap_set(live_bits, slot);
        if (adapter->keeps_sizes) {
            size_list(adapter)[slot] = size;
        }
    }
    adapter->live += made;
    return made;
}

void ht_adapter_kill(void *table, size_t count, const ht_handle *handles) {
    ht_allocator_adapter *adapter = table;
    ht_handle_map *map = &adapter->map;
    for (size_t index = 0; index < count; index++) {
        const ht_handle_entry *soon = ht_handle_map_peek(map, handles + index, count - index);
        if (soon) {
            /* A free reads the header just before the object, or writes a link into it. */
            const char *dying = object_at(adapter, soon->place);
            __builtin_prefetch(dying - sizeof(size_t), 1);
            __builtin_prefetch(dying, 1);
        }
        ht_handle_entry *entry = ht_handle_map_find(map, handles[index]);
        if (entry) {
            const size_t slot = (size_t)(entry - ht_handle_map_entries(map));
            void *object = object_at(adapter, entry->place);
            release_place(adapter, entry->place);
            ht_handle_map_revoke(map, entry);
            ht_bitmap_unset(ht_bitmap_words(&adapter->live_bits), slot);
            adapter->live--;
            free_object(adapter, object, slot);
        }
    }
}

void ht_adapter_resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    const ht_allocator_adapter local = *(const ht_allocator_adapter *)table;
    for (size_t index = 0; index < count; index++) {
        ht_handle_map_prefetch(&local.map, handles + index, count - index, HT_LOOKAHEAD);
        const ht_handle_entry *entry = ht_handle_map_find(&local.map, handles[index]);
        objects[index] = entry ? object_at(&local, entry->place) : NULL;
    }
}

void *ht_adapter_resize(void *table, ht_handle handle, size_t old_size, size_t new_size) {
    ht_allocator_adapter *adapter = table;
    const size_t size = ht_max(new_size, 1);
    ht_handle_entry *entry = ht_handle_map_find(&adapter->map, handle);
    void *before = entry && adapter->allocator->resize && fit_one_far(adapter)
                       ? object_at(adapter, entry->place)
                       : NULL;
    void *object = before ? adapter->allocator->resize(adapter->state, before, ht_max(old_size, 1),
                                                       size, adapter->alignment)
                          : NULL;
    if (object && adapter->keeps_sizes) {
        size_list(adapter)[entry - ht_handle_map_entries(&adapter->map)] = size;
    }
    if (object) {
        adapter->has_relocated |= object != before;
        release_place(adapter, entry->place);
        take_place(adapter, object, size, &entry->place);
    }
    return object;
}

/* Spans are short, and each is asked for while the one before it is visited, so that listing the
 * objects overlaps with waiting for them. */
void ht_adapter_visit(void *table, ht_visitor visitor, void *context) {
    enum { WORD_BITS = 64, LEAST_SPAN = 32 };
    const ht_allocator_adapter local = *(const ht_allocator_adapter *)table;
    const uint64_t *live_bits = ht_bitmap_words(&local.live_bits);
    const size_t words = ht_bitmap_word_count(local.map.slots.used);
    void *lists[2][LEAST_SPAN + WORD_BITS];
    ht_span waiting = {.pointers = lists[1]};
    for (size_t word = 0; word < words;) {
        void **pointers = lists[waiting.pointers == lists[0]];
        size_t count = 0;
        for (; count < LEAST_SPAN && word < words; word++) {
            const ht_handle_entry *entries = ht_handle_map_entries(&local.map) + word * WORD_BITS;
            for (uint64_t bits = live_bits[word]; bits; bits &= bits - 1) {
                pointers[count] = object_at(&local, entries[__builtin_ctzll(bits)].place);
                __builtin_prefetch(pointers[count++], 1);
            }
        }
        visitor(&waiting, context);
        waiting.count = count;
        waiting.pointers = pointers;
    }
    visitor(&waiting, context);
}

void ht_adapter_clear(void *table) {
    ht_allocator_adapter *adapter = table;
    const ht_handle_entry *entries = ht_handle_map_entries(&adapter->map);
    const uint64_t *live_bits = ht_bitmap_words(&adapter->live_bits);
    const size_t used = adapter->map.slots.used;
    for (size_t slot = 0; (slot = ht_bitmap_find(live_bits, slot, used, true)) < used; slot++) {
        if (slot + HT_LOOKAHEAD < used && ht_bitmap_get(live_bits, slot + HT_LOOKAHEAD)) {
            __builtin_prefetch(object_at(adapter, entries[slot + HT_LOOKAHEAD].place), 1);
        }
        free_object(adapter, object_at(adapter, entries[slot].place), slot);
    }
    ht_bitmap_zero(&adapter->live_bits, used);
    ht_handle_map_clear(&adapter->map);
    adapter->live = 0;
    adapter->far_used = adapter->far_live = adapter->far_free = 0;
}

void ht_adapter_maintain(void *table) {
    ht_allocator_adapter *adapter = table;
    if (adapter->allocator->maintain) {
        adapter->allocator->maintain(adapter->state);
    }
    ht_handle_map_trim(&adapter->map, adapter->live);
    const size_t used = adapter->map.slots.used;
    ht_region_trim(&adapter->live_bits, ht_bitmap_word_count(used) * sizeof(uint64_t));
    ht_region_trim(&adapter->far_addresses, adapter->far_used * sizeof(uintptr_t));
    ht_region_trim(&adapter->sizes, used * sizeof(size_t));
}

const char *ht_adapter_check(void *table) {
    const ht_allocator_adapter *adapter = table;
    const ht_handle_entry *entries = ht_handle_map_entries(&adapter->map);
    size_t far_live = 0;
    for (size_t slot = 0; slot < adapter->map.slots.used; slot++) {
        const bool is_live = !(entries[slot].generation & HT_ENTRY_VACANT);
        if (is_live != ht_bitmap_get(ht_bitmap_words(&adapter->live_bits), slot)) {
            return "the handle table and the live bits disagree";
        }
        far_live += is_live && entries[slot].place >= FAR;
    }
    return far_live == adapter->far_live ? ht_handle_map_check(&adapter->map, adapter->live)
                                         : "the count of objects outside the window is wrong";
}

size_t ht_adapter_metadata_bytes(const ht_allocator_adapter *adapter) {
    return ht_round_up(sizeof *adapter, ht_page_bytes()) + adapter->map.entries.committed_bytes +
           adapter->live_bits.committed_bytes + adapter->far_addresses.committed_bytes +
           adapter->sizes.committed_bytes;
}

/* A resize that changes the address may have copied or remapped, and only the allocator knows
 * which. */
void ht_adapter_account(void *table, ht_usage *usage) {
    const ht_allocator_adapter *adapter = table;
    const size_t bytes = ht_adapter_metadata_bytes(adapter);
    usage->metadata_bytes = adapter->allocator->account ? HT_UNKNOWN : 0;
    if (adapter->allocator->account) {
        adapter->allocator->account(adapter->state, usage);
    }
    usage->metadata_bytes = ht_known_sum(usage->metadata_bytes, bytes);
    usage->footprint_bytes = ht_known_sum(usage->footprint_bytes, bytes);
    if (usage->moved_bytes == HT_UNKNOWN && !adapter->has_relocated) {
        usage->moved_bytes = 0;
    }
}
