#include "harness/judge/compare/run_history.h"

#include "base/os/machine.h"
#include "harness/judge/compare/comparability.h"
#include "harness/run/store/run_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HASH_LENGTH = 40, SHORT_HASH_LENGTH = 7 };

static void add_label(ht_texts *labels, const ht_run *run) {
    const char *commit = run->commit;
    if (*commit) {
        const bool is_hash = strspn(commit, "0123456789abcdef") >= HASH_LENGTH;
        ht_texts_add(labels, "%.*s", is_hash ? SHORT_HASH_LENGTH : (int)strlen(commit), commit);
    } else {
        char *path = realpath(run->folder, NULL);
        ht_texts_add(labels, "%s", path ? strrchr(path, '/') + 1 : run->folder);
        free(path);
    }
    ht_text_make_printable(labels->items[labels->count - 1]);
}

static void gather(ht_run *all, const ht_scenario *scenario) {
    ht_scenario *known = ht_run_find(all, scenario->key);
    if (!known) {
        known = ht_run_add(all, ht_scenario_view(scenario, 0));
    }
    known->title = scenario->title;
    for (size_t index = 0; index < scenario->case_count; index++) {
        if (!ht_scenario_find(known, scenario->cases[index].id)) {
            known->cases = ht_reallocate(known->cases, known->case_count + 1, sizeof(ht_case));
            known->cases[known->case_count++] = scenario->cases[index];
        }
    }
}

static bool started_after(const ht_run *left, const ht_run *right) {
    return strcmp(left->started, right->started) > 0;
}

bool ht_history_open(ht_run_history *history, const ht_texts *paths, ht_error *error) {
    *history = (ht_run_history){.runs = ht_allocate(paths->count, sizeof(ht_run))};
    for (size_t index = 0; index < paths->count; index++) {
        ht_run run;
        if (!ht_run_open(&run, paths->items[index], error)) {
            return false;
        }
        size_t place = history->count++;
        for (; place && started_after(&history->runs[place - 1], &run); place--) {
            history->runs[place] = history->runs[place - 1];
        }
        history->runs[place] = run;
    }
    for (const ht_run *run = history->runs; run < history->runs + history->count; run++) {
        add_label(&history->labels, run);
        for (size_t index = 0; index < run->scenario_count; index++) {
            gather(&history->all, &run->scenarios[index]);
        }
    }
    return true;
}

void ht_history_close(ht_run_history *history) {
    for (size_t index = 0; index < history->count; index++) {
        ht_run_close(&history->runs[index]);
    }
    for (size_t index = 0; index < history->all.scenario_count; index++) {
        ht_scenario_view_free(&history->all.scenarios[index]);
    }
    free(history->all.scenarios);
    ht_texts_free(&history->labels);
    free(history->runs);
    *history = (ht_run_history){0};
}

const ht_case *ht_history_case(const ht_run_history *history, size_t run, const char *key,
                               const char *id) {
    return ht_scenario_find(ht_run_find(&history->runs[run], key), id);
}

static const char *differing_machine_fact(const ht_run *left, const ht_run *right) {
    static const char *const keys[] = {"cpu", "cores", "architecture", "libc", "page_bytes"};
    ht_pairs facts[] = {ht_machine_pairs(&left->machine), ht_machine_pairs(&right->machine)};
    size_t index = 0;
    while (index < HT_LENGTH(keys) && ht_have_same_value(ht_pairs_find(&facts[0], keys[index]),
                                                         ht_pairs_find(&facts[1], keys[index]))) {
        index++;
    }
    ht_pairs_free(&facts[0]);
    ht_pairs_free(&facts[1]);
    return index < HT_LENGTH(keys) ? keys[index] : NULL;
}

ht_break ht_history_break(const ht_run_history *history, size_t run, const char *key) {
    const ht_scenario *now = ht_run_find(&history->runs[run], key);
    for (size_t earlier = run; now && earlier-- > 0;) {
        const ht_scenario *then = ht_run_find(&history->runs[earlier], key);
        if (then && history->runs[earlier].method != history->runs[run].method) {
            return (ht_break){"method", "this release of heaptick measures in another way"};
        }
        if (then) {
            /* Each commit of a profiled program has its own trace, length and routes. */
            const bool are_profiles = ht_is_profiled(then) && ht_is_profiled(now);
            const char *setting = are_profiles ? NULL : ht_differing_setting(then, now);
            const char *fact = differing_machine_fact(&history->runs[earlier], &history->runs[run]);
            return setting ? (ht_break){"scenario", setting}
                           : (ht_break){fact ? "machine" : NULL, fact};
        }
    }
    return (ht_break){0};
}

char *ht_history_option_changes(const ht_run_history *history, size_t run, const char *key,
                                const char *id) {
    const ht_case *now = ht_history_case(history, run, key, id);
    for (size_t earlier = run; now && earlier-- > 0;) {
        const ht_case *then = ht_history_case(history, earlier, key, id);
        if (then) {
            return ht_options_differ(then, now);
        }
    }
    return NULL;
}

bool ht_ran_on_busy_machine(const ht_run *run) {
    for (size_t index = 0; index < run->warnings.count; index++) {
        if (ht_text_starts_with(run->warnings.items[index], HT_BUSY_WARNING)) {
            return true;
        }
    }
    return false;
}

static double least_shift_for(const ht_metric *metric, bool is_exact, bool is_profiled) {
    if (is_profiled && metric->kind != HT_OF_TIME) {
        return 0.05;
    }
    switch (metric->kind) {
    case HT_OF_WORK:
        return 0;
    case HT_OF_ACCOUNTING:
        return is_exact ? 0 : 0.02;
    case HT_OF_RSS:
        return 0.02;
    case HT_OF_INSTRUCTIONS:
        return 0.005;
    default:
        return 0.1;
    }
}

/* Looks at the values from `first` on. */
static void add_steps(ht_track *track, const ht_run_history *history, const ht_metric *metric,
                      size_t first, double least_shift) {
    double *values = ht_allocate(track->count, sizeof *values);
    size_t *places = ht_allocate(track->count, sizeof *places);
    size_t count = 0;
    for (size_t place = first; place < track->count; place++) {
        if (metric->kind != HT_OF_TIME ||
            !ht_ran_on_busy_machine(&history->runs[track->runs[place]])) {
            places[count] = place;
            values[count++] = track->values[place];
        }
    }
    ht_step *steps = track->steps + track->step_count;
    const size_t found = ht_find_steps(values, count, least_shift, steps);
    for (size_t index = 0; index < found; index++) {
        steps[index].at = places[steps[index].at];
    }
    track->step_count += found;
    free(places);
    free(values);
}

ht_track ht_history_track(const ht_run_history *history, const char *key, const char *id,
                          const ht_metric *metric) {
    ht_track track = {.runs = ht_allocate(history->count, sizeof(size_t)),
                      .values = ht_allocate(history->count, sizeof(double)),
                      .steps = ht_allocate(history->count, sizeof(ht_step))};
    size_t first = 0;
    bool is_exact = true;
    const ht_scenario *scenario = ht_run_find(&history->all, key);
    const bool is_profiled = scenario && ht_is_profiled(scenario);
    for (size_t run = 0; run < history->count; run++) {
        char *options = ht_history_option_changes(history, run, key, id);
        if (options || ht_history_break(history, run, key).what) {
            add_steps(&track, history, metric, first,
                      least_shift_for(metric, is_exact, is_profiled));
            first = track.count;
            is_exact = true;
        }
        free(options);
        const ht_case *measured = ht_history_case(history, run, key, id);
        if (measured && measured->is_ok && !isnan(ht_case_metric(measured, metric))) {
            is_exact = is_exact && measured->is_exact;
            track.runs[track.count] = run;
            track.values[track.count++] = ht_case_metric(measured, metric);
        }
    }
    add_steps(&track, history, metric, first, least_shift_for(metric, is_exact, is_profiled));
    return track;
}

void ht_track_free(ht_track *track) {
    free(track->runs);
    free(track->values);
    free(track->steps);
    *track = (ht_track){0};
}
