/* The standard pool resource for one thread. */
#include "pmr_allocator.h"

const ht_allocator *ht_plugin_allocator() {
    static constexpr auto allocator = peer::describe_pool<std::pmr::unsynchronized_pool_resource>(
        "pmr", "std::pmr::unsynchronized_pool_resource");
    return &allocator;
}
