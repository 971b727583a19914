#include "harness/run/run.h"

#include "base/os/files.h"
#include "base/random.h"
#include "workloads/world/workload_plan.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool read_count(const json_t *object, const char *key, size_t *count, ht_error *error) {
    const json_t *value = json_object_get(object, key);
    *count = (size_t)json_integer_value(value);
    return (json_is_integer(value) && *count <= UINT32_MAX) ||
           HT_FAIL(error, "\"%s\" is missing or is not a count", key);
}

static bool read_text(const json_t *object, const char *key, const char **text, ht_error *error) {
    *text = ht_json_text(object, key);
    return (**text && ht_text_is_printable(*text)) ||
           HT_FAIL(error, "\"%s\" is missing or is not plain text", key);
}

static bool check_metrics(json_t *metrics, ht_error *error) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(metrics, name, value) {
        if (ht_metric_named(name) && !json_is_null(value) && !(ht_json_value(value) >= 0)) {
            return HT_FAIL(error, "the metric \"%s\" is not a number from 0 up", name);
        }
    }
    return json_is_object(metrics) || HT_FAIL(error, "\"metrics\" is missing");
}

bool ht_case_view(json_t *json, ht_case *view, ht_error *error) {
    *view = (ht_case){.json = json,
                      .reason = "",
                      .checksum = ht_json_text(json, "checksum"),
                      .is_ok = ht_text_equal(ht_json_text(json, "status"), "ok"),
                      .is_exact = json_is_true(json_object_get(json, "exact")),
                      .pass_count = json_array_size(json_object_get(json, "passes"))};
    view->summed_count =
        (size_t)fmax(fmin(ht_json_number(json, "summed_passes"), (double)view->pass_count), 0);
    view->needs_handles = json_is_true(json_object_get(json, "needs_handles"));
    view->is_behind_lock = json_is_true(json_object_get(json, "behind_lock"));
    view->has_kept_rows = json_is_true(json_object_get(json, "kept_rows"));
    view->is_program = json_is_true(json_object_get(json, "is_program"));
    view->memory_pass_count = json_array_size(json_object_get(json, "memory_passes"));
    view->is_sized_from_dry_run = json_is_true(json_object_get(json, "sized_from_dry_run"));
    view->was_asked_for = json_is_true(json_object_get(json, "asked_for"));
    const char *series = NULL;
    if (!read_text(json, "id", &view->id, error) ||
        !read_text(json, "label", &view->label, error) ||
        !read_text(json, "status", &view->status, error) ||
        !read_text(json, "series", &series, error) ||
        !read_count(json, "rows", &view->length, error) ||
        !check_metrics(json_object_get(json, "metrics"), error)) {
        return false;
    }
    if (view->is_ok) {
        return view->is_program || read_text(json, "checksum", &view->checksum, error);
    }
    view->reason =
        ht_text_is_printable(ht_json_text(json, "reason")) ? ht_json_text(json, "reason") : "";
    view->tick = (size_t)json_integer_value(json_object_get(json, "tick"));
    return true;
}

ht_scenario ht_scenario_view(json_t *json, size_t case_count) {
    return (ht_scenario){.json = json,
                         .case_count = case_count,
                         .cases = ht_allocate(case_count, sizeof(ht_case)),
                         .fits = ht_allocate(HT_MOST_FITS, sizeof(ht_round_fit))};
}

void ht_scenario_view_free(ht_scenario *view) {
    for (size_t index = 0; index < HT_MOST_FITS; index++) {
        ht_round_fit_free(&view->fits[index]);
    }
    free(view->fits);
    free(view->cases);
}

static bool view_scenario(const char *key, json_t *json, ht_scenario *view, ht_error *error) {
    *view = ht_scenario_view(json, 0);
    view->key = key;
    return (ht_text_is_printable(key) || HT_FAIL(error, "its name is not plain text")) &&
           read_text(json, "name", &view->name, error) &&
           read_text(json, "title", &view->title, error) &&
           read_count(json, "ticks", &view->ticks, error) &&
           read_count(json, "warmup", &view->warmup, error) &&
           (view->ticks <= HT_MAX_TICKS || HT_FAIL(error, "it has more ticks than any run can")) &&
           (view->warmup < view->ticks || HT_FAIL(error, "its warmup leaves none of its ticks"));
}

ht_scenario *ht_run_find(const ht_run *run, const char *key) {
    for (size_t index = 0; index < run->scenario_count; index++) {
        if (ht_text_equal(run->scenarios[index].key, key)) {
            return &run->scenarios[index];
        }
    }
    return NULL;
}

const ht_case *ht_case_labelled(const ht_scenario *scenario, const char *label) {
    for (size_t index = 0; scenario && index < scenario->case_count; index++) {
        if (ht_text_equal(scenario->cases[index].label, label)) {
            return &scenario->cases[index];
        }
    }
    return NULL;
}

const ht_case *ht_scenario_find(const ht_scenario *scenario, const char *id) {
    for (size_t index = 0; scenario && index < scenario->case_count; index++) {
        if (ht_text_equal(scenario->cases[index].id, id)) {
            return &scenario->cases[index];
        }
    }
    return NULL;
}

void ht_add_labels(ht_texts *labels, const ht_scenario *scenario) {
    for (size_t index = 0; scenario && index < scenario->case_count; index++) {
        if (!ht_texts_contain(labels, scenario->cases[index].label)) {
            ht_texts_add(labels, "%s", scenario->cases[index].label);
        }
    }
}

static bool add_case(ht_run *run, json_t *json, size_t *latest, ht_error *error) {
    const char *key = ht_json_text(json, "scenario_key");
    /* A scenario's cases come together and in its order, so the search is all but never made. */
    if (*latest + 1 < run->scenario_count && ht_text_equal(run->scenarios[*latest + 1].key, key)) {
        ++*latest;
    }
    ht_scenario *scenario =
        *latest < run->scenario_count && ht_text_equal(run->scenarios[*latest].key, key)
            ? &run->scenarios[*latest]
            : ht_run_find(run, key);
    ht_case view;
    if (!ht_case_view(json, &view, error)) {
        return false;
    }
    if (!scenario) {
        return HT_FAIL(error, "its scenario, \"%s\", is not listed", key);
    }
    if (view.length > scenario->ticks + 1 ||
        (view.is_ok && view.length <= (view.is_program ? 1 : scenario->ticks))) {
        return HT_FAIL(error, "its %zu rows do not fit its scenario's %zu ticks", view.length,
                       scenario->ticks);
    }
    if (ht_scenario_find(scenario, view.id)) {
        return HT_FAIL(error, "its id, \"%s\", comes twice", view.id);
    }
    scenario->cases = ht_reallocate(scenario->cases, scenario->case_count + 1, sizeof view);
    scenario->cases[scenario->case_count++] = view;
    return true;
}

static void drop_views(ht_run *run) {
    for (size_t index = 0; index < run->scenario_count; index++) {
        ht_scenario_view_free(&run->scenarios[index]);
    }
    free(run->scenarios);
    run->scenarios = NULL;
    run->scenario_count = 0;
}

bool ht_run_refresh(ht_run *run, ht_error *error) {
    drop_views(run);
    const json_int_t format = json_integer_value(json_object_get(run->json, "format"));
    json_t *scenarios = json_object_get(run->json, "scenarios");
    json_t *cases = json_object_get(run->json, "cases");
    if (format > HT_RUN_FORMAT) {
        return HT_FAIL(error,
                       "its format is %lld, and this heaptick reads up to %d: upgrade heaptick",
                       format, HT_RUN_FORMAT);
    }
    if (format < 1 || !json_is_object(scenarios) || !json_is_array(cases)) {
        return HT_FAIL(error,
                       "not a heaptick run: it needs \"format\", \"scenarios\" and \"cases\"");
    }
    run->is_complete = json_is_true(json_object_get(run->json, "complete"));
    run->scenarios = ht_allocate(json_object_size(scenarios), sizeof *run->scenarios);
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(scenarios, key, entry) {
        if (!view_scenario(key, entry, &run->scenarios[run->scenario_count++], error)) {
            return HT_FAIL_IN(error, "scenario \"%s\"", key);
        }
    }
    size_t index = 0;
    size_t latest = 0;
    json_array_foreach(cases, index, entry) {
        if (!add_case(run, entry, &latest, error)) {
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

bool ht_run_adopt(ht_run *run, const char *folder, json_t *json, ht_error *error) {
    *run = (ht_run){.folder = ht_duplicate(folder), .json = json};
    return ht_run_refresh(run, error);
}

bool ht_run_open(ht_run *run, const char *path, ht_error *error) {
    const bool is_index = ht_is_file(path) && ht_text_ends_with(path, "run.json");
    *run = (ht_run){.folder = is_index ? ht_path_folder(path) : ht_duplicate(path)};
    char *index_path = NULL;
    if (!ht_is_folder(run->folder)) {
        ht_error_set(error, "%s: no such run folder", path);
    } else if ((index_path = ht_run_path(run, "run.json", error))) {
        run->json = ht_json_read(index_path, error);
    }
    const bool is_open =
        run->json && (ht_run_refresh(run, error) || HT_FAIL_IN(error, "%s", index_path));
    free(index_path);
    if (!is_open) {
        ht_run_close(run);
    }
    return is_open;
}

bool ht_run_save(const ht_run *run, ht_error *error) {
    char *path = ht_format("%s/run.json", run->folder);
    const bool is_saved = ht_json_write(path, run->json, error);
    free(path);
    return is_saved;
}

void ht_run_close(ht_run *run) {
    drop_views(run);
    json_decref(run->json);
    free(run->folder);
    *run = (ht_run){0};
}

/* Each step must be a plain name, and a folder or an ordinary file if it exists. */
char *ht_run_path(const ht_run *run, const char *relative, ht_error *error) {
    char *path = ht_format("%s/%s", run->folder, relative);
    bool is_inside = true;
    for (char *step = path + strlen(run->folder) + 1; is_inside && step;) {
        char *slash = strchr(step, '/');
        if (slash) {
            *slash = '\0';
        }
        struct stat status;
        is_inside =
            *step && !ht_text_equal(step, "..") &&
            (lstat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
        if (slash) {
            *slash = '/';
        }
        step = slash ? slash + 1 : NULL;
    }
    if (!is_inside) {
        ht_error_set(error, "%s: the path \"%s\" leads outside the run folder, or through a link",
                     run->folder, relative);
        free(path);
        return NULL;
    }
    return path;
}

bool ht_is_out_of_room(const char *status) {
    return ht_text_equal(status, "full") || ht_text_equal(status, "over-memory");
}

double ht_case_metric(const ht_case *measured, const char *name) {
    return ht_json_number(json_object_get(measured->json, "metrics"), name);
}

static const json_t *pass_of(const ht_case *measured, size_t pass) {
    return json_array_get(json_object_get(measured->json, "passes"), pass);
}

double ht_case_pass_metric(const ht_case *measured, size_t pass, const char *name) {
    return ht_json_number(json_object_get(pass_of(measured, pass), "metrics"), name);
}

ht_pass_time ht_case_judged_time(const ht_case *measured, size_t pass, const char *name) {
    const json_t *judged =
        json_object_get(json_object_get(pass_of(measured, pass), "judged"), name);
    return judged ? (ht_pass_time){ht_json_number(judged, "ns"),
                                   ht_json_number(judged, "crowded_share")}
                  : (ht_pass_time){ht_case_pass_metric(measured, pass, name), 0};
}

bool ht_has_frames(const ht_scenario *scenario) {
    return !json_is_false(json_object_get(scenario->json, "frames"));
}

const char *ht_no_verdict_reason(const ht_scenario *scenario) {
    return ht_json_text(scenario->json, "no_verdict");
}

bool ht_is_program_run(const ht_scenario *scenario) {
    return json_object_get(scenario->json, "program") != NULL;
}

bool ht_was_stopped_by_clock(const ht_scenario *scenario) {
    return json_is_true(
        json_object_get(json_object_get(scenario->json, "program"), "stopped_by_clock"));
}

static bool read_series(const ht_run *run, const json_t *owner, size_t length, ht_series *series,
                        ht_error *error) {
    char *path = ht_run_path(run, ht_json_text(owner, "series"), error);
    *series = (ht_series){0};
    bool is_read = path && ht_series_read(series, path, error);
    if (is_read && series->length != length) {
        is_read = HT_FAIL(error, "%s: cut off or damaged: it has %zu ticks where run.json says %zu",
                          path, series->length, length);
        ht_series_free(series);
    }
    free(path);
    return is_read;
}

bool ht_case_read_series(const ht_run *run, const ht_case *measured, ht_series *series,
                         ht_error *error) {
    return read_series(run, measured->json, measured->length, series, error);
}

bool ht_case_read_pass(const ht_run *run, const ht_case *measured, size_t pass, ht_series *series,
                       ht_error *error) {
    const json_t *rows = json_object_get(pass_of(measured, pass), "rows");
    return read_series(run, pass_of(measured, pass),
                       rows ? (size_t)json_integer_value(rows) : measured->length, series, error);
}

char *ht_file_name_for(const char *text) {
    enum { LONGEST_NAME = 80 };
    static const char *const taken[] = {"charts", "passes", "maps"};
    char *name = ht_format("%.*s", LONGEST_NAME, text);
    uint64_t hash = 0;
    for (const char *letter = text; *letter; letter++) {
        hash = ht_fold(hash, (unsigned char)*letter);
    }
    for (char *letter = name; *letter; letter++) {
        const bool is_safe = isalnum((unsigned char)*letter) || (*letter == '-' && letter > name);
        *letter = (char)(is_safe ? *letter : '_');
    }
    bool is_own = *name && ht_text_equal(name, text);
    for (size_t index = 0; index < HT_LENGTH(taken); index++) {
        is_own = is_own && !ht_name_equal(name, taken[index]);
    }
    char *unique = is_own ? ht_duplicate(name) : ht_format("%s-%08x", name, (unsigned)hash);
    free(name);
    return unique;
}
