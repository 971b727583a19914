#include "harness/worker/heap_map_builder.h"

#include "allocators/internal/region.h"
#include "workloads/world/fields.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A chunk is named by its region's number and its place in it; or by LOOSE and its address. */
#define LOOSE ((uint64_t)1 << 63)

enum { REGION_SHIFT = 32, CHUNKS_AT_PEAK = 512, TALLIES = 4096, WINDOW_PAGES = 128 };

typedef struct {
    uint64_t name; /* the table's number and the extent's key */
    uint64_t most_chunks;
    uint64_t first_chunk; /* on the finished map */
} region;

typedef struct {
    uint64_t chunk;
    uint64_t live_bytes;
    uint64_t held_bytes;
    uint64_t frame;
} record;

typedef struct {
    uintptr_t start;
    size_t bytes;
    uint64_t region;
} extent;

/* One table's frame in the making. Tallies merge most objects before they become records. */
typedef struct ht_heap_walk {
    ht_heap_map_builder *builder;
    uint64_t table;
    ht_list extents; /* in address order */
    ht_keyed tallies[TALLIES];
    bool has_window;
    uintptr_t window_start;
    uint64_t window[WINDOW_PAGES];
} walk;

ht_heap_map_builder ht_heap_map_make(uint64_t peak_live_bytes, uint64_t peak_tick) {
    ht_heap_map_builder builder = {.chunk_bytes = ht_page_bytes(),
                                   .peak_tick = peak_tick,
                                   .page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)};
    while (builder.chunk_bytes * CHUNKS_AT_PEAK < peak_live_bytes) {
        builder.chunk_bytes *= 2;
    }
    return builder;
}

static void add_record(ht_heap_map_builder *builder, uint64_t chunk, uint64_t live_bytes,
                       uint64_t held_bytes) {
    HT_PUSH(&builder->records, record,
            ((record){chunk, live_bytes, held_bytes, builder->frame_count}));
}

/* Chunks are asked for in order, so the page map is read a window at a time. */
static const uint64_t *page_entry(walk *state, uintptr_t page) {
    const uintptr_t first = page - page % WINDOW_PAGES;
    if (!state->has_window || first != state->window_start) {
        state->window_start = first;
        state->has_window = pread(state->builder->page_map, state->window, sizeof state->window,
                                  (off_t)(first * sizeof *state->window)) == sizeof state->window;
    }
    return state->has_window ? &state->window[page - first] : NULL;
}

/* Private pages only: addresses that a backend gave back may since hold the harness's own shared
 * ones. Returns `unknown` without the page map. */
static uint64_t resident_bytes(walk *state, uintptr_t start, size_t bytes, uint64_t unknown) {
    enum { PRESENT_BIT = 63, SHARED_BIT = 61 };
    const size_t page_bytes = ht_page_bytes();
    uint64_t count = 0;
    for (size_t offset = 0; offset < bytes; offset += page_bytes) {
        const uint64_t *entry = page_entry(state, (start + offset) / page_bytes);
        if (!entry) {
            return unknown;
        }
        count += *entry >> PRESENT_BIT & ~(*entry >> SHARED_BIT) & 1;
    }
    return ht_min(count * page_bytes, bytes);
}

/* A backend may have given back pages from the middle of an extent. */
static void note_held(walk *state, const extent *found) {
    ht_heap_map_builder *builder = state->builder;
    for (size_t offset = 0; offset < found->bytes; offset += builder->chunk_bytes) {
        const size_t bytes = ht_min(found->bytes - offset, builder->chunk_bytes);
        add_record(builder, found->region << REGION_SHIFT | offset / builder->chunk_bytes, 0,
                   resident_bytes(state, found->start + offset, bytes, bytes));
    }
}

static uint64_t region_named(ht_heap_map_builder *builder, uint64_t name) {
    size_t number = 0;
    while (number < builder->regions.count &&
           ((region *)builder->regions.items)[number].name != name) {
        number++;
    }
    if (number == builder->regions.count) {
        HT_PUSH(&builder->regions, region, ((region){.name = name}));
    }
    return number;
}

static void note_extent(uint32_t key, const void *start, size_t bytes, void *context) {
    walk *state = context;
    ht_heap_map_builder *builder = state->builder;
    if (!bytes) {
        return;
    }
    const extent found = {(uintptr_t)start, bytes, region_named(builder, state->table << 32 | key)};
    region *owner = (region *)builder->regions.items + found.region;
    owner->most_chunks = ht_max(owner->most_chunks, (bytes - 1) / builder->chunk_bytes + 1);
    note_held(state, &found);
    ht_list_add(&state->extents, sizeof found);
    extent *extents = state->extents.items;
    size_t place = state->extents.count - 1;
    for (; place > 0 && extents[place - 1].start > found.start; place--) {
        extents[place] = extents[place - 1];
    }
    extents[place] = found;
}

static const extent *extent_around(const walk *state, uintptr_t address, size_t size) {
    const extent *first = state->extents.items;
    for (size_t count = state->extents.count; count > 1; count -= count / 2) {
        first += first[count / 2].start <= address ? count / 2 : 0;
    }
    return state->extents.count && address >= first->start &&
                   address + size <= first->start + first->bytes
               ? first
               : NULL;
}

static void flush_tally(ht_heap_map_builder *builder, ht_keyed *tally) {
    if (tally->value) {
        add_record(builder, tally->key, tally->value, 0);
    }
    if (tally->value && (tally->key & LOOSE)) {
        HT_PUSH(&builder->addresses, ht_keyed, *tally);
    }
    tally->value = 0;
}

static void note_object(walk *state, uintptr_t address, size_t size) {
    const size_t chunk_bytes = state->builder->chunk_bytes;
    const int shift = __builtin_ctzll(chunk_bytes);
    const extent *home = extent_around(state, address, size);
    const uint64_t prefix = home ? home->region << REGION_SHIFT : LOOSE;
    for (uintptr_t offset = address - (home ? home->start : 0); size;) {
        const size_t bytes = ht_min(size, chunk_bytes - (offset & (chunk_bytes - 1)));
        const uint64_t chunk = prefix | offset >> shift;
        ht_keyed *tally = &state->tallies[(chunk + (chunk >> REGION_SHIFT) * 61) % TALLIES];
        if (tally->key != chunk) {
            flush_tally(state->builder, tally);
            tally->key = chunk;
        }
        tally->value += bytes;
        offset += bytes;
        size -= bytes;
    }
}

static void note_columns(walk *state, const ht_table *table) {
    const ht_object_index *object_index = &table->object_index;
    for (size_t field = 0; field < table->plan->field_count; field++) {
        for (uint32_t entry = 0; entry < object_index->entries.count; entry++) {
            const ht_object_info *object = ht_index_info(object_index, entry);
            void *place = NULL;
            if (object->is_live) {
                ht_table_resolve_field(table, field, 1, &object->handle, &place);
            }
            note_object(state, (uintptr_t)place, place ? table->plan->field_sizes[field] : 0);
        }
    }
}

static void note_batch(walk *state, const ht_table *table, const ht_object_info *entries,
                       size_t count) {
    ht_handle handles[HT_BATCH_MAX];
    uint32_t sizes[HT_BATCH_MAX];
    void *objects[HT_BATCH_MAX];
    size_t found = 0;
    for (const ht_object_info *entry = entries; entry < entries + count; entry++) {
        if (entry->store && entry->is_live) {
            const void *object = ht_object_address(table, entry);
            note_object(state, (uintptr_t)object, object ? entry->size : 0);
        } else {
            handles[found] = entry->handle;
            sizes[found] = entry->size;
            found += entry->is_live;
        }
    }
    if (found) {
        ht_table_resolve_many(table, found, handles, objects);
    }
    for (size_t index = 0; index < found; index++) {
        note_object(state, (uintptr_t)objects[index], objects[index] ? sizes[index] : 0);
    }
}

static void walk_table(walk *state, const ht_table *table) {
    const ht_instance *instance = &table->instance;
    const ht_object_index *object_index = &table->object_index;
    state->extents.count = 0;
    if (instance->calls->extents) {
        instance->calls->extents(instance->table, note_extent, state);
    }
    if (table->has_columns) {
        note_columns(state, table);
        return;
    }
    for (uint32_t first = 0; first < object_index->entries.count; first += HT_BATCH_MAX) {
        note_batch(state, table, ht_index_info(object_index, first),
                   ht_min(object_index->entries.count - first, HT_BATCH_MAX));
    }
}

static void note_resident_addresses(walk *state) {
    ht_heap_map_builder *builder = state->builder;
    ht_list_sort(&builder->addresses, &builder->spare);
    ht_keyed *chunks = builder->addresses.items;
    size_t kept = 0;
    for (size_t index = 0; index < builder->addresses.count; index++) {
        if (!kept || chunks[index].key != chunks[kept - 1].key) {
            chunks[kept++] = chunks[index];
            const uintptr_t start = (chunks[index].key & ~LOOSE) * builder->chunk_bytes;
            add_record(builder, chunks[index].key, 0,
                       resident_bytes(state, start, builder->chunk_bytes, 0));
        }
    }
    builder->addresses.count = kept;
}

void ht_heap_map_tick(ht_heap_map_builder *builder, const ht_world *world, uint64_t ticks) {
    const bool is_due = world->tick * (HT_MAP_FRAMES - 2) >= builder->spaced_count * ticks;
    if (builder->frame_count == HT_MAP_FRAMES || !(is_due || world->tick == builder->peak_tick)) {
        return;
    }
    builder->spaced_count += is_due;
    walk *state = builder->walk = builder->walk ? builder->walk : ht_scratch_take(sizeof *state);
    state->builder = builder;
    state->has_window = false;
    for (state->table = 0; state->table < world->table_count; state->table++) {
        walk_table(state, &world->tables[state->table]);
    }
    for (size_t index = 0; index < TALLIES; index++) {
        flush_tally(builder, &state->tallies[index]);
    }
    note_resident_addresses(state);
    builder->ticks[builder->frame_count++] = world->tick;
}

/* Lays the regions end to end in the order of their names, and returns where they end. */
static uint64_t lay_out_regions(ht_heap_map_builder *builder) {
    region *regions = builder->regions.items;
    uint64_t end = 0;
    for (size_t number = 0; number < builder->regions.count; number++) {
        regions[number].first_chunk = 0;
        for (size_t other = 0; other < builder->regions.count; other++) {
            regions[number].first_chunk +=
                regions[other].name < regions[number].name ? regions[other].most_chunks : 0;
        }
        end += regions[number].most_chunks;
    }
    return end;
}

static uint64_t place_of(const ht_heap_map_builder *builder, uint64_t chunk, uint64_t regions_end) {
    if (!(chunk & LOOSE)) {
        return ((const region *)builder->regions.items)[chunk >> REGION_SHIFT].first_chunk +
               (uint32_t)chunk;
    }
    const ht_keyed *chunks = builder->addresses.items;
    size_t rank = 0;
    for (size_t count = builder->addresses.count; count > 1; count -= count / 2) {
        rank += chunks[rank + count / 2].key <= chunk ? count / 2 : 0;
    }
    return regions_end + rank;
}

/* Only a cell with nothing live reads 0%. */
static uint8_t percent_of(uint64_t live_bytes, uint64_t held_bytes) {
    held_bytes = ht_max(held_bytes, live_bytes);
    if (!held_bytes) {
        return HT_NOT_HELD;
    }
    return (uint8_t)ht_max((100 * live_bytes + held_bytes / 2) / held_bytes, live_bytes > 0);
}

void ht_heap_map_finish(ht_heap_map_builder *builder, ht_heap_map *map) {
    const uint64_t regions_end = lay_out_regions(builder);
    const uint64_t chunk_count = regions_end + builder->addresses.count;
    const uint64_t chunks_per_cell = (chunk_count + HT_MAP_CELLS - 1) / HT_MAP_CELLS;
    if (!chunks_per_cell) {
        return;
    }
    map->frame_count = builder->frame_count;
    map->cell_count = (chunk_count + chunks_per_cell - 1) / chunks_per_cell;
    map->cell_bytes = chunks_per_cell * builder->chunk_bytes;
    memcpy(map->ticks, builder->ticks, sizeof map->ticks);
    const record *next = builder->records.items;
    const record *const end = next + builder->records.count;
    for (size_t frame = 0; frame < builder->frame_count; frame++) {
        uint64_t live_bytes[HT_MAP_CELLS] = {0};
        uint64_t held_bytes[HT_MAP_CELLS] = {0};
        for (; next < end && next->frame == frame; next++) {
            const uint64_t cell = place_of(builder, next->chunk, regions_end) / chunks_per_cell;
            live_bytes[cell] += next->live_bytes;
            held_bytes[cell] += next->held_bytes;
        }
        for (size_t cell = 0; cell < map->cell_count; cell++) {
            map->percents[frame][cell] = percent_of(live_bytes[cell], held_bytes[cell]);
        }
    }
}
