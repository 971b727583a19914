/* One allocation per object, behind a handle table. This turns anything shaped like malloc into a
 * backend. The tables take their pages from the system, so the allocator under test holds the
 * objects and nothing else.
 *
 * A slot holds its object's address beside its generation, as an offset into 16 GiB around the
 * first small object, so a lookup is one load and an object costs 8 bytes and a bit. An object that
 * lies outside that window, or is not aligned to 8, costs 8 bytes and one load more. */
#pragma once

#include "../internal/handle_map.h"

typedef struct ht_allocator_adapter {
    ht_handle_map map;
    ht_region live_bits; /* by slot */
    size_t live;
    uintptr_t window_start;
    size_t window_bytes;     /* 0 until the window is placed */
    ht_region far_addresses; /* of the objects outside it; a free item holds the next free place */
    uint32_t far_used;
    uint32_t far_live;
    uint32_t far_free; /* a place, or 0 for none */
    ht_region sizes;   /* by handle slot, if the allocator's `free` wants them and they vary */
    bool keeps_sizes;
    bool has_relocated; /* by reallocating */
    size_t uniform_size;
    size_t alignment;
    const ht_allocator *allocator;
    void *state;
} ht_allocator_adapter;

/* Returns an ht_allocator_adapter, or NULL without room. */
void *ht_adapter_open(const ht_allocator *allocator, const ht_table_config *config,
                      bool is_free_sized);
void ht_adapter_close(void *table);
size_t ht_adapter_spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                        void **objects);
void ht_adapter_kill(void *table, size_t count, const ht_handle *handles);
void ht_adapter_resolve(void *table, size_t count, const ht_handle *handles, void **objects);
void ht_adapter_visit(void *table, ht_visitor visitor, void *context);
void ht_adapter_clear(void *table);
void ht_adapter_maintain(void *table);
void ht_adapter_account(void *table, ht_usage *usage);
const char *ht_adapter_check(void *table);

void *ht_adapter_resize(void *table, ht_handle handle, size_t old_size, size_t new_size);

/* The bytes of the tables alone. */
size_t ht_adapter_metadata_bytes(const ht_allocator_adapter *adapter);

/* For a backend whose `check` also walks its allocator. */
#define HT_ADAPTER_CALLS_BUT_CHECK                                                                 \
    .abi = HT_ABI, .struct_size = sizeof(ht_backend), .spawn = ht_adapter_spawn,                   \
    .kill = ht_adapter_kill, .resolve = ht_adapter_resolve, .visit = ht_adapter_visit,             \
    .clear = ht_adapter_clear

#define HT_ADAPTER_CALLS HT_ADAPTER_CALLS_BUT_CHECK, .check = ht_adapter_check

/* Defines the allocator's `maintain` and the backend's `check`, for the strategy `ht_NAME`, whose
 * struct starts the allocator's state. HT_FORWARDED_ADAPTED lists all of the backend's calls but
 * `open`. */
#define HT_FORWARD_ADAPTED(name)                                                                   \
    static void maintain(void *state) {                                                            \
        ht_##name##_trim(state);                                                                   \
    }                                                                                              \
    static const char *check(void *table) {                                                        \
        const char *broken = ht_adapter_check(table);                                              \
        return broken ? broken : ht_##name##_check(((const ht_allocator_adapter *)table)->state);  \
    }

#define HT_FORWARDED_ADAPTED                                                                       \
    HT_ADAPTER_CALLS_BUT_CHECK, .close = ht_adapter_close, .maintain = ht_adapter_maintain,        \
                                .account = ht_adapter_account, .check = check,                     \
                                .resize = ht_adapter_resize
