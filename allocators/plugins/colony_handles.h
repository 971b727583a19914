/* Generational handles for a container that has none, only stable iterators. C++17.
 *
 * The scheme is that of the built-in strategies, so that it costs a peer no more than it does them:
 * a slot whose generations run out is retired, and clearing touches no slot. */
#ifndef HT_COLONY_HANDLES_H
#define HT_COLONY_HANDLES_H

#include "peer_table.h"

#include <vector>

namespace peer {

template <class Iterator> class handle_table {
  public:
    struct slot {
        Iterator place;
        uint32_t generation;
        uint32_t next_free;
    };

    handle_table(ledger &memory, uint32_t generations)
        : slots(allocator<slot>(memory)), last_generation(generations) {
    }

    /* Makes sure that `issue` has a slot, or throws std::bad_alloc. */
    void prepare() {
        if (first_free != none) {
            return;
        }
        if (slots.size() >= none - first_number) {
            throw std::bad_alloc();
        }
        slots.push_back({Iterator(), first_generation, none});
        first_free = static_cast<uint32_t>(slots.size() - 1);
    }

    ht_handle issue(const Iterator &place) {
        const uint32_t index = first_free;
        slot &taken = slots[index];
        first_free = taken.next_free;
        taken.place = place;
        return ht_handle{taken.generation} << 32 | (first_number + index);
    }

    slot *find(ht_handle handle) {
        const uint32_t index = index_of(handle);
        return index < slots.size() && slots[index].generation == handle >> 32 ? &slots[index]
                                                                               : nullptr;
    }

    /* GCC takes a function that only prefetches for one with no effect, unless it is inlined. */
    [[gnu::always_inline]] void prefetch(ht_handle handle) const {
        if (index_of(handle) < slots.size()) {
            __builtin_prefetch(&slots[index_of(handle)], 1);
        }
    }

    void revoke(slot &dead) {
        top_generation = std::max(top_generation, ++dead.generation);
        if (dead.generation <= last_generation) {
            dead.next_free = first_free;
            first_free = static_cast<uint32_t>(&dead - slots.data());
        }
    }

    /* New slots start above every generation given out, or else past every number given out. */
    void clear() {
        most_used = std::max(most_used, static_cast<uint32_t>(slots.size()));
        slots.clear();
        first_free = none;
        if (++top_generation > last_generation) {
            first_number += most_used;
            most_used = 0;
            top_generation = 1;
        }
        first_generation = top_generation;
    }

    void trim() {
        if (slots.empty() && is_worth_trimming(0, slots.capacity() * sizeof(slot))) {
            slots.shrink_to_fit();
        }
    }

  private:
    static constexpr uint32_t none = UINT32_MAX;

    uint32_t index_of(ht_handle handle) const {
        return static_cast<uint32_t>(handle) - first_number;
    }

    std::vector<slot, allocator<slot>> slots;
    uint32_t first_free = none;
    uint32_t first_number = 0;
    uint32_t most_used = 0;
    uint32_t first_generation = 1;
    uint32_t top_generation = 1;
    uint32_t last_generation;
};

} // namespace peer

#endif
