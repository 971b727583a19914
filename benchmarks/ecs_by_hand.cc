#include "benchmarks/ecs_by_hand.h"

#include <cstring>
#include <numeric>
#include <tuple>
#include <vector>

#if __has_include(<entt/entity/registry.hpp>)
#include <entt/entity/registry.hpp>
#define HAS_ENTT
#endif

namespace {

template <size_t Words, int Tag> struct field {
    uint32_t words[Words];

    template <class Other> void operator+=(const Other other) {
        for (size_t index = 0; index < Words; index++) {
            words[index] += other.words[index];
        }
    }
    uint32_t sum() const {
        return std::accumulate(words, words + Words, 0U);
    }
};

using position = field<3, 0>;
using velocity = field<3, 1>;
using force = field<3, 2>;
using radius = field<1, 0>;
using health = field<1, 1>;
using healing = field<1, 2>;
using transform = field<16, 0>;
using inventory = field<12, 0>;

struct entity : position, velocity, force, radius, health, healing, transform, inventory {};
static_assert(sizeof(entity) == ECS_ROW_BYTES);

template <class Work> void each_field(const Work &work) {
    std::apply(
        [&](auto... fields) { (work(fields), ...); },
        std::tuple<position, velocity, force, radius, health, healing, transform, inventory>{});
}

entity entity_of(const void *row) {
    entity made;
    std::memcpy(&made, row, sizeof made);
    return made;
}

template <class Item> std::vector<Item> array;

template <class Item> void swap_remove(size_t index) {
    array<Item>[index] = array<Item>.back();
    array<Item>.pop_back();
}

template <class Written, class Read> void add_in_structs() {
    for (entity &each : array<entity>) {
        static_cast<Written &>(each) += static_cast<const Read &>(each);
    }
}

template <class Written, class Read> void add_in_arrays() {
    Written *__restrict to = array<Written>.data();
    const Read *__restrict from = array<Read>.data();
    for (size_t index = 0, count = array<Written>.size(); index < count; index++) {
        to[index] += from[index];
    }
}

} // namespace

constexpr ecs_store ecs_structs = {
    [](const void *row) { array<entity>.push_back(entity_of(row)); }, swap_remove<entity>,
    [] {
        add_in_structs<velocity, force>();
        add_in_structs<position, velocity>();
        add_in_structs<health, healing>();
        uint32_t total = 0;
        for (const entity &each : array<entity>) {
            total += each.position::sum() + each.radius::sum();
        }
        return total;
    },
    [] {
        uint32_t total = 0;
        for (const entity &each : array<entity>) {
            each_field(
                [&](auto kind) { total += static_cast<const decltype(kind) &>(each).sum(); });
        }
        return total;
    }};

constexpr ecs_store ecs_arrays = {
    [](const void *row) {
        const entity born = entity_of(row);
        each_field([&](auto kind) { array<decltype(kind)>.push_back(born); });
    },
    [](size_t index) { each_field([&](auto kind) { swap_remove<decltype(kind)>(index); }); },
    [] {
        add_in_arrays<velocity, force>();
        add_in_arrays<position, velocity>();
        add_in_arrays<health, healing>();
        uint32_t total = 0;
        for (size_t index = 0, count = array<position>.size(); index < count; index++) {
            total += array<position>[index].sum() + array<radius>[index].sum();
        }
        return total;
    },
    [] {
        uint32_t total = 0;
        each_field([&](auto kind) {
            for (const auto &each : array<decltype(kind)>) {
                total += each.sum();
            }
        });
        return total;
    }};

#ifdef HAS_ENTT
namespace {

entt::registry &registry() {
    static entt::registry only;
    return only;
}

/* `each` with a function is the fastest way through a view. */
template <class Written, class Read> void add_in_view() {
    registry().view<Written, const Read>().each([](Written &to, const Read &from) { to += from; });
}

} // namespace

constexpr ecs_store ecs_views = {
    [](const void *row) {
        const entity born = entity_of(row);
        const entt::entity id = registry().create();
        each_field([&](auto kind) {
            registry().emplace<decltype(kind)>(id, static_cast<const decltype(kind) &>(born));
        });
    },
    [](size_t index) { registry().destroy(registry().storage<position>().data()[index]); },
    [] {
        add_in_view<velocity, force>();
        add_in_view<position, velocity>();
        add_in_view<health, healing>();
        uint32_t total = 0;
        registry().view<const position, const radius>().each(
            [&](const position &place, const radius &size) { total += place.sum() + size.sum(); });
        return total;
    },
    [] {
        uint32_t total = 0;
        each_field([&](auto kind) {
            for (const auto &each : registry().storage<decltype(kind)>()) {
                total += each.sum();
            }
        });
        return total;
    }};
#else
constexpr ecs_store ecs_views = {};
#endif
