/* A level's entity: a head, and two parts whose sizes only its constructor knows. It finds them by
 * offset, so a backend may move it. */
#pragma once

#include "workloads/world/world.h"

typedef struct ht_entity {
    ht_handle link; /* to an entity of another zone, or 0 */
    uint32_t link_zone;
    uint32_t id;
    uint32_t state;
    uint32_t gate_count;
    uint32_t gates_offset;
    uint32_t script_bytes;
    uint32_t script_offset;
    uint32_t next_gate;
} ht_entity;

/* One of a race's gates. */
typedef struct ht_gate {
    uint32_t number;
    uint32_t x;
    uint32_t y;
    uint32_t z;
} ht_gate;

static inline size_t ht_entity_bytes(size_t gate_count, size_t script_bytes) {
    return sizeof(ht_entity) + gate_count * sizeof(ht_gate) + script_bytes;
}

static inline ht_gate ht_gate_for(uint32_t id, uint32_t number) {
    return (ht_gate){number, id + number, id ^ number, id * number};
}

/* The seed is a head without its offsets. */
bool ht_entity_build(ht_builder *builder, const void *seed);

/* Passes the next gate. */
static inline void ht_entity_update(ht_entity *entity) {
    if (entity->gate_count) {
        const ht_gate *gates = (const void *)((const char *)entity + entity->gates_offset);
        entity->state += gates[entity->next_gate].x;
        entity->next_gate = entity->next_gate + 1 < entity->gate_count ? entity->next_gate + 1 : 0;
    }
    entity->state++;
}
