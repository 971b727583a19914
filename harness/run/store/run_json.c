#include "harness/run/store/run_json.h"

#include "base/os/files.h"
#include "harness/run/store/codecs.h"
#include "harness/run/store/folder.h"
#include "workloads/world/workload_plan.h"

#include <stdlib.h>

static const int FORMAT = 1;

/* The file lists all the cases together, and each repeats these things of its scenario. */
static const char *const repeated_keys[] = {"scenario", "scenario_key", "params", "is_program"};

/* ---- Writing ---- */

static void write_scenario(json_t *json, const ht_scenario *scenario) {
    json_t *own = ht_json_from_struct(scenario, ht_scenario_fields);
    json_object_set_new(json_object_get(json, "scenarios"), scenario->key, own);
    for (size_t index = 0; index < scenario->case_count; index++) {
        json_t *entry =
            json_pack("{s:s, s:s, s:s, s:O, s:b}", "id", "", "scenario", scenario->name,
                      "scenario_key", scenario->key, "params", json_object_get(own, "params"),
                      "is_program", *scenario->program.path != '\0');
        json_object_update_new(entry, ht_json_from_struct(&scenario->cases[index], ht_case_fields));
        json_array_append_new(json_object_get(json, "cases"), entry);
    }
}

bool ht_run_save(const ht_run *run, ht_error *error) {
    json_t *json = json_pack("{s:i}", "format", FORMAT);
    json_object_update_new(json, ht_json_from_struct(run, ht_run_fields));
    json_object_update_new(json, json_pack("{s:{}, s:[]}", "scenarios", "cases"));
    for (size_t index = 0; index < run->scenario_count; index++) {
        write_scenario(json, &run->scenarios[index]);
    }
    char *path = ht_format("%s/run.json", run->folder);
    const bool is_saved = ht_json_write(path, json, error);
    free(path);
    json_decref(json);
    return is_saved;
}

/* ---- Reading ---- */

static bool read_scenario(ht_run *run, const char *key, const json_t *json, ht_error *error) {
    ht_scenario *scenario =
        ht_run_add(run, (ht_scenario){.key = ht_duplicate(key),
                                      .fits = ht_allocate(HT_MOST_FITS, sizeof(ht_round_fit))});
    if (!ht_json_to_struct(scenario, ht_scenario_fields, json, error)) {
        return false;
    }
    scenario->has_frames |= !json_object_get(json, "frames");
    return (ht_text_is_printable(key) || HT_FAIL(error, "its name is not plain text")) &&
           (scenario->ticks <= HT_MAX_TICKS ||
            HT_FAIL(error, "it has more ticks than any run can")) &&
           (scenario->warmup < scenario->ticks ||
            HT_FAIL(error, "its warmup leaves none of its ticks"));
}

static bool check_case(const ht_scenario *scenario, ht_case *measured, ht_error *error) {
    const bool has_checksum = ht_traits_of(scenario).has_checksum;
    ht_case_set_status(measured, measured->status);
    ht_text_make_printable(measured->reason);
    if (!measured->is_ok && measured->tick == SIZE_MAX) {
        measured->tick = 0;
    }
    if (!measured->summed_count || measured->summed_count > measured->pass_count) {
        measured->summed_count = measured->pass_count;
    }
    if (!ht_text_is_printable(measured->checksum) ||
        (measured->is_ok && has_checksum && !*measured->checksum)) {
        return HT_FAIL(error, "\"checksum\" is missing or is not plain text");
    }
    if (measured->length > scenario->ticks + 1 ||
        (measured->is_ok && measured->length <= (has_checksum ? scenario->ticks : 1))) {
        return HT_FAIL(error, "its %zu rows do not fit its scenario's %zu ticks", measured->length,
                       scenario->ticks);
    }
    return ht_scenario_find(scenario, measured->id) == measured ||
           HT_FAIL(error, "its id, \"%s\", comes twice", measured->id);
}

static bool read_case(ht_run *run, json_t *json, size_t *latest, ht_error *error) {
    const char *key = ht_json_text(json, "scenario_key");
    /* A scenario's cases come together and in its order, so the search is all but never made. */
    if (*latest + 1 < run->scenario_count && ht_text_equal(run->scenarios[*latest + 1].key, key)) {
        ++*latest;
    }
    ht_scenario *scenario =
        *latest < run->scenario_count && ht_text_equal(run->scenarios[*latest].key, key)
            ? &run->scenarios[*latest]
            : ht_run_find(run, key);
    if (!scenario) {
        return HT_FAIL(error, "its scenario, \"%s\", is not listed", key);
    }
    for (size_t index = 0; index < HT_LENGTH(repeated_keys); index++) {
        json_object_del(json, repeated_keys[index]);
    }
    ht_case *measured = ht_scenario_add_case(scenario);
    ht_case_free(measured);
    return ht_json_to_struct(measured, ht_case_fields, json, error) &&
           check_case(scenario, measured, error);
}

static bool read_scenarios(ht_run *run, json_t *scenarios, json_t *cases, ht_error *error) {
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(scenarios, key, entry) {
        if (!read_scenario(run, key, entry, error)) {
            return HT_FAIL_IN(error, "scenario \"%s\"", key);
        }
    }
    size_t index = 0;
    size_t latest = 0;
    json_array_foreach(cases, index, entry) {
        if (!read_case(run, entry, &latest, error)) {
            return HT_FAIL_IN(error, "case %zu", index + 1);
        }
    }
    for (index = 0; index < run->scenario_count; index++) {
        if (!run->scenarios[index].case_count) {
            return HT_FAIL(error, "scenario \"%s\" has no case", run->scenarios[index].key);
        }
    }
    return true;
}

static bool read_run(ht_run *run, json_t *json, ht_error *error) {
    const json_int_t format = json_integer_value(json_object_get(json, "format"));
    json_t *scenarios = json_object_get(json, "scenarios");
    json_t *cases = json_object_get(json, "cases");
    if (format > FORMAT) {
        return HT_FAIL(error,
                       "its format is %lld, and this heaptick reads up to %d: upgrade heaptick",
                       format, FORMAT);
    }
    if (format < 1 || !json_is_object(scenarios) || !json_is_array(cases)) {
        return HT_FAIL(error,
                       "not a heaptick run: it needs \"format\", \"scenarios\" and \"cases\"");
    }
    if (!read_scenarios(run, scenarios, cases, error)) {
        return false;
    }
    json_object_del(json, "format");
    json_object_del(json, "scenarios");
    json_object_del(json, "cases");
    const bool is_read = ht_json_to_struct(run, ht_run_fields, json, error);
    run->method = ht_method_of(json);
    return is_read;
}

bool ht_run_open(ht_run *run, const char *path, ht_error *error) {
    const bool is_index = ht_is_file(path) && ht_text_ends_with(path, "run.json");
    *run = (ht_run){.folder = is_index ? ht_path_folder(path) : ht_duplicate(path)};
    char *index_path = NULL;
    json_t *json = NULL;
    if (!ht_is_folder(run->folder)) {
        ht_error_set(error, "%s: no such run folder", path);
    } else if ((index_path = ht_run_path(run, "run.json", error))) {
        json = ht_json_read(index_path, error);
    }
    const bool is_open =
        json && (read_run(run, json, error) || HT_FAIL_IN(error, "%s", index_path));
    json_decref(json);
    free(index_path);
    if (!is_open) {
        ht_run_close(run);
    }
    return is_open;
}
