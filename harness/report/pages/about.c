#include "harness/report/pages/about.h"

#include "base/formats/escape.h"
#include "base/quantity.h"

#include <stdlib.h>

void ht_put_warnings(ht_document *document, const ht_run *run) {
    if (!run->is_complete) {
        HT_PUT(document, "warning",
               "This run is incomplete: it stopped before every case was measured.");
    }
    ht_texts warnings = ht_json_texts(run->json, "warnings");
    for (size_t index = 0; index < warnings.count; index++) {
        HT_PUT(document, "warning", warnings.items[index]);
    }
    ht_texts_free(&warnings);
}

static ht_text_table facts_table(const json_t *owner, const char *subject) {
    ht_text_table table = ht_text_table_make("ll", ht_str96_format("%s|value", subject).text);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(owner, subject), key, value) {
        ht_text_table_add(&table, "%s", key);
        if (json_is_string(value)) {
            ht_text_table_add(&table, "%s", json_string_value(value));
        } else if (json_is_boolean(value)) {
            ht_text_table_add(&table, "%s", json_is_true(value) ? "yes" : "no");
        } else {
            const double number = ht_json_value(value);
            const bool is_size = ht_text_ends_with(key, "_bytes");
            ht_text_table_add(&table, "%s", (is_size ? ht_show_bytes : ht_show_count)(number).text);
        }
    }
    return table;
}

/* How many words to leave out, if a flag about the run's folder starts at this one. */
static size_t folder_flag_length(const char *word) {
    if (ht_text_equal(word, "-o") || ht_text_equal(word, "--output")) {
        return 2;
    }
    return ht_text_equal(word, "--resume") || ht_text_starts_with(word, "-o") ||
           ht_text_starts_with(word, "--output=");
}

/* A run refuses a folder that is in use, so the command leaves its own out. */
static void put_command(ht_document *document, const ht_run *run) {
    const json_t *words = json_object_get(run->json, "command");
    char *command = NULL;
    size_t length = 0;
    FILE *buffer = open_memstream(&command, &length);
    if (!buffer) {
        abort();
    }
    bool has_flags = true;
    for (size_t index = 0; index < json_array_size(words);) {
        const char *word = json_string_value(json_array_get(words, index));
        word = word ? word : "";
        has_flags = has_flags && !ht_text_equal(word, "--");
        const size_t skipped = has_flags ? folder_flag_length(word) : 0;
        if (!skipped) {
            fputs(index ? " " : "", buffer);
            ht_put_shell_word(buffer, word);
        }
        index += skipped ? skipped : 1;
    }
    fclose(buffer);
    HT_PUT(document, "command", command);
    free(command);
}

static ht_text_table checksum_table(const ht_run *run) {
    ht_text_table table =
        ht_text_table_make("lrlr", "scenario|seed|the model's checksum|cases that match");
    for (size_t place = 0; place < run->scenario_count; place++) {
        const ht_scenario *scenario = &run->scenarios[place];
        const char *checksum = ht_json_text(scenario->json, "checksum");
        const json_t *seed = json_object_get(scenario->json, "seed");
        if (ht_is_program_run(scenario)) {
            continue;
        }
        size_t matches = 0;
        for (size_t index = 0; index < scenario->case_count; index++) {
            const ht_case *measured = &scenario->cases[index];
            matches += measured->is_ok && ht_text_equal(measured->checksum, checksum);
        }
        ht_text_table_add(&table, "%s", scenario->key);
        ht_text_table_add(&table, seed ? "%lld" : "-", (long long)json_integer_value(seed));
        ht_text_table_add(&table, "%s", checksum);
        ht_text_table_add(&table, "%zu of %zu", matches, scenario->case_count);
    }
    return table;
}

void ht_put_machine(ht_document *document, const ht_scenario *scenario) {
    ht_put_folded_table(document, "The machine that measured this",
                        facts_table(scenario->json, "machine"));
}

void ht_put_about(ht_document *document, const ht_run *run, const char *heading) {
    static const char *const facts[][2] = {{"started", "Started"}, {"commit", "Commit"}};
    ht_put_heading(document, heading);
    put_command(document, run);
    for (size_t index = 0; index < HT_LENGTH(facts); index++) {
        const char *value = ht_json_text(run->json, facts[index][0]);
        if (*value) {
            HT_PUT(document, "fact", facts[index][1], value);
        }
    }
    HT_PUT(document, "fold", "The seeds, the machine and the build");
    ht_put_table(document, checksum_table(run));
    ht_put_table(document, facts_table(run->json, "machine"));
    ht_put_table(document, facts_table(run->json, "build"));
    HT_PUT(document, "fold-end", NULL);
}
