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
        if (free_count) {
            return;
        }
        if (slots.size() >= none - first_number) {
            throw std::bad_alloc();
        }
        slots.push_back({Iterator(), first_generation, none});
        push_free(slots.back());
    }

    ht_handle issue(const Iterator &place) {
        uint32_t &list = free_lists[--free_count % list_count];
        const uint32_t index = list;
        slot &taken = slots[index];
        list = taken.next_free;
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
            push_free(dead);
        }
    }

    /* New slots start above every generation given out, or else past every number given out. */
    void clear() {
        most_used = std::max(most_used, static_cast<uint32_t>(slots.size()));
        slots.clear();
        free_count = 0;
        if (++top_generation > last_generation / 2) {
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

    static constexpr uint32_t list_count = 8;

    void push_free(slot &unused) {
        uint32_t &list = free_lists[free_count++ % list_count];
        unused.next_free = list;
        list = static_cast<uint32_t>(&unused - slots.data());
    }

    uint32_t index_of(ht_handle handle) const {
        return static_cast<uint32_t>(handle) - first_number;
    }

    std::vector<slot, allocator<slot>> slots;
    uint32_t free_lists[list_count] = {}; /* one stack, dealt out as in handle_map.h */
    uint32_t free_count = 0;
    uint32_t first_number = 0;
    uint32_t most_used = 0;
    uint32_t first_generation = 1;
    uint32_t top_generation = 1;
    uint32_t last_generation;
};

} // namespace peer

#endif
