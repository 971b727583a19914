#include "harness/report/export/export.h"
#include "harness/run/store/folder.h"

static const ht_exporter exporters[] = {
    {"gbench", .write = ht_write_gbench},
    {"github-action", .write = ht_write_github_action},
    {"bencher", .write = ht_write_bencher},
    {"chrome-trace", .holds_failed_cases = true, .reads_series = true,
     .write = ht_write_chrome_trace},
    {"csv", .holds_failed_cases = true, .write = ht_write_csv},
    {"speedscope", .write_stacks = ht_write_speedscope},
    {"pprof", .is_binary = true, .write_stacks = ht_write_pprof},
    {"folded", .write_stacks = ht_write_folded},
};

const ht_exporter *ht_exporter_named(const char *name, ht_error *error) {
    ht_guess guess = {.typed = name};
    for (size_t index = 0; index < HT_LENGTH(exporters); index++) {
        if (ht_name_equal(exporters[index].name, name)) {
            return &exporters[index];
        }
        ht_guess_offer(&guess, exporters[index].name);
    }
    ht_error_set(error, "unknown format \"%s\"%s", name, ht_guess_hint(&guess));
    return NULL;
}

bool ht_export_check(const ht_exporter *exporter, const ht_run *run, ht_error *error) {
    for (size_t scenario = 0; exporter->reads_series && scenario < run->scenario_count;
         scenario++) {
        for (size_t index = 0; index < run->scenarios[scenario].case_count; index++) {
            ht_series series;
            if (!ht_case_read_series(run, &run->scenarios[scenario].cases[index], &series, error)) {
                return false;
            }
            ht_series_free(&series);
        }
    }
    return true;
}
