/* The timed half of a tick's boundary: telling the backends what the world has decided. */
#pragma once

#include "workloads/world/world.h"

/* Applies every table's pending deaths, and then its admitted births. */
bool ht_apply_changes(ht_world *world);

void ht_apply_maintenance(ht_world *world);

/* Grows the object being built to `size` bytes, and returns its start. NULL means no room. */
void *ht_builder_grow(ht_builder *builder, size_t size);
