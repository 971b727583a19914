#include "harness/program/inside/trial/matcher.h"

#include "base/text.h"

#include <link.h>
#include <sys/stat.h>

enum { ADDRESS_BITS = 48 };
_Static_assert(2 * HT_MOST_TRIAL_NODES <= 1 << HT_EDGE_BITS, "a search meets an empty place");

ht_matcher_state ht_matcher;

static struct {
    bool is_found;
    uintptr_t bias;
} modules[HT_MOST_TRIAL_MODULES];

static uint64_t key_of(uint16_t node, uintptr_t address) {
    return (uint64_t)node << ADDRESS_BITS ^ address;
}

/* The key's place, or the empty one where it would be. */
static inline ht_edge *place_of(uint64_t key) {
    size_t place = ht_hash_to_bits(key, HT_EDGE_BITS);
    while (ht_matcher.edges[place].key != key && ht_matcher.edges[place].key) {
        place = (place + 1) % HT_LENGTH(ht_matcher.edges);
    }
    return &ht_matcher.edges[place];
}

ht_lane_set ht_match_further(ht_walker walker) {
    for (uint16_t node = 0;;) {
        const uintptr_t address = *walker.return_slot;
        if (address - ht_matcher.own_start >= ht_matcher.own_bytes) {
            const ht_edge *found = place_of(key_of(node, address));
            if (found->key != key_of(node, address)) {
                return 0;
            }
            if (found->lanes) {
                ht_matcher.matched_calls[found->node]++;
                return found->lanes;
            }
            node = found->node;
        }
        const ht_frame_kind kind = ht_walk_out(&walker);
        if (kind != HT_FRAME_FIXED && kind != HT_FRAME_POINTED) {
            return 0;
        }
    }
}

static void add_edges(const ht_trial_plan *plan, size_t module) {
    for (size_t index = 1; index < plan->node_count; index++) {
        const ht_trial_node *node = &plan->nodes[index];
        if (node->module == module) {
            const uint64_t key = key_of(node->parent, modules[module].bias + node->offset);
            ht_edge *place = place_of(key);
            place->node = (uint16_t)index;
            place->lanes = node->lanes;
            place->key = key;
        }
    }
}

typedef struct {
    const ht_trial_plan *plan;
    size_t seen_count; /* of the modules that were looked at */
    size_t present_count;
} census;

static size_t found_count;

static void find_own_code(const struct dl_phdr_info *info) {
    for (size_t index = 0; index < info->dlpi_phnum && !ht_matcher.own_bytes; index++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[index];
        const uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)ht_match_further - start < segment->p_memsz) {
            ht_matcher.own_start = start;
            ht_matcher.own_bytes = segment->p_memsz;
        }
    }
}

static int visit_module(struct dl_phdr_info *info, size_t size, void *context) {
    static unsigned long long change_count;
    census *taken = context;
    struct stat status;
    (void)size;
    if (!taken->seen_count++ && change_count == info->dlpi_adds + info->dlpi_subs) {
        taken->present_count = found_count;
        return 1;
    }
    change_count = info->dlpi_adds + info->dlpi_subs;
    find_own_code(info);
    if (stat(*info->dlpi_name ? info->dlpi_name : "/proc/thread-self/exe", &status) != 0) {
        return 0;
    }
    for (size_t index = 0; index < taken->plan->module_count; index++) {
        const ht_trial_module *wanted = &taken->plan->modules[index];
        if (wanted->device != status.st_dev || wanted->inode != status.st_ino) {
            continue;
        }
        if (!modules[index].is_found) {
            modules[index].is_found = true;
            modules[index].bias = info->dlpi_addr;
            found_count++;
            add_edges(taken->plan, index);
        }
        taken->present_count += modules[index].bias == info->dlpi_addr;
    }
    return 0;
}

bool ht_matcher_update(const ht_trial_plan *plan, ht_trial_tally *tally) {
    static bool has_lost_one;
    census taken = {plan, 0, 0};
    if (!has_lost_one) {
        ht_matcher.matched_calls = tally->matched_calls;
        dl_iterate_phdr(visit_module, &taken);
        has_lost_one = taken.present_count < found_count;
    }
    return !has_lost_one;
}
