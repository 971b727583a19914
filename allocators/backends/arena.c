/* An arena for each table, and in it a cursor for each thread. A thread that ends passes its
 * number, and so its cursors and their blocks, to the next thread that starts. */
#include "allocator_adapter.h"
#include "arena_table.h"
#include "strategy_adapter.h"

enum { MOST_THREADS = 1024, SMALLEST_BLOCK_BYTES = 4096 };

typedef struct {
    _Alignas(64) ht_arena_cursor cursor;
} cursor_line;

typedef struct {
    ht_arena arena;
    cursor_line threads[1 + MOST_THREADS]; /* the first owns nothing, and serves only to free */
} arena_table;

static const ht_option options[] = {
    {"block", HT_OPTION_CHOICE, "64KiB", 0, 0,
     "4KiB|8KiB|16KiB|32KiB|64KiB|128KiB|256KiB|512KiB|1MiB",
     "the size of a block, which is what one survivor pins"},
    {0},
};

/* ---- Thread numbers ---- */

/* 0 until the thread first allocates. Other models of thread storage may call malloc. */
static _Thread_local size_t thread_number __attribute__((tls_model("initial-exec")));
static bool is_number_taken[1 + MOST_THREADS];
static pthread_key_t end_of_thread;
static bool has_key;

static void give_up_number(void *is_taken) {
    thread_number = 0;
    __atomic_clear((bool *)is_taken, __ATOMIC_RELEASE);
}

/* The C library allocates for keys past its 32nd, so this one is made before any plug-in's. */
__attribute__((constructor)) static void make_key(void) {
    has_key = pthread_key_create(&end_of_thread, give_up_number) == 0;
}

static bool take_number(void) {
    for (size_t number = 1; number <= MOST_THREADS; number++) {
        if (!__atomic_test_and_set(&is_number_taken[number], __ATOMIC_ACQUIRE)) {
            thread_number = number;
            pthread_setspecific(end_of_thread, &is_number_taken[number]);
            return true;
        }
    }
    return false;
}

/* ---- The allocator ---- */

static ht_arena_cursor *own_cursor(arena_table *table) {
    return &table->threads[thread_number].cursor;
}

ht_arena_cursor *ht_arena_table_cursor(void *state, size_t thread) {
    return &((arena_table *)state)->threads[1 + thread].cursor;
}

static void *create(const ht_table_config *config) {
    /* The handle table holds an address in 4 bytes only if it is a multiple of 8. */
    const ht_setup setup = {.alignment = ht_max(config->alignment, 8)};
    const size_t block_bytes = (size_t)SMALLEST_BLOCK_BYTES << config->options[0].number;
    arena_table *table = has_key ? ht_pages_map(sizeof *table) : NULL;
    return ht_keep_if(table && ht_arena_create(&table->arena, &setup, block_bytes), table,
                      sizeof *table);
}

static void destroy(void *table) {
    ht_arena_destroy(table);
    ht_pages_unmap(table, sizeof(arena_table));
}

__attribute__((noinline)) static void *allocate_first(void *table, size_t size, size_t alignment) {
    return take_number() ? ht_arena_alloc(table, own_cursor(table), size, alignment) : NULL;
}

static void *allocate(void *table, size_t size, size_t alignment) {
    return thread_number ? ht_arena_alloc(table, own_cursor(table), size, alignment)
                         : allocate_first(table, size, alignment);
}

static size_t allocate_many(void *state, size_t count, const size_t *sizes, size_t alignment,
                            void **objects) {
    arena_table *table = state;
    size_t made = 0;
    while (made < count && (objects[made] = allocate(table, sizes[made], alignment))) {
        made++;
        if (alignment <= table->arena.grain) {
            made += ht_arena_bump_many(&table->arena, own_cursor(table), count - made, sizes + made,
                                       objects + made);
        }
    }
    return made;
}

static void reset(void *table) {
    ht_arena_reset(table);
}

static void release(void *table, void *object, size_t size) {
    ht_arena_free(table, own_cursor(table), object, size);
}

static void *resize(void *table, void *object, size_t old_size, size_t size, size_t alignment) {
    return (uintptr_t)object % alignment == 0 &&
                   ht_arena_resize(table, own_cursor(table), object, old_size, size)
               ? object
               : NULL;
}

static void account(void *state, ht_usage *usage) {
    const arena_table *table = state;
    size_t bytes = sizeof table->arena;
    for (const ht_arena_cursor *cursor = table->arena.cursors; cursor; cursor = cursor->next) {
        bytes = ht_max(bytes, (uintptr_t)(cursor + 1) - (uintptr_t)table);
    }
    *usage = ht_usage_with_struct(ht_arena_usage(&table->arena), bytes);
}

HT_FORWARD_ADAPTED(arena)

static void *open_table(const ht_table_config *config) {
    static const ht_allocator allocator = {.create = create,
                                           .allocate = allocate,
                                           .free = release,
                                           .destroy = destroy,
                                           .flags = HT_THREAD_SAFE,
                                           .resize = resize,
                                           .account = account,
                                           .maintain = maintain,
                                           .allocate_many = allocate_many,
                                           .reset = reset};
    return ht_adapter_open(&allocator, config, true);
}

const ht_backend ht_arena_backend = {
    HT_FORWARDED_ADAPTED,
    .name = "arena",
    .summary = "fills blocks in order, and reuses one when all of its objects are dead",
    .options = options,
    .flags = HT_STABLE_ADDRESSES | HT_THREAD_SAFE | HT_EXACT,
    .open = open_table,
};
