#include "harness/program/recording/address_ranges.h"

#include "base/memory.h"

#include <search.h>
#include <stdlib.h>

/* Ranges that overlap are equal, so a search finds one that holds any of the addresses. */
static int compare_ranges(const void *left_range, const void *right_range) {
    const ht_range *left = left_range;
    const ht_range *right = right_range;
    return (left->start >= right->end) - (left->end <= right->start);
}

ht_range *ht_ranges_find(const ht_ranges *ranges, uint64_t start, uint64_t end) {
    const ht_range wanted = {.start = start, .end = end};
    ht_range **found =
        start < end ? (ht_range **)tfind(&wanted, &ranges->root, compare_ranges) : NULL;
    return found ? *found : NULL;
}

static void insert(ht_ranges *ranges, ht_range range) {
    if (range.start < range.end) {
        ht_range *kept = ht_allocate(1, sizeof *kept);
        *kept = range;
        if (!tsearch(kept, &ranges->root, compare_ranges)) {
            abort();
        }
    }
}

void ht_ranges_remove(ht_ranges *ranges, ht_range *range) {
    tdelete(range, &ranges->root, compare_ranges);
    free(range);
}

void ht_ranges_cut(ht_ranges *ranges, uint64_t start, uint64_t end) {
    for (ht_range *found = NULL; (found = ht_ranges_find(ranges, start, end));) {
        const ht_range old = *found;
        ht_ranges_remove(ranges, found);
        insert(ranges, (ht_range){old.start, start, old.kind, old.number});
        insert(ranges, (ht_range){end, old.end, old.kind, old.number});
    }
}

void ht_ranges_add(ht_ranges *ranges, ht_range range) {
    ht_ranges_cut(ranges, range.start, range.end);
    insert(ranges, range);
}

typedef struct {
    void (*visit)(void *context, const ht_range *range);
    void *context;
} visitor;

static void visit_node(const void *node, VISIT order, void *closure) {
    const visitor *wanted = closure;
    if (order == postorder || order == leaf) {
        wanted->visit(wanted->context, *(const ht_range *const *)node);
    }
}

void ht_ranges_visit(const ht_ranges *ranges, void (*visit)(void *context, const ht_range *range),
                     void *context) {
    twalk_r(ranges->root, visit_node, &(visitor){visit, context});
}

void ht_ranges_free(ht_ranges *ranges) {
    tdestroy(ranges->root, free);
    ranges->root = NULL;
}
