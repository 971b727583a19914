#include "harness/report/pages/about.h"

#include "base/formats/escape.h"
#include "base/quantity.h"
#include "harness/run/store/fields.h"

#include <inttypes.h>
#include <stdlib.h>

void ht_put_warnings(ht_document *document, const ht_run *run) {
    if (!run->is_complete) {
        HT_PUT(document, "warning",
               "This run is incomplete: it stopped before every case was measured.");
    }
    for (size_t index = 0; index < run->warnings.count; index++) {
        HT_PUT(document, "warning", run->warnings.items[index]);
    }
}

/* Takes over `facts`. */
static ht_text_table facts_table(ht_pairs facts, const char *subject) {
    ht_text_table table = ht_text_table_make("ll", ht_str96_format("%s|value", subject).text);
    for (const ht_pair *fact = facts.items; fact < facts.items + facts.count; fact++) {
        const bool is_size = ht_text_ends_with(fact->key, "_bytes");
        ht_text_table_add_pair(
            &table, fact->key,
            fact->text ? fact->text : (is_size ? ht_show_bytes : ht_show_count)(fact->number).text);
    }
    ht_pairs_free(&facts);
    return table;
}

static ht_text_table checksum_table(const ht_run *run) {
    ht_text_table table =
        ht_text_table_make("lrlr", "scenario|seed|the model's checksum|cases that match");
    for (size_t place = 0; place < run->scenario_count; place++) {
        const ht_scenario *scenario = &run->scenarios[place];
        const char *checksum = scenario->checksum;
        if (!ht_traits_of(scenario).has_checksum) {
            continue;
        }
        size_t matches = 0;
        for (size_t index = 0; index < scenario->case_count; index++) {
            const ht_case *measured = &scenario->cases[index];
            matches += measured->is_ok && ht_text_equal(measured->checksum, checksum);
        }
        ht_text_table_add(&table, "%s", scenario->key);
        ht_text_table_add(&table, "%" PRIu64, scenario->seed);
        ht_text_table_add(&table, "%s", checksum);
        ht_text_table_add(&table, "%zu of %zu", matches, scenario->case_count);
    }
    return table;
}

void ht_put_machine(ht_document *document, const ht_scenario *scenario) {
    if (scenario->machine.cores) {
        ht_put_folded_table(document, "The machine that measured this",
                            facts_table(ht_machine_pairs(&scenario->machine), "machine"));
    }
}

void ht_put_about(ht_document *document, const ht_run *run, const char *heading) {
    char *command = ht_repeating_command(run, NULL);
    ht_put_heading(document, heading);
    HT_PUT(document, "command", command);
    free(command);
    if (*run->started) {
        HT_PUT(document, "fact", "Started", run->started);
    }
    if (*run->commit) {
        HT_PUT(document, "fact", "Commit", run->commit);
    }
    HT_PUT(document, "fold", "The seeds, the machine and the build");
    ht_put_table(document, checksum_table(run));
    ht_put_table(document, facts_table(ht_machine_pairs(&run->machine), "machine"));
    ht_put_table(document, facts_table(ht_build_pairs(&run->build), "build"));
    HT_PUT(document, "fold-end", NULL);
}
