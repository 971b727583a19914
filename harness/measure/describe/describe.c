#include "harness/measure/describe/describe.h"
#include "base/quantity.h"

#include "allocators/backends/size_class.h"
#include "base/os/commit.h"
#include "base/os/machine.h"
#include "harness/measure/describe/replay_notes.h"
#include "harness/measure/describe/route_notes.h"
#include "harness/plan/probe.h"
#include "harness/run/store/fields.h"
#include "harness/run/store/folder.h"
#include "traces/sites/debug_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void describe_budget(const ht_scenario_source *source, ht_metric_values *budget) {
    const ht_settings *settings = &source->settings;
    const size_t section = ht_section_find(settings, "budget", "");
    if (source->workload_plan.total_bytes) {
        budget->peak_rss_bytes = (double)source->workload_plan.total_bytes;
    }
    for (const ht_metric *metric = ht_metrics; section != HT_TOP && metric->name; metric++) {
        const ht_setting *limit = ht_setting_find(settings, section, metric->name);
        if (limit) {
            budget->at[metric->place] =
                (double)limit->number / (metric->unit == HT_OPTION_SHARE ? HT_SHARE_WHOLE : 1);
        }
    }
}

/* Whether the table runs on its own backend, beside others that run on the one under test. */
static bool is_pinned_aside(const ht_scenario_plan *planned, size_t table) {
    return planned->pin_of_table[table] &&
           memchr(planned->pin_of_table, 0, planned->scenario->workload_plan.table_count);
}

/* What a pinned backend demands holds in every case, and says nothing of the one under test. */
static void describe_pins(const ht_scenario_plan *planned, ht_scenario *scenario) {
    const ht_workload_plan *workload_plan = &planned->scenario->workload_plan;
    for (size_t index = 0; index < workload_plan->table_count; index++) {
        if (!is_pinned_aside(planned, index)) {
            continue;
        }
        const ht_spec *spec = ht_scenario_plan_spec(planned, 0, index);
        const char *table = workload_plan->tables[index].name;
        ht_texts_add(&scenario->notes, "The table %s runs on %s in every case%s.", table,
                     spec->label,
                     ht_needs_lock(workload_plan, spec->flags) ? ", behind a lock" : "");
        if (workload_plan->holds_pointers && !(spec->flags & HT_STABLE_ADDRESSES)) {
            ht_texts_add(&scenario->caveats,
                         "The table %s needs handles in place of pointers, because %s may "
                         "move its objects.",
                         table, spec->label);
        }
    }
}

ht_scenario ht_describe_planned(const ht_scenario_plan *planned) {
    const ht_scenario_source *source = planned->scenario;
    const ht_workload_plan *workload_plan = &source->workload_plan;
    const char *title = ht_setting_text(&source->settings, HT_TOP, "title");
    const ht_setting *code = ht_setting_find(&source->settings, HT_TOP, "exit_code");
    ht_scenario scenario = ht_scenario_make(planned->key);
    ht_set_text(&scenario.name, source->name);
    ht_set_text(&scenario.title, *title ? title : source->name);
    ht_set_text(&scenario.workload, source->workload->name);
    scenario.ticks = source->ticks;
    scenario.warmup = source->warmup;
    scenario.seed = (uint64_t)ht_setting_number(&source->settings, HT_TOP, "seed");
    scenario.settings = ht_scenario_source_describe(source);
    scenario.params = ht_pairs_copy(&planned->params);
    scenario.has_frames = !workload_plan->has_no_frames;
    scenario.success_code = code ? (double)code->number : NAN;
    scenario.shutdown_tick = workload_plan->shutdown_tick;
    describe_budget(source, &scenario.budget);
    for (size_t index = 0; index < workload_plan->mark_count; index++) {
        ht_add_mark(&scenario, workload_plan->marks[index].tick,
                    workload_plan->marks[index].label.text);
    }
    if (ht_is_replay(workload_plan)) {
        ht_describe_replay(workload_plan, &scenario);
        ht_describe_routes(planned, &scenario);
    } else if (workload_plan->thread_count > 1) {
        ht_texts_add(&scenario.notes,
                     "%zu threads share the births and deaths, and the slowest one's time counts. "
                     "Visits and lookups run on one.",
                     workload_plan->thread_count);
    }
    describe_pins(planned, &scenario);
    return scenario;
}

/* What pointers and threads ask of a case's backends. Threads may reach a thread-safe one in any
 * order, so its accounting need not repeat. */
static void describe_demands(const ht_scenario_plan *planned, size_t backend, ht_case *measured) {
    const ht_workload_plan *workload_plan = &planned->scenario->workload_plan;
    const bool has_threads = workload_plan->thread_count > 1;
    bool may_move = false;
    uint64_t any_flags = 0;
    for (size_t index = 0; index < workload_plan->table_count; index++) {
        const uint64_t flags = ht_scenario_plan_spec(planned, backend, index)->flags;
        if (!is_pinned_aside(planned, index)) {
            may_move |= !(flags & HT_STABLE_ADDRESSES);
            measured->is_behind_lock |= ht_needs_lock(workload_plan, flags);
        }
        any_flags |= flags;
    }
    measured->needs_handles = workload_plan->holds_pointers && may_move;
    measured->is_bare_allocator =
        workload_plan->holds_pointers && !may_move && !(any_flags & HT_EXACT);
    measured->is_exact &= !(has_threads && (any_flags & HT_THREAD_SAFE));
}

static void describe_tables(const ht_scenario_plan *planned, size_t backend, ht_case *measured) {
    const ht_workload_plan *workload_plan = &planned->scenario->workload_plan;
    measured->is_exact = workload_plan->table_count > 0;
    for (size_t index = 0; index < workload_plan->table_count; index++) {
        const ht_table_plan *table = &workload_plan->tables[index];
        const ht_spec *spec = ht_scenario_plan_spec(planned, backend, index);
        const bool has_one_size = table->min_size == table->max_size;
        const bool states_size = (table->capacity || table->capacity_bytes) && has_one_size;
        const bool has_classes = (spec->flags & HT_SAME_SIZE) && !has_one_size;
        measured->is_exact &= (spec->flags & HT_EXACT) != 0;
        measured->is_sized_from_dry_run |= (spec->flags & HT_NEVER_GROWS) && !states_size;
        measured->has_size_classes |= has_classes;
        measured->is_beyond_size_classes |= has_classes && table->max_size > HT_LARGEST_CLASS_BYTES;
        measured->has_kept_rows |= table->wants_columns && !spec->has_columns;
    }
}

static void describe_case(const ht_scenario_plan *planned, size_t backend, ht_case *measured) {
    const ht_spec *spec = planned->backends[backend];
    char *folder = ht_file_name_for(planned->key);
    char *file = ht_file_name_for(spec->label);
    ht_append(&measured->id, "%s/%s", planned->key, spec->label);
    ht_append(&measured->series, "%s/%s.csv", folder, file);
    ht_set_text(&measured->backend, spec->typed);
    ht_set_text(&measured->label, spec->label);
    ht_set_text(&measured->summary, spec->summary);
    for (size_t index = 0; index < ht_option_count(spec->options); index++) {
        const char *text = spec->choice.texts[index];
        ht_pairs_add(&measured->options, spec->options[index].name, *text ? text : NULL, NAN);
    }
    measured->was_asked_for = planned->has_named_backends;
    describe_tables(planned, backend, measured);
    describe_demands(planned, backend, measured);
    ht_describe_routed_case(planned, backend, measured);
    free(folder);
    free(file);
}

void ht_describe_cases(const ht_scenario_plan *planned, ht_scenario *scenario) {
    for (size_t backend = 0; backend < planned->backend_count; backend++) {
        describe_case(planned, backend, ht_scenario_add_case(scenario));
    }
}

void ht_describe_malloc(const char *path, ht_case *measured) {
    const char *slash = strrchr(path, '/');
    char *build_id = ht_build_id_of_file(path);
    ht_set_text(&measured->malloc_library, slash ? slash + 1 : NULL);
    ht_set_text(&measured->malloc_path, slash ? path : NULL);
    ht_set_text(&measured->malloc_version, ht_probed_malloc_version(path));
    ht_set_text(&measured->malloc_build_id, build_id);
    if (slash && strstr(slash, "jemalloc")) {
        ht_set_text(&measured->malloc_system_conf, ht_read_system_conf().text);
    }
    free(build_id);
}

ht_run ht_describe_run(const char *folder, char *const *command, const ht_texts *warnings) {
    char started[32];
    struct tm utc;
    const time_t now = time(NULL);
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    ht_run run = ht_run_make(folder);
    char *commit = ht_project_commit();
    ht_set_text(&run.started, started);
    ht_set_text(&run.commit, commit);
    free(commit);
    ht_describe_machine(&run.machine);
    ht_describe_build(&run.build);
    for (; *command; command++) {
        ht_texts_add(&run.command, "%s", *command);
    }
    ht_texts_add_all(&run.warnings, warnings);
    return run;
}

void ht_note_crowded_cores(const ht_scenario_plan *planned, ht_scenario *scenario) {
    const size_t thread_count = planned->scenario->workload_plan.thread_count;
    if (thread_count > ht_usable_cores()) {
        ht_texts_add(&scenario->caveats,
                     "There are more threads (%zu) than cores (%zu), so the figures for memory "
                     "hold, and those for time do not show real contention.",
                     thread_count, ht_usable_cores());
    }
}
