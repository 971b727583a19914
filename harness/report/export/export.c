#include "harness/report/export/export.h"

static const ht_exporter *const exporters[] = {&ht_gbench_exporter, &ht_github_action_exporter,
                                               &ht_bencher_exporter, &ht_chrome_trace_exporter,
                                               &ht_csv_exporter};

const ht_exporter *ht_exporter_named(const char *name, ht_error *error) {
    ht_guess guess = {.typed = name};
    for (size_t index = 0; index < HT_LENGTH(exporters); index++) {
        if (ht_name_equal(exporters[index]->name, name)) {
            return exporters[index];
        }
        ht_guess_offer(&guess, exporters[index]->name);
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
