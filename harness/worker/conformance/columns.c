#include "harness/worker/conformance/columns.h"

#include "allocators/backends/router.h"
#include "allocators/backends/strategy_adapter.h"
#include "base/random.h"
#include "base/scratch.h"
#include "base/text.h"

#include <string.h>

enum { MOST_LIVE = HT_BATCH_MAX, ROUNDS = 24, CLEARED_ROUND = 15, ALIGNMENT = 16 };

static const char steps[] = "open in columns\n"
                            "spawn some objects, and write to every field\n"
                            "kill some, or clear; end the tick, and repeat\n";

typedef struct {
    ht_table_config config;
    ht_instance instance;
    bool is_stable;
    size_t live;
    ht_handle handles[MOST_LIVE];
    uint32_t marks[MOST_LIVE]; /* the first field holds it, and the others follow from it */
    uint32_t next_mark;
    void *last_fields[MOST_LIVE]; /* where each object's last field was born */
    void *found[HT_FIELDS_MAX][MOST_LIVE];
    const ht_column_span *span;
    uint64_t visited_sum;
    bool is_visit_wrong;
} column_trial;

static unsigned char filler(uint32_t mark, size_t field) {
    return (unsigned char)ht_scramble((uint64_t)mark * HT_FIELDS_MAX + field);
}

static bool holds(const column_trial *trial, const unsigned char *place, uint32_t mark,
                  size_t field) {
    const size_t size = trial->config.field_sizes[field];
    const size_t head = field ? 0 : sizeof mark;
    bool is_right = memcmp(place, &mark, head) == 0;
    for (size_t at = head; at < size; at++) {
        is_right &= place[at] == filler(mark, field);
    }
    return is_right;
}

/* Asks for the fields whose bits are set. */
static void locate(column_trial *trial, uint64_t fields, size_t count, const ht_handle *handles) {
    void **places[HT_FIELDS_MAX] = {0};
    for (size_t field = 0; field < trial->config.field_count; field++) {
        places[field] = fields >> field & 1 ? trial->found[field] : NULL;
    }
    trial->instance.calls->resolve_fields(trial->instance.table, count, handles, places);
}

/* These return the broken rule, or NULL. */

static const char *spawn(column_trial *trial, size_t count) {
    size_t sizes[MOST_LIVE];
    void *firsts[MOST_LIVE];
    ht_handle *born = trial->handles + trial->live;
    for (size_t index = 0; index < MOST_LIVE; index++) {
        sizes[index] = trial->config.max_size;
    }
    if (trial->instance.calls->spawn(trial->instance.table, count, sizes, born, firsts) != count) {
        return "spawn must not refuse a table of columns that has room";
    }
    locate(trial, UINT64_MAX, count, born);
    for (size_t index = 0; index < count; index++, trial->live++) {
        const uint32_t mark = trial->marks[trial->live] = ++trial->next_mark;
        for (size_t field = 0; field < trial->config.field_count; field++) {
            const size_t size = trial->config.field_sizes[field];
            void *place = trial->last_fields[trial->live] = trial->found[field][index];
            if (!place || (field == 0 && place != firsts[index])) {
                return "resolve_fields must find every field, and the first where spawn put it";
            }
            if ((uintptr_t)place % ht_min(size & -size, ALIGNMENT)) {
                return "a field must be aligned";
            }
            memset(place, filler(mark, field), size);
            memcpy(place, &mark, field ? 0 : sizeof mark);
        }
    }
    return NULL;
}

static const char *remove_some(column_trial *trial, size_t count, bool clears, ht_random *random) {
    ht_handle dead[MOST_LIVE];
    for (size_t index = 0; index < count; index++) {
        const size_t victim = ht_random_below(random, trial->live--);
        dead[index] = trial->handles[victim];
        trial->handles[victim] = trial->handles[trial->live];
        trial->marks[victim] = trial->marks[trial->live];
        trial->last_fields[victim] = trial->last_fields[trial->live];
    }
    if (clears) {
        trial->instance.calls->clear(trial->instance.table);
    } else {
        trial->instance.calls->kill(trial->instance.table, count, dead);
    }
    trial->instance.calls->kill(trial->instance.table, count / 2, dead);
    locate(trial, UINT64_MAX, count, dead);
    for (size_t field = 0; field < trial->config.field_count; field++) {
        for (size_t index = 0; index < count; index++) {
            if (trial->found[field][index]) {
                return "every field of a dead object must resolve to NULL";
            }
        }
    }
    return NULL;
}

static const char *read_by_handle(column_trial *trial, uint64_t fields) {
    const size_t last = trial->config.field_count - 1;
    locate(trial, fields, trial->live, trial->handles);
    for (size_t field = 0; field <= last; field++) {
        for (size_t index = 0; (fields >> field & 1) && index < trial->live; index++) {
            const void *place = trial->found[field][index];
            if (!place || !holds(trial, place, trial->marks[index], field)) {
                return "every field of a live object must keep its contents";
            }
            if (trial->is_stable && field == last && place != trial->last_fields[index]) {
                return "with HT_STABLE_ADDRESSES, no field may move";
            }
        }
    }
    return NULL;
}

static void read_row(size_t row, void *context) {
    column_trial *trial = context;
    const size_t *sizes = trial->config.field_sizes;
    unsigned char *const *columns = (unsigned char *const *)trial->span->columns;
    uint32_t mark = 0;
    memcpy(&mark, columns[0] + row * sizes[0], sizeof mark);
    trial->visited_sum += ht_scramble(mark);
    for (size_t field = 0; field < trial->config.field_count; field++) {
        trial->is_visit_wrong |= !holds(trial, columns[field] + row * sizes[field], mark, field);
    }
}

static void read_span(const ht_column_span *span, void *context) {
    ((column_trial *)context)->span = span;
    ht_column_span_each(span, read_row, context);
}

static const char *read_by_visit(column_trial *trial) {
    trial->visited_sum = 0;
    trial->instance.calls->visit_columns(trial->instance.table, read_span, trial);
    for (size_t index = 0; index < trial->live; index++) {
        trial->visited_sum -= ht_scramble(trial->marks[index]);
    }
    return trial->visited_sum      ? "visit_columns must yield each live object once"
           : trial->is_visit_wrong ? "an object must have the same row in every column"
                                   : NULL;
}

static const char *end_tick(column_trial *trial, ht_random *random) {
    const ht_backend *calls = trial->instance.calls;
    if (calls->maintain) {
        calls->maintain(trial->instance.table);
    }
    const char *broken = read_by_handle(trial, UINT64_MAX);
    broken = broken ? broken : read_by_handle(trial, ht_random_next(random));
    broken = broken ? broken : read_by_visit(trial);
    if (!broken &&
        ht_instance_usage(&trial->instance).object_bytes < trial->live * trial->config.max_size) {
        broken = "object_bytes must count every column";
    }
    return broken || !calls->check ? broken : calls->check(trial->instance.table);
}

static const char *take_rounds(column_trial *trial, ht_random random, ht_conformance *result) {
    const char *broken = NULL;
    for (size_t round = 0; round < ROUNDS && !broken; round++) {
        const bool clears = round == CLEARED_ROUND;
        const size_t births = ht_random_below(&random, MOST_LIVE - trial->live + 1);
        broken = spawn(trial, births);
        const size_t deaths = clears ? trial->live : ht_random_below(&random, trial->live + 1);
        broken = broken ? broken : remove_some(trial, deaths, clears, &random);
        broken = broken ? broken : end_tick(trial, &random);
        result->operations += births + deaths;
    }
    return broken;
}

static void describe(ht_table_config *config, const size_t *sizes, ht_conformance *result) {
    char *setting = result->breach.setting;
    ht_text_copy(setting, sizeof result->breach.setting, "columns of");
    for (; config->field_count < HT_FIELDS_MAX && sizes[config->field_count];
         config->field_count++) {
        ht_text_append(setting, sizeof result->breach.setting, " %zu", sizes[config->field_count]);
        config->max_size += sizes[config->field_count];
    }
    ht_text_append(setting, sizeof result->breach.setting, " bytes");
    ht_text_copy(result->steps_text, sizeof result->steps_text, steps);
    config->field_sizes = sizes;
    config->min_size = config->max_size;
}

bool ht_conform_columns(const ht_backend *backend, const ht_value *options, uint64_t seed,
                        ht_conformance *result) {
    static const size_t settings[][HT_FIELDS_MAX] = {
        {8, 4}, {12}, {1000, 12, 64}, {4, 8, 12, 16, 20, 24, 4, 32, 4, 40, 4, 48, 4, 100, 4, 4}};
    const char *broken = NULL;
    for (size_t index = 0; backend->columns && !broken && index < HT_LENGTH(settings); index++) {
        column_trial *trial = ht_scratch_take(sizeof *trial);
        trial->config = (ht_table_config){.struct_size = sizeof trial->config,
                                          .name = "check",
                                          .alignment = ALIGNMENT,
                                          .capacity = MOST_LIVE,
                                          .options = options};
        trial->is_stable = backend->flags & HT_STABLE_ADDRESSES;
        describe(&trial->config, settings[index], result);
        result->trials++;
        broken = ht_instance_open(&trial->instance, backend, &trial->config, NULL)
                     ? take_rounds(trial, ht_random_for(seed, index, 0), result)
                     : "a small table must open, but open returned NULL";
        if (!broken) {
            trial->instance.calls->close(trial->instance.table);
        }
        ht_scratch_give(trial, sizeof *trial);
    }
    return !broken || ht_subject_breach(result, broken);
}
