#include "workloads/world/object_index.h"

#include <string.h>

static uint32_t *live(const ht_roster *roster) {
    return roster->live.items;
}

/* Ids are given out in order, so their low bits spread them perfectly. */
static uint32_t *bucket_of(const ht_roster *roster, uint64_t id) {
    return (uint32_t *)roster->buckets.items + (id & (roster->buckets.count - 1));
}

static void add_to_bucket(ht_roster *roster, uint32_t member) {
    uint32_t *bucket = bucket_of(roster, ht_roster_member(roster, member)->id);
    ht_roster_member(roster, member)->next = *bucket;
    *bucket = member;
}

static void double_buckets(ht_roster *roster) {
    roster->buckets.count = roster->buckets.count ? 2 * roster->buckets.count : 1024;
    const size_t bytes = roster->buckets.count * sizeof(uint32_t);
    memset(ht_list_reserve(&roster->buckets, bytes), 0, bytes);
    for (size_t position = 0; position < ht_roster_count(roster); position++) {
        add_to_bucket(roster, live(roster)[position]);
    }
}

static ht_link *link_of(const ht_roster *roster, ht_order order, uint32_t member) {
    return &ht_roster_member(roster, member)->links[order];
}

static void link_last(ht_roster *roster, ht_order order, uint32_t member) {
    const uint32_t last = link_of(roster, order, HT_NOBODY)->earlier;
    *link_of(roster, order, member) = (ht_link){last, HT_NOBODY};
    link_of(roster, order, last)->later = member;
    link_of(roster, order, HT_NOBODY)->earlier = member;
}

static void unlink_member(ht_roster *roster, ht_order order, uint32_t member) {
    const ht_link link = *link_of(roster, order, member);
    link_of(roster, order, link.earlier)->later = link.later;
    link_of(roster, order, link.later)->earlier = link.earlier;
}

uint32_t ht_roster_later(const ht_roster *roster, ht_order order, uint32_t member) {
    return roster->members.count ? link_of(roster, order, member)->later : HT_NOBODY;
}

uint32_t ht_roster_earlier(const ht_roster *roster, ht_order order, uint32_t member) {
    return roster->members.count ? link_of(roster, order, member)->earlier : HT_NOBODY;
}

static void count_in(ht_roster *roster, size_t size) {
    const size_t size_class = ht_size_class(size);
    if (++roster->class_counts[size_class] > roster->class_peaks[size_class]) {
        roster->class_peaks[size_class] = roster->class_counts[size_class];
    }
    roster->live_bytes += size;
}

static void count_out(ht_roster *roster, size_t size) {
    roster->class_counts[ht_size_class(size)]--;
    roster->live_bytes -= size;
}

static uint32_t take_member(ht_roster *roster) {
    const uint32_t member = roster->first_unused;
    if (member != HT_NOBODY) {
        roster->first_unused = ht_roster_member(roster, member)->next;
        return member;
    }
    do {
        ht_list_add(&roster->members, sizeof(ht_member));
    } while (roster->members.count < 2);
    return (uint32_t)roster->members.count - 1;
}

uint32_t ht_roster_add(ht_roster *roster, uint64_t id, size_t size) {
    if (ht_roster_count(roster) == roster->buckets.count) {
        double_buckets(roster);
    }
    const uint32_t member = take_member(roster);
    *ht_roster_member(roster, member) =
        (ht_member){.id = id, .size = (uint32_t)size, .position = (uint32_t)roster->live.count};
    HT_PUSH(&roster->live, uint32_t, member);
    add_to_bucket(roster, member);
    link_last(roster, HT_BY_AGE, member);
    if (roster->tracks_use) {
        link_last(roster, HT_BY_USE, member);
    }
    count_in(roster, size);
    if (ht_roster_count(roster) > roster->peak_count) {
        roster->peak_count = ht_roster_count(roster);
    }
    return member;
}

void ht_roster_remove(ht_roster *roster, uint32_t member) {
    ht_member *leaver = ht_roster_member(roster, member);
    uint32_t *link = bucket_of(roster, leaver->id);
    while (*link != member) {
        link = &ht_roster_member(roster, *link)->next;
    }
    *link = leaver->next;
    unlink_member(roster, HT_BY_AGE, member);
    if (roster->tracks_use) {
        unlink_member(roster, HT_BY_USE, member);
    }
    ht_roster_swap(roster, leaver->position, ht_roster_count(roster) - 1);
    roster->live.count--;
    count_out(roster, leaver->size);
    leaver->next = roster->first_unused;
    roster->first_unused = member;
}

void ht_roster_prefetch_removal(const ht_roster *roster, uint32_t member) {
    const ht_member *leaver = ht_roster_member(roster, member);
    __builtin_prefetch(bucket_of(roster, leaver->id), 1);
    __builtin_prefetch(link_of(roster, HT_BY_AGE, leaver->links[HT_BY_AGE].earlier), 1);
    __builtin_prefetch(link_of(roster, HT_BY_AGE, leaver->links[HT_BY_AGE].later), 1);
    __builtin_prefetch(&live(roster)[leaver->position], 1);
}

uint32_t ht_roster_find(const ht_roster *roster, uint64_t id) {
    uint32_t member = roster->buckets.count ? *bucket_of(roster, id) : HT_NOBODY;
    while (member != HT_NOBODY && ht_roster_member(roster, member)->id != id) {
        member = ht_roster_member(roster, member)->next;
    }
    return member;
}

void ht_roster_resize(ht_roster *roster, uint32_t member, size_t size) {
    count_out(roster, ht_roster_member(roster, member)->size);
    count_in(roster, size);
    ht_roster_member(roster, member)->size = (uint32_t)size;
}

void ht_roster_touch(ht_roster *roster, uint32_t member) {
    if (roster->tracks_use) {
        unlink_member(roster, HT_BY_USE, member);
        link_last(roster, HT_BY_USE, member);
    }
}

void ht_roster_swap(ht_roster *roster, size_t position, size_t other_position) {
    const uint32_t member = live(roster)[position];
    const uint32_t other = live(roster)[other_position];
    live(roster)[position] = other;
    live(roster)[other_position] = member;
    ht_roster_member(roster, member)->position = (uint32_t)other_position;
    ht_roster_member(roster, other)->position = (uint32_t)position;
}

void ht_roster_free(ht_roster *roster) {
    ht_list_free(&roster->members);
    ht_list_free(&roster->live);
    ht_list_free(&roster->buckets);
}
