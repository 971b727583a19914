/* Puts a peer's table template behind ht_backend, by compiling it for a set of row sizes. C++17. */
#ifndef HT_PEER_BACKEND_H
#define HT_PEER_BACKEND_H

#include "peer_large_objects.h"

#include <utility>

namespace peer {

/* Every size class to 16 KiB, so the router's rounding is the only one, and finer steps for small
 * rows. Each size adds to the compile time. */
using row_sizes =
    std::index_sequence<4, 8, 12, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128,
                        136, 160, 192, 224, 240, 256, 320, 384, 448, 496, 512, 640, 768, 896, 1024,
                        1280, 1536, 1792, 2048, 2560, 3072, 3584, 4096, 5120, 6144, 7168, 8192,
                        10240, 12288, 14336, 16384>;

enum { TRIM_OPTION };

inline constexpr ht_option options[] = {
    {"trim", HT_OPTION_CHOICE, "yes", 0, 0, "no|yes", "give memory back once half is unused"}, {}};

template <class Table> table *make(const ht_table_config &config) {
    return new Table(config);
}

template <template <size_t> class Table, size_t... Sizes>
table *make_smallest(const ht_table_config &config, std::index_sequence<Sizes...>) {
    static constexpr struct {
        size_t row_bytes;
        table *(*make)(const ht_table_config &);
    } choices[] = {{Sizes, make<Table<Sizes>>}...};
    for (const auto &choice : choices) {
        if (choice.row_bytes >= config.max_size && choice.row_bytes % config.alignment == 0) {
            return choice.make(config);
        }
    }
    return make<boxed<Table<sizeof(void *)>>>(config);
}

template <template <size_t> class Table> void *open(const ht_table_config *config) noexcept {
    try {
        table *rows = make_smallest<Table>(*config, row_sizes{});
        rows->is_trimmed = config->options[TRIM_OPTION].number != 0;
        return rows;
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

inline table *table_of(void *state) {
    return static_cast<table *>(state);
}

template <template <size_t> class Table>
constexpr ht_backend describe(const char *name, const char *summary, uint64_t flags = 0) noexcept {
    ht_backend backend = {};
    backend.abi = HT_ABI;
    backend.struct_size = sizeof backend;
    backend.name = name;
    backend.summary = summary;
    backend.options = options;
    backend.flags = HT_SAME_SIZE | HT_EXACT | flags;
    backend.open = open<Table>;
    backend.close = [](void *state) { delete table_of(state); };
    backend.spawn = [](void *state, size_t count, const size_t *, ht_handle *handles,
                       void **objects) { return table_of(state)->spawn(count, handles, objects); };
    backend.kill = [](void *state, size_t count, const ht_handle *handles) {
        table_of(state)->kill(count, handles);
    };
    backend.resolve = [](void *state, size_t count, const ht_handle *handles, void **objects) {
        table_of(state)->resolve(count, handles, objects);
    };
    backend.visit = [](void *state, ht_visitor visitor, void *context) {
        table_of(state)->visit(visitor, context);
    };
    backend.clear = [](void *state) { table_of(state)->clear(); };
    backend.maintain = [](void *state) {
        if (table_of(state)->is_trimmed) {
            table_of(state)->trim();
        }
    };
    backend.account = [](void *state, ht_usage *usage) { table_of(state)->account(*usage); };
    return backend;
}

} // namespace peer

#endif
