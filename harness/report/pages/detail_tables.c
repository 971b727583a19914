#include "harness/report/pages/detail_tables.h"

#include "base/quantity.h"
#include "harness/report/tables/operations.h"

#include <stdlib.h>
#include <string.h>

void ht_put_hottest(ht_document *document, const ht_scenario *scenario) {
    ht_text_table table = ht_text_table_make("llrr", "backend|function|instructions|share");
    for (size_t place = 0; place < scenario->case_count; place++) {
        const ht_case *measured = &scenario->cases[place];
        for (size_t index = 0; index < measured->hottest_count; index++) {
            const double count = measured->hottest[index].instructions;
            ht_text_table_add(&table, "%s", measured->label);
            ht_text_table_add(&table, "%s", measured->hottest[index].function);
            ht_text_table_add(&table, "%s", ht_show_count(count).text);
            ht_text_table_add(&table, "%s",
                              ht_show_share(count / measured->metrics.instructions).text);
        }
    }
    ht_put_folded_table(document, "The hottest functions, by callgrind", table);
}

void ht_put_operations(ht_document *document, const ht_run *run) {
    if (run->micro_count) {
        ht_put_heading(document, "Single operations");
        HT_PUT(document, "note",
               "The row \"array\" is a plain C array with no allocator, as the limit for a visit.");
    }
    ht_put_folded_table(
        document, "The time for one operation, by Google Benchmark, with so many objects live",
        ht_operations_table(run, 0));
}
