/* Finds room for a newborn, and for an object that changes its size. */
#include "evac.h"

#include "internal/evac_holes.h"
#include "internal/headroom.h"

/* Returns 0 for a size that this table cannot hold. In a buffer, rounding would use up the capacity
 * that was promised to other objects. */
static inline size_t length_for(const ht_evac *evac, size_t size) {
    const size_t bytes = size < HT_BLOCK_REACH ? ht_round_up(ht_max(size, 1), evac->grain) : 0;
    if (evac->uniform_bytes) {
        return bytes && bytes <= evac->uniform_bytes ? evac->uniform_bytes : 0;
    }
    return bytes - 1 < LARGEST_SMALL_BYTES && !evac->block_pool.bytes.is_borrowed
               ? round_to_class(bytes)
               : bytes;
}

static uint32_t place_large(ht_evac *evac, size_t bytes) {
    const size_t count = blocks_for(bytes);
    const uint32_t block = ht_evac_take_blocks(evac, count, KIND_LARGE);
    if (block == HT_NO_BLOCK) {
        return NO_PLACE;
    }
    tally_of(evac, block)->filled_units = (uint32_t)(bytes / HT_BLOCK_UNIT);
    evac->large_count++;
    return (uint32_t)(block * BLOCK_UNITS);
}

/* This may move other objects. */
static bool make_room(ht_evac *evac, size_t bytes) {
    return (bytes <= LARGEST_SMALL_BYTES && fits(&evac->streams[HT_EVAC_NEWBORN], bytes)) ||
           ht_evac_secure_blocks(evac, blocks_for(bytes));
}

/* Finds fresh space for a newborn, and counts it. It comes after `make_room`. */
static inline uint32_t place_newborn(ht_evac *evac, size_t bytes, uint32_t slot) {
    ht_evac_stream *nursery = &evac->streams[HT_EVAC_NEWBORN];
    uint32_t place = NO_PLACE;
    if (bytes > LARGEST_SMALL_BYTES) {
        place = place_large(evac, bytes);
    } else if (fits(nursery, bytes) || ht_evac_renew_stream(evac, nursery)) {
        place = bump(nursery, evac->block_pool.bytes.base, bytes, slot);
        note_rows(evac, place, 1);
    }
    if (place != NO_PLACE) {
        tally_of(evac, place / BLOCK_UNITS)->live_units += (uint32_t)(bytes / HT_BLOCK_UNIT);
        evac->live_bytes += bytes;
        evac->born_bytes += bytes;
    }
    return place;
}

/* Makes as many as the nursery's block has room for, with all that changes held in registers. */
static size_t spawn_in_block(ht_evac *evac, size_t count, const size_t *sizes, ht_handle *handles,
                             void **objects) {
    const ht_evac fixed = {.block_pool.bytes = evac->block_pool.bytes,
                           .lengths = evac->lengths,
                           .grain = evac->grain,
                           .uniform_bytes = evac->uniform_bytes};
    unsigned char *base = evac->block_pool.bytes.base;
    ht_evac_stream nursery = evac->streams[HT_EVAC_NEWBORN];
    ht_handle_map map = evac->map;
    size_t made = 0;
    for (; made < count; made++) {
        const size_t bytes = length_for(&fixed, sizes[made]);
        if (bytes - 1 >= LARGEST_SMALL_BYTES || !fits(&nursery, bytes)) {
            break;
        }
        uint32_t slot = 0;
        objects[made] = base + nursery.top;
        handles[made] = ht_handle_map_issue(&map, (uint32_t)(nursery.top / HT_BLOCK_UNIT), &slot);
        bump(&nursery, base, bytes, slot);
        set_length(&fixed, slot, bytes);
    }
    const size_t bytes = nursery.top - evac->streams[HT_EVAC_NEWBORN].top;
    if (bytes) {
        note_rows(evac, (nursery.top - bytes) / HT_BLOCK_UNIT, made);
        tally_of(evac, nursery.block)->live_units += (uint32_t)(bytes / HT_BLOCK_UNIT);
    }
    evac->live_bytes += bytes;
    evac->born_bytes += bytes;
    evac->live += made;
    evac->streams[HT_EVAC_NEWBORN] = nursery;
    evac->map = map;
    return made;
}

static size_t fit_slots(ht_evac *evac, size_t count) {
    count = ht_handle_map_fit(&evac->map, count);
    if (evac->uniform_bytes || count <= evac->map.free_count) {
        return count;
    }
    const size_t taken = evac->map.slots.used - evac->map.free_count;
    return ht_region_fit(&evac->lengths, taken + count, sizeof(uint16_t)) - taken;
}

/* When the handle table can grow no more, a hole gives up its slot. */
static bool secure_slot(ht_evac *evac) {
    while (!fit_slots(evac, 1)) {
        if (!evac->hole_count) {
            return false;
        }
        while (evac->first_holes[evac->robbed_class] == NO_HOLE) {
            evac->robbed_class = (evac->robbed_class + 1) % HT_EVAC_SIZE_CLASSES;
        }
        abandon_hole(evac, evac->first_holes[evac->robbed_class]);
    }
    return true;
}

/* Evacuating frees slots, so the newborn's is known only once there is room for it. */
static bool spawn_in_fresh_space(ht_evac *evac, size_t bytes, ht_handle *handle, void **object) {
    if (!bytes || !secure_slot(evac) || !make_room(evac, bytes)) {
        return false;
    }
    uint32_t slot = ht_handle_map_next(&evac->map);
    const uint32_t place = place_newborn(evac, bytes, slot);
    if (place == NO_PLACE) {
        return false;
    }
    *handle = ht_handle_map_issue(&evac->map, place, &slot);
    *object = address_of(evac, place);
    set_length(evac, slot, bytes);
    evac->live++;
    return true;
}

/* Where the next object is too long for the nursery's block, the block's end becomes a hole. */
static void save_end_of_block(ht_evac *evac, size_t next_bytes) {
    const ht_evac_stream *nursery = &evac->streams[HT_EVAC_NEWBORN];
    if (evac->uniform_bytes || evac->block_pool.bytes.is_borrowed ||
        next_bytes > LARGEST_SMALL_BYTES || fits(nursery, next_bytes) ||
        !fits(nursery, evac->grain)) {
        return;
    }
    const size_t room = nursery->list - nursery->top - LISTING_BYTES;
    const size_t step = ht_max(evac->grain, (size_t)1 << class_shift(room));
    ht_handle handle = 0;
    spawn_in_fresh_space(evac, room / step * step, &handle, &(void *){NULL});
    ht_evac_kill(evac, handle);
}

/* Makes objects for as long as there is a hole for each. */
static size_t spawn_in_holes(ht_evac *restrict evac, size_t count, const size_t *sizes,
                             ht_handle *handles, void **objects) {
    size_t made = 0;
    size_t made_bytes = 0;
    for (; made < count; made++) {
        const size_t least_bytes = length_for(evac, sizes[made]);
        const uint32_t slot =
            least_bytes - 1 < LARGEST_SMALL_BYTES ? take_hole(evac, least_bytes) : NO_HOLE;
        if (slot == NO_HOLE) {
            break;
        }
        const uint32_t place = ht_handle_map_entries(&evac->map)[slot].place;
        const size_t bytes = small_length(evac, slot);
        handles[made] = ht_handle_map_reissue(&evac->map, slot);
        objects[made] = address_of(evac, place);
        if (evac->words_per_block) {
            ht_bitmap_set(ht_bitmap_words(&evac->live_bits), bit_of(evac, place));
        }
        tally_of(evac, place / BLOCK_UNITS)->live_units += (uint32_t)(bytes / HT_BLOCK_UNIT);
        made_bytes += bytes;
    }
    evac->live += made;
    evac->live_bytes += made_bytes;
    evac->dead_bytes -= made_bytes;
    evac->idle_bytes = ht_min(evac->idle_bytes, evac->dead_bytes);
    return made;
}

size_t ht_evac_spawn_many(ht_evac *evac, size_t count, const size_t *sizes, ht_handle *handles,
                          void **objects) {
    const unsigned char *base = evac->block_pool.bytes.base;
    const uint64_t moved_bytes = evac->moved_bytes;
    size_t made = 0;
    while (!evac->unsealed && made < count) {
        if (evac->hole_count) {
            made +=
                spawn_in_holes(evac, count - made, sizes + made, handles + made, objects + made);
        } else if (count - made > HT_FEW) {
            made += spawn_in_block(evac, fit_slots(evac, count - made), sizes + made,
                                   handles + made, objects + made);
        }
        const size_t bytes = made < count ? length_for(evac, sizes[made]) : 0;
        save_end_of_block(evac, bytes);
        if (!spawn_in_fresh_space(evac, bytes, &handles[made], &objects[made])) {
            break;
        }
        made++;
    }
    if (evac->block_pool.bytes.base != base || evac->moved_bytes != moved_bytes) {
        ht_evac_get_many(evac, made, handles, objects);
    }
    return made;
}

void *ht_evac_spawn(ht_evac *evac, size_t size, ht_handle *handle) {
    void *object = NULL;
    *handle = 0;
    ht_evac_spawn_many(evac, 1, &size, handle, &object);
    return object;
}

/* ---- Changes of size ---- */

/* Works for the nursery's last object, and for a large one that has free blocks after it. */
static bool resize_in_place(ht_evac *evac, size_t place, size_t old_bytes, size_t bytes) {
    ht_evac_stream *nursery = &evac->streams[HT_EVAC_NEWBORN];
    const size_t block = place / BLOCK_UNITS;
    const size_t offset = place * HT_BLOCK_UNIT;
    if (old_bytes > LARGEST_SMALL_BYTES) {
        if (bytes <= LARGEST_SMALL_BYTES ||
            !ht_evac_resize_run(evac, block, blocks_for(old_bytes), blocks_for(bytes))) {
            return false;
        }
        tally_of(evac, block)->filled_units = (uint32_t)(bytes / HT_BLOCK_UNIT);
    } else if (block == nursery->block && offset + old_bytes == nursery->top &&
               bytes <= ht_min(LARGEST_SMALL_BYTES, nursery->list - offset)) {
        nursery->top = offset + bytes;
    } else {
        return false;
    }
    tally_of(evac, block)->live_units +=
        (uint32_t)(bytes / HT_BLOCK_UNIT) - (uint32_t)(old_bytes / HT_BLOCK_UNIT);
    evac->live_bytes += bytes - old_bytes;
    evac->born_bytes += bytes - ht_min(bytes, old_bytes);
    return true;
}

static bool move_object(ht_evac *evac, uint32_t slot, size_t old_bytes, size_t bytes) {
    const uint32_t place = make_room(evac, bytes) ? place_newborn(evac, bytes, slot) : NO_PLACE;
    if (place == NO_PLACE) {
        return false;
    }
    ht_handle_entry *entry = &ht_handle_map_entries(&evac->map)[slot];
    memcpy(address_of(evac, place), address_of(evac, entry->place), ht_min(bytes, old_bytes));
    evac->moved_bytes += ht_min(bytes, old_bytes);
    vacate(evac, entry->place, old_bytes);
    evac->live_bytes -= old_bytes;
    entry->place = place;
    set_length(evac, slot, bytes);
    return true;
}

static void *change_size(ht_evac *evac, ht_handle handle, size_t size, bool has_headroom) {
    const ht_handle_entry *entry = ht_handle_map_find(&evac->map, handle);
    const size_t bytes = length_for(evac, size);
    if (!entry || !bytes) {
        return NULL;
    }
    const uint32_t slot = ht_slots_slot(&evac->map.slots, handle);
    const size_t old_bytes = length_of(evac, slot, entry->place);
    if (has_headroom ? ht_fits_with_headroom(old_bytes, bytes, evac->grain) : bytes == old_bytes) {
        return address_of(evac, entry->place);
    }
    const size_t roomy_bytes =
        has_headroom ? length_for(evac, ht_with_headroom(old_bytes, bytes, evac->grain)) : bytes;
    if (resize_in_place(evac, entry->place, old_bytes, bytes)) {
        set_length(evac, slot, bytes);
    } else if (!move_object(evac, slot, old_bytes, ht_max(roomy_bytes, bytes)) &&
               (roomy_bytes == bytes || !move_object(evac, slot, old_bytes, bytes))) {
        return NULL;
    }
    return address_of(evac, entry->place);
}

/* In a buffer, headroom would use up the capacity that was promised to other objects. */
void *ht_evac_resize(ht_evac *evac, ht_handle handle, size_t size) {
    return evac->unsealed ? NULL
                          : change_size(evac, handle, size, !evac->block_pool.bytes.is_borrowed);
}

/* Only fresh space lets it grow in place. */
void *ht_evac_begin(ht_evac *evac, size_t size) {
    void *object = NULL;
    ht_evac_kill(evac, ht_evac_seal(evac));
    spawn_in_fresh_space(evac, length_for(evac, size), &evac->unsealed, &object);
    evac->built_bytes = size;
    return object;
}

void *ht_evac_extend(ht_evac *evac, size_t size) {
    evac->built_bytes = ht_max(size, evac->built_bytes);
    void *object = change_size(evac, evac->unsealed, evac->built_bytes, false);
    if (!object) {
        ht_evac_kill(evac, ht_evac_seal(evac));
    }
    return object;
}

void *ht_evac_alloc(ht_evac *evac, size_t size, size_t *offset) {
    *offset = ht_round_up(evac->built_bytes, evac->grain);
    return ht_evac_extend(evac, *offset + ht_min(size, HT_BLOCK_REACH));
}

ht_handle ht_evac_seal(ht_evac *evac) {
    const ht_handle handle = evac->unsealed;
    evac->unsealed = 0;
    return handle;
}
