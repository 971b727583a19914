#include "workloads/world/pointer_list.h"

static void **pointers_of(const ht_pointer_list *list) {
    return (void **)(void *)list->pointers.base;
}

bool ht_pointer_list_add(ht_pointer_list *list, uint32_t entry, void *object) {
    const size_t place = list->entries.count;
    if (!ht_region_commit(&list->pointers, (place + 1) * sizeof object)) {
        return false;
    }
    pointers_of(list)[place] = object;
    ((uint32_t *)ht_list_reserve(&list->places, (entry + (size_t)1) * sizeof entry))[entry] =
        (uint32_t)place;
    HT_PUSH(&list->entries, uint32_t, entry);
    return true;
}

void ht_pointer_list_remove(ht_pointer_list *list, uint32_t entry) {
    uint32_t *entries = list->entries.items;
    uint32_t *places = list->places.items;
    const uint32_t place = places[entry];
    const size_t last = --list->entries.count;
    pointers_of(list)[place] = pointers_of(list)[last];
    entries[place] = entries[last];
    places[entries[place]] = place;
}

void ht_pointer_list_visit(const ht_pointer_list *list, ht_visitor visitor, void *context) {
    if (list->entries.count) {
        visitor(&(ht_span){.count = list->entries.count, .pointers = pointers_of(list)}, context);
    }
}

void ht_pointer_list_free(ht_pointer_list *list) {
    ht_region_free(&list->pointers);
    ht_list_free(&list->entries);
    ht_list_free(&list->places);
}
