#include "harness/judge/compare/method_notes.h"

#include "harness/run/store/methods.h"

#include <math.h>

static void add_metrics(ht_texts *names, const ht_method_change *change, const ht_case *base,
                        const ht_case *next) {
    for (const ht_metric *metric = ht_metrics; metric->name; metric++) {
        const bool is_known = !isnan(ht_case_metric(base, metric->name)) ||
                              !isnan(ht_case_metric(next, metric->name));
        if (is_known && metric->kind != HT_OF_TIME && ht_change_moves(change, metric) &&
            !ht_texts_contain(names, metric->name)) {
            ht_texts_add(names, "%s", metric->name);
        }
    }
}

/* Returns the number of cases that the change bears on. */
static size_t find_metrics(ht_texts *names, const ht_method_change *change, const ht_run *base,
                           const ht_run *next) {
    size_t count = 0;
    for (size_t place = 0; place < base->scenario_count; place++) {
        ht_subject before = {base, &base->scenarios[place], NULL};
        ht_subject after = {next, ht_run_find(next, before.scenario->key), NULL};
        for (size_t index = 0; index < before.scenario->case_count; index++) {
            before.measured = &before.scenario->cases[index];
            after.measured = ht_scenario_find(after.scenario, before.measured->id);
            if (after.measured && ht_change_separates(change, before, after)) {
                add_metrics(names, change, before.measured, after.measured);
                count++;
            }
        }
    }
    return count;
}

static void note_change(const ht_method_change *change, const ht_run *base, const ht_run *next,
                        ht_texts *notes) {
    ht_texts names = {0};
    const size_t count = find_metrics(&names, change, base, next);
    char list[1024] = "";
    for (size_t index = 0; index < names.count; index++) {
        ht_text_append(list, sizeof list, "%s%s", index ? ", " : "", names.items[index]);
    }
    if (names.count) {
        ht_texts_add(notes,
                     "The method \"%s\" changed from version %d to %d (in %d, %s), so %zu case%s "
                     "%s set aside.",
                     change->method, ht_method_version(base, change->method),
                     ht_method_version(next, change->method), change->version, change->summary,
                     count, count == 1 ? " has" : "s have", list);
    }
    ht_texts_free(&names);
}

void ht_note_method_changes(const ht_run *base, const ht_run *next, ht_texts *notes) {
    for (const ht_method_change *change = ht_method_changes; change->method; change++) {
        note_change(change, base, next, notes);
    }
    if (ht_has_later_methods(base) || ht_has_later_methods(next)) {
        ht_texts_add(notes, "A run was made by a later heaptick, whose changes of method this one "
                            "cannot allow for: upgrade it.");
    }
}
