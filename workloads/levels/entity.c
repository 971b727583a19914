#include "workloads/levels/entity.h"

#include "workloads/world/apply.h"
#include "workloads/world/systems.h"

bool ht_entity_build(ht_builder *builder, const void *seed) {
    ht_entity head = *(const ht_entity *)seed;
    head.gates_offset = sizeof head;
    head.script_offset = (uint32_t)ht_entity_bytes(head.gate_count, 0);
    unsigned char *start = ht_builder_grow(builder, sizeof head);
    if (!start) {
        return false;
    }
    memcpy(start, &head, sizeof head);

    start = ht_builder_grow(builder, head.script_offset);
    if (!start) {
        return false;
    }
    for (uint32_t number = 0; number < head.gate_count; number++) {
        const ht_gate gate = ht_gate_for(head.id, number);
        memcpy(start + head.gates_offset + number * sizeof gate, &gate, sizeof gate);
    }

    start = ht_builder_grow(builder, head.script_offset + head.script_bytes);
    if (start) {
        ht_fill(start + head.script_offset, head.script_bytes, head.id);
    }
    return start != NULL;
}
