#include "harness/measure/start_run.h"

#include "base/os/files.h"
#include "base/os/machine.h"
#include "harness/measure/describe/describe.h"
#include "harness/run/store/claim.h"
#include "harness/run/store/stamps.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t fold_text(uint64_t hash, const char *text) {
    do {
        hash = ht_fold(hash, (unsigned char)*text);
    } while (*text++);
    return hash;
}

/* Paths are left out, since they differ between the machines of one sweep. */
static uint64_t fold_planned(uint64_t hash, const ht_scenario_plan *planned) {
    json_t *described = ht_describe_planned(planned);
    char *text = json_dumps(described, JSON_SORT_KEYS | JSON_COMPACT);
    hash = fold_text(fold_text(hash, planned->key), text ? text : "");
    free(text);
    json_decref(described);
    for (size_t backend = 0; backend < planned->backend_count; backend++) {
        const ht_spec *spec = planned->backends[backend];
        hash = fold_text(fold_text(hash, spec->name), spec->label);
        for (size_t index = 0; index < ht_option_count(spec->options); index++) {
            hash = fold_text(
                hash, spec->options[index].type == HT_OPTION_PATH ? "" : spec->choice.texts[index]);
        }
    }
    return hash;
}

static json_t *describe_plan(const ht_start *start, const ht_plan *plan,
                             const ht_procedure *procedure) {
    const uint64_t figures[] = {procedure->repeats,           procedure->limits.most_bytes,
                                procedure->limits.timeout_ns, procedure->with_hyperfine,
                                procedure->with_micro,        procedure->with_callgrind};
    uint64_t hash = fold_text(0, ht_this_build.version);
    for (size_t index = 0; index < HT_LENGTH(figures); index++) {
        hash = ht_fold(hash, figures[index]);
    }
    hash = procedure->extra_time_ns ? ht_fold(hash, procedure->extra_time_ns) : hash;
    hash = start->subject ? fold_text(hash, start->subject) : hash;
    json_t *keys = json_array();
    for (size_t index = 0; index < plan->scenario_count; index++) {
        hash = fold_planned(hash, &plan->scenarios[index]);
        json_array_append_new(keys, json_string(plan->scenarios[index].key));
    }
    json_t *described =
        json_pack("{s:s, s:o}", "id", ht_str96_format("%016" PRIx64, hash).text, "scenarios", keys);
    if (start->shard_count > 1) {
        ht_json_set_number(described, "shard", (double)start->shard);
        ht_json_set_number(described, "shards", (double)start->shard_count);
    }
    return described;
}

/* The id covers the scenarios, which a profile lists only once it knows them. */
static bool is_same_plan(const json_t *saved, const json_t *fresh) {
    static const char *const keys[] = {"id", "shard", "shards"};
    bool is_same = true;
    for (size_t index = 0; index < HT_LENGTH(keys); index++) {
        const json_t *value = json_object_get(fresh, keys[index]);
        const json_t *other = json_object_get(saved, keys[index]);
        is_same = is_same && (value == other || json_equal(value, other));
    }
    return is_same;
}

static const char *find_rebuilt_file(const ht_run *run) {
    const char *path = ht_changed_file(json_object_get(run->json, "recording"));
    for (size_t index = 0; !path && index < run->scenario_count; index++) {
        path = ht_changed_file(json_object_get(run->scenarios[index].json, "program"));
    }
    return path;
}

static bool resume(ht_run *run, const char *folder, const json_t *fresh, ht_error *error) {
    if (!ht_run_open(run, folder, error)) {
        return false;
    }
    /* First, because another build may make a different plan of the same command. */
    if (!json_equal(json_object_get(run->json, "build"), json_object_get(fresh, "build"))) {
        return HT_FAIL(error, "--resume: %s was started by a different build of heaptick", folder);
    }
    if (!is_same_plan(json_object_get(run->json, "plan"), json_object_get(fresh, "plan"))) {
        return HT_FAIL(error,
                       "--resume: %s holds a run of a different plan: give the scenarios, "
                       "backends and flags of \"command\" in its run.json",
                       folder);
    }
    const char *rebuilt = find_rebuilt_file(run);
    return !rebuilt || HT_FAIL(error,
                               "--resume: %s has changed since %s measured it; start a new run in "
                               "another folder",
                               rebuilt, folder);
}

bool ht_start_run(ht_run *run, const ht_start *start, const ht_plan *plan,
                  const ht_procedure *procedure, const ht_texts *warnings, ht_error *error) {
    char *index_path = ht_format("%s/run.json", start->folder ? start->folder : "");
    const bool is_started = start->resumes && ht_is_file(index_path);
    free(index_path);
    char *folder = ht_claim_folder(start->folder, is_started, error);
    if (!folder) {
        return false;
    }
    json_t *fresh = ht_describe_run(start->command, warnings);
    json_object_set_new(fresh, "plan", describe_plan(start, plan, procedure));
    if (procedure->lacks_callgrind) {
        json_object_set_new(fresh, "lacks_callgrind", json_true());
    }
    if (json_array_size(plan->sweep)) {
        json_object_set(fresh, "sweep", plan->sweep);
    }
    const bool is_open = is_started ? resume(run, folder, fresh, error)
                                    : ht_run_adopt(run, folder, json_incref(fresh), error);
    if (is_open) {
        ht_folder_remove_drafts(folder);
    }
    json_decref(fresh);
    free(folder);
    return is_open && ht_run_save(run, error);
}

/* Scenarios are dealt out in turn, so each shard gets small and large points alike. */
bool ht_is_due(const ht_run *run, const ht_start *start, const ht_plan *plan, size_t planned) {
    return planned % start->shard_count + 1 == start->shard &&
           !json_object_get(json_object_get(run->json, "scenarios"), plan->scenarios[planned].key);
}

void ht_run_withdraw(const ht_run *run) {
    char *index_path = ht_format("%s/run.json", run->folder);
    unlink(index_path);
    rmdir(run->folder);
    free(index_path);
}
