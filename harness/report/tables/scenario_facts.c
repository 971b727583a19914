#include "harness/report/tables/scenario_facts.h"

#include "allocators/backends/registry.h"
#include "base/quantity.h"
#include "harness/run/case_spread.h"
#include "harness/run/store/folder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static ht_str96 show_rate(double rate) {
    return rate < 10 ? ht_str96_format("%.2g", rate) : ht_show_count(rate);
}

/* These are counted from the run, so they hold for any workload, whatever its keys. */
static void add_population(ht_texts *facts, const ht_case *measured, const ht_series *series) {
    double most_live = 0;
    double births = 0;
    double deaths = 0;
    for (size_t tick = 0; tick < series->length; tick++) {
        most_live = fmax(most_live, ht_series_at(series, HT_LIVE, tick));
        births += tick ? ht_series_at(series, HT_BIRTHS, tick) : 0;
        deaths += tick ? ht_series_at(series, HT_DEATHS, tick) : 0;
    }
    const double ticks = fmax((double)series->length - 1, 1);
    const double mean_bytes = measured->metrics.born_bytes / measured->metrics.births;
    const double founders = ht_series_at(series, HT_LIVE, 0);
    ht_texts_add(facts, "The population starts at %s and %s%s, and holds %s at most.",
                 ht_show_count(founders).text, most_live > founders ? "reaches " : "never rises",
                 most_live > founders ? ht_show_count(most_live).text : "",
                 ht_show_bytes(measured->metrics.peak_live_bytes).text);
    if (isfinite(mean_bytes)) {
        ht_texts_add(facts,
                     "An average tick has %s births and %s deaths, and an average object is %s.",
                     show_rate(births / ticks).text, show_rate(deaths / ticks).text,
                     ht_show_bytes(mean_bytes).text);
    }
}

/* A scenario with tables of its own has an unused default at the top. */
static void add_sizes(ht_texts *facts, const ht_pairs *settings) {
    ht_texts sizes = {0};
    for (size_t index = 0; index < settings->count; index++) {
        const char *key = settings->items[index].key;
        if (ht_text_starts_with(key, "table.") && ht_text_ends_with(key, ".size")) {
            const char *table = key + strlen("table.");
            ht_texts_add(&sizes, "%s in %.*s", ht_pairs_text(settings, key),
                         (int)strcspn(table, "."), table);
        }
    }
    const char *size = ht_pairs_text(settings, "size");
    if (!sizes.count && strpbrk(size, " -,")) {
        ht_texts_add(&sizes, "%s", size);
    }
    if (sizes.count) {
        char *list = ht_texts_join(&sizes, "; ");
        ht_texts_add(facts, "Sizes: %s.", list);
        free(list);
    }
    ht_texts_free(&sizes);
}

bool ht_add_scenario_facts(ht_texts *facts, const ht_run *run, const ht_scenario *scenario,
                           ht_error *error) {
    const ht_pairs *settings = &scenario->settings;
    const ht_case *measured = ht_first_ok(scenario);
    if (!ht_traits_of(scenario).sees_objects) {
        ht_texts_add(facts, "The program itself ran on each malloc: %s",
                     ht_pairs_text(settings, "command"));
        return true;
    }
    if (measured) {
        ht_series series;
        if (!ht_case_read_series(run, measured, &series, error)) {
            return false;
        }
        add_population(facts, measured, &series);
        ht_series_free(&series);
    }
    add_sizes(facts, settings);
    return true;
}

ht_text_table ht_settings_table(const ht_scenario *scenario) {
    ht_text_table table = ht_text_table_make("ll", "key|value");
    for (size_t index = 0; index < scenario->settings.count; index++) {
        const ht_pair *setting = &scenario->settings.items[index];
        ht_text_table_add_pair(&table, setting->key, setting->text ? setting->text : "");
    }
    return table;
}

const char *ht_backend_summary(const ht_case *measured) {
    const char *typed = measured->backend;
    const ht_builtin *builtin =
        ht_builtin_named(ht_str96_format("%.*s", (int)strcspn(typed, ":"), typed).text);
    const char *recorded = measured->summary;
    return *recorded || !builtin ? recorded : builtin->backend->summary;
}
