#include "harness/report/tables/operations.h"

#include "allocators/internal/sizes.h"
#include "base/quantity.h"
#include "harness/worker/protocol/micro_request.h"

#include <math.h>

/* The first result in the row of `like`, of any operation if that is NULL; or NULL. */
static const ht_micro_result *find_in_row(const ht_run *run, const ht_micro_result *like,
                                          const char *operation) {
    for (const ht_micro_result *result = run->micro; result < run->micro + run->micro_count;
         result++) {
        if (result->live == like->live && ht_text_equal(result->backend, like->backend) &&
            (!operation || ht_text_equal(result->operation, operation))) {
            return result;
        }
    }
    return NULL;
}

ht_text_table ht_operations_table(const ht_run *run, size_t live) {
    ht_text_table table =
        ht_text_table_make(live ? "lrrrrr" : "lrrrrrr", live ? "backend" : "backend|live");
    for (ht_operation column = 0; column < HT_OPERATION_COUNT; column++) {
        ht_text_table_add(&table, "%s", ht_operation_name(column));
    }
    for (size_t index = 0; index < run->micro_count; index++) {
        const ht_micro_result *row = &run->micro[index];
        if ((live && row->live != live) || find_in_row(run, row, NULL) != row) {
            continue;
        }
        ht_text_table_add(&table, "%s", row->backend);
        if (!live) {
            ht_text_table_add(&table, "%s", ht_show_count((double)row->live).text);
        }
        for (ht_operation column = 0; column < HT_OPERATION_COUNT; column++) {
            const ht_micro_result *found = find_in_row(run, row, ht_operation_name(column));
            ht_text_table_add(&table, "%s", ht_show_ns(found ? found->ns : NAN).text);
        }
    }
    return table;
}

void ht_operations_print(const ht_run *run, FILE *stream) {
    size_t live = 0;
    for (size_t index = 0; index < run->micro_count; index++) {
        live = ht_max(live, run->micro[index].live);
    }
    if (live) {
        ht_text_table table = ht_operations_table(run, live);
        fprintf(stream, "\nSingle operations, with %s objects live (maintain: after 1%% churn)\n",
                ht_show_count((double)live).text);
        ht_text_table_flush(&table, stream);
    }
}
