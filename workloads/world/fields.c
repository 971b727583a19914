#include "workloads/world/fields.h"

#include "allocators/internal/sizes.h"
#include "workloads/world/systems.h"

enum { BATCH = 256 };

/* Where the fields of a batch of objects lie. */
typedef struct {
    void **places[HT_FIELDS_MAX];
    void *room[HT_FIELDS_MAX][BATCH];
} located;

static void locate(const ht_table *table, size_t first_field, size_t count,
                   const ht_handle *handles, located *found) {
    for (size_t field = 0; field < HT_FIELDS_MAX; field++) {
        const bool is_wanted = field >= first_field && field < table->plan->field_count;
        found->places[field] = is_wanted ? found->room[field] : NULL;
    }
    ht_table_resolve_fields(table, count, handles, found->places);
}

void ht_table_resolve_field(const ht_table *table, size_t field, size_t count,
                            const ht_handle *handles, void **places) {
    void **wanted[HT_FIELDS_MAX] = {0};
    wanted[field] = places;
    ht_table_resolve_fields(table, count, handles, wanted);
}

HT_INLINE void scatter(size_t count, void *const *places, size_t size, const unsigned char *from,
                       size_t stride) {
    for (size_t index = 0; index < count; index++) {
        ht_prefetch_newborn(places, index, count);
        memcpy(places[index], from + index * stride, size);
    }
}

void ht_table_write_columns(const ht_table *table, size_t count, const ht_handle *handles,
                            void **firsts, const void *seeds) {
    const size_t stride = table->constructor.seed_bytes;
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t length = ht_min(count - first, BATCH);
        const unsigned char *from = (const unsigned char *)seeds + first * stride;
        located found;
        locate(table, 1, length, handles + first, &found);
        found.places[0] = firsts + first;
        for (size_t field = 0, offset = 0; field < table->plan->field_count; field++) {
            const size_t bytes = table->plan->field_sizes[field];
            if (table->write_field) {
                table->write_field(length, found.places[field], offset, bytes, from);
            } else {
                HT_WITH_CONSTANT_SIZE(
                    size, bytes, scatter(length, found.places[field], size, from + offset, stride))
            }
            offset += bytes;
        }
    }
}

HT_INLINE bool gather(size_t count, void *const *places, size_t size, unsigned char *to,
                      size_t stride) {
    bool are_live = true;
    for (size_t index = 0; index < count; index++) {
        if (places[index]) {
            memcpy(to + index * stride, places[index], size);
        } else {
            are_live = false;
        }
    }
    return are_live;
}

bool ht_table_gather(const ht_table *table, size_t count, const ht_handle *handles, void *rows) {
    const size_t stride = table->plan->max_size;
    bool are_live = true;
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t length = ht_min(count - first, BATCH);
        unsigned char *to = (unsigned char *)rows + first * stride;
        located found;
        locate(table, 0, length, handles + first, &found);
        for (size_t field = 0; field < table->plan->field_count; field++) {
            HT_WITH_CONSTANT_SIZE(size, table->plan->field_sizes[field],
                                  are_live &= gather(length, found.places[field], size, to, stride))
            to += table->plan->field_sizes[field];
        }
    }
    return are_live;
}
