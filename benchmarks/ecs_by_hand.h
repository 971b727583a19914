/* The built-in scenario `ecs`, written out as an engine would write it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { ECS_ROW_BYTES = 160 };

typedef struct ecs_store {
    void (*add)(const void *row);
    void (*remove)(size_t position);
    /* Runs the four systems, and returns the total that `cull` reads. */
    uint32_t (*update)(void);
    /* Of every word of every entity. */
    uint32_t (*sum)(void);
} ecs_store;

extern const ecs_store ecs_structs;
extern const ecs_store ecs_arrays;
/* These are all NULL without EnTT. */
extern const ecs_store ecs_views;
extern const ecs_store ecs_groups;

#ifdef __cplusplus
}
#endif
