/* Format 3 names a young object by its place in the order of births. A game does much the same in
 * every frame, so those numbers repeat and compress well, where slots come in no order at all. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HT_YOUNG_BIRTHS = 1 << 17 };

/* It starts as zeros. A writer and a reader keep theirs in step, by telling it of every birth and
 * naming every object that dies or is resized. */
typedef struct ht_birth_order {
    uint64_t birth_count;
    uint64_t
        last_named;    /* the number of the last young object that was named; births count from 1 */
    uint64_t *numbers; /* by slot; a writer's */
    size_t room;
    uint32_t *slots; /* of the young, by their number; a reader's */
} ht_birth_order;

void ht_birth_order_free(ht_birth_order *order);

void ht_note_written_birth(ht_birth_order *order, uint32_t slot);
uint64_t ht_name_of_slot(ht_birth_order *order, uint64_t slot);

/* The second returns UINT64_MAX for a name that no object can have. */
void ht_note_read_birth(ht_birth_order *order, uint32_t slot);
uint64_t ht_slot_of_name(ht_birth_order *order, uint64_t name);
