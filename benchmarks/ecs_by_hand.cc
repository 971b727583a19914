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

template <bool HasGroup> entt::registry &registry() {
    static entt::registry only;
    return only;
}

/* A component can be owned by one group only, so this one has all that the systems use. */
auto owning_group() {
    return registry<true>().group<position, velocity, force, radius, health, healing>();
}

/* `each` with a function is the fastest way through a view, and through a group. */
template <class First, class Second, bool HasGroup, class Work> void each_pair(const Work &work) {
    if constexpr (HasGroup) {
        owning_group().each(
            [&](position &a, velocity &b, force &c, radius &d, health &e, healing &f) {
                const auto fields = std::tie(a, b, c, d, e, f);
                work(std::get<First &>(fields), std::get<Second &>(fields));
            });
    } else {
        registry<false>().view<First, const Second>().each(work);
    }
}

template <class Written, class Read, bool HasGroup> void add_in_entt() {
    each_pair<Written, Read, HasGroup>([](Written &to, const Read &from) { to += from; });
}

template <bool HasGroup>
constexpr ecs_store entt_store = {
    [](const void *row) {
        const entity born = entity_of(row);
        entt::registry &world = registry<HasGroup>();
        const entt::entity id = world.create();
        each_field([&](auto kind) {
            world.emplace<decltype(kind)>(id, static_cast<const decltype(kind) &>(born));
        });
    },
    [](size_t index) {
        entt::registry &world = registry<HasGroup>();
        world.destroy(world.storage<position>().data()[index]);
    },
    [] {
        add_in_entt<velocity, force, HasGroup>();
        add_in_entt<position, velocity, HasGroup>();
        add_in_entt<health, healing, HasGroup>();
        uint32_t total = 0;
        each_pair<position, radius, HasGroup>(
            [&](const position &place, const radius &size) { total += place.sum() + size.sum(); });
        return total;
    },
    [] {
        uint32_t total = 0;
        entt::registry &world = registry<HasGroup>();
        each_field([&](auto kind) {
            for (const auto &each : world.storage<decltype(kind)>()) {
                total += each.sum();
            }
        });
        return total;
    }};

} // namespace

constexpr ecs_store ecs_views = entt_store<false>;
constexpr ecs_store ecs_groups = entt_store<true>;
#else
constexpr ecs_store ecs_views = {};
constexpr ecs_store ecs_groups = {};
#endif
