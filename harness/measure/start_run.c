#include "harness/measure/start_run.h"

#include "base/os/files.h"
#include "base/os/machine.h"
#include "harness/measure/describe/describe.h"
#include "harness/run/stamps.h"
#include "harness/run/store/claim.h"
#include "harness/run/store/run_json.h"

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
    ht_scenario described = ht_describe_planned(planned);
    char *text = ht_scenario_identity(&described);
    hash = fold_text(fold_text(hash, planned->key), text);
    free(text);
    ht_scenario_free(&described);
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

static void describe_plan(const ht_start *start, const ht_plan *plan, const ht_procedure *procedure,
                          ht_run *run) {
    const uint64_t figures[] = {procedure->repeats,           procedure->limits.most_bytes,
                                procedure->limits.timeout_ns, procedure->with_hyperfine,
                                procedure->with_micro,        procedure->with_callgrind};
    uint64_t hash = fold_text(0, ht_this_build.version);
    for (size_t index = 0; index < HT_LENGTH(figures); index++) {
        hash = ht_fold(hash, figures[index]);
    }
    hash = procedure->extra_time_ns ? ht_fold(hash, procedure->extra_time_ns) : hash;
    hash = start->subject ? fold_text(hash, start->subject) : hash;
    for (size_t index = 0; index < plan->scenario_count; index++) {
        hash = fold_planned(hash, &plan->scenarios[index]);
        ht_texts_add(&run->plan.scenarios, "%s", plan->scenarios[index].key);
    }
    ht_append(&run->plan.id, "%016" PRIx64, hash);
    run->plan.shard = start->shard_count > 1 ? start->shard : 0;
    run->plan.shards = start->shard_count > 1 ? start->shard_count : 0;
    run->lacks_callgrind = procedure->lacks_callgrind;
    run->sweep = ht_reallocate(run->sweep, plan->swept_count, sizeof *run->sweep);
    for (; run->swept_count < plan->swept_count; run->swept_count++) {
        const ht_swept_key *swept = &plan->sweep[run->swept_count];
        run->sweep[run->swept_count] = (ht_swept_key){
            ht_duplicate(swept->key), ht_duplicate(swept->unit), ht_pairs_copy(&swept->values)};
    }
}

/* The id covers the scenarios, which a profile lists only once it knows them. */
static bool is_same_plan(const ht_plan_facts *saved, const ht_plan_facts *fresh) {
    return ht_text_equal(saved->id, fresh->id) && saved->shard == fresh->shard &&
           saved->shards == fresh->shards;
}

static bool is_same_build(const ht_build_facts *saved, const ht_build_facts *fresh) {
    return ht_text_equal(saved->version, fresh->version) &&
           ht_text_equal(saved->commit, fresh->commit) &&
           ht_text_equal(saved->compiler, fresh->compiler) &&
           ht_text_equal(saved->flags, fresh->flags);
}

static const char *find_rebuilt_file(const ht_run *run) {
    const char *path = ht_changed_file(&run->recording.files);
    for (size_t index = 0; !path && index < run->scenario_count; index++) {
        path = ht_changed_file(&run->scenarios[index].program.files);
    }
    return path;
}

static bool resume(ht_run *run, const char *folder, const ht_run *fresh, ht_error *error) {
    if (!ht_run_open(run, folder, error)) {
        return false;
    }
    /* First, because another build may make a different plan of the same command. */
    if (!is_same_build(&run->build, &fresh->build)) {
        return HT_FAIL(error, "--resume: %s was started by a different build of heaptick", folder);
    }
    if (!is_same_plan(&run->plan, &fresh->plan)) {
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
    ht_run fresh = ht_describe_run(folder, start->command, warnings);
    describe_plan(start, plan, procedure, &fresh);
    const bool is_open = !is_started || resume(run, folder, &fresh, error);
    if (is_started) {
        ht_run_close(&fresh);
    } else {
        *run = fresh;
    }
    if (is_open) {
        ht_folder_remove_drafts(folder);
    }
    free(folder);
    return is_open && ht_run_save(run, error);
}

/* Scenarios are dealt out in turn, so each shard gets small and large points alike. */
bool ht_is_due(const ht_run *run, const ht_start *start, const ht_plan *plan, size_t planned) {
    return planned % start->shard_count + 1 == start->shard &&
           !ht_run_find(run, plan->scenarios[planned].key);
}

void ht_run_withdraw(const ht_run *run) {
    char *index_path = ht_format("%s/run.json", run->folder);
    unlink(index_path);
    rmdir(run->folder);
    free(index_path);
}
