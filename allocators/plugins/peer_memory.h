/* The memory of a peer's table: operator new, as the containers use by default, but counted, and
 * aligned as the table asks at run time. C++17. */
#ifndef HT_PEER_MEMORY_H
#define HT_PEER_MEMORY_H

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

namespace peer {

class ledger {
  public:
    explicit ledger(size_t row_alignment) : alignment(row_alignment) {
    }

    /* Aligns by hand: glibc's memalign cannot reuse a freed block for one of the same size. */
    void *allocate(size_t bytes) {
        const size_t slack = slack_for(bytes);
        auto *start = static_cast<unsigned char *>(operator new(bytes + slack));
        total_bytes += bytes + slack;
        if (slack == 0) {
            return start;
        }
        unsigned char *block = start + slack - reinterpret_cast<uintptr_t>(start) % slack;
        std::memcpy(block - sizeof start, &start, sizeof start);
        return block;
    }

    void release(void *block, size_t bytes) noexcept {
        const size_t slack = slack_for(bytes);
        void *start = block;
        if (slack) {
            std::memcpy(&start, static_cast<unsigned char *>(block) - sizeof start, sizeof start);
        }
        total_bytes -= bytes + slack;
        operator delete(start);
    }

    size_t held_bytes() const {
        return total_bytes;
    }

  private:
    /* The built-in arrays start on a cache line, so a peer's rows must straddle no more of them. */
    size_t slack_for(size_t bytes) const {
        constexpr size_t line_bytes = 64;
        constexpr size_t large_bytes = 4096;
        const size_t boundary = bytes < large_bytes ? alignment : std::max(alignment, line_bytes);
        return boundary > __STDCPP_DEFAULT_NEW_ALIGNMENT__ ? boundary : 0;
    }

    size_t alignment;
    size_t total_bytes = 0;
};

template <class Item> struct allocator {
    using value_type = Item;

    explicit allocator(ledger &account) noexcept : memory(&account) {
    }
    template <class Other>
    allocator(const allocator<Other> &other) noexcept : memory(other.memory) {
    }

    Item *allocate(size_t count) {
        return static_cast<Item *>(memory->allocate(count * sizeof(Item)));
    }
    void deallocate(Item *items, size_t count) noexcept {
        memory->release(items, count * sizeof(Item));
    }

    template <class Other> bool operator==(const allocator<Other> &other) const noexcept {
        return memory == other.memory;
    }
    template <class Other> bool operator!=(const allocator<Other> &other) const noexcept {
        return memory != other.memory;
    }

    ledger *memory;
};

} // namespace peer

#endif
