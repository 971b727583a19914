/* The floor: a plain array, with indexes that nothing checks. It cannot kill, so a spawn writes the
 * next row, and starts again from the first when the array is full. */
#pragma once

#include "allocators/backend.h"

extern const ht_backend ht_array_floor;
