#include "harness/report/tables/advice.h"

#include "base/formats/terminal.h"
#include "harness/profile/advice/advice.h"
#include <string.h>

bool ht_run_has_advice(const ht_run *run) {
    bool has_any = false;
    for (size_t index = 0; index < run->scenario_count; index++) {
        has_any |= ht_is_profiled(&run->scenarios[index]);
    }
    return has_any;
}

static void print_list(const char *heading, const ht_texts *lines, FILE *stream) {
    if (lines->count) {
        fprintf(stream, "\n%s\n", heading);
    }
    for (size_t index = 0; index < lines->count; index++) {
        fprintf(stream, "- %s\n", lines->items[index]);
    }
}

static void print_advice(const ht_advice *advice, FILE *stream) {
    const char *bold = ht_ansi_code(stream, HT_BOLD);
    const char *plain = ht_ansi_code(stream, HT_PLAIN);
    fprintf(stream, "\n%s\n", advice->headline);
    fprintf(stream, advice->ledger_line ? "%s\n\n" : "\n", advice->ledger_line);
    for (size_t index = 0; index < advice->count; index++) {
        const ht_advice_item *item = &advice->items[index];
        fprintf(stream, "%s%zu. %s%s\n", bold, index + 1, item->text, plain);
        for (size_t each = 0; each < item->details.count; each++) {
            fprintf(stream, "   %s\n", item->details.items[each]);
        }
        for (const char *line = item->how; *item->tried_in && *line;) {
            const size_t length = strcspn(line, "\n");
            fprintf(stream, "       %.*s\n", (int)length, line);
            line += length + (line[length] != 0);
        }
    }
    if (advice->conclusion) {
        fprintf(stream, "%s%s%s\n", bold, advice->conclusion, plain);
    }
    if (advice->plan.text) {
        fprintf(stream, "\n%s%s%s\n", bold, advice->plan.text, plain);
    }
    print_list("Not judged:", &advice->gaps, stream);
    print_list("Tried, and not advised:", &advice->tried, stream);
    print_list("Notes:", &advice->notes, stream);
}

bool ht_advice_print(const ht_run *run, FILE *stream, ht_error *error) {
    bool is_made = true;
    for (size_t index = 0; is_made && index < run->scenario_count; index++) {
        ht_advice advice = {0};
        if (ht_is_profiled(&run->scenarios[index]) &&
            (is_made = ht_advice_make(&advice, run, &run->scenarios[index], error))) {
            print_advice(&advice, stream);
        }
        ht_advice_free(&advice);
    }
    return is_made;
}

void ht_early_findings_print(const char *heading, ht_texts lines, FILE *stream) {
    print_list(heading, &lines, stream);
    fputs(lines.count ? "\n" : "", stream);
    fflush(stream);
    ht_texts_free(&lines);
}
