#include "harness/measure/checkpoint.h"

#include "base/os/files.h"
#include "harness/run/store/stamps.h"

#include <stdlib.h>

/* No scenario's folder has a dot in its name. */
#define FOLDER "checkpoints.d"

static char *path_of(const ht_round_group *group, ht_error *error) {
    char *name = ht_file_name_for(group->scenarios->runner.planned->key);
    char *relative = ht_format(FOLDER "/%s.json", name);
    char *path = ht_run_path(group->run, relative, error);
    free(relative);
    free(name);
    return path;
}

/* All that must be the same for old passes and new ones to compare. */
static json_t *describe_inputs(const ht_round_group *group) {
    json_t *inputs = json_array();
    for (const ht_group_case *next = group->cases; next < group->cases + group->case_count;
         next++) {
        const ht_scenario_plan *planned = next->runner->planned;
        json_array_append(inputs, json_object_get(next->entry, "id"));
        json_array_append_new(inputs, json_integer((json_int_t)next->runner->model.checksum));
        json_array_append_new(inputs, ht_file_stamp(next->runner->program.survey.path));
        json_array_append_new(inputs, ht_file_stamp(planned->scenario->program.path));
        json_array_append_new(inputs,
                              ht_file_stamp(planned->backends[next->backend]->choice.source));
        json_array_append_new(inputs, ht_file_stamp(planned->backends[next->backend]->heap_path));
    }
    return inputs;
}

bool ht_checkpoint_save(ht_round_group *group, ht_error *error) {
    const uint64_t start_ns = ht_now_ns();
    json_t *saved = json_pack(
        "{s:o, s:I, s:I, s:I, s:b, s:o, s:O}", "inputs", describe_inputs(group), "rounds",
        (json_int_t)group->round_count, "first_rounds_ns", (json_int_t)group->first_rounds_ns,
        "added_rounds_ns", (json_int_t)group->added_rounds_ns, "has_all_rounds",
        group->has_all_rounds, "program", ht_program_save_seen(&group->scenarios->runner.program),
        "cases", group->entries);
    char *path = path_of(group, error);
    const bool is_saved = path && ht_json_write(path, saved, error);
    free(path);
    json_decref(saved);
    ht_throttle_note(&group->checkpoints, start_ns);
    return is_saved;
}

bool ht_checkpoint_save_if_due(ht_round_group *group, ht_error *error) {
    const bool is_due =
        ht_runs_program(&group->scenarios->runner) || ht_throttle_is_due(&group->checkpoints);
    return !is_due || ht_checkpoint_save(group, error);
}

static bool has_file(const ht_run *run, const json_t *owner) {
    ht_error error;
    char *path = ht_run_path(run, ht_json_text(owner, "series"), &error);
    const bool is_there = path && ht_is_file(path);
    free(path);
    return is_there;
}

static bool is_whole(const ht_round_group *group, json_t *entry, const json_t *fresh) {
    ht_case view;
    ht_error error;
    if (!ht_entry_has_memory_passes(entry)) {
        return json_equal(entry, fresh);
    }
    const json_t *passes = json_object_get(entry, "passes");
    bool is_so = ht_case_view(entry, &view, &error) && has_file(group->run, entry) &&
                 ht_text_equal(view.id, ht_json_text(fresh, "id"));
    for (size_t pass = 0; is_so && pass < json_array_size(passes); pass++) {
        is_so = has_file(group->run, json_array_get(passes, pass));
    }
    return is_so;
}

static uint64_t count_in(const json_t *saved, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(saved, key));
}

void ht_checkpoint_restore(ht_round_group *group) {
    ht_error error;
    char *path = path_of(group, &error);
    json_t *saved = path && ht_is_file(path) ? ht_json_read(path, &error) : NULL;
    json_t *inputs = describe_inputs(group);
    const json_t *entries = json_object_get(saved, "cases");
    bool is_usable = json_equal(json_object_get(saved, "inputs"), inputs);
    for (size_t index = 0; is_usable && index < group->case_count; index++) {
        is_usable = is_whole(group, json_array_get(entries, index), group->cases[index].entry);
    }
    if (is_usable && ht_program_restore_seen(&group->scenarios->runner.program,
                                             json_object_get(saved, "program"))) {
        for (size_t index = 0; index < group->case_count; index++) {
            json_object_update(group->cases[index].entry, json_array_get(entries, index));
        }
        group->round_count = count_in(saved, "rounds");
        group->first_rounds_ns = count_in(saved, "first_rounds_ns");
        group->added_rounds_ns = count_in(saved, "added_rounds_ns");
        group->has_all_rounds = json_is_true(json_object_get(saved, "has_all_rounds"));
        ht_progress_stage(group->progress, "%s: carrying on after %zu timing round%s", group->name,
                          group->round_count, group->round_count == 1 ? "" : "s");
    } else if (path && ht_is_file(path)) {
        ht_progress_stage(group->progress,
                          "%s: starting again, since its program, a backend or its saved passes "
                          "have changed",
                          group->name);
    }
    json_decref(inputs);
    json_decref(saved);
    free(path);
}

void ht_checkpoints_remove(const ht_run *run) {
    char *path = ht_format("%s/" FOLDER, run->folder);
    ht_folder_remove(path);
    free(path);
}
