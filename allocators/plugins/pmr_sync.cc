/* The standard pool resource for many threads. It is a plug-in of its own, because an option cannot
 * change a plug-in's flags. */
#include "pmr_allocator.h"

const ht_allocator *ht_plugin_allocator() {
    static constexpr auto allocator = peer::describe_pool<std::pmr::synchronized_pool_resource>(
        "pmr_sync", "std::pmr::synchronized_pool_resource", HT_THREAD_SAFE);
    return &allocator;
}
