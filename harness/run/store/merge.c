#include "harness/run/store/merge.h"

#include "base/memory.h"
#include "base/os/files.h"
#include "harness/run/store/heap_map_csv.h"

#include <stdlib.h>

#define MOST_FILE_BYTES ((size_t)4 << 30)

enum { MOST_SHARDS = 10000 };

static const json_t *plan_of(const ht_run *run) {
    return json_object_get(run->json, "plan");
}

/* A run that was not split is shard 1 of 1. */
static size_t shard_figure(const ht_run *run, const char *name) {
    const json_int_t figure = json_integer_value(json_object_get(plan_of(run), name));
    return figure > 0 && figure <= MOST_SHARDS ? (size_t)figure : 1;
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
    const char *id = ht_json_text(plan_of(shard), "id");
    if (!*id || !ht_text_equal(id, ht_json_text(plan_of(shards), "id")) ||
        shard_figure(shard, "shards") != shard_figure(shards, "shards")) {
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
        if (shard_figure(other, "shard") == shard_figure(shard, "shard")) {
            return HT_FAIL(error, "%s and %s are both shard %zu", other->folder, shard->folder,
                           shard_figure(shard, "shard"));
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
    for (*home = shards; key && *home < shards + count; ++*home) {
        const ht_scenario *found = ht_run_find(*home, key);
        if (found) {
            return found;
        }
    }
    return NULL;
}

bool ht_merge_check(const ht_run *shards, size_t count, ht_error *error) {
    const size_t shard_count = shard_figure(shards, "shards");
    char missing[512] = "";
    for (size_t index = 0; index < count; index++) {
        if (!check_shard(shards, index, error)) {
            return false;
        }
    }
    for (size_t number = 1; number <= shard_count; number++) {
        size_t index = 0;
        while (index < count && shard_figure(&shards[index], "shard") != number) {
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
    const json_t *keys = json_object_get(plan_of(shards), "scenarios");
    for (size_t index = 0; index < json_array_size(keys); index++) {
        const char *key = json_string_value(json_array_get(keys, index));
        const ht_run *home = NULL;
        if (!find_scenario(shards, count, key, &home)) {
            return HT_FAIL(error, "no shard holds the plan's scenario \"%s\"", key ? key : "");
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

static bool copy_case(const ht_run *from, ht_run *to, const ht_case *measured, ht_error *error) {
    const json_t *passes = json_object_get(measured->json, "passes");
    const json_t *map = json_object_get(measured->json, "heap_map");
    bool is_copied = copy_file(from, to, ht_json_text(measured->json, "series"), error) &&
                     (!map || copy_file(from, to, ht_json_text(map, "file"), error));
    for (size_t pass = 0; is_copied && pass < measured->pass_count; pass++) {
        is_copied =
            copy_file(from, to, ht_json_text(json_array_get(passes, pass), "series"), error);
    }
    json_array_append(ht_json_array_at(to->json, "cases"), measured->json);
    return is_copied;
}

static void add_warning(json_t *run, json_t *warning) {
    json_t *warnings = ht_json_array_at(run, "warnings");
    for (size_t index = 0; index < json_array_size(warnings); index++) {
        if (json_equal(json_array_get(warnings, index), warning)) {
            return;
        }
    }
    json_array_append(warnings, warning);
}

static bool is_alike(const ht_run *left, const ht_run *right, const char *part, const char *key) {
    return ht_text_equal(ht_json_text(json_object_get(left->json, part), key),
                         ht_json_text(json_object_get(right->json, part), key));
}

/* The first shard's description, with the others' warnings, and a command for the whole plan. */
static json_t *describe_whole(const ht_run *shards, size_t count) {
    json_t *whole = json_deep_copy(shards->json);
    json_t *command = json_object_get(whole, "command");
    json_object_clear(json_object_get(whole, "scenarios"));
    json_array_clear(json_object_get(whole, "cases"));
    json_object_del(json_object_get(whole, "plan"), "shard");
    json_object_del(json_object_get(whole, "plan"), "shards");
    for (size_t index = json_array_size(command); index-- > 0;) {
        const char *word = json_string_value(json_array_get(command, index));
        if (word && ht_text_equal(word, "--shard")) {
            json_array_remove(command, index + 1);
        }
        if (word && ht_text_starts_with(word, "--shard")) {
            json_array_remove(command, index);
        }
    }
    json_t *mixed = json_string("The shards come from different machines or builds. Times compare "
                                "within one point of the sweep, and not between points.");
    for (const ht_run *shard = shards; shard < shards + count; shard++) {
        const json_t *warnings = json_object_get(shard->json, "warnings");
        for (size_t index = 0; index < json_array_size(warnings); index++) {
            add_warning(whole, json_array_get(warnings, index));
        }
        if (!is_alike(shard, shards, "machine", "cpu") ||
            !is_alike(shard, shards, "machine", "libc") ||
            !is_alike(shard, shards, "build", "compiler") ||
            !is_alike(shard, shards, "build", "commit")) {
            add_warning(whole, mixed);
        }
        if (json_object_get(shard->json, "micro")) {
            json_object_set(whole, "micro", json_object_get(shard->json, "micro"));
        }
    }
    json_decref(mixed);
    return whole;
}

bool ht_merge(const ht_run *shards, size_t count, const char *folder, ht_run *merged,
              ht_error *error) {
    const json_t *keys = json_object_get(plan_of(shards), "scenarios");
    bool is_merged = ht_run_adopt(merged, folder, describe_whole(shards, count), error);
    for (size_t index = 0; is_merged && index < json_array_size(keys); index++) {
        const ht_run *home = NULL;
        const ht_scenario *scenario =
            find_scenario(shards, count, json_string_value(json_array_get(keys, index)), &home);
        if (!scenario) {
            return HT_FAIL(error, "a scenario of the plan is missing");
        }
        json_t *entry = json_deep_copy(scenario->json);
        json_object_set(entry, "machine", json_object_get(home->json, "machine"));
        json_object_set_new(json_object_get(merged->json, "scenarios"), scenario->key, entry);
        for (size_t each = 0; is_merged && each < scenario->case_count; each++) {
            is_merged = copy_case(home, merged, &scenario->cases[each], error);
        }
    }
    for (const ht_run *shard = shards; is_merged && shard < shards + count; shard++) {
        is_merged =
            !json_object_get(shard->json, "micro") || copy_file(shard, merged, "micro.json", error);
    }
    return is_merged && ht_run_refresh(merged, error) && ht_run_save(merged, error);
}
