/* What a peer implements: a table of rows whose size is fixed at compile time. C++17. */
#ifndef HT_PEER_TABLE_H
#define HT_PEER_TABLE_H

#include "backend.h"
#include "peer_memory.h"

namespace peer {

/* How many handles ahead a batch loop asks for memory, as in the built-in strategies. */
constexpr size_t lookahead = 16;

/* A handle has 32 bits of slot and 24 of generation. The top 8 are the size-class router's. */
constexpr uint32_t most_generations = 0xFFFFFF;

inline uint32_t generations_for(const ht_table_config &config) {
    return config.generations ? std::min(config.generations, most_generations) : most_generations;
}

template <size_t Bytes> struct alignas(Bytes % 8 ? 4 : 8) row {
    /* With "= default" the containers would zero each new row, which no other backend does. */
    row() noexcept {
    }
    unsigned char bytes[Bytes];
};

/* The calls of ht_backend. Each is noexcept, because its caller is C. */
class table {
  public:
    explicit table(const ht_table_config &config) : memory(config.alignment) {
    }
    table(const table &) = delete;
    table &operator=(const table &) = delete;
    virtual ~table() = default;

    virtual size_t spawn(size_t count, ht_handle *handles, void **objects) noexcept = 0;
    virtual void kill(size_t count, const ht_handle *handles) noexcept = 0;
    virtual void resolve(size_t count, const ht_handle *handles, void **objects) noexcept = 0;
    virtual void visit(ht_visitor visitor, void *context) noexcept = 0;
    virtual void clear() noexcept = 0;
    virtual void trim() noexcept = 0;
    virtual void account(ht_usage &usage) noexcept = 0;

    bool is_trimmed = true;

  protected:
    ledger memory;
};

/* Trimming waits for a real fall, so that steady churn never pays to grow again. */
inline bool is_worth_trimming(size_t used_bytes, size_t held_bytes) {
    constexpr size_t slack_bytes = size_t{128} * 1024;
    return held_bytes > 2 * used_bytes + slack_bytes;
}

} // namespace peer

#endif
