#include "traces/birth_order.h"

#include "base/memory.h"

#include <stdlib.h>

/* The low bits of a name. An even one is twice a slot. */
enum { BY_AGE = 1, BY_STEP = 3 };

void ht_birth_order_free(ht_birth_order *order) {
    free(order->numbers);
    free(order->slots);
    *order = (ht_birth_order){0};
}

void ht_note_written_birth(ht_birth_order *order, uint32_t slot) {
    order->numbers = ht_make_room(order->numbers, &order->room, slot, sizeof *order->numbers);
    order->numbers[slot] = ++order->birth_count;
}

uint64_t ht_name_of_slot(ht_birth_order *order, uint64_t slot) {
    const uint64_t number = order->numbers[slot];
    const uint64_t age = order->birth_count - number;
    if (age >= HT_YOUNG_BIRTHS) {
        return 2 * slot;
    }
    const uint64_t last = order->last_named;
    const uint64_t step = number >= last ? 2 * (number - last) : 2 * (last - number) - 1;
    order->last_named = number;
    return step < age ? 4 * step + BY_STEP : 4 * age + BY_AGE;
}

void ht_note_read_birth(ht_birth_order *order, uint32_t slot) {
    if (!order->slots) {
        order->slots = ht_allocate(HT_YOUNG_BIRTHS, sizeof *order->slots);
    }
    order->slots[++order->birth_count % HT_YOUNG_BIRTHS] = slot;
}

uint64_t ht_slot_of_name(ht_birth_order *order, uint64_t name) {
    if (name % 2 == 0) {
        return name / 2;
    }
    const uint64_t count = name / 4;
    const uint64_t number = name % 4 == BY_AGE ? order->birth_count - count
                            : count % 2        ? order->last_named - (count + 1) / 2
                                               : order->last_named + count / 2;
    order->last_named = number;
    return number && number <= order->birth_count && order->birth_count - number < HT_YOUNG_BIRTHS
               ? order->slots[number % HT_YOUNG_BIRTHS]
               : UINT64_MAX;
}
