#include "harness/run/run.h"

#include "base/formats/escape.h"
#include "harness/run/reduce.h"

#include <math.h>
#include <stdlib.h>

const ht_metric *const ht_judged_metrics[HT_JUDGED_COUNT] = {
    HT_METRIC(total_ns), HT_METRIC(alloc_ns), HT_METRIC(tick_p50_ns), HT_METRIC(tick_p99_ns),
    &ht_worst_tick};

ht_traits ht_worker_traits(void) {
    return (ht_traits){
        .has_checksum = true, .sees_objects = true, .has_times = true, .times_ticks = true};
}

ht_traits ht_program_traits(bool has_frames, bool is_stopped_by_clock) {
    return (ht_traits){
        .is_whole_process = true, .has_times = !is_stopped_by_clock, .times_ticks = has_frames};
}

ht_traits ht_traits_of(const ht_scenario *scenario) {
    return *scenario->program.path
               ? ht_program_traits(scenario->has_frames, scenario->program.stopped_by_clock)
               : ht_worker_traits();
}

ht_scenario ht_scenario_view(const ht_scenario *like, size_t case_count) {
    ht_scenario view = *like;
    view.case_count = case_count;
    view.cases = ht_allocate(case_count, sizeof *view.cases);
    view.fits = ht_allocate(HT_MOST_FITS, sizeof *view.fits);
    return view;
}

ht_scenario ht_designs_view(const ht_run *run) {
    ht_scenario all = ht_scenario_view(run->scenarios, run->scenario_count);
    for (size_t index = 0; index < run->scenario_count; index++) {
        all.cases[index] = *run->scenarios[index].cases;
        all.cases[index].label = run->scenarios[index].key;
    }
    return all;
}

void ht_scenario_view_free(ht_scenario *view) {
    for (size_t index = 0; view->fits && index < HT_MOST_FITS; index++) {
        ht_round_fit_free(&view->fits[index]);
    }
    free(view->fits);
    free(view->cases);
}

ht_scenario *ht_run_add(ht_run *run, ht_scenario scenario) {
    run->scenarios = ht_reallocate(run->scenarios, run->scenario_count + 1, sizeof scenario);
    run->scenarios[run->scenario_count] = scenario;
    return &run->scenarios[run->scenario_count++];
}

ht_scenario *ht_run_find(const ht_run *run, const char *key) {
    for (size_t index = 0; index < run->scenario_count; index++) {
        if (ht_text_equal(run->scenarios[index].key, key)) {
            return &run->scenarios[index];
        }
    }
    return NULL;
}

const ht_case *ht_scenario_find(const ht_scenario *scenario, const char *id) {
    for (size_t index = 0; scenario && index < scenario->case_count; index++) {
        if (ht_text_equal(scenario->cases[index].id, id)) {
            return &scenario->cases[index];
        }
    }
    return NULL;
}

const ht_case *ht_case_labelled(const ht_scenario *scenario, const char *label) {
    for (size_t index = 0; scenario && index < scenario->case_count; index++) {
        if (ht_text_equal(scenario->cases[index].label, label)) {
            return &scenario->cases[index];
        }
    }
    return NULL;
}

bool ht_is_profiled(const ht_scenario *scenario) {
    return *scenario->profile != '\0';
}

const ht_scenario *ht_profiled_scenario(const ht_run *run) {
    for (size_t index = 0; index < run->scenario_count; index++) {
        if (ht_is_profiled(&run->scenarios[index])) {
            return &run->scenarios[index];
        }
    }
    return NULL;
}

void ht_add_labels(ht_texts *labels, const ht_scenario *scenario) {
    for (size_t index = 0; scenario && index < scenario->case_count; index++) {
        ht_texts_add_once(labels, scenario->cases[index].label);
    }
}

void ht_add_mark(ht_scenario *scenario, size_t tick, const char *label) {
    scenario->marks =
        ht_reallocate(scenario->marks, scenario->mark_count + 1, sizeof *scenario->marks);
    scenario->marks[scenario->mark_count++] = (ht_tick_mark){tick, ht_duplicate(label)};
}

void ht_set_growth(ht_growth_facts *facts, ht_growth growth, const char *site) {
    facts->bytes_per_tick = ht_round_growth(growth.bytes_per_tick);
    facts->first_tick = growth.first_tick;
    facts->more_ticks = growth.more_ticks;
    ht_set_text(&facts->site, site);
}

void ht_case_set_status(ht_case *measured, const char *status) {
    ht_set_text(&measured->status, status);
    measured->is_ok = ht_text_equal(measured->status, "ok");
}

bool ht_is_out_of_room(const char *status) {
    return ht_text_equal(status, "full") || ht_text_equal(status, "over-memory");
}

bool ht_has_budget(const ht_scenario *scenario) {
    const ht_metric *metric = ht_metrics;
    while (metric->name && isnan(ht_limit_of(scenario, metric))) {
        metric++;
    }
    return metric->name != NULL;
}

ht_pass_time ht_judged_time(const ht_pass *pass, const ht_metric *metric) {
    for (size_t index = 0; index < HT_JUDGED_COUNT; index++) {
        if (ht_judged_metrics[index] == metric && pass->judged[index].ns > 0) {
            return pass->judged[index];
        }
    }
    return (ht_pass_time){pass->metrics.at[metric->place], 0};
}

void ht_set_judged_time(ht_pass *pass, const ht_metric *metric, ht_pass_time time) {
    for (size_t index = 0; index < HT_JUDGED_COUNT; index++) {
        if (ht_judged_metrics[index] == metric && time.ns > 0) {
            pass->judged[index] =
                (ht_pass_time){round(time.ns), round(time.crowded_share * 100) / 100};
        }
    }
}

/* How many words to leave out, if a flag about the run's folder starts at this one. */
static size_t folder_flag_length(const char *word) {
    if (ht_text_equal(word, "-o") || ht_text_equal(word, "--output")) {
        return 2;
    }
    return ht_text_equal(word, "--resume") || ht_text_starts_with(word, "-o") ||
           ht_text_starts_with(word, "--output=");
}

char *ht_repeating_command(const ht_run *run, const char *folder) {
    char *command = NULL;
    size_t length = 0;
    FILE *buffer = open_memstream(&command, &length);
    if (!buffer) {
        abort();
    }
    bool has_flags = true;
    for (size_t index = 0; index < run->command.count;) {
        const char *word = run->command.items[index];
        has_flags = has_flags && !ht_text_equal(word, "--");
        const size_t skipped = has_flags ? folder_flag_length(word) : 0;
        if (!skipped) {
            fputs(index ? " " : "", buffer);
            ht_put_shell_word(buffer, word);
        }
        if (index == 1 && folder) {
            fputs(" -o ", buffer);
            ht_put_shell_word(buffer, folder);
        }
        index += skipped ? skipped : 1;
    }
    fclose(buffer);
    return command;
}
