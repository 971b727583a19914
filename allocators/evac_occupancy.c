#include "evac_occupancy.h"

void ht_census_withdraw(ht_census *census, uint32_t block) {
    ht_tally *tally = ht_census_tally(census, block);
    const size_t queue = tally->queue;
    if (queue == 0) {
        return;
    }
    *(tally->earlier == HT_NO_BLOCK ? &census->firsts[queue]
                                    : &ht_census_tally(census, tally->earlier)->later) =
        tally->later;
    *(tally->later == HT_NO_BLOCK ? &census->lasts[queue]
                                  : &ht_census_tally(census, tally->later)->earlier) =
        tally->earlier;
    if (census->firsts[queue] == HT_NO_BLOCK) {
        census->busy_queues &= ~(1U << queue);
    }
    tally->queue = 0;
}

void ht_census_file(ht_census *census, uint32_t block) {
    ht_census_withdraw(census, block);
    ht_tally *tally = ht_census_tally(census, block);
    const uint32_t filled = tally->filled_units;
    const uint32_t queue = (filled - tally->live_units) * HT_CENSUS_QUEUES / filled;
    tally->floor_units = filled * (HT_CENSUS_QUEUES - 1 - queue) / HT_CENSUS_QUEUES + 1;
    tally->queue = (uint8_t)queue;
    if (queue == 0) {
        return;
    }
    const bool is_busy = census->busy_queues >> queue & 1;
    tally->earlier = is_busy ? census->lasts[queue] : HT_NO_BLOCK;
    tally->later = HT_NO_BLOCK;
    *(is_busy ? &ht_census_tally(census, tally->earlier)->later : &census->firsts[queue]) = block;
    census->lasts[queue] = block;
    census->busy_queues |= 1U << queue;
}

/* A young block is still dying, and will cost less if left alone; an old one will not. */
static uint64_t merit(const ht_census *census, const ht_tally *tally) {
    const uint64_t age = (uint64_t)(census->tick - tally->filled_tick) + 1;
    return age * (tally->filled_units - tally->live_units) * 1024 / tally->live_units;
}

/* The first in each queue has stayed in it longest, so it stands for the rest. */
uint32_t ht_census_choose(ht_census *census) {
    uint32_t best = HT_NO_BLOCK;
    uint64_t best_merit = 0;
    for (uint32_t queues = census->busy_queues; queues; queues &= queues - 1) {
        const uint32_t block = census->firsts[__builtin_ctz(queues)];
        const uint64_t block_merit = merit(census, ht_census_tally(census, block));
        if (block_merit >= best_merit) {
            best = block;
            best_merit = block_merit;
        }
    }
    if (best != HT_NO_BLOCK) {
        ht_census_withdraw(census, best);
    }
    return best;
}

size_t ht_census_count_queued(const ht_census *census, size_t block_count) {
    size_t count = 0;
    for (uint32_t queues = census->busy_queues; queues; queues &= queues - 1) {
        const int queue = __builtin_ctz(queues);
        for (uint32_t block = census->firsts[queue]; block != HT_NO_BLOCK;
             block = ht_census_tally(census, block)->later) {
            if (block >= block_count || ++count > block_count ||
                ht_census_tally(census, block)->queue != queue) {
                return SIZE_MAX;
            }
        }
    }
    return count;
}
