#include "workloads/world/object_index.h"

#include <string.h>

static uint32_t *live(const ht_object_index *object_index) {
    return object_index->live.items;
}

static ht_object_links *links_of(const ht_object_index *object_index, uint32_t entry) {
    return (ht_object_links *)object_index->links.items + entry;
}

/* Ids are given out in order, so their low bits spread them perfectly. */
static uint32_t *bucket_of(const ht_object_index *object_index, uint64_t id) {
    return (uint32_t *)object_index->buckets.items + (id & (object_index->buckets.count - 1));
}

static void add_to_bucket(ht_object_index *object_index, uint32_t entry) {
    uint32_t *bucket = bucket_of(object_index, ht_index_info(object_index, entry)->id);
    links_of(object_index, entry)->next = *bucket;
    *bucket = entry;
}

static void double_buckets(ht_object_index *object_index) {
    object_index->buckets.count =
        object_index->buckets.count ? 2 * object_index->buckets.count : 1024;
    const size_t bytes = object_index->buckets.count * sizeof(uint32_t);
    memset(ht_list_reserve(&object_index->buckets, bytes), 0, bytes);
    for (size_t position = 0; position < ht_index_count(object_index); position++) {
        add_to_bucket(object_index, live(object_index)[position]);
    }
}

static ht_link *link_of(const ht_object_index *object_index, ht_order order, uint32_t entry) {
    return &links_of(object_index, entry)->in_order[order];
}

static void link_last(ht_object_index *object_index, ht_order order, uint32_t entry) {
    const uint32_t last = link_of(object_index, order, HT_NO_ENTRY)->earlier;
    *link_of(object_index, order, entry) = (ht_link){last, HT_NO_ENTRY};
    link_of(object_index, order, last)->later = entry;
    link_of(object_index, order, HT_NO_ENTRY)->earlier = entry;
}

static void unlink_entry(ht_object_index *object_index, ht_order order, uint32_t entry) {
    const ht_link link = *link_of(object_index, order, entry);
    link_of(object_index, order, link.earlier)->later = link.later;
    link_of(object_index, order, link.later)->earlier = link.earlier;
}

uint32_t ht_index_later(const ht_object_index *object_index, ht_order order, uint32_t entry) {
    return object_index->entries.count ? link_of(object_index, order, entry)->later : HT_NO_ENTRY;
}

uint32_t ht_index_earlier(const ht_object_index *object_index, ht_order order, uint32_t entry) {
    return object_index->entries.count ? link_of(object_index, order, entry)->earlier : HT_NO_ENTRY;
}

static void count_in(ht_object_index *object_index, const ht_object_info *object) {
    const size_t size_class = ht_size_class(ht_padded_size(object->size, object->padding_bits));
    if (++object_index->class_counts[size_class] > object_index->class_peaks[size_class]) {
        object_index->class_peaks[size_class] = object_index->class_counts[size_class];
    }
}

static void count_out(ht_object_index *object_index, const ht_object_info *object) {
    object_index->class_counts[ht_size_class(ht_padded_size(object->size, object->padding_bits))]--;
}

static uint32_t take_entry(ht_object_index *object_index) {
    const uint32_t entry = object_index->first_unused;
    if (entry != HT_NO_ENTRY) {
        object_index->first_unused = links_of(object_index, entry)->next;
        return entry;
    }
    do {
        ht_list_add(&object_index->entries, sizeof(ht_object_info));
        ht_list_add(&object_index->links, sizeof(ht_object_links));
    } while (object_index->entries.count < 2);
    return (uint32_t)object_index->entries.count - 1;
}

uint32_t ht_index_add_padded(ht_object_index *object_index, uint64_t id, size_t size,
                             uint8_t padding_bits) {
    if (ht_index_count(object_index) == object_index->buckets.count) {
        double_buckets(object_index);
    }
    const uint32_t entry = take_entry(object_index);
    *ht_index_info(object_index, entry) =
        (ht_object_info){.id = id, .size = (uint32_t)size, .is_live = true};
    ht_index_note_occupied(object_index, 1, size, entry);
    ht_index_info(object_index, entry)->padding_bits = padding_bits;
    links_of(object_index, entry)->position = (uint32_t)object_index->live.count;
    HT_PUSH(&object_index->live, uint32_t, entry);
    add_to_bucket(object_index, entry);
    link_last(object_index, HT_BY_AGE, entry);
    if (object_index->tracks_use) {
        link_last(object_index, HT_BY_USE, entry);
    }
    count_in(object_index, ht_index_info(object_index, entry));
    if (ht_index_count(object_index) > object_index->peak_count) {
        object_index->peak_count = ht_index_count(object_index);
    }
    return entry;
}

void ht_index_remove(ht_object_index *object_index, uint32_t entry) {
    ht_object_links *leaver = links_of(object_index, entry);
    uint32_t *link = bucket_of(object_index, ht_index_info(object_index, entry)->id);
    while (*link != entry) {
        link = &links_of(object_index, *link)->next;
    }
    *link = leaver->next;
    unlink_entry(object_index, HT_BY_AGE, entry);
    if (object_index->tracks_use) {
        unlink_entry(object_index, HT_BY_USE, entry);
    }
    ht_index_swap(object_index, leaver->position, ht_index_count(object_index) - 1);
    object_index->live.count--;
    count_out(object_index, ht_index_info(object_index, entry));
    ht_index_vacate(object_index, entry);
    leaver->next = object_index->first_unused;
    object_index->first_unused = entry;
}

void ht_index_reserve(ht_object_index *object_index, size_t count) {
    ht_list_reserve(&object_index->entries, (count + 1) * sizeof(ht_object_info));
}

void ht_index_prefetch_removal(const ht_object_index *object_index, uint32_t entry) {
    const ht_object_links *leaver = links_of(object_index, entry);
    __builtin_prefetch(bucket_of(object_index, ht_index_info(object_index, entry)->id), 1);
    __builtin_prefetch(link_of(object_index, HT_BY_AGE, leaver->in_order[HT_BY_AGE].earlier), 1);
    __builtin_prefetch(link_of(object_index, HT_BY_AGE, leaver->in_order[HT_BY_AGE].later), 1);
    __builtin_prefetch(&live(object_index)[leaver->position], 1);
}

uint32_t ht_index_find(const ht_object_index *object_index, uint64_t id) {
    uint32_t entry = object_index->buckets.count ? *bucket_of(object_index, id) : HT_NO_ENTRY;
    while (entry != HT_NO_ENTRY && ht_index_info(object_index, entry)->id != id) {
        entry = links_of(object_index, entry)->next;
    }
    return entry;
}

void ht_index_resize(ht_object_index *object_index, uint32_t entry, size_t size) {
    ht_object_info *object = ht_index_info(object_index, entry);
    count_out(object_index, object);
    object_index->live_bytes += size - object->size;
    object->size = (uint32_t)size;
    object->padding_bits = 0;
    count_in(object_index, object);
}

void ht_index_touch(ht_object_index *object_index, uint32_t entry) {
    if (object_index->tracks_use) {
        unlink_entry(object_index, HT_BY_USE, entry);
        link_last(object_index, HT_BY_USE, entry);
    }
}

void ht_index_swap(ht_object_index *object_index, size_t position, size_t other_position) {
    const uint32_t entry = live(object_index)[position];
    const uint32_t other = live(object_index)[other_position];
    live(object_index)[position] = other;
    live(object_index)[other_position] = entry;
    links_of(object_index, entry)->position = (uint32_t)other_position;
    links_of(object_index, other)->position = (uint32_t)position;
}

void ht_index_free(ht_object_index *object_index) {
    ht_list_free(&object_index->entries);
    ht_list_free(&object_index->links);
    ht_list_free(&object_index->live);
    ht_list_free(&object_index->buckets);
}
