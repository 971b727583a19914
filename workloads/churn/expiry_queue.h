/* Who is due to die next: a binary heap of (tick, id) in scratch memory. */
#pragma once

#include "base/scratch.h"

void ht_expiry_add(ht_list *expiry_queue, uint64_t tick, uint64_t id);

/* Removes the earliest entry, the lowest id among equals, and returns its id. Needs an entry. */
uint64_t ht_expiry_take(ht_list *expiry_queue);
