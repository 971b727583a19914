/* A plug-in as it was compiled for ABI 1. It spells out that layout itself, in place of including
 * today's backend.h, so it fails if the layout ever changes. Never edit it.
 *
 * Objects lie in numbered cells that are never reused. With -DALLOCATOR it is the short kind. */
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    uint32_t type;
    const char *preset;
    int64_t min, max;
    const char *words, *help;
} option;

typedef struct {
    size_t struct_size;
    const char *name;
    size_t min_size, max_size, alignment, capacity, capacity_bytes;
    uint32_t generations;
    const struct {
        int64_t number;
        const char *text;
    } * options;
} config;

typedef struct {
    size_t count;
    void *const *pointers;
    void *rows;
    size_t stride;
    const uint64_t *live;
} span;

typedef void (*call)(void);

typedef struct {
    uint32_t abi, struct_size;
    const char *name, *summary;
    const option *options;
#ifdef ALLOCATOR
    call calls[4];
#else
    uint64_t flags;
    call calls[15];
#endif
} descriptor;

static void *allocate(void *state, size_t size, size_t alignment) {
    (void)state;
    return aligned_alloc(alignment, (size / alignment + 1) * alignment);
}

#ifdef ALLOCATOR

static void release(void *state, void *object, size_t size) {
    (void)state, (void)size;
    free(object);
}

const descriptor *ht_plugin_allocator(void) {
    static const descriptor own = {1,       sizeof own, "old",
                                   "ABI 1", NULL,       {NULL, (call)allocate, (call)release}};
    return &own;
}

#else

enum { CELLS = 1 << 16 };

typedef struct {
    size_t alignment, used, spare_bytes;
    void *cells[CELLS];
} table;

static void *open_table(const config *wanted) {
    table *own = calloc(1, sizeof *own);
    own->alignment = wanted->alignment;
    own->spare_bytes = (size_t)wanted->options[0].number;
    return own;
}

static size_t spawn(table *own, size_t count, const size_t *sizes, uint64_t *handles,
                    void **objects) {
    size_t made = 0;
    for (; made < count && own->used + 1 < CELLS; made++) {
        handles[made] = ++own->used;
        objects[made] = own->cells[own->used] = allocate(NULL, sizes[made], own->alignment);
    }
    return made;
}

static void kill_objects(table *own, size_t count, const uint64_t *handles) {
    for (; count--; handles++) {
        free(own->cells[*handles]);
        own->cells[*handles] = NULL;
    }
}

static void resolve(table *own, size_t count, const uint64_t *handles, void **objects) {
    while (count--) {
        objects[count] = own->cells[handles[count]];
    }
}

static void visit(table *own, void (*visitor)(const span *, void *), void *context) {
    for (size_t cell = 1; cell <= own->used; cell++) {
        visitor(&(span){own->cells[cell] != NULL, NULL, own->cells[cell], 0, NULL}, context);
    }
}

static void clear(table *own) {
    for (uint64_t cell = 1; cell <= own->used; cell++) {
        kill_objects(own, 1, &cell);
    }
}

static void account(table *own, uint64_t usage[6]) {
    usage[2] = 7;
    usage[3] = own->spare_bytes;
}

const descriptor *ht_plugin_backend(void) {
    static const option options[] = {{"spare", 2, "1KiB", 0, 1 << 20, NULL, "to report"}, {0}};
    static const descriptor own = {1,
                                   sizeof own,
                                   "old",
                                   "ABI 1",
                                   options,
                                   4,
                                   {(call)open_table, (call)free, (call)spawn, (call)kill_objects,
                                    (call)resolve, (call)visit, (call)clear, NULL, (call)account}};
    return &own;
}

#endif
