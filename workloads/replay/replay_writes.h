/* What the program did to its objects. */
#pragma once

#include "allocators/internal/region.h"
#include "workloads/replay/replay_step.h"
#include "workloads/world/content_hash.h"
#include "workloads/world/systems.h"

#include <sys/mman.h>

enum { HT_TOUCH_STRIDE_BYTES = 4096 };

HT_INLINE void ht_write_head(void *object, size_t size, uint64_t id) {
    ht_fill(object, size, (uint32_t)id);
    if (size >= sizeof id) {
        memcpy(object, &id, sizeof id);
    }
}

static inline size_t ht_written_size(const ht_replay_step *step) {
    return step->traits & HT_SPARSE ? ht_min(step->size, HT_SPARSE_HEAD_BYTES) : step->size;
}

/* For a backend with no calloc. Whole pages of a sparse object are zeroed by giving them back, as
 * an allocator would, and not by making them resident. */
static inline void ht_write_zeros(unsigned char *object, const ht_replay_step *step) {
    const size_t head = ht_round_up((uintptr_t)object, ht_page_bytes()) - (uintptr_t)object;
    const size_t whole = (step->size - ht_min(step->size, head)) & ~(ht_page_bytes() - 1);
    if ((step->traits & HT_SPARSE) && whole && madvise(object + head, whole, MADV_DONTNEED) == 0) {
        memset(object, 0, head);
        memset(object + head + whole, 0, step->size - head - whole);
    } else {
        explicit_bzero(object, step->size);
    }
}

/* A container's buffer ends up the same, whether it is written in one step or in several. */
static inline void ht_write_tail(unsigned char *object, const ht_replay_step *step) {
    if (ht_written_size(step) > step->old_size) {
        ht_fill(object + step->old_size, ht_written_size(step) - step->old_size,
                (uint32_t)(step->id + (step->flags & HT_COPIES ? 0 : step->size)));
    }
}

static inline void ht_write_touch(unsigned char *object, const ht_replay_step *step) {
    for (size_t offset = step->old_size; offset < (size_t)step->old_size + step->size;
         offset += HT_TOUCH_STRIDE_BYTES) {
        if (offset >= HT_SPARSE_HEAD_BYTES) {
            ((volatile unsigned char *)object)[offset] = 1;
        }
    }
}

static inline void ht_hash_dying(const ht_replay_player *player, ht_replay_thread *thread,
                                 const ht_replay_step *step, uint8_t store) {
    const ht_object_info dying = {.store = store,
                                  .handle = step->handle,
                                  .id = step->id,
                                  .size = step->old_size,
                                  .is_sparse = step->flags & HT_WAS_SPARSE};
    thread->content_hash += step->flags & HT_HASHED ? ht_hash_entry(player->table, &dying) : 0;
}
