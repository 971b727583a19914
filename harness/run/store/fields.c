#include "harness/run/store/fields.h"

#include "base/formats/json_fields.h"
#include "harness/run/store/codecs.h"
#include "traces/summary_output.h"

#include <stdlib.h>

#define ARE_RAW true

/* clang-format off */
#define OWNER ht_machine
static const ht_json_field machine_fields[] = {
    OR_NULL(cpu), OR_NULL(cores), OR_NULL(memory_bytes), OR_NULL(architecture), OR_NULL(system),
    OR_NULL(kernel), OR_NULL(libc), OR_NULL(page_bytes), OR_NULL(transparent_huge_pages),
    OR_NULL(governor), OR_NULL(clock_resolution_ns), {0}};
#undef OWNER

#define OWNER ht_build_facts
static const ht_json_field build_fields[] = {
    FIELD(version), OR_NULL(commit), OR_NULL(compiler), FIELD(flags), FIELD(optimised), {0}};
#undef OWNER

#define OWNER ht_program_facts
static const ht_json_field program_fields[] = {
    FIELD(path), OR_NULL(process), OR_NULL(frames_from), OR_NULL(frames), OR_NULL(exit_code),
    FIELD(exit_code_confirmed), CODED(ending, ht_ending_codec, OR_NULL),
    IF_SET(larger_process_bytes), IF_SET(files), FIELD(stopped_by_clock), {0}};
#undef OWNER

#define OWNER ht_trace_facts
static const ht_json_field trace_fields[] = {
    FIELD(format), OR_NULL(peak_live_bytes), OR_NULL(unseen_bytes), OR_NULL(lost_processes),
    OR_NULL(larger_process_bytes), CODED(ending, ht_ending_codec, OR_NULL), FIELD(oddities),
    REST(other_fields), {0}};
#undef OWNER

#define OWNER ht_trial_facts
static const ht_json_field trial_fields[] = {
    IF_SET(habit), SIGNED("saving_ns", saving_ns.value, IF_SET), SIGNED("saving_ns_low", saving_ns.low, IF_SET),
    SIGNED("saving_ns_high", saving_ns.high, IF_SET), SIGNED("placebo_ns", placebo_ns, IF_SET), IF_SET(frame_ns),
    IF_SET(bare_frame_ns), IF_SET(cost_bytes), IF_SET(rounds), {0}};
#undef OWNER

#define OWNER ht_recording_facts
static const ht_json_field recording_fields[] = {
    IF_SET(is_kept), FIELD(has_frames), FIELD(notes), OR_NULL(exit_code),
    CODED(ending, ht_ending_codec, OR_NULL), IF_SET(process), IF_SET(process_number), IF_SET(files),
    IF_SET(elapsed_ns), IF_SET(allocations), OR_NULL(input), FIELD(missed_tick_function),
    IF_SET(was_checked), FIELD(repeats), IF_SET(second_run_ns), IF_SET(was_put_on_trial),
    LIST(trials, trial_count, trial_fields, IF_SET), STRUCT(plan, trial_fields, IF_SET), {0}};
#undef OWNER

#define OWNER ht_growth_facts
static const ht_json_field growth_fields[] = {
    OR_NULL(bytes_per_tick), OR_NULL(first_tick), OR_NULL(site), IF_SET(more_ticks), {0}};
#undef OWNER

#define OWNER ht_route_site
const ht_json_field ht_route_site_fields[] = {
    OR_NULL(function), OR_NULL(file), OR_NULL(line), FIELD(objects), OR_NULL(outliving), {0}};
#undef OWNER

#define OWNER ht_route_facts
static const ht_json_field route_fields[] = {
    FIELD(name), OR_NULL(backend), FIELD(resets), FIELD(reserves), FIELD(shared), FIELD(objects),
    FIELD(bytes), FIELD(saved_calls), OR_NULL(min_size), OR_NULL(max_size), FIELD(peak_objects),
    OR_NULL(peak_frame_bytes), OR_NULL(outliving),
    LIST(sites, site_count, ht_route_site_fields, AS_IS), {0}};
#undef OWNER

#define OWNER ht_pass
static const ht_json_field pass_fields[] = {
    FIELD(series), IF_SET(rows), OR_NULL(pass_ns), CODED(metrics, ht_time_metrics_codec, AS_IS),
    OR_NULL(calmest_gauge_ns), CODED(judged, ht_judged_codec, IF_SET), {0}};
#undef OWNER

#define OWNER ht_memory_pass
static const ht_json_field memory_pass_fields[] = {
    CODED(metrics, ht_memory_metrics_codec, AS_IS), {0}};
#undef OWNER

#define OWNER ht_hyperfine_times
static const ht_json_field hyperfine_fields[] = {
    FIELD(runs), OR_NULL(median_ns), OR_NULL(min_ns), OR_NULL(max_ns), OR_NULL(pass_ns), {0}};
#undef OWNER

#define OWNER ht_heap_map_file
static const ht_json_field heap_map_fields[] = {
    NEEDED(file), FIELD(frames), FIELD(cells), FIELD(cell_bytes), {0}};
#undef OWNER

#define OWNER ht_hot_function
static const ht_json_field hot_fields[] = {FIELD(function), OR_NULL(instructions), {0}};
#undef OWNER

#define OWNER ht_case
const ht_json_field ht_case_fields[] = {
    NEEDED(id), FIELD(backend), NEEDED(label), OR_NULL(summary), FIELD(options), NEEDED(status),
    {AT("tick", tick, IF_SET), .kind = HT_JSON_COUNT, .is_optional = true}, IF_SET(reason),
    OR_NULL(checksum), KEYED("exact", is_exact, AS_IS),
    KEYED("sized_from_dry_run", is_sized_from_dry_run, AS_IS),
    KEYED("asked_for", was_asked_for, AS_IS), KEYED("size_classes", has_size_classes, AS_IS),
    KEYED("beyond_size_classes", is_beyond_size_classes, AS_IS), FIELD(needs_handles),
    KEYED("bare_allocator", is_bare_allocator, AS_IS), KEYED("behind_lock", is_behind_lock, AS_IS),
    KEYED("kept_rows", has_kept_rows, AS_IS), FIELD(routes), IF_SET(base), OR_NULL(malloc_library),
    OR_NULL(malloc_path), OR_NULL(malloc_version), OR_NULL(malloc_build_id),
    IF_SET(malloc_system_conf), OR_NULL(rss_source), NEEDED(series), KEYED("rows", length, NEEDED),
    CODED(metrics, ht_case_metrics_codec, NEEDED), STRUCT(heap_map, heap_map_fields, IF_SET),
    LIST(passes, pass_count, pass_fields, AS_IS), KEYED("summed_passes", summed_count, IF_SET),
    OR_NULL(pass_ns), FIELD(worst_frame_moves),
    LIST(memory_passes, memory_pass_count, memory_pass_fields, IF_SET),
    STRUCT(hyperfine, hyperfine_fields, IF_SET), LIST(hottest, hottest_count, hot_fields, IF_SET),
    REST(other_fields), {0}};
#undef OWNER

#define OWNER ht_tick_mark
const ht_json_field ht_mark_fields[] = {FIELD(tick), FIELD(label), {0}};
#undef OWNER

#define OWNER ht_scenario
const ht_json_field ht_scenario_fields[] = {
    NEEDED(name), NEEDED(title), FIELD(workload), NEEDED(ticks), NEEDED(warmup), FIELD(seed),
    FIELD(settings), FIELD(params), CODED(budget, ht_limits_codec, AS_IS), IF_SET(success_code),
    KEYED("frames", has_frames, AS_IS), IF_SET(shutdown_tick), IF_SET(last_timed_tick),
    LIST(marks, mark_count, ht_mark_fields, AS_IS), FIELD(notes), FIELD(caveats), IF_SET(no_verdict),
    FIELD(lacks_allocations), IF_SET(not_judged), STRUCT(growth, growth_fields, IF_SET),
    STRUCT(undecided_growth, growth_fields, IF_SET), OR_NULL(checksum), IF_SET(round_group),
    IF_SET(extra_time_ns), STRUCT(machine, machine_fields, IF_SET),
    STRUCT(program, program_fields, IF_SET), STRUCT(trace, trace_fields, IF_SET),
    LIST(routes, route_count, route_fields, IF_SET), IF_SET(profile), IF_SET(program_scenario),
    FIELD(habit_of_route), KEYED("quick", is_quick, AS_IS),
    STRUCT(recording, recording_fields, IF_SET), REST(other_fields), {0}};
#undef OWNER

#define OWNER ht_plan_facts
static const ht_json_field plan_fields[] = {
    FIELD(id), FIELD(scenarios), IF_SET(shard), IF_SET(shards), {0}};
#undef OWNER

#define OWNER ht_swept_key
static const ht_json_field swept_fields[] = {
    FIELD(key), FIELD(unit), CODED(values, ht_values_codec, AS_IS),
    {AT("labels", values, AS_IS), .kind = HT_JSON_CODED, .codec = &ht_labels_codec}, {0}};
#undef OWNER

#define OWNER ht_micro_result
static const ht_json_field micro_fields[] = {
    FIELD(backend), FIELD(operation), FIELD(live), OR_NULL(ns), IF_SET(status), IF_SET(reason), {0}};
#undef OWNER

#define OWNER ht_run
const ht_json_field ht_run_fields[] = {
    KEYED("complete", is_complete, AS_IS), FIELD(command), OR_NULL(started),
    OR_NULL(commit), STRUCT(machine, machine_fields, AS_IS), STRUCT(build, build_fields, AS_IS),
    FIELD(method), FIELD(warnings), IF_SET(lacks_callgrind), STRUCT(plan, plan_fields, AS_IS),
    LIST(sweep, swept_count, swept_fields, IF_SET), STRUCT(recording, recording_fields, IF_SET),
    LIST(micro, micro_count, micro_fields, IF_SET), REST(other_fields), {0}};
#undef OWNER
/* clang-format on */

ht_run ht_run_make(const char *folder) {
    ht_run run = {.folder = ht_duplicate(folder)};
    ht_struct_blank(&run, ht_run_fields);
    run.method = HT_METHOD;
    return run;
}

static ht_scenario start_scenario(const char *key) {
    return (ht_scenario){.key = ht_duplicate(key),
                         .fits = ht_allocate(HT_MOST_FITS, sizeof(ht_round_fit))};
}

ht_scenario ht_scenario_make(const char *key) {
    ht_scenario scenario = start_scenario(key);
    ht_struct_blank(&scenario, ht_scenario_fields);
    scenario.has_frames = true;
    return scenario;
}

ht_case *ht_scenario_add_case(ht_scenario *scenario) {
    scenario->cases = ht_reallocate(scenario->cases, scenario->case_count + 1, sizeof(ht_case));
    ht_case *measured = &scenario->cases[scenario->case_count++];
    *measured = (ht_case){0};
    ht_struct_blank(measured, ht_case_fields);
    ht_case_set_status(measured, "ok");
    return measured;
}

ht_pass *ht_case_add_pass(ht_case *measured) {
    measured->passes = ht_reallocate(measured->passes, measured->pass_count + 1, sizeof(ht_pass));
    ht_pass *pass = &measured->passes[measured->pass_count++];
    *pass = (ht_pass){0};
    ht_struct_blank(pass, pass_fields);
    return pass;
}

ht_run ht_run_copy(const ht_run *run, const char *folder) {
    ht_run copy = {.folder = ht_duplicate(folder)};
    ht_struct_copy(&copy, run, ht_run_fields);
    return copy;
}

ht_scenario ht_scenario_copy(const ht_scenario *scenario) {
    ht_scenario copy = start_scenario(scenario->key);
    ht_struct_copy(&copy, scenario, ht_scenario_fields);
    copy.cases = ht_allocate(scenario->case_count, sizeof *copy.cases);
    for (; copy.case_count < scenario->case_count; copy.case_count++) {
        copy.cases[copy.case_count] = ht_case_copy(&scenario->cases[copy.case_count]);
    }
    return copy;
}

ht_case ht_case_copy(const ht_case *measured) {
    ht_case copy = {.is_ok = measured->is_ok};
    ht_struct_copy(&copy, measured, ht_case_fields);
    return copy;
}

void ht_set_machine(ht_machine *target, const ht_machine *machine) {
    ht_struct_free(target, machine_fields);
    *target = (ht_machine){0};
    ht_struct_copy(target, machine, machine_fields);
}

void ht_set_recording(ht_recording_facts *target, const ht_recording_facts *recording) {
    ht_struct_free(target, recording_fields);
    *target = (ht_recording_facts){0};
    if (recording) {
        ht_struct_copy(target, recording, recording_fields);
    } else {
        ht_struct_blank(target, recording_fields);
    }
}

void ht_set_trace(ht_trace_facts *target, const ht_trace_summary *summary) {
    json_t *json = ht_trace_describe(summary);
    ht_error impossible;
    ht_struct_free(target, trace_fields);
    *target = (ht_trace_facts){0};
    ht_json_to_struct(target, trace_fields, json, &impossible);
    json_decref(json);
}

void ht_case_drop_passes(ht_case *measured) {
    while (measured->pass_count) {
        ht_struct_free(&measured->passes[--measured->pass_count], pass_fields);
    }
}

void ht_case_free(ht_case *measured) {
    ht_struct_free(measured, ht_case_fields);
    *measured = (ht_case){0};
}

void ht_scenario_free(ht_scenario *scenario) {
    for (size_t index = 0; index < scenario->case_count; index++) {
        ht_case_free(&scenario->cases[index]);
    }
    ht_struct_free(scenario, ht_scenario_fields);
    ht_scenario_view_free(scenario);
    free(scenario->key);
    *scenario = (ht_scenario){0};
}

void ht_run_close(ht_run *run) {
    for (size_t index = 0; index < run->scenario_count; index++) {
        ht_scenario_free(&run->scenarios[index]);
    }
    ht_struct_free(run, ht_run_fields);
    free(run->scenarios);
    free(run->folder);
    *run = (ht_run){0};
}

static ht_pairs pairs_of(const void *record, const ht_json_field *fields) {
    json_t *json = ht_json_from_struct(record, fields);
    ht_pairs pairs = {0};
    ht_error impossible;
    for (const ht_json_field *field = fields; field->key; field++) {
        ht_json_add_pair(&pairs, field->key, json_object_get(json, field->key), &impossible);
    }
    json_decref(json);
    return pairs;
}

ht_pairs ht_machine_pairs(const ht_machine *machine) {
    return pairs_of(machine, machine_fields);
}

ht_pairs ht_build_pairs(const ht_build_facts *build) {
    return pairs_of(build, build_fields);
}

char *ht_scenario_identity(const ht_scenario *scenario) {
    json_t *json = ht_json_from_struct(scenario, ht_scenario_fields);
    char *text = json_dumps(json, JSON_SORT_KEYS | JSON_COMPACT);
    json_decref(json);
    return text ? text : ht_duplicate("");
}
