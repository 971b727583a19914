/* plf::colony as a backend: rows never move, and iteration jumps over the dead ones. */
#include "colony_handles.h"
#include "peer_backend.h"

#include <plf_colony.h>

namespace {

template <size_t Bytes> class colony_table final : public peer::table {
    using row = peer::row<Bytes>;
    using colony = plf::colony<row, peer::allocator<row>>;

  public:
    explicit colony_table(const ht_table_config &config)
        : table(config), rows(peer::allocator<row>(memory)),
          slots(memory, peer::generations_for(config)) {
    }

    size_t spawn(size_t count, ht_handle *handles, void **objects) noexcept override {
        size_t made = 0;
        try {
            /* The fill insert returns no iterators, and each handle needs one. */
            for (; made < count; made++) {
                slots.prepare();
                const auto place = rows.emplace();
                handles[made] = slots.issue(place);
                objects[made] = &*place;
            }
        } catch (const std::bad_alloc &) {
            return made;
        }
        return made;
    }

    void kill(size_t count, const ht_handle *handles) noexcept override {
        for (size_t index = 0; index < count; index++) {
            if (index + 2 * peer::lookahead < count) {
                slots.prefetch(handles[index + 2 * peer::lookahead]);
            }
            if (index + peer::lookahead < count) {
                /* Erasing writes a free-list link into the row. */
                __builtin_prefetch(find(handles[index + peer::lookahead]), 1);
            }
            if (auto *slot = slots.find(handles[index])) {
                rows.erase(slot->place);
                slots.revoke(*slot);
            }
        }
    }

    void resolve(size_t count, const ht_handle *handles, void **objects) noexcept override {
        for (size_t index = 0; index < count; index++) {
            if (index + peer::lookahead < count) {
                slots.prefetch(handles[index + peer::lookahead]);
            }
            objects[index] = find(handles[index]);
        }
    }

    /* The colony's iterator finds the rows. Those that lie end to end go out as plain rows. */
    void visit(ht_visitor visitor, void *context) noexcept override {
        void *found[HT_BATCH_MAX];
        auto place = rows.begin();
        for (size_t left = rows.size(); left;) {
            const size_t count = std::min<size_t>(left, HT_BATCH_MAX);
            auto expected = reinterpret_cast<uintptr_t>(&*place);
            uintptr_t gaps = 0;
            for (size_t index = 0; index < count; index++, ++place, expected += Bytes) {
                found[index] = &*place;
                gaps |= reinterpret_cast<uintptr_t>(found[index]) ^ expected;
            }
            const ht_span span = {count, gaps ? found : nullptr, found[0], Bytes, nullptr};
            visitor(&span, context);
            left -= count;
        }
    }

    void clear() noexcept override {
        rows.clear();
        slots.clear();
    }

    void trim() noexcept override {
        if (peer::is_worth_trimming(rows.size() * Bytes, rows.capacity() * Bytes)) {
            rows.trim_capacity();
        }
        slots.trim();
    }

    /* A colony does not tell erased rows from rows never used, so holes and spare stay unknown. */
    void account(ht_usage &usage) noexcept override {
        usage.footprint_bytes = memory.held_bytes() + sizeof *this;
        usage.object_bytes = rows.size() * Bytes;
        usage.metadata_bytes = usage.footprint_bytes - rows.capacity() * Bytes;
        usage.moved_bytes = 0;
    }

  private:
    row *find(ht_handle handle) {
        const auto *slot = slots.find(handle);
        return slot ? &*slot->place : nullptr;
    }

    colony rows;
    /* Erasing by iterator takes constant time; get_iterator(pointer) searches the blocks. */
    peer::handle_table<typename colony::iterator> slots;
};

} // namespace

const ht_backend *ht_plugin_backend(void) {
    static constexpr ht_backend backend = peer::describe<colony_table>(
        "colony", "plf::colony, with a table of its iterators", HT_STABLE_ADDRESSES);
    return &backend;
}
