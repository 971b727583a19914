// Uses allocator.hpp in each of its ways, and checks what the objects hold and where they lie.
#undef NDEBUG
#include "allocators/allocator.hpp"

#include <cassert>
#include <list>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

inline ht::arena_resource frame_arena;  // NOLINT(cert-err58-cpp)
inline ht::pool_resource node_pool(48); // NOLINT(cert-err58-cpp)

struct Spark : ht::allocated_from<node_pool> {
    int life[4] = {};
};

struct alignas(256) Matrix : ht::allocated_from<frame_arena> {
    float cells[16] = {};
};

using numbers = std::vector<int, ht::allocator<int, frame_arena>>;

static void the_arena_reuses_its_blocks() {
    const char *lowest = nullptr;
    const char *highest = nullptr;
    for (int frame = 0; frame < 100000; frame++) {
        const std::pmr::string label(200, 'x', &frame_arena);
        lowest = lowest ? std::min(lowest, label.data()) : label.data();
        highest = std::max(highest, label.data());
    }
    assert(highest - lowest < 1 << 20);
}

static void objects_pass_between_threads() {
    std::vector<numbers> made(600);
    for (size_t index = 0; index < made.size(); index++) {
        std::thread([&] { made[index].assign(index * 50, static_cast<int>(index)); }).join();
    }
    for (size_t index = 1; index < made.size(); index++) {
        assert(made[index].front() == static_cast<int>(index) &&
               made[index].back() == static_cast<int>(index));
    }
}

static void the_pool_serves_nodes_and_passes_on_buckets() {
    const Spark *first = std::make_unique<Spark>().get();
    assert(std::make_unique<Spark>().get() == first);
    std::pmr::unordered_map<int, int> squares(&node_pool);
    std::list<int, ht::allocator<int, node_pool>> keys;
    for (int key = 0; key < 5000; key++) {
        squares[key] = key * key;
        keys.push_back(key);
    }
    for (const int key : keys) {
        assert(squares.at(key) == key * key);
    }
}

static void alignment_holds_and_too_much_throws() {
    const numbers before(3);
    assert(reinterpret_cast<uintptr_t>(std::make_unique<Matrix>().get()) % 256 == 0);
    try {
        numbers().get_allocator().allocate(SIZE_MAX / 2);
    } catch (const std::bad_alloc &) {
        return;
    }
    assert(false);
}

int main() {
    the_arena_reuses_its_blocks();
    objects_pass_between_threads();
    the_pool_serves_nodes_and_passes_on_buckets();
    alignment_holds_and_too_much_throws();
}
