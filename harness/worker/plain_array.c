#include "harness/worker/plain_array.h"

#include "base/scratch.h"

typedef struct {
    unsigned char *rows;
    size_t stride;
    size_t count;
    size_t next;
} plain_array;

static void *open_table(const ht_table_config *config) {
    const size_t alignment = config->alignment;
    const size_t stride = (config->max_size + alignment - 1) / alignment * alignment;
    plain_array *array = ht_scratch_take(sizeof *array);
    *array = (plain_array){ht_scratch_take(stride * config->capacity), stride, config->capacity, 0};
    return array;
}

static void close_table(void *table) {
    plain_array *array = table;
    ht_scratch_give(array->rows, array->stride * array->count);
    ht_scratch_give(array, sizeof *array);
}

static size_t spawn(void *table, size_t count, const size_t *sizes, ht_handle *handles,
                    void **objects) {
    (void)sizes;
    plain_array array = *(plain_array *)table;
    for (size_t index = 0; index < count; index++) {
        handles[index] = array.next;
        objects[index] = array.rows + array.next * array.stride;
        array.next = array.next + 1 < array.count ? array.next + 1 : 0;
    }
    *(plain_array *)table = array;
    return count;
}

static void resolve(void *table, size_t count, const ht_handle *handles, void **objects) {
    const plain_array array = *(plain_array *)table;
    for (size_t index = 0; index < count; index++) {
        objects[index] = array.rows + handles[index] * array.stride;
    }
}

static void visit(void *table, ht_visitor visitor, void *context) {
    const plain_array *array = table;
    visitor(&(ht_span){.count = array->count, .rows = array->rows, .stride = array->stride},
            context);
}

const ht_backend ht_array_floor = {
    .name = "array",
    .flags = HT_NEVER_GROWS,
    .open = open_table,
    .close = close_table,
    .spawn = spawn,
    .resolve = resolve,
    .visit = visit,
};
