#include "harness/run/store/merge.h"

#include "base/memory.h"
#include "base/os/files.h"
#include "harness/run/store/folder.h"
#include "harness/run/store/heap_map_csv.h"
#include "harness/run/store/run_json.h"

#include <stdlib.h>

#define MOST_FILE_BYTES ((size_t)4 << 30)

enum { MOST_SHARDS = 10000 };

/* A run that was not split is shard 1 of 1. */
static size_t shard_figure(size_t figure) {
    return figure > 0 && figure <= MOST_SHARDS ? figure : 1;
}

static bool check_files(const ht_run *run, const ht_case *measured, ht_error *error) {
    ht_series series;
    ht_heap_map map;
    bool is_whole = ht_case_read_heap_map(run, measured, &map, error);
    for (size_t pass = 0; is_whole && pass <= measured->pass_count; pass++) {
        is_whole = pass ? ht_case_read_pass(run, measured, pass - 1, &series, error)
                        : ht_case_read_series(run, measured, &series, error);
        ht_series_free(&series);
    }
    return is_whole;
}

static bool check_shard(const ht_run *shards, size_t index, ht_error *error) {
    const ht_run *shard = &shards[index];
    const char *id = shard->plan.id;
    if (!*id || !ht_text_equal(id, shards->plan.id) ||
        shard_figure(shard->plan.shards) != shard_figure(shards->plan.shards)) {
        return HT_FAIL(error,
                       "%s and %s are shards of different plans: their scenarios, backends, "
                       "flags or versions differ",
                       shards->folder, shard->folder);
    }
    if (!shard->is_complete) {
        return HT_FAIL(error, "%s did not finish: run its command again with --resume",
                       shard->folder);
    }
    for (const ht_run *other = shards; other < shard; other++) {
        if (shard_figure(other->plan.shard) == shard_figure(shard->plan.shard)) {
            return HT_FAIL(error, "%s and %s are both shard %zu", other->folder, shard->folder,
                           shard_figure(shard->plan.shard));
        }
    }
    for (size_t scenario = 0; scenario < shard->scenario_count; scenario++) {
        for (size_t each = 0; each < shard->scenarios[scenario].case_count; each++) {
            if (!check_files(shard, &shard->scenarios[scenario].cases[each], error)) {
                return false;
            }
        }
    }
    return true;
}

static const ht_scenario *find_scenario(const ht_run *shards, size_t count, const char *key,
                                        const ht_run **home) {
    for (*home = shards; *home < shards + count; ++*home) {
        const ht_scenario *found = ht_run_find(*home, key);
        if (found) {
            return found;
        }
    }
    return NULL;
}

bool ht_merge_check(const ht_run *shards, size_t count, ht_error *error) {
    const size_t shard_count = shard_figure(shards->plan.shards);
    char missing[512] = "";
    for (size_t index = 0; index < count; index++) {
        if (!check_shard(shards, index, error)) {
            return false;
        }
    }
    for (size_t number = 1; number <= shard_count; number++) {
        size_t index = 0;
        while (index < count && shard_figure(shards[index].plan.shard) != number) {
            index++;
        }
        if (index == count) {
            ht_text_append(missing, sizeof missing, "%s%zu/%zu", *missing ? ", " : "", number,
                           shard_count);
        }
    }
    if (*missing) {
        return HT_FAIL(error, "missing shards: %s", missing);
    }
    for (size_t index = 0; index < shards->plan.scenarios.count; index++) {
        const char *key = shards->plan.scenarios.items[index];
        const ht_run *home = NULL;
        if (!find_scenario(shards, count, key, &home)) {
            return HT_FAIL(error, "no shard holds the plan's scenario \"%s\"", key);
        }
    }
    return true;
}

static bool copy_file(const ht_run *from, const ht_run *to, const char *relative, ht_error *error) {
    char *source = ht_run_path(from, relative, error);
    char *target = source ? ht_run_path(to, relative, error) : NULL;
    char *text = target ? ht_file_read(source, MOST_FILE_BYTES, NULL, error) : NULL;
    const bool is_copied = text && ht_file_write(target, text, error);
    free(text);
    free(target);
    free(source);
    return is_copied;
}

static bool copy_scenario(const ht_run *from, ht_run *to, const ht_scenario *scenario,
                          ht_error *error) {
    ht_set_machine(&ht_run_add(to, ht_scenario_copy(scenario))->machine, &from->machine);
    ht_texts paths = {0};
    for (size_t index = 0; index < scenario->case_count; index++) {
        ht_add_case_files(&paths, &scenario->cases[index]);
    }
    bool is_copied = true;
    for (size_t index = 0; is_copied && index < paths.count; index++) {
        is_copied = copy_file(from, to, paths.items[index], error);
    }
    ht_texts_free(&paths);
    return is_copied;
}

static bool are_alike(const ht_run *left, const ht_run *right) {
    return ht_text_equal(left->machine.cpu, right->machine.cpu) &&
           ht_text_equal(left->machine.libc, right->machine.libc) &&
           ht_text_equal(left->build.compiler, right->build.compiler) &&
           ht_text_equal(left->build.commit, right->build.commit);
}

/* One shard's description, with the others' warnings, and a command for the whole plan. */
static ht_run describe_whole(const ht_run *shards, size_t count, const ht_run *first,
                             const char *folder) {
    ht_run whole = ht_run_copy(first, folder);
    whole.plan.shard = whole.plan.shards = 0;
    ht_texts_free(&whole.command);
    for (size_t index = 0; index < first->command.count; index++) {
        const char *word = first->command.items[index];
        index += ht_text_equal(word, "--shard");
        if (!ht_text_starts_with(word, "--shard")) {
            ht_texts_add(&whole.command, "%s", word);
        }
    }
    for (const ht_run *shard = shards; shard < shards + count; shard++) {
        for (size_t index = 0; index < shard->warnings.count; index++) {
            ht_texts_add_once(&whole.warnings, shard->warnings.items[index]);
        }
        if (!are_alike(shard, first)) {
            ht_texts_add_once(&whole.warnings,
                              "The shards come from different machines or builds. Times compare "
                              "within one point of the sweep, and not between points.");
        }
    }
    return whole;
}

bool ht_merge(const ht_run *shards, size_t count, const char *folder, ht_run *merged,
              ht_error *error) {
    const ht_run *first = shards;
    for (const ht_run *shard = shards; shard < shards + count; shard++) {
        first = shard->micro_count ? shard : first;
    }
    *merged = describe_whole(shards, count, first, folder);
    bool is_merged = !first->micro_count || copy_file(first, merged, "micro.json", error);
    for (size_t index = 0; is_merged && index < shards->plan.scenarios.count; index++) {
        const char *key = shards->plan.scenarios.items[index];
        const ht_run *home = NULL;
        const ht_scenario *scenario = find_scenario(shards, count, key, &home);
        if (!scenario) {
            return HT_FAIL(error, "a scenario of the plan is missing");
        }
        is_merged = ht_run_find(merged, key) || copy_scenario(home, merged, scenario, error);
    }
    return is_merged && ht_run_save(merged, error);
}
