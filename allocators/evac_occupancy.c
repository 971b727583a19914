#include "internal/evac_occupancy.h"

void ht_occupancy_withdraw(ht_occupancy *occupancy, uint32_t block) {
    ht_tally *tally = ht_occupancy_tally(occupancy, block);
    const size_t queue = tally->queue;
    if (queue == 0) {
        return;
    }
    *(tally->earlier == HT_NO_BLOCK ? &occupancy->firsts[queue]
                                    : &ht_occupancy_tally(occupancy, tally->earlier)->later) =
        tally->later;
    *(tally->later == HT_NO_BLOCK ? &occupancy->lasts[queue]
                                  : &ht_occupancy_tally(occupancy, tally->later)->earlier) =
        tally->earlier;
    if (occupancy->firsts[queue] == HT_NO_BLOCK) {
        occupancy->busy_queues &= ~(1U << queue);
    }
    tally->queue = 0;
}

static uint32_t queue_for(const ht_tally *tally) {
    return (tally->filled_units - tally->live_units) * HT_OCCUPANCY_STEPS / tally->filled_units;
}

void ht_occupancy_file(ht_occupancy *occupancy, uint32_t block) {
    ht_occupancy_withdraw(occupancy, block);
    ht_tally *tally = ht_occupancy_tally(occupancy, block);
    const uint32_t queue = queue_for(tally);
    tally->floor_units =
        tally->live_units
            ? tally->filled_units * (HT_OCCUPANCY_STEPS - 1 - queue) / HT_OCCUPANCY_STEPS + 1
            : 0;
    tally->queue = (uint8_t)queue;
    if (queue == 0) {
        return;
    }
    const bool is_busy = occupancy->busy_queues >> queue & 1;
    tally->earlier = is_busy ? occupancy->lasts[queue] : HT_NO_BLOCK;
    tally->later = HT_NO_BLOCK;
    *(is_busy ? &ht_occupancy_tally(occupancy, tally->earlier)->later : &occupancy->firsts[queue]) =
        block;
    occupancy->lasts[queue] = block;
    occupancy->busy_queues |= 1U << queue;
}

/* A young block is still dying, and will cost less if left alone; an old one will not. */
static uint64_t merit(const ht_occupancy *occupancy, const ht_tally *tally) {
    const uint64_t age = (uint64_t)(occupancy->tick - tally->filled_tick) + 1;
    return tally->live_units
               ? age * (tally->filled_units - tally->live_units) * 1024 / tally->live_units
               : UINT64_MAX;
}

/* Moves on the blocks at the front of a queue that have been filled again. */
static uint32_t first_in_queue(ht_occupancy *occupancy, uint32_t queue) {
    while (occupancy->busy_queues >> queue & 1) {
        const uint32_t block = occupancy->firsts[queue];
        ht_tally *tally = ht_occupancy_tally(occupancy, block);
        if (queue_for(tally) == queue) {
            return block;
        }
        tally->filled_tick = occupancy->tick;
        ht_occupancy_file(occupancy, block);
    }
    return HT_NO_BLOCK;
}

/* The first in each queue has stayed in it longest, so it stands for the rest. */
uint32_t ht_occupancy_choose(ht_occupancy *occupancy, bool may_move) {
    uint32_t best = HT_NO_BLOCK;
    uint64_t best_merit = 0;
    for (uint32_t queue = HT_OCCUPANCY_STEPS; queue >= (may_move ? 1 : HT_OCCUPANCY_STEPS);
         queue--) {
        const uint32_t block = first_in_queue(occupancy, queue);
        const uint64_t block_merit =
            block == HT_NO_BLOCK ? 0 : merit(occupancy, ht_occupancy_tally(occupancy, block));
        if (block_merit > best_merit) {
            best = block;
            best_merit = block_merit;
        }
    }
    if (best != HT_NO_BLOCK) {
        ht_occupancy_withdraw(occupancy, best);
    }
    return best;
}

size_t ht_occupancy_count_queued(const ht_occupancy *occupancy, size_t block_count) {
    size_t count = 0;
    for (uint32_t queues = occupancy->busy_queues; queues; queues &= queues - 1) {
        const int queue = HT_LOWEST_BIT(queues);
        for (uint32_t block = occupancy->firsts[queue]; block != HT_NO_BLOCK;
             block = ht_occupancy_tally(occupancy, block)->later) {
            if (block >= block_count || ++count > block_count ||
                ht_occupancy_tally(occupancy, block)->queue != queue) {
                return SIZE_MAX;
            }
        }
    }
    return count;
}
