/* What an engine keeps in order to visit objects that it holds by pointer: an array of them, closed
 * up by swap-remove. It counts as the backend's memory, but keeping it is not timed. */
#pragma once

#include "allocators/backend.h"
#include "allocators/internal/region.h"
#include "base/scratch.h"

/* All zeros is empty. Objects are named by their entries in the object index. */
typedef struct ht_pointer_list {
    ht_region pointers;
    ht_list entries; /* by place in `pointers` */
    ht_list places;  /* by entry */
} ht_pointer_list;

bool ht_pointer_list_add(ht_pointer_list *list, uint32_t entry, void *object);
void ht_pointer_list_remove(ht_pointer_list *list, uint32_t entry);
void ht_pointer_list_visit(const ht_pointer_list *list, ht_visitor visitor, void *context);
void ht_pointer_list_free(ht_pointer_list *list);
