#include "harness/measure/checkpoint.h"

#include "base/formats/json_fields.h"
#include "base/os/files.h"
#include "harness/run/stamps.h"
#include "harness/run/store/folder.h"

#include <inttypes.h>
#include <stdlib.h>

/* No scenario's folder has a dot in its name. */
#define FOLDER "checkpoints.d"

typedef struct {
    char *inputs;
    size_t rounds;
    uint64_t first_rounds_ns;
    uint64_t added_rounds_ns;
    bool has_all_rounds;
    ht_program_seen program;
    size_t case_count;
    ht_case *cases; /* those that have had their memory passes */
} checkpoint;

#define ARE_RAW true
#define OWNER checkpoint
/* clang-format off */
static const ht_json_field fields[] = {
    FIELD(inputs), FIELD(rounds), FIELD(first_rounds_ns), FIELD(added_rounds_ns),
    FIELD(has_all_rounds), STRUCT(program, ht_program_seen_fields, AS_IS),
    LIST(cases, case_count, ht_case_fields, AS_IS), {0}};
/* clang-format on */

static char *path_of(const ht_round_group *group, ht_error *error) {
    char *name = ht_file_name_for(group->scenarios->runner.planned->key);
    char *relative = ht_format(FOLDER "/%s.json", name);
    char *path = ht_run_path(group->run, relative, error);
    free(relative);
    free(name);
    return path;
}

/* All that must be the same for old passes and new ones to compare. */
static char *describe_inputs(const ht_round_group *group) {
    char *inputs = ht_duplicate("");
    for (const ht_group_case *next = group->cases; next < group->cases + group->case_count;
         next++) {
        const ht_scenario_plan *planned = next->runner->planned;
        const ht_spec *spec = planned->backends[next->backend];
        ht_append(&inputs, "%s: %" PRIx64 ", %s, %s, %s, %s\n", next->entry->id,
                  next->runner->model.checksum,
                  ht_file_stamp(next->runner->program.survey.path).text,
                  ht_file_stamp(planned->scenario->program.path).text,
                  ht_file_stamp(spec->choice.source).text, ht_file_stamp(spec->heap_path).text);
    }
    return inputs;
}

bool ht_checkpoint_save(ht_round_group *group, ht_error *error) {
    const uint64_t start_ns = ht_now_ns();
    checkpoint saved = {describe_inputs(group),
                        group->round_count,
                        group->first_rounds_ns,
                        group->added_rounds_ns,
                        group->has_all_rounds,
                        group->scenarios->runner.program.seen,
                        0,
                        ht_allocate(group->case_count, sizeof(ht_case))};
    for (size_t index = 0; index < group->case_count; index++) {
        if (group->cases[index].has_memory_passes) {
            saved.cases[saved.case_count++] = *group->cases[index].entry;
        }
    }
    char *path = path_of(group, error);
    const bool is_saved = path && ht_struct_write(&saved, fields, path, error);
    free(path);
    free(saved.cases);
    free(saved.inputs);
    ht_throttle_note(&group->checkpoints, start_ns);
    return is_saved;
}

bool ht_checkpoint_save_if_due(ht_round_group *group, ht_error *error) {
    const bool is_due =
        group->scenarios->runner.executor->runs_alone || ht_throttle_is_due(&group->checkpoints);
    return !is_due || ht_checkpoint_save(group, error);
}

static ht_group_case *place_of(const ht_round_group *group, const ht_case *saved) {
    for (ht_group_case *next = group->cases; next < group->cases + group->case_count; next++) {
        if (ht_text_equal(next->entry->id, saved->id)) {
            return next;
        }
    }
    return NULL;
}

static bool is_whole(const ht_round_group *group, const checkpoint *saved) {
    ht_texts files = {0};
    bool is_so = !saved->rounds || saved->case_count == group->case_count;
    for (size_t index = 0; index < saved->case_count; index++) {
        is_so = is_so && place_of(group, &saved->cases[index]);
        ht_add_case_files(&files, &saved->cases[index]);
    }
    for (size_t index = 0; is_so && index < files.count; index++) {
        ht_error ignored;
        char *path = ht_run_path(group->run, files.items[index], &ignored);
        is_so = path && ht_is_file(path);
        free(path);
    }
    ht_texts_free(&files);
    return is_so;
}

/* Leaves in `saved` what it replaces. */
static void take_over(ht_round_group *group, checkpoint *saved) {
    for (size_t index = 0; index < saved->case_count; index++) {
        ht_group_case *place = place_of(group, &saved->cases[index]);
        const ht_case fresh = *place->entry;
        *place->entry = saved->cases[index];
        saved->cases[index] = fresh;
        place->has_memory_passes = true;
        ht_case_set_status(place->entry, place->entry->status);
    }
    const ht_program_seen unseen = group->scenarios->runner.program.seen;
    group->scenarios->runner.program.seen = saved->program;
    saved->program = unseen;
    group->round_count = saved->rounds;
    group->first_rounds_ns = saved->first_rounds_ns;
    group->added_rounds_ns = saved->added_rounds_ns;
    group->has_all_rounds = saved->has_all_rounds;
}

void ht_checkpoint_restore(ht_round_group *group) {
    ht_error error;
    checkpoint saved = {0};
    char *path = path_of(group, &error);
    char *inputs = describe_inputs(group);
    if (path && ht_struct_read(&saved, fields, path, &error) &&
        ht_text_equal(saved.inputs, inputs) && is_whole(group, &saved)) {
        take_over(group, &saved);
        ht_progress_stage(group->progress, "%s: carrying on after %zu timing round%s", group->name,
                          group->round_count, group->round_count == 1 ? "" : "s");
    } else if (path && ht_is_file(path)) {
        ht_progress_stage(group->progress,
                          "%s: starting again, since its program, a backend or its saved passes "
                          "have changed",
                          group->name);
    }
    ht_struct_free(&saved, fields);
    free(inputs);
    free(path);
}

void ht_checkpoints_remove(const ht_run *run) {
    char *path = ht_format("%s/" FOLDER, run->folder);
    ht_folder_remove(path);
    free(path);
}
