#include "workloads/churn/field_system.h"

#include "allocators/internal/sizes.h"
#include "workloads/world/fields.h"

#include <string.h>

/* A system of several steps takes them all over one block of objects before the next, so that it
 * reads memory once, as a single loop would. Both are whole words of a liveness bitmap. */
enum { ROW_BLOCK = 64, COLUMN_BLOCK = 256 };

typedef uint32_t four_words __attribute__((vector_size(16)));
typedef uint32_t two_words __attribute__((vector_size(8)));

/* Each width has a total of its own, so that a loop never adds across a vector. */
typedef struct {
    four_words fours;
    two_words twos;
    uint32_t ones;
} totals;

typedef enum { ADD, RAISE, TOTAL } operation;

#define OPERATE(type, what, to, from, total)                                                       \
    do {                                                                                           \
        type left = {0};                                                                           \
        type right = {0};                                                                          \
        if ((what) != RAISE) {                                                                     \
            memcpy(&right, from, sizeof right);                                                    \
        }                                                                                          \
        if ((what) == TOTAL) {                                                                     \
            (total) += right;                                                                      \
        } else {                                                                                   \
            memcpy(&left, to, sizeof left);                                                        \
            left = (what) == ADD ? left + right : left + 1;                                        \
            memcpy(to, &left, sizeof left);                                                        \
        }                                                                                          \
    } while (0)

/* Where the bounds are constants, this leaves only the instructions that they need. */
HT_INLINE void operate(operation what, unsigned char *to, const unsigned char *from, size_t at,
                       size_t end, totals *sums) {
#pragma GCC unroll 2
    for (; at + 16 <= end; at += 16) {
        OPERATE(four_words, what, to + at, from + at, sums->fours);
    }
    if (at + 8 <= end) {
        OPERATE(two_words, what, to + at, from + at, sums->twos);
        at += 8;
    }
    if (at < end) {
        OPERATE(uint32_t, what, to + at, from + at, sums->ones);
    }
}

typedef struct {
    size_t written_bytes;
    size_t read_bytes;
    size_t written_offset; /* from a row's start */
    size_t read_offset;
    size_t later_offsets[2];
    unsigned char *written_column;
    const unsigned char *read_column;
    totals sums;
} cursor;

HT_INLINE void step_once(cursor *at, unsigned char *to, const unsigned char *from, size_t count) {
    const size_t paired = count * ht_min(at->written_bytes, at->read_bytes);
    operate(ADD, to, from, 0, paired, &at->sums);
    operate(RAISE, to, from, paired, count * at->written_bytes, &at->sums);
    operate(TOTAL, to, from, paired, count * at->read_bytes, &at->sums);
}

HT_INLINE void step_object(void *object, void *context) {
    cursor *at = context;
    unsigned char *row = object;
    step_once(at, row + at->written_offset, row + at->read_offset, 1);
}

HT_INLINE void step_rows(cursor *at, size_t row, size_t count) {
    step_once(at, at->written_column + row * at->written_bytes,
              at->read_column + row * at->read_bytes, count);
}

/* One loop would ask for all of a row's fields at once, so each step asks for the next one's. */
HT_INLINE void step_object_ahead(void *object, void *context) {
    const cursor *at = context;
    __builtin_prefetch((char *)object + at->later_offsets[0]);
    __builtin_prefetch((char *)object + at->later_offsets[1]);
    step_object(object, context);
}

/* Columns of one width are, between their holes, just two arrays of words. */
HT_INLINE void step_run(cursor *at, size_t first, size_t end) {
    if (at->written_bytes == at->read_bytes || !at->written_bytes || !at->read_bytes) {
        step_rows(at, first, end - first);
        return;
    }
#pragma GCC unroll 4
    for (size_t row = first; row < end; row++) {
        step_rows(at, row, 1);
    }
}

HT_INLINE void step_columns(cursor *at, size_t count, const uint64_t *live) {
    for (size_t first = 0; first < count; first += 64) {
        size_t end = live ? first : count;
        while (end < count && live[end / 64] == UINT64_MAX) {
            end += 64;
        }
        step_run(at, first, end);
        first = end;
        for (uint64_t bits = first < count ? live[first / 64] : 0; bits; bits &= bits - 1) {
            step_rows(at, first + (size_t)__builtin_ctzll(bits), 1);
        }
    }
}

/* Some rows; or with `columns`, the part of them that starts at row `first`. */
typedef struct {
    ht_span span;
    void *const *columns;
    size_t first;
    const ht_system_step *next_step; /* NULL during the last */
} block;

HT_INLINE uint32_t step_sized(const ht_system_step *step, const block *objects,
                              size_t written_bytes, size_t read_bytes) {
    cursor at = {.written_bytes = written_bytes,
                 .read_bytes = read_bytes,
                 .written_offset = step->written_offset,
                 .read_offset = step->read_offset};
    if (objects->columns) {
        at.written_column =
            (unsigned char *)objects->columns[step->written] + objects->first * written_bytes;
        at.read_column =
            (const unsigned char *)objects->columns[step->read] + objects->first * read_bytes;
        step_columns(&at, objects->span.count, objects->span.live);
    } else if (objects->next_step) {
        at.later_offsets[0] = objects->next_step->written_offset;
        at.later_offsets[1] = objects->next_step->read_offset;
        ht_span_each(&objects->span, step_object_ahead, &at);
    } else {
        ht_span_each(&objects->span, step_object, &at);
    }
    return at.sums.fours[0] + at.sums.fours[1] + at.sums.fours[2] + at.sums.fours[3] +
           at.sums.twos[0] + at.sums.twos[1] + at.sums.ones;
}

/* An engine knows its fields' sizes as it compiles, so each common pair gets loops of its own. */
#define EACH_SIZE(DO, ...)                                                                         \
    DO(0, __VA_ARGS__) DO(4, __VA_ARGS__) DO(8, __VA_ARGS__) DO(12, __VA_ARGS__) DO(16, __VA_ARGS__)
#define READ_CASE(read_bytes, written_bytes)                                                       \
    case read_bytes:                                                                               \
        return step_sized(step, objects, written_bytes, read_bytes);
#define DEFINE_STEP(name, written_bytes)                                                           \
    static __attribute__((noinline)) uint32_t name(const ht_system_step *step,                     \
                                                   const block *objects) {                         \
        switch (step->read_bytes) {                                                                \
            EACH_SIZE(READ_CASE, written_bytes)                                                    \
        default:                                                                                   \
            return step_sized(step, objects, written_bytes, step->read_bytes);                     \
        }                                                                                          \
    }
DEFINE_STEP(write_none, 0)
DEFINE_STEP(write_4, 4)
DEFINE_STEP(write_8, 8)
DEFINE_STEP(write_12, 12)
DEFINE_STEP(write_16, 16)
DEFINE_STEP(write_more, step->written_bytes)

static void run_steps(ht_system *system, block *objects) {
    static uint32_t (*const by_words[])(const ht_system_step *, const block *) = {
        write_none, write_4, write_8, write_12, write_16, write_more};
    for (const ht_system_step *step = system->steps; step < system->steps + system->step_count;
         step++) {
        const size_t words = ht_min(step->written_bytes / HT_WORD_BYTES, HT_LENGTH(by_words) - 1);
        objects->next_step = step + 1 < system->steps + system->step_count ? step + 1 : NULL;
        system->total += by_words[words](step, objects);
    }
}

static void run_blocks(ht_system *system, ht_span span, void *const *columns) {
    const size_t length = system->step_count == 1 ? span.count : columns ? COLUMN_BLOCK : ROW_BLOCK;
    for (size_t first = 0; first < span.count; first += length) {
        const ht_span part = {ht_min(span.count - first, length),
                              span.pointers ? span.pointers + first : NULL,
                              span.rows ? (char *)span.rows + first * span.stride : NULL,
                              span.stride, span.live ? span.live + first / 64 : NULL};
        run_steps(system, &(block){part, columns, first, NULL});
    }
}

static void run_on_rows(const ht_span *span, void *system) {
    run_blocks(system, *span, NULL);
}

static void run_on_columns(const ht_column_span *span, void *system) {
    run_blocks(system, (ht_span){.count = span->count, .live = span->live}, span->columns);
}

void ht_system_run(void *context) {
    ht_system *system = context;
    system->total = 0;
    if (system->table->has_columns) {
        ht_table_visit_columns(system->table, run_on_columns, system);
    } else {
        ht_table_visit(system->table, run_on_rows, system);
    }
}

static size_t offset_of(const ht_table_plan *table, size_t field) {
    size_t offset = 0;
    while (field--) {
        offset += table->field_sizes[field];
    }
    return offset;
}

/* Each field comes into one step. A step that lacks one names the other, and takes no bytes of it.
 */
ht_system ht_system_make(const ht_table *table, const ht_system_plan *plan) {
    ht_system system = {.table = table, .step_count = ht_max(plan->read_count, plan->write_count)};
    const size_t *sizes = table->plan->field_sizes;
    for (size_t index = 0; index < system.step_count; index++) {
        const bool writes = index < plan->write_count;
        const bool reads = index < plan->read_count;
        const size_t written = writes ? plan->writes[index] : plan->reads[index];
        const size_t read = reads ? plan->reads[index] : written;
        system.steps[index] = (ht_system_step){written,
                                               read,
                                               offset_of(table->plan, written),
                                               offset_of(table->plan, read),
                                               writes ? sizes[written] : 0,
                                               reads ? sizes[read] : 0};
    }
    return system;
}
