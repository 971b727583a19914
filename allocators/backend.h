/* The backend interface: all that a plug-in includes. It compiles as C11 and as C++11.
 *
 * A backend stores the objects of one table. It works in batches and spans, because an indirect
 * call costs more than visiting a row. No two calls overlap, unless the backend says that
 * it is thread-safe.
 *
 * The ABI grows by adding fields to the end of a struct. Structs that a plug-in defines begin with
 * their own size, so heaptick reads only what an older plug-in has; `ht_table_config` does the
 * same in the other direction. */
#ifndef HT_BACKEND_H
#define HT_BACKEND_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HT_ABI 1

/* No call passes more handles or sizes than this. */
#define HT_BATCH_MAX 1024

/* No table has more fields than this. */
#define HT_FIELDS_MAX 16

/* A figure that the backend cannot know. Never report zero in its place. */
#define HT_UNKNOWN UINT64_MAX

/* Names one object. Zero is never valid, and a dead object's handle resolves to NULL for ever. */
typedef uint64_t ht_handle;

/* ---- Options ---- */

enum {
    HT_OPTION_COUNT = 1, /* 100k */
    HT_OPTION_BYTES,     /* 256KiB */
    HT_OPTION_TIME,      /* 2ms, as nanoseconds */
    HT_OPTION_SHARE,     /* 25%, as parts of HT_SHARE_WHOLE */
    HT_OPTION_CHOICE,    /* one of `words`, as its position from 0 */
    HT_OPTION_TEXT,
    HT_OPTION_PATH /* a file that exists, made absolute */
};

#define HT_SHARE_WHOLE 1000000
#define HT_OPTIONS_MAX 16

/* One row of an option table. A row with a NULL name ends the table. */
typedef struct ht_option {
    const char *name;
    uint32_t type;
    const char *preset; /* the default as a user would type it; NULL for none */
    int64_t min;
    int64_t max;
    const char *words; /* "a|b|c". Beside a number, the words read as -1, -2 and so on. */
    const char *help;
} ht_option;

typedef struct ht_value {
    int64_t number;
    const char *text; /* empty when the option has no value */
} ht_value;

/* ---- Tables ---- */

typedef struct ht_table_config {
    size_t struct_size;
    const char *name;
    size_t min_size; /* equal to max_size when all objects are alike; may be 0 */
    size_t max_size;
    size_t alignment; /* a power of two, at most 4096 */
    /* The limits that the scenario states, or 0. heaptick enforces them, so they are hints; but
     * with HT_NEVER_GROWS, `capacity` is the most objects that the table will ever hold. */
    size_t capacity;
    size_t capacity_bytes;
    /* When not 0, a test asks that a slot be retired after this many uses. It may be ignored. */
    uint32_t generations;
    const ht_value *options; /* in the order of the backend's option table */
    /* Only for a backend's `columns`: the fields' sizes, which add up to `max_size`. */
    size_t field_count;
    const size_t *field_sizes;
} ht_table_config;

/* Some of a table's objects: `pointers`, or else `rows` that lie `stride` bytes apart. */
typedef struct ht_span {
    size_t count;
    void *const *pointers;
    void *rows;
    size_t stride;
    const uint64_t *live; /* optional, for rows: bit i marks row i; bits past `count` are 0 */
} ht_span;

typedef void (*ht_visitor)(const ht_span *span, void *context);

/* Some objects of a table in columns. Field f of row i lies i times its size past `columns[f]`. */
typedef struct ht_column_span {
    size_t count;
    void *const *columns;
    const uint64_t *live; /* optional, as in ht_span */
} ht_column_span;

typedef void (*ht_column_visitor)(const ht_column_span *span, void *context);

/* Receives one range of addresses that holds objects. `key` names the range for as long as the
 * table lives, even if the range moves or grows. */
typedef void (*ht_extent_visitor)(uint32_t key, const void *start, size_t bytes, void *context);

/* Every field arrives as HT_UNKNOWN. Where all are known, the footprint is the sum of the four
 * parts. heaptick knows what the objects asked for, and shows the rest of `object_bytes` as
 * padding. */
typedef struct ht_usage {
    uint64_t object_bytes;    /* given to live objects, rounding included */
    uint64_t metadata_bytes;  /* headers, handle tables, bitmaps */
    uint64_t hole_bytes;      /* dead space among live objects */
    uint64_t spare_bytes;     /* held beyond them */
    uint64_t footprint_bytes; /* all that is held; reserved address space does not count */
    uint64_t moved_bytes;     /* of objects, copied since the table opened */
} ht_usage;

enum {
    /* A table holds one size. heaptick opens one per size class where sizes vary, and keeps the
     * class in a handle's top 8 bits, which the backend must leave 0. */
    HT_SAME_SIZE = 1,
    /* The table is sized once, from `capacity`. */
    HT_NEVER_GROWS = 2,
    /* The same calls give the same accounting, to the byte, in every run. */
    HT_EXACT = 4,
    /* An object stays where it is until it dies or is resized, so a program can hold pointers. */
    HT_STABLE_ADDRESSES = 8,
    /* Objects may be made, resized and freed by several threads at once. Any other backend is
     * called behind a lock. */
    HT_THREAD_SAFE = 16
};

/* Pointers to objects last until the next call that changes the table. */
typedef struct ht_backend {
    uint32_t abi;         /* HT_ABI */
    uint32_t struct_size; /* sizeof(ht_backend) */
    const char *name;
    const char *summary;
    const ht_option *options; /* may be NULL */
    uint64_t flags;

    /* Returns NULL when there is no room. `config` lasts only for the call. */
    void *(*open)(const ht_table_config *config);
    void (*close)(void *table);
    /* Makes the first n objects and returns n, which is less than `count` only without room.
     * Their contents are undefined, and all n pointers are good when the call returns. */
    size_t (*spawn)(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects);
    /* Ignores zero, stale and repeated handles. */
    void (*kill)(void *table, size_t count, const ht_handle *handles);
    void (*resolve)(void *table, size_t count, const ht_handle *handles, void **objects);
    /* Yields each live object once, in any order. */
    void (*visit)(void *table, ht_visitor visitor, void *context);
    /* Kills every object. */
    void (*clear)(void *table);

    /* The rest may be NULL. */

    /* Runs at each tick's end. Budget its work in bytes, never in time, so that runs repeat. */
    void (*maintain)(void *table);
    void (*account)(void *table, ht_usage *usage);
    /* Accounts for a heap that all tables share, and is added to their accounts once. Returns how
     * many ticks to wait before asking again: more than 1 if the answer was slow to get. */
    uint64_t (*account_heap)(ht_usage *usage);
    /* Walks the invariants. Returns NULL, or a static text that names the broken one. */
    const char *(*check)(void *table);
    void (*extents)(void *table, ht_extent_visitor visitor, void *context);
    /* Keeps the handle and the contents. NULL declines and changes nothing; heaptick then spawns,
     * copies and kills. */
    void *(*resize)(void *table, ht_handle handle, size_t old_size, size_t new_size);
    /* Starts an object, or grows the unsealed one, to `size` bytes, keeping its contents. Returns
     * its start. NULL means no room, and abandons it. No other call comes before `seal`. */
    void *(*build)(void *table, size_t size);
    ht_handle (*seal)(void *table);

    /* The calls for a table that stores an array for each field. They may be this descriptor's own.
     * Their `spawn`, `resolve` and `visit` yield each object's first field, and they must have the
     * two calls below. The name, options and flags stay this descriptor's. */
    const struct ht_backend *columns;
    /* Fills `places[field]` with `count` pointers, for each field where that is not NULL. A field
     * is aligned to the table's alignment, or to the largest power of two that divides its size. */
    void (*resolve_fields)(void *table, size_t count, const ht_handle *handles,
                           void **const *places);
    void (*visit_columns)(void *table, ht_column_visitor visitor, void *context);
} ht_backend;

/* The easy way in: an allocator with no notion of handles. heaptick adds the handle table and the
 * live list, the same ones that the mallocs get. */
typedef struct ht_allocator {
    uint32_t abi;         /* HT_ABI */
    uint32_t struct_size; /* sizeof(ht_allocator) */
    const char *name;
    const char *summary;
    const ht_option *options; /* may be NULL */

    void *(*create)(const ht_table_config *config); /* once per table; NULL without room */
    void *(*allocate)(void *state, size_t size, size_t alignment); /* size is at least 1 */
    void (*free)(void *state, void *object, size_t size);
    void (*destroy)(void *state);

    /* The rest may be 0. */

    uint64_t flags; /* HT_THREAD_SAFE */
    /* Like calloc. Without it, heaptick writes the zeros. */
    void *(*allocate_zeroed)(void *state, size_t size, size_t alignment);
    /* Like realloc. NULL declines and changes nothing; heaptick then allocates, copies and frees.
     */
    void *(*resize)(void *state, void *object, size_t old_size, size_t new_size, size_t alignment);
    /* As in ht_backend. heaptick adds its handle table to the account. Neither overlaps another
     * call. */
    void (*account)(void *state, ht_usage *usage);
    void (*maintain)(void *state);
    /* For an allocator that a program would inline, where a call for each object would cost more
     * than the work. Makes the first n objects and returns n, as `spawn` does. */
    size_t (*allocate_many)(void *state, size_t count, const size_t *sizes, size_t alignment,
                            void **objects);
    /* Frees every object, as a frame arena does. It overlaps no other call. */
    void (*reset)(void *state);
} ht_allocator;

#ifdef __GNUC__
#define HT_PLUGIN_ENTRY __attribute__((visibility("default")))
#define HT_INLINE static inline __attribute__((always_inline, unused))
#define HT_PRAGMA(words) _Pragma(#words)
#define HT_UNROLL(times) HT_PRAGMA(GCC unroll times)
#define HT_PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)
#define HT_LOWEST_BIT(bits) __builtin_ctzll(bits)
#else
#define HT_PLUGIN_ENTRY
#define HT_INLINE static inline
#define HT_UNROLL(times)
#define HT_PREFETCH_TO_WRITE(address) ((void)(address))
#define HT_LOWEST_BIT(bits) ht_count_bits(((uint64_t)(bits)-1) & ~(uint64_t)(bits))

static inline int ht_count_bits(uint64_t bits) {
    const uint64_t each_byte = UINT64_MAX / 0xFF;
    bits -= bits >> 1 & 0x55 * each_byte;
    bits = (bits & 0x33 * each_byte) + (bits >> 2 & 0x33 * each_byte);
    return (int)(((bits + (bits >> 4)) & 0x0F * each_byte) * each_byte >> 56);
}
#endif

/* A plug-in defines one of these two. */
HT_PLUGIN_ENTRY const ht_backend *ht_plugin_backend(void);
HT_PLUGIN_ENTRY const ht_allocator *ht_plugin_allocator(void);

/* ---- Reading a span ---- */

/* Calls `each` for every live object of a span. Both inline, so this compiles to plain loops. */
HT_INLINE void ht_span_each(const ht_span *span, void (*each)(void *object, void *context),
                            void *context) {
    const size_t count = span->count;
    const size_t stride = span->stride;
    void *const *const pointers = span->pointers;
    const uint64_t *const live = span->live;
    unsigned char *const rows = (unsigned char *)span->rows;
    if (pointers) {
        const size_t ahead = 16;
        size_t index = 0;
        HT_UNROLL(4)
        for (; index + ahead < count; index++) {
            HT_PREFETCH_TO_WRITE(pointers[index + ahead]);
            each(pointers[index], context);
        }
        HT_UNROLL(4)
        for (; index < count; index++) {
            each(pointers[index], context);
        }
        return;
    }
    for (size_t first = 0; first < count;) {
        size_t end = live ? first : count;
        while (end < count && live[end / 64] == UINT64_MAX) {
            end += 64;
        }
        HT_UNROLL(4)
        for (; first < end; first++) {
            each(rows + first * stride, context);
        }
        if (first < count) {
            for (uint64_t bits = live[first / 64]; bits; bits &= bits - 1) {
                /* The processor's own prefetcher loses its way among the gaps. */
                unsigned char *const row = rows + (first + (size_t)HT_LOWEST_BIT(bits)) * stride;
                HT_PREFETCH_TO_WRITE(row + (first + 128 < count ? 64 * stride : 0));
                each(row, context);
            }
            first += 64;
        }
    }
}

/* The same for a span of columns, with each live row's number. */
HT_INLINE void ht_column_span_each(const ht_column_span *span,
                                   void (*each)(size_t row, void *context), void *context) {
    const size_t count = span->count;
    const uint64_t *const live = span->live;
    for (size_t first = 0; first < count;) {
        size_t end = live ? first : count;
        while (end < count && live[end / 64] == UINT64_MAX) {
            end += 64;
        }
        for (; first < end; first++) {
            each(first, context);
        }
        if (first < count) {
            for (uint64_t bits = live[first / 64]; bits; bits &= bits - 1) {
                each(first + (size_t)HT_LOWEST_BIT(bits), context);
            }
            first += 64;
        }
    }
}

#ifdef __cplusplus
}
#endif

#endif
