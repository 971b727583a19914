// The engine's own layer over malloc, and a frame arena for the builds that follow the advice.
#pragma once

#include <cstddef>
#include <heaptick/allocator.hpp>

// These end the game if there is no room.
void *checked_alloc(size_t size);
void *checked_resize(void *block, size_t size);
void *checked(void *block);

inline ht::arena_resource frame_arena;
