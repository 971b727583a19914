#include "allocator_adapter.h"

#include "../bitmap.h"
#include "strategy_adapter.h"

/* A slot's place is an offset into the window in units, or else FAR plus an index. */
#define FAR 0x80000000U
enum { UNIT_BYTES = 8 };

/* Mallocs map larger objects apart from their heap, so those would misplace the window. */
enum { LARGEST_SMALL_BYTES = 64 * 1024 };

/* ---- Addresses ---- */

static uintptr_t *far_list(const ht_boxed *boxed) {
    return (uintptr_t *)(void *)boxed->far_addresses.base;
}

HT_INLINE void *object_at(const ht_boxed *boxed, uint32_t place) {
    const uintptr_t address = __builtin_expect(place < FAR, true)
                                  ? boxed->window_start + (uintptr_t)place * UNIT_BYTES
                                  : far_list(boxed)[place - FAR];
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static bool fit_one_far(ht_boxed *boxed) {
    const size_t bytes = ((size_t)boxed->far_used + 1) * sizeof(uintptr_t);
    return boxed->far_free ||
           (boxed->far_used < FAR && ht_region_commit(&boxed->far_addresses, bytes));
}

static bool place_outside(ht_boxed *boxed, uintptr_t address, size_t size, uint32_t *place) {
    if (!boxed->window_bytes && size <= LARGEST_SMALL_BYTES && address % UNIT_BYTES == 0) {
        boxed->window_bytes = (size_t)FAR * UNIT_BYTES;
        boxed->window_start = address - boxed->window_bytes / 2;
        *place = FAR / 2;
        return true;
    }
    if (!fit_one_far(boxed)) {
        return false;
    }
    if (boxed->far_free) {
        *place = boxed->far_free;
        boxed->far_free = (uint32_t)far_list(boxed)[*place - FAR];
    } else {
        *place = FAR + boxed->far_used++;
    }
    far_list(boxed)[*place - FAR] = address;
    boxed->far_live++;
    return true;
}

/* Cannot fail after `fit_one_far`. */
HT_INLINE bool take_place(ht_boxed *boxed, const void *object, size_t size, uint32_t *place) {
    const uintptr_t offset = (uintptr_t)object - boxed->window_start;
    *place = (uint32_t)(offset / UNIT_BYTES);
    return (offset < boxed->window_bytes && offset % UNIT_BYTES == 0) ||
           place_outside(boxed, (uintptr_t)object, size, place);
}

HT_INLINE void release_place(ht_boxed *boxed, uint32_t place) {
    if (place >= FAR) {
        far_list(boxed)[place - FAR] = boxed->far_free;
        boxed->far_free = --boxed->far_live ? place : 0;
        boxed->far_used = boxed->far_live ? boxed->far_used : 0;
    }
}

/* ---- The table ---- */

static size_t *size_list(const ht_boxed *boxed) {
    return (size_t *)(void *)boxed->sizes.base;
}

static inline void free_object(const ht_boxed *boxed, void *object, size_t slot) {
    const size_t size = boxed->keeps_sizes ? size_list(boxed)[slot] : boxed->uniform_size;
    boxed->allocator->free(boxed->state, object, size);
}

void *ht_boxed_open(const ht_allocator *allocator, const ht_table_config *config,
                    bool is_free_sized) {
    ht_boxed *boxed = ht_pages_map(sizeof *boxed);
    if (!boxed) {
        return NULL;
    }
    boxed->map.slots = ht_slots_make(config->generations);
    boxed->uniform_size = ht_setup_for(config).size;
    boxed->keeps_sizes = is_free_sized && boxed->uniform_size == 0;
    boxed->alignment = config->alignment;
    boxed->allocator = allocator;
    boxed->state = allocator->create ? allocator->create(config) : boxed;
    return ht_keep_if(boxed->state != NULL, boxed, sizeof *boxed);
}

void ht_boxed_close(void *table) {
    ht_boxed *boxed = table;
    ht_boxed_clear(boxed);
    if (boxed->allocator->destroy) {
        boxed->allocator->destroy(boxed->state);
    }
    ht_region_free(&boxed->map.entries);
    ht_region_free(&boxed->live_bits);
    ht_region_free(&boxed->far_addresses);
    ht_region_free(&boxed->sizes);
    ht_pages_unmap(boxed, sizeof *boxed);
}

/* Makes room for `count` more objects, or as many as fit, and returns how many that is. */
static size_t fit(ht_boxed *boxed, size_t count) {
    count = ht_handle_map_fit(&boxed->map, count);
    const size_t reused = ht_min(count, boxed->map.free_count);
    size_t slots = ht_bitmap_fit(&boxed->live_bits, boxed->map.slots.used + count - reused);
    if (boxed->keeps_sizes) {
        slots = ht_region_fit(&boxed->sizes, slots, sizeof(size_t));
    }
    return reused + slots - boxed->map.slots.used;
}

size_t ht_boxed_spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                      void **objects) {
    ht_boxed *boxed = table;
    const size_t room = fit(boxed, count);
    void *(*const allocate)(void *, size_t, size_t) = boxed->allocator->allocate;
    uint64_t *live_bits = ht_bitmap_words(&boxed->live_bits);
    size_t made = 0;
    for (; made < room; made++) {
        const size_t size = ht_max(sizes[made], 1);
        void *object = allocate(boxed->state, size, boxed->alignment);
        uint32_t place = 0;
        uint32_t slot = 0;
        if (!object) {
            break;
        }
        if (!take_place(boxed, object, size, &place)) {
            boxed->allocator->free(boxed->state, object, size);
            break;
        }
        __builtin_prefetch(object, 1);
        objects[made] = object;
        handles[made] = ht_handle_map_issue(&boxed->map, place, &slot);
        ht_bitmap_set(live_bits, slot);
        if (boxed->keeps_sizes) {
            size_list(boxed)[slot] = size;
        }
    }
    boxed->live += made;
    return made;
}

void ht_boxed_kill(void *table, size_t count, const ht_handle *handles) {
    ht_boxed *boxed = table;
    ht_handle_map *map = &boxed->map;
    for (size_t index = 0; index < count; index++) {
        const ht_handle_entry *soon = ht_handle_map_peek(map, handles + index, count - index);
        if (soon) {
            /* A free reads the header just before the object, or writes a link into it. */
            const char *doomed = object_at(boxed, soon->place);
            __builtin_prefetch(doomed - sizeof(size_t), 1);
            __builtin_prefetch(doomed, 1);
        }
        ht_handle_entry *entry = ht_handle_map_find(map, handles[index]);
        if (entry) {
            const size_t slot = (size_t)(entry - ht_handle_map_entries(map));
            void *object = object_at(boxed, entry->place);
            release_place(boxed, entry->place);
            ht_handle_map_revoke(map, entry);
            ht_bitmap_unset(ht_bitmap_words(&boxed->live_bits), slot);
            boxed->live--;
            free_object(boxed, object, slot);
        }
    }
}

void ht_boxed_resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    const ht_boxed local = *(const ht_boxed *)table;
    for (size_t index = 0; index < count; index++) {
        ht_handle_map_prefetch(&local.map, handles + index, count - index, HT_LOOKAHEAD);
        const ht_handle_entry *entry = ht_handle_map_find(&local.map, handles[index]);
        objects[index] = entry ? object_at(&local, entry->place) : NULL;
    }
}

void *ht_boxed_reallocate(ht_boxed *boxed, ht_handle handle, size_t size,
                          void *(*reallocate)(void *, size_t)) {
    ht_handle_entry *entry = ht_handle_map_find(&boxed->map, handle);
    void *before = entry && fit_one_far(boxed) ? object_at(boxed, entry->place) : NULL;
    void *object = before ? reallocate(before, size) : NULL;
    if (object) {
        boxed->has_relocated |= object != before;
        release_place(boxed, entry->place);
        take_place(boxed, object, size, &entry->place);
    }
    return object;
}

/* Spans are short, and each is asked for while the one before it is visited, so that listing the
 * objects overlaps with waiting for them. */
void ht_boxed_visit(void *table, ht_visitor visitor, void *context) {
    enum { WORD_BITS = 64, LEAST_SPAN = 32 };
    const ht_boxed local = *(const ht_boxed *)table;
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

void ht_boxed_clear(void *table) {
    ht_boxed *boxed = table;
    const ht_handle_entry *entries = ht_handle_map_entries(&boxed->map);
    const uint64_t *live_bits = ht_bitmap_words(&boxed->live_bits);
    const size_t used = boxed->map.slots.used;
    for (size_t slot = 0; (slot = ht_bitmap_find(live_bits, slot, used, true)) < used; slot++) {
        if (slot + HT_LOOKAHEAD < used && ht_bitmap_get(live_bits, slot + HT_LOOKAHEAD)) {
            __builtin_prefetch(object_at(boxed, entries[slot + HT_LOOKAHEAD].place), 1);
        }
        free_object(boxed, object_at(boxed, entries[slot].place), slot);
    }
    ht_bitmap_zero(&boxed->live_bits, used);
    ht_handle_map_clear(&boxed->map);
    boxed->live = 0;
    boxed->far_used = boxed->far_live = boxed->far_free = 0;
}

void ht_boxed_maintain(void *table) {
    ht_boxed *boxed = table;
    ht_handle_map_trim(&boxed->map, boxed->live);
    const size_t used = boxed->map.slots.used;
    ht_region_trim(&boxed->live_bits, ht_bitmap_word_count(used) * sizeof(uint64_t));
    ht_region_trim(&boxed->far_addresses, boxed->far_used * sizeof(uintptr_t));
    ht_region_trim(&boxed->sizes, used * sizeof(size_t));
}

const char *ht_boxed_check(void *table) {
    const ht_boxed *boxed = table;
    const ht_handle_entry *entries = ht_handle_map_entries(&boxed->map);
    size_t far_live = 0;
    for (size_t slot = 0; slot < boxed->map.slots.used; slot++) {
        const bool is_live = !(entries[slot].generation & HT_ENTRY_VACANT);
        if (is_live != ht_bitmap_get(ht_bitmap_words(&boxed->live_bits), slot)) {
            return "the handle table and the live bits disagree";
        }
        far_live += is_live && entries[slot].place >= FAR;
    }
    return far_live == boxed->far_live ? ht_handle_map_check(&boxed->map, boxed->live)
                                       : "the count of objects outside the window is wrong";
}

size_t ht_boxed_metadata_bytes(const ht_boxed *boxed) {
    return ht_round_up(sizeof *boxed, ht_page_bytes()) + boxed->map.entries.committed_bytes +
           boxed->live_bits.committed_bytes + boxed->far_addresses.committed_bytes +
           boxed->sizes.committed_bytes;
}
