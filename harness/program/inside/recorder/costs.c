#include "harness/program/inside/recorder/costs.h"

#include "allocators/internal/sizes.h"
#include "base/os/clock.h"
#include "harness/program/inside/recorder/ring_writer.h"

#include <sys/resource.h>

/* No search of a free list takes this long. Merging chunks or purging pages does. */
#define STALL_NS 100000.0

enum { LEAST_TOLD_US = 50, LEAST_TOLD_FAULTS = 16 };

HT_THREAD_LOCAL ht_thread_costs ht_costs;
static HT_THREAD_LOCAL uint64_t earlier_faults;
static uint64_t first_ns;
static uint64_t first_cycles;

void ht_costs_start(void) {
    first_ns = ht_now_ns();
    first_cycles = ht_cycles();
    earlier_faults = 0;
}

uint64_t ht_costs_end_frame(void) {
    const double cycle_ns =
        (double)(ht_now_ns() - first_ns) / (double)ht_max(ht_cycles() - first_cycles, 1);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const uint64_t faults = (uint64_t)usage.ru_minflt - earlier_faults;
    earlier_faults += faults;
    uint64_t us[HT_COST_COLLECTOR + 1];
    uint64_t sum = 0;
    for (size_t kind = 0; kind <= HT_COST_COLLECTOR; kind++) {
        us[kind] = ht_min((uint64_t)((double)ht_costs.cycles[kind] * cycle_ns / 1000), UINT32_MAX);
        sum += us[kind];
    }
    ht_costs = (ht_thread_costs){.stall_cycles = (uint64_t)(STALL_NS / cycle_ns) + 1};
    if (sum >= LEAST_TOLD_US || faults >= LEAST_TOLD_FAULTS) {
        ht_ring_put(HT_EVENT_COSTS, 0, us[HT_COST_ALLOCATION] << 32 | us[HT_COST_FREE],
                    us[HT_COST_STALL] << 32 | us[HT_COST_COLLECTOR], faults);
    }
    return faults;
}
