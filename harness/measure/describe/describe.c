#include "harness/measure/describe/describe.h"
#include "base/quantity.h"

#include "allocators/backends/size_class.h"
#include "base/os/commit.h"
#include "base/os/machine.h"
#include "harness/measure/describe/replay_notes.h"
#include "harness/measure/describe/route_notes.h"
#include "harness/plan/probe.h"
#include "harness/run/store/methods.h"
#include "traces/sites/debug_files.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static json_t *describe_budget(const ht_scenario_source *scenario) {
    const ht_settings *settings = &scenario->settings;
    const size_t section = ht_section_find(settings, "budget", "");
    json_t *budget = json_object();
    if (scenario->workload_plan.total_bytes) {
        ht_json_set_number(budget, "peak_rss_bytes", (double)scenario->workload_plan.total_bytes);
    }
    for (const ht_metric *metric = ht_metrics; section != HT_TOP && metric->name; metric++) {
        const ht_setting *limit = ht_setting_find(settings, section, metric->name);
        if (limit) {
            ht_json_set_number(budget, metric->name,
                               (double)limit->number /
                                   (metric->unit == HT_OPTION_SHARE ? HT_SHARE_WHOLE : 1));
        }
    }
    return budget;
}

/* Whether the table runs on its own backend, beside others that run on the one under test. */
static bool is_pinned_aside(const ht_scenario_plan *planned, size_t table) {
    return planned->pin_of_table[table] &&
           memchr(planned->pin_of_table, 0, planned->scenario->workload_plan.table_count);
}

/* What a pinned backend demands holds in every case, and says nothing of the one under test. */
static void describe_pins(const ht_scenario_plan *planned, json_t *json) {
    const ht_workload_plan *workload_plan = &planned->scenario->workload_plan;
    for (size_t index = 0; index < workload_plan->table_count; index++) {
        if (!is_pinned_aside(planned, index)) {
            continue;
        }
        const ht_spec *spec = ht_scenario_plan_spec(planned, 0, index);
        const char *table = workload_plan->tables[index].name;
        json_array_append_new(
            ht_json_array_at(json, "notes"),
            json_sprintf("The table %s runs on %s in every case%s.", table, spec->label,
                         ht_needs_lock(workload_plan, spec->flags) ? ", behind a lock" : ""));
        if (workload_plan->holds_pointers && !(spec->flags & HT_STABLE_ADDRESSES)) {
            json_array_append_new(
                ht_json_array_at(json, "caveats"),
                json_sprintf("The table %s needs handles in place of pointers, because %s may "
                             "move its objects.",
                             table, spec->label));
        }
    }
}

json_t *ht_describe_planned(const ht_scenario_plan *planned) {
    const ht_scenario_source *scenario = planned->scenario;
    const char *title = ht_setting_text(&scenario->settings, HT_TOP, "title");
    json_t *marks = json_array();
    for (size_t index = 0; index < scenario->workload_plan.mark_count; index++) {
        const ht_tick_label *mark = &scenario->workload_plan.marks[index];
        json_array_append_new(marks, json_pack("{s:I, s:s}", "tick", (json_int_t)mark->tick,
                                               "label", mark->label.text));
    }
    json_t *json =
        json_pack("{s:s, s:s, s:s, s:I, s:I, s:I, s:o, s:O, s:o, s:o}", "name", scenario->name,
                  "title", *title ? title : scenario->name, "workload", scenario->workload->name,
                  "ticks", (json_int_t)scenario->ticks, "warmup", (json_int_t)scenario->warmup,
                  "seed", (json_int_t)ht_setting_number(&scenario->settings, HT_TOP, "seed"),
                  "settings", ht_scenario_source_describe(scenario), "params", planned->params,
                  "marks", marks, "budget", describe_budget(scenario));
    json_object_set_new(json, "frames", json_boolean(!scenario->workload_plan.has_no_frames));
    const ht_setting *code = ht_setting_find(&scenario->settings, HT_TOP, "exit_code");
    if (code) {
        ht_json_set_number(json, "success_code", (double)code->number);
    }
    if (scenario->workload_plan.shutdown_tick) {
        ht_json_set_number(json, "shutdown_tick", (double)scenario->workload_plan.shutdown_tick);
    }
    if (ht_is_replay(&scenario->workload_plan)) {
        ht_describe_replay(&scenario->workload_plan, json);
        ht_describe_routes(planned, json);
    } else if (scenario->workload_plan.thread_count > 1) {
        json_array_append_new(
            ht_json_array_at(json, "notes"),
            json_sprintf("%zu threads share the births and deaths, and the slowest one's time "
                         "counts. Visits and lookups run on one.",
                         scenario->workload_plan.thread_count));
    }
    describe_pins(planned, json);
    return json;
}

static json_t *describe_options(const ht_spec *spec) {
    json_t *options = json_object();
    for (size_t index = 0; index < ht_option_count(spec->options); index++) {
        const char *text = spec->choice.texts[index];
        ht_json_set_text(options, spec->options[index].name, *text ? text : NULL);
    }
    return options;
}

/* What pointers and threads ask of a case's backends. Threads may reach a thread-safe one in any
 * order, so its accounting need not repeat. */
static void describe_demands(const ht_scenario_plan *planned, size_t backend, json_t *entry) {
    const ht_workload_plan *workload_plan = &planned->scenario->workload_plan;
    const bool has_threads = workload_plan->thread_count > 1;
    bool may_move = false;
    bool is_locked = false;
    uint64_t any_flags = 0;
    for (size_t index = 0; index < workload_plan->table_count; index++) {
        const uint64_t flags = ht_scenario_plan_spec(planned, backend, index)->flags;
        if (!is_pinned_aside(planned, index)) {
            may_move |= !(flags & HT_STABLE_ADDRESSES);
            is_locked |= ht_needs_lock(workload_plan, flags);
        }
        any_flags |= flags;
    }
    if (workload_plan->holds_pointers || has_threads || ht_is_replay(workload_plan)) {
        json_object_set_new(entry, "needs_handles",
                            json_boolean(workload_plan->holds_pointers && may_move));
        json_object_set_new(
            entry, "bare_allocator",
            json_boolean(workload_plan->holds_pointers && !may_move && !(any_flags & HT_EXACT)));
        json_object_set_new(entry, "behind_lock", json_boolean(is_locked));
    }
    if (has_threads && (any_flags & HT_THREAD_SAFE)) {
        json_object_set_new(entry, "exact", json_false());
    }
}

static void describe_layout(const ht_scenario_plan *planned, size_t backend, json_t *entry) {
    const ht_workload_plan *workload_plan = &planned->scenario->workload_plan;
    bool wants_columns = false;
    bool keeps_rows = false;
    for (size_t index = 0; index < workload_plan->table_count; index++) {
        if (workload_plan->tables[index].wants_columns) {
            wants_columns = true;
            keeps_rows |= !ht_scenario_plan_spec(planned, backend, index)->has_columns;
        }
    }
    if (wants_columns) {
        json_object_set_new(entry, "kept_rows", json_boolean(keeps_rows));
    }
}

json_t *ht_describe_case(const ht_scenario_plan *planned, size_t backend) {
    const ht_spec *spec = planned->backends[backend];
    const ht_workload_plan *workload_plan = &planned->scenario->workload_plan;
    bool is_exact = workload_plan->table_count > 0;
    bool is_sized = false;
    size_t largest_routed = 0;
    for (size_t index = 0; index < workload_plan->table_count; index++) {
        const ht_table_plan *table = &workload_plan->tables[index];
        const uint64_t flags = ht_scenario_plan_spec(planned, backend, index)->flags;
        const bool states_size =
            (table->capacity || table->capacity_bytes) && table->min_size == table->max_size;
        is_exact = is_exact && (flags & HT_EXACT);
        is_sized = is_sized || ((flags & HT_NEVER_GROWS) && !states_size);
        if ((flags & HT_SAME_SIZE) && table->min_size != table->max_size &&
            table->max_size > largest_routed) {
            largest_routed = table->max_size;
        }
    }
    char *folder = ht_file_name_for(planned->key);
    char *file = ht_file_name_for(spec->label);
    json_t *json = json_pack(
        "{s:s++, s:s, s:s, s:o, s:s, s:o, s:O, s:s, s:n, s:b, s:b, s:s+++}", "id", planned->key,
        "/", spec->label, "scenario", planned->scenario->name, "scenario_key", planned->key,
        "backend", ht_json_from_text(spec->typed), "label", spec->label, "options",
        describe_options(spec), "params", planned->params, "status", "ok", "checksum", "exact",
        is_exact, "sized_from_dry_run", is_sized, "series", folder, "/", file, ".csv");
    ht_json_set_text(json, "summary", spec->summary);
    json_object_set_new(json, "asked_for", json_boolean(planned->has_named_backends));
    json_object_set_new(json, "size_classes", json_boolean(largest_routed));
    json_object_set_new(json, "beyond_size_classes",
                        json_boolean(largest_routed > HT_LARGEST_CLASS_BYTES));
    describe_demands(planned, backend, json);
    describe_layout(planned, backend, json);
    ht_describe_routed_case(planned, backend, json);
    if (planned->scenario->program.path) {
        json_object_set_new(json, "is_program", json_true());
    }
    free(folder);
    free(file);
    return json;
}

void ht_describe_malloc(const char *path, json_t *entry) {
    const char *slash = strrchr(path, '/');
    char *build_id = ht_build_id_of_file(path);
    const ht_system_conf conf = ht_read_system_conf();
    ht_json_set_text(entry, "malloc_library", slash ? slash + 1 : NULL);
    ht_json_set_text(entry, "malloc_path", slash ? path : NULL);
    ht_json_set_text(entry, "malloc_version", ht_probed_malloc_version(path));
    ht_json_set_text(entry, "malloc_build_id", *build_id ? build_id : NULL);
    if (*conf.text && slash && strstr(slash, "jemalloc")) {
        ht_json_set_text(entry, "malloc_system_conf", conf.text);
    }
    free(build_id);
}

json_t *ht_describe_run(char *const *command, const ht_texts *warnings) {
    char started[32];
    struct tm utc;
    const time_t now = time(NULL);
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    json_t *run =
        json_pack("{s:i, s:b, s:[], s:s, s:n, s:o, s:o, s:o, s:[], s:{}, s:[]}", "format",
                  HT_RUN_FORMAT, "complete", false, "command", "started", started, "commit",
                  "machine", ht_describe_machine(), "build", ht_describe_build(), "methods",
                  ht_describe_methods(), "warnings", "scenarios", "cases");
    char *commit = ht_project_commit();
    ht_json_set_text(run, "commit", commit);
    free(commit);
    for (; *command; command++) {
        json_array_append_new(json_object_get(run, "command"), ht_json_from_text(*command));
    }
    for (size_t index = 0; index < warnings->count; index++) {
        json_array_append_new(json_object_get(run, "warnings"),
                              ht_json_from_text(warnings->items[index]));
    }
    return run;
}

void ht_note_crowded_cores(const ht_scenario_plan *planned, json_t *scenario) {
    const size_t thread_count = planned->scenario->workload_plan.thread_count;
    if (thread_count > ht_usable_cores()) {
        json_array_append_new(
            ht_json_array_at(scenario, "caveats"),
            json_sprintf("There are more threads (%zu) than cores (%zu), so the figures for memory "
                         "hold, and those for time do not show real contention.",
                         thread_count, ht_usable_cores()));
    }
}
