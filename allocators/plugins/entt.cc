/* EnTT's storage as a backend: a sparse set whose last row fills each gap. As in a registry, one
 * storage hands out the entities and another holds their rows. */
#include "peer_backend.h"

#include <entt/entity/storage.hpp>

namespace {

/* The default entity has room for a million objects and 4095 versions. */
enum class entity : uint64_t {};

struct entity_layout {
    using value_type = entity;
    using entity_type = uint64_t;
    using version_type = uint32_t;
    static constexpr entity_type entity_mask = UINT32_MAX;
    static constexpr entity_type version_mask = peer::most_generations;
};

} // namespace

template <> struct entt::entt_traits<entity> : entt::basic_entt_traits<entity_layout> {
    /* The default would cost each table of each size class 64 KiB, however few its objects. */
    static constexpr size_t page_size = 512;
};

namespace {

/* Zero is a valid entity, but not a valid handle. */
ht_handle handle_of(entity id) {
    return static_cast<ht_handle>(id) + 1;
}

entity entity_of(ht_handle handle) {
    return static_cast<entity>(handle - 1);
}

/* The default page, of 1024 rows, would make a table of one 16 KiB object hold 16 MiB. */
constexpr size_t rows_per_page(size_t row_bytes) {
    constexpr size_t most_page_bytes = size_t{64} * 1024;
    size_t count = ENTT_PACKED_PAGE;
    while (count > 1 && count * row_bytes > most_page_bytes) {
        count /= 2;
    }
    return count;
}

template <size_t Bytes> struct component : peer::row<Bytes> {
    /* Not "= default", which would zero it. */
    component() noexcept {
    }
    static constexpr size_t page_size = rows_per_page(Bytes);
};

/* All that does not depend on the size of a row, so that it is compiled once. */
class entity_source {
  public:
    entity_source(peer::ledger &memory, uint32_t generations)
        : ids(peer::allocator<entity>(memory)), last_version(generations - 1) {
    }

    /* Returns how many there was room for. */
    [[gnu::flatten, gnu::noinline]] size_t generate(size_t count, entity *made) noexcept {
        const size_t before = ids.free_list();
        try {
            ids.generate(made, made + count);
        } catch (const std::bad_alloc &) {
            return ids.free_list() - before;
        }
        return count;
    }

    /* EnTT's versions wrap around, so an entity on its last is retired by never giving it back. */
    [[gnu::flatten, gnu::noinline]] void release(size_t count, const entity *dead) noexcept {
        for (size_t index = 0; index < count; index++) {
            if (index + peer::lookahead < count) {
                __builtin_prefetch(ids.data() + ids.index(dead[index + peer::lookahead]), 1);
            }
            if (entt::to_version(dead[index]) < last_version) {
                ids.erase(dead[index]);
            }
        }
    }

  private:
    entt::basic_storage<entity, entity, peer::allocator<entity>> ids;
    uint32_t last_version;
};

template <size_t Bytes> class entt_table final : public peer::table {
    using row = component<Bytes>;

  public:
    explicit entt_table(const ht_table_config &config)
        : table(config), source(memory, peer::generations_for(config)),
          rows(peer::allocator<row>(memory)) {
    }

    size_t spawn(size_t count, ht_handle *handles, void **objects) noexcept override {
        entity born[HT_BATCH_MAX];
        const size_t generated = source.generate(count, born);
        size_t made = 0;
        try {
            /* The range insert is this loop, but for copying a value into each row. */
            for (; made < generated; made++) {
                objects[made] = &rows.emplace(born[made]);
                handles[made] = handle_of(born[made]);
            }
        } catch (const std::bad_alloc &) {
            source.release(generated - made, born + made);
        }
        return made;
    }

    void kill(size_t count, const ht_handle *handles) noexcept override {
        entity dead[HT_BATCH_MAX];
        size_t found = 0;
        for (size_t index = 0; index < count; index++) {
            if (index + peer::lookahead < count) {
                prefetch(entity_of(handles[index + peer::lookahead]));
            }
            const entity id = entity_of(handles[index]);
            if (rows.contains(id)) {
                moved_bytes += rows.index(id) + 1 < rows.size() ? Bytes : 0;
                rows.erase(id);
                dead[found++] = id;
            }
        }
        source.release(found, dead);
    }

    void resolve(size_t count, const ht_handle *handles, void **objects) noexcept override {
        for (size_t index = 0; index < count; index++) {
            const entity id = entity_of(handles[index]);
            objects[index] = rows.contains(id) ? &rows.get(id) : nullptr;
        }
    }

    void visit(ht_visitor visitor, void *context) noexcept override {
        for (size_t first = 0; first < rows.size(); first += row::page_size) {
            const ht_span span = {std::min(row::page_size, rows.size() - first), nullptr,
                                  rows.raw()[first / row::page_size], Bytes, nullptr};
            visitor(&span, context);
        }
    }

    /* Clearing the entity storage would reset its versions, and bring old handles back to life. */
    void clear() noexcept override {
        source.release(rows.size(), rows.data());
        rows.clear();
    }

    void trim() noexcept override {
        try {
            if (peer::is_worth_trimming(rows.size() * Bytes, rows.capacity() * Bytes)) {
                rows.shrink_to_fit();
            }
        } catch (const std::bad_alloc &) {
            return; /* nothing has changed, and the next tick tries again */
        }
    }

    void account(ht_usage &usage) noexcept override {
        usage.footprint_bytes = memory.held_bytes() + sizeof *this;
        usage.object_bytes = rows.size() * Bytes;
        usage.hole_bytes = 0;
        usage.spare_bytes = (rows.capacity() - rows.size()) * Bytes;
        usage.metadata_bytes = usage.footprint_bytes - rows.capacity() * Bytes;
        usage.moved_bytes = moved_bytes;
    }

  private:
    [[gnu::always_inline]] void prefetch(entity id) {
        if (rows.contains(id)) {
            __builtin_prefetch(&rows.get(id), 1);
            __builtin_prefetch(rows.data() + rows.index(id), 1);
        }
    }

    entity_source source;
    entt::basic_storage<row, entity, peer::allocator<row>> rows;
    uint64_t moved_bytes = 0;
};

} // namespace

const ht_backend *ht_plugin_backend(void) {
    static constexpr ht_backend backend =
        peer::describe<entt_table>("entt", "EnTT's storage: a paged sparse set");
    return &backend;
}
