#include "harness/profile/trial/lane_plan.h"

#include <stdlib.h>
#include <sys/stat.h>

/* The modules are those of a profile, and a node's children are a list. */
typedef struct {
    ht_trial_plan *plan;
    const ht_texts *module_paths;
    size_t *module_places; /* in the plan, plus one */
    uint16_t first_child[HT_MOST_TRIAL_NODES];
    uint16_t next_sibling[HT_MOST_TRIAL_NODES];
} tree;

/* Returns its place plus one, or 0 for code that has no file. */
static size_t place_module(const tree *grown, size_t module) {
    ht_trial_plan *plan = grown->plan;
    struct stat status;
    if (!grown->module_places[module] && plan->module_count < HT_MOST_TRIAL_MODULES &&
        stat(grown->module_paths->items[module], &status) == 0) {
        plan->modules[plan->module_count] = (ht_trial_module){status.st_dev, status.st_ino};
        grown->module_places[module] = ++plan->module_count;
    }
    return grown->module_places[module];
}

/* Returns 0 if there can be none. */
static uint16_t child_of(tree *grown, uint16_t parent, struct ht_return_address address) {
    ht_trial_plan *plan = grown->plan;
    const size_t module = place_module(grown, address.module);
    for (uint16_t child = grown->first_child[parent]; child; child = grown->next_sibling[child]) {
        if (plan->nodes[child].offset == address.offset &&
            plan->nodes[child].module + 1U == module) {
            return child;
        }
    }
    if (!module || plan->node_count == HT_MOST_TRIAL_NODES) {
        return 0;
    }
    const uint16_t child = (uint16_t)plan->node_count++;
    plan->nodes[child] = (ht_trial_node){address.offset, (uint16_t)(module - 1), parent, 0};
    grown->next_sibling[child] = grown->first_child[parent];
    grown->first_child[parent] = child;
    return child;
}

static void add_path(tree *grown, const ht_call_path *path, size_t first, ht_lane_set lanes) {
    uint16_t node = 0;
    for (size_t index = first; index < path->depth && (node || index == first); index++) {
        node = child_of(grown, node, path->addresses[index]);
    }
    if (node) {
        grown->plan->nodes[node].lanes |= lanes;
    }
}

ht_trial_plan *ht_plan_lanes(const ht_profile *profile, const size_t *habits, size_t count) {
    tree *grown = ht_allocate(1, sizeof *grown);
    ht_trial_plan *plan = grown->plan = ht_allocate(1, sizeof *plan);
    ht_lane_set *lanes_of_site = ht_allocate(profile->site_count, sizeof *lanes_of_site);
    ht_lane_set pools = 0;
    grown->module_paths = &profile->module_paths;
    grown->module_places = ht_allocate(profile->module_paths.count, sizeof(size_t));
    plan->node_count = 1;
    for (; plan->lane_count < count; plan->lane_count++) {
        const ht_habit *habit = &profile->habits[habits[plan->lane_count]];
        const ht_lane_set lane = (ht_lane_set)(1U << plan->lane_count);
        if (habit->kind == HT_HABIT_POOL) {
            plan->pool_sizes[plan->lane_count] = habit->size ? habit->size : 1;
            pools |= lane;
        }
        for (size_t index = 0; index < habit->site_count; index++) {
            lanes_of_site[habit->sites[index]] |= lane;
        }
    }
    for (const ht_call_path *path = profile->paths; path < profile->paths + profile->path_count;
         path++) {
        const ht_lane_set lanes =
            lanes_of_site[path->site] & (path->dies_in_frame ? UINT16_MAX : pools);
        /* Another malloc brings its own operator new, which the trial passes over. */
        for (size_t first = 0; lanes && first <= path->starts_in_new; first++) {
            add_path(grown, path, first, lanes);
        }
    }
    free(lanes_of_site);
    free(grown->module_places);
    free(grown);
    return plan;
}
