#include "../tlsf.h"
#include "allocator_adapter.h"
#include "strategy_adapter.h"

typedef struct {
    ht_tlsf heap;
    void *buffer;
    size_t buffer_bytes;
} tlsf_state;

static const ht_option options[] = {
    {"buffer", HT_OPTION_BYTES, "none", 16384, (int64_t)HT_TLSF_MOST_BYTES, "none",
     "live in a fixed buffer of this size; none grows by pages from the system"},
    {0},
};

static void destroy(void *opaque) {
    tlsf_state *state = opaque;
    ht_tlsf_destroy(&state->heap);
    ht_pages_unmap(state->buffer, state->buffer_bytes);
    ht_pages_unmap(state, sizeof *state);
}

static void *create(const ht_table_config *config) {
    tlsf_state *state = ht_pages_map(sizeof *state);
    if (!state) {
        return NULL;
    }
    if (config->options[0].number > 0) {
        state->buffer_bytes = (size_t)config->options[0].number;
        state->buffer = ht_pages_map(state->buffer_bytes);
    }
    const ht_setup setup = {.alignment = config->alignment,
                            .buffer = state->buffer,
                            .buffer_bytes = state->buffer_bytes};
    if ((state->buffer_bytes && !state->buffer) || !ht_tlsf_create(&state->heap, &setup)) {
        destroy(state);
        return NULL;
    }
    return state;
}

static void *allocate(void *state, size_t size, size_t alignment) {
    return ht_tlsf_allocate(state, size, alignment);
}

static void *allocate_zeroed(void *state, size_t size, size_t alignment) {
    return ht_tlsf_allocate_zeroed(state, size, alignment);
}

static void release(void *state, void *object, size_t size) {
    (void)size;
    ht_tlsf_free(state, object);
}

static void *resize(void *state, void *object, size_t old_size, size_t size, size_t alignment) {
    (void)old_size;
    return ht_tlsf_resize(state, object, size, alignment);
}

static void account(void *state, ht_usage *usage) {
    *usage = ht_usage_with_struct(ht_tlsf_usage(state), sizeof(tlsf_state));
}

HT_FORWARD_ADAPTED(tlsf)

static void *open_table(const ht_table_config *config) {
    static const ht_allocator allocator = {.create = create,
                                           .allocate = allocate,
                                           .free = release,
                                           .destroy = destroy,
                                           .allocate_zeroed = allocate_zeroed,
                                           .resize = resize,
                                           .account = account,
                                           .maintain = maintain};
    return ht_adapter_open(&allocator, config, false);
}

const ht_backend ht_tlsf_backend = {
    HT_FORWARDED_ADAPTED,
    .name = "tlsf",
    .summary = "two-level segregated fit: any size in constant time, and nothing moves",
    .options = options,
    .flags = HT_STABLE_ADDRESSES | HT_EXACT,
    .open = open_table,
};
