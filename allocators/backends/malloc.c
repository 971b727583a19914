/* One malloc and free per object. The four backends here are the same code: they differ in the
 * library that the harness preloads into the worker. */
#include "allocator_adapter.h"
#include "heap.h"
#include "strategy_adapter.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { OPTION_TRIM, OPTION_LIB };

#define TRIM_OPTION                                                                                \
    {                                                                                              \
        "trim", HT_OPTION_COUNT, "0", 0, INT32_MAX, NULL,                                          \
            "release free memory every N ticks; 0 never"                                           \
    }
#define LIB_OPTION                                                                                 \
    { "lib", HT_OPTION_PATH, NULL, 0, 0, NULL, "the shared library to preload as malloc" }
#define CONF_OPTION                                                                                \
    { "conf", HT_OPTION_TEXT, NULL, 0, 0, NULL, "the malloc's own settings: NAME=VALUE+NAME=VALUE" }

static const ht_option options[] = {TRIM_OPTION, LIB_OPTION, CONF_OPTION, {0}};

static const ht_option jemalloc_options[] = {
    TRIM_OPTION,
    LIB_OPTION,
    {"decay", HT_OPTION_TIME, "default", 0, (int64_t)86400 * 1000000000, "default|never",
     "how long freed pages are kept, in wall time; jemalloc's default is 10s"},
    {"background_thread", HT_OPTION_CHOICE, NULL, 0, 0, "off|on|no|yes|false|true",
     "release pages from a thread of jemalloc's own; on if a decay time is given"},
    CONF_OPTION,
    {0},
};

/* There is one heap however many tables there are, so the first table that asks trims it. */
static struct {
    const void *table;
    int64_t every;
    int64_t tick;
} trimming;

/* A malloc aligns a block to 16 only if it is at least that long. */
static void *allocate(void *state, size_t size, size_t alignment) {
    (void)state;
    if (alignment <= _Alignof(max_align_t)) {
        return malloc(ht_max(size, alignment));
    }
    return aligned_alloc(alignment, ht_round_up(size, alignment));
}

static void *allocate_zeroed(void *state, size_t size, size_t alignment) {
    if (alignment <= _Alignof(max_align_t)) {
        return calloc(1, ht_max(size, alignment));
    }
    void *object = allocate(state, size, alignment);
    return object ? memset(object, 0, size) : NULL;
}

/* tcmalloc's realloc may leave a block in a size class that its new size does not name. */
static atomic_bool has_resized;

static void *reallocate(void *state, void *object, size_t old_size, size_t size, size_t alignment) {
    (void)state;
    (void)old_size;
    if (!atomic_load_explicit(&has_resized, memory_order_relaxed)) {
        atomic_store_explicit(&has_resized, true, memory_order_relaxed);
    }
    return alignment <= _Alignof(max_align_t) ? realloc(object, ht_max(size, alignment)) : NULL;
}

static void release(void *state, void *object, size_t size) {
    (void)state;
    (void)size;
    free(object);
}

static ht_sized_free sized_free;

/* The size is 0 where handles hide it: keeping it would cost more memory than it saves time. */
static void release_sized(void *adapter, void *object, size_t size) {
    if (size && !atomic_load_explicit(&has_resized, memory_order_relaxed)) {
        sized_free(object, ht_max(size, ((const ht_allocator_adapter *)adapter)->alignment), 0);
    } else {
        free(object);
    }
}

static void *open_table(const ht_table_config *config) {
    static const ht_allocator allocator = {.allocate = allocate,
                                           .free = release,
                                           .flags = HT_THREAD_SAFE,
                                           .allocate_zeroed = allocate_zeroed,
                                           .resize = reallocate};
    static ht_allocator sized_allocator;
    sized_allocator = allocator;
    sized_allocator.free = release_sized;
    sized_free = ht_heap_sized_free();
    const bool passes_sizes = sized_free && config->alignment <= _Alignof(max_align_t);
    void *table = ht_adapter_open(passes_sizes ? &sized_allocator : &allocator, config, false);
    if (!trimming.table && config->options[OPTION_TRIM].number > 0) {
        trimming.table = table;
        trimming.every = config->options[OPTION_TRIM].number;
        trimming.tick = 0;
    }
    return table;
}

static void close_table(void *table) {
    if (trimming.table == table) {
        trimming.table = NULL;
    }
    ht_adapter_close(table);
}

static void maintain(void *table) {
    ht_adapter_maintain(table);
    if (trimming.table == table && trimming.tick++ % trimming.every == 0) {
        ht_heap_trim();
    }
}

/* A realloc that changes the address may have copied or remapped, and does not say which. */
static void account(void *table, ht_usage *usage) {
    const size_t bytes = ht_adapter_metadata_bytes(table);
    *usage = (ht_usage){.metadata_bytes = bytes,
                        .footprint_bytes = bytes,
                        .moved_bytes =
                            ((const ht_allocator_adapter *)table)->has_relocated ? HT_UNKNOWN : 0};
}

#define MALLOC_BACKEND(backend_name, backend_summary, backend_options)                             \
    {                                                                                              \
        HT_ADAPTER_CALLS, .name = (backend_name), .summary = (backend_summary),                    \
                          .options = (backend_options), .open = open_table, .close = close_table,  \
                          .maintain = maintain, .account = account,                                \
                          .account_heap = ht_heap_account, .resize = ht_adapter_resize,            \
                          .flags = HT_STABLE_ADDRESSES | HT_THREAD_SAFE                            \
    }

const ht_backend ht_malloc_backend =
    MALLOC_BACKEND("malloc", "the C library's malloc and free, or any replacement", options);
const ht_backend ht_jemalloc_backend =
    MALLOC_BACKEND("jemalloc", "malloc and free from jemalloc", jemalloc_options);
const ht_backend ht_mimalloc_backend =
    MALLOC_BACKEND("mimalloc", "malloc and free from mimalloc", options);
const ht_backend ht_tcmalloc_backend =
    MALLOC_BACKEND("tcmalloc", "malloc and free from gperftools' tcmalloc", options);
