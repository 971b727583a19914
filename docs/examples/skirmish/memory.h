// The engine's own layer over malloc, and a frame arena for the builds that follow the advice.
#pragma once

#include <cstddef>
#include <heaptick/arena.h>

// These end the game if there is no room.
void *checked_alloc(size_t size);
void *checked_resize(void *block, size_t size);
void *checked(void *block);

class Arena {
  public:
    Arena();
    ~Arena();
    Arena(const Arena &) = delete;
    Arena &operator=(const Arena &) = delete;

    void *take(size_t size) {
        void *block = ht_arena_alloc(&arena, &cursor, size, 0);
        return block ? block : checked(block);
    }

    void reset() {
        ht_arena_reset(&arena);
        ht_arena_trim(&arena);
    }

  private:
    ht_arena arena;
    ht_arena_cursor cursor = {};
};

// The main loop resets it at the end of each frame.
extern Arena frame_arena;

template <typename T> struct FrameAllocator {
    using value_type = T;

    T *allocate(size_t count) {
        return static_cast<T *>(frame_arena.take(count * sizeof(T)));
    }
    void deallocate(T *, size_t) {
    }
    bool operator==(const FrameAllocator &) const {
        return true;
    }
    bool operator!=(const FrameAllocator &) const {
        return false;
    }
};
