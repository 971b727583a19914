#include "harness/run/store/methods.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TIMES "*_ns"
#define RSS "*_rss_bytes,*_waste"
#define ACCOUNTING "*_footprint_bytes,*_hole_bytes,*_fragmentation,moved_bytes"
#define MALLOCS "malloc,jemalloc,mimalloc,tcmalloc"

/* A release that moves a figure adds a row, with the next version of its method. Rows stay. */
const ht_method_change ht_method_changes[] = {
    {.method = "peaks",
     .version = 2,
     .summary = "peaks count what is held inside a tick",
     .metrics = "peak_live_bytes,peak_footprint_bytes,peak_rss_bytes",
     .newer_statuses = "over-memory"},
    {.method = "peaks",
     .version = 2,
     .summary = "a peak is unknown if some tick was not seen",
     .metrics = "peak_hole_bytes",
     .unknown = "peak_hole_bytes"},
    {.method = "rss",
     .version = 2,
     .summary = "RSS counts shared and file mappings, and huge pages are off from the start",
     .metrics = RSS,
     .newer_statuses = "over-memory"},
    {.method = "alignment",
     .version = 2,
     .summary = "replays align objects to 16 bytes by default, not 8",
     .metrics = TIMES "," RSS "," ACCOUNTING,
     .workloads = "trace",
     .preset = {"alignment", "8", "16"},
     .newer_statuses = "full,over-memory"},
    {.method = "frames",
     .version = 2,
     .summary = "a program's shutdown is not timed as a frame",
     .metrics = TIMES,
     .workloads = "trace"},
    {.method = "pace",
     .version = 2,
     .summary = "timing passes keep the pace too",
     .metrics = TIMES,
     .nonzero_key = "pace"},
    {.method = "instructions",
     .version = 2,
     .summary = "heaptick's own code around the backend differs",
     .metrics = "instructions"},
    {.method = "mallocs",
     .version = 2,
     .summary = "the mallocs have a leaner handle table, and their heaps are read at more ticks",
     .metrics = TIMES ",*_footprint_bytes,*_hole_bytes,*_fragmentation",
     .backends = MALLOCS},
    {.method = "mallocs",
     .version = 2,
     .summary = "what realloc copied is unknown, not nothing",
     .metrics = "moved_bytes",
     .unknown = "moved_bytes",
     .backends = MALLOCS},
    {.method = "pool",
     .version = 2,
     .summary = "pool grows without moving its objects",
     .metrics = TIMES ",*_footprint_bytes,*_fragmentation",
     .backends = "pool"},
    {.method = "fixed",
     .version = 2,
     .summary = "fixed loses no capacity to retired slots",
     .metrics = TIMES "," ACCOUNTING,
     .backends = "fixed",
     .least_births = 1 << 23, /* it took millions to retire a slot */
     .older_statuses = "full"},
    {.method = "resize",
     .version = 2,
     .summary = "objects grow in place where they can, and each copy counts as moved",
     .metrics = TIMES "," ACCOUNTING,
     .workloads = "trace",
     .backends = "append,zone,evac",
     .older_statuses = "full,over-memory"},
    {.method = "resize",
     .version = 2,
     .summary = "copying an object while it is built counts as moved",
     .metrics = "moved_bytes",
     .workloads = "levels",
     .backends = "append,zone,evac"},
    {.method = "size_classes",
     .version = 2,
     .summary = "a copy from one size class to another counts as moved",
     .metrics = "moved_bytes",
     .workloads = "trace",
     .case_flag = "size_classes"},
    {.method = "size_classes",
     .version = 2,
     .summary = "objects beyond the size classes grow by remapping",
     .metrics = TIMES "," ACCOUNTING,
     .case_flag = "beyond_size_classes",
     .older_statuses = "over-memory"},
    {.method = "references",
     .version = 2,
     .summary = "a replay holds raw pointers where the backend lets it",
     .metrics = TIMES "," RSS "," ACCOUNTING,
     .workloads = "trace",
     .case_flag = "bare_allocator"},
    {.method = "playback",
     .version = 2,
     .summary = "passes play back what the dry run decided, and visits are unrolled",
     .metrics = TIMES},
    {.method = "evac",
     .version = 2,
     .summary = "evac tolerates less dead space, and keeps fewer free blocks",
     .metrics = RSS "," ACCOUNTING,
     .backends = "evac"},
    {.method = "growth",
     .version = 2,
     .summary = "growth is found wherever it starts, and also where it comes in steps",
     .metrics = "growth_bytes_per_tick"},
    {0},
};

json_t *ht_describe_methods(void) {
    json_t *methods = json_object();
    for (const ht_method_change *change = ht_method_changes; change->method; change++) {
        if (change->version > json_integer_value(json_object_get(methods, change->method))) {
            ht_json_set_number(methods, change->method, change->version);
        }
    }
    return methods;
}

static int version_in(const json_t *methods, const char *method) {
    const double version = ht_json_number(methods, method);
    return version >= 1 && version <= INT32_MAX ? (int)version : 1;
}

int ht_method_version(const ht_run *run, const char *method) {
    return version_in(json_object_get(run->json, "methods"), method);
}

bool ht_has_later_methods(const ht_run *run) {
    json_t *known = ht_describe_methods();
    const char *method = NULL;
    json_t *version = NULL;
    bool is_later = false;
    json_object_foreach(json_object_get(run->json, "methods"), method, version) {
        is_later = is_later || ht_method_version(run, method) > version_in(known, method);
    }
    json_decref(known);
    return is_later;
}

bool ht_run_has_change(const ht_run *run, const ht_method_change *change) {
    return ht_method_version(run, change->method) >= change->version;
}

static bool is_listed(const char *patterns, const char *name) {
    ht_texts items = {0};
    ht_texts_split(&items, patterns, ',');
    bool is_found = false;
    for (size_t index = 0; !is_found && index < items.count; index++) {
        is_found = fnmatch(items.items[index], name, FNM_CASEFOLD) == 0;
    }
    ht_texts_free(&items);
    return is_found;
}

static json_t *settings_of(ht_subject subject) {
    return json_object_get(subject.scenario->json, "settings");
}

/* `spec` is a backend as it was typed, with its options. */
static bool names_one_of(const char *spec, const char *backends) {
    spec += strspn(spec, " \t");
    char *name = ht_format("%.*s", (int)strcspn(spec, ": \t"), spec);
    const bool is_named = is_listed(backends, name);
    free(name);
    return is_named;
}

static bool uses_one_of(ht_subject subject, const char *backends) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(settings_of(subject), key, value) {
        if (fnmatch("table.*.backend", key, 0) == 0 &&
            names_one_of(ht_json_text(settings_of(subject), key), backends)) {
            return true;
        }
    }
    return names_one_of(ht_json_text(subject.measured->json, "backend"), backends);
}

static bool has_default(const ht_method_change *change, ht_subject subject) {
    return ht_text_equal(ht_json_text(settings_of(subject), change->preset.key),
                         ht_run_has_change(subject.run, change) ? change->preset.newer
                                                                : change->preset.older);
}

static bool separates_scenarios(const ht_method_change *change, ht_subject one, ht_subject other) {
    return ht_run_has_change(one.run, change) != ht_run_has_change(other.run, change) &&
           (!change->workloads ||
            is_listed(change->workloads, ht_json_text(one.scenario->json, "workload"))) &&
           (!change->nonzero_key ||
            strtod(ht_json_text(settings_of(one), change->nonzero_key), NULL) > 0) &&
           (!change->preset.key || (has_default(change, one) && has_default(change, other)));
}

/* A label that went from a built-in backend to a plug-in is the user's change, and is judged. */
bool ht_change_separates(const ht_method_change *change, ht_subject one, ht_subject other) {
    const ht_case *newer = ht_run_has_change(one.run, change) ? one.measured : other.measured;
    return separates_scenarios(change, one, other) &&
           (!change->case_flag || json_is_true(json_object_get(newer->json, change->case_flag))) &&
           (change->least_births == 0 || ht_case_metric(newer, "births") >= change->least_births) &&
           (!change->unknown || isnan(ht_case_metric(newer, change->unknown))) &&
           (!change->backends ||
            (uses_one_of(one, change->backends) && uses_one_of(other, change->backends)));
}

bool ht_change_moves(const ht_method_change *change, const ht_metric *metric) {
    return is_listed(change->metrics, metric->name);
}

bool ht_method_differs(ht_subject one, ht_subject other, const ht_metric *metric) {
    for (const ht_method_change *change = ht_method_changes; change->method; change++) {
        if (ht_change_separates(change, one, other) && ht_change_moves(change, metric)) {
            return true;
        }
    }
    return false;
}

bool ht_is_changed_default(ht_subject one, ht_subject other, const char *key) {
    for (const ht_method_change *change = ht_method_changes; change->method; change++) {
        if (change->preset.key && ht_text_equal(change->preset.key, key) &&
            separates_scenarios(change, one, other)) {
            return true;
        }
    }
    return false;
}

const ht_method_change *ht_change_behind_status(ht_subject ended, ht_subject other) {
    for (const ht_method_change *change = ht_method_changes; change->method; change++) {
        const char *statuses =
            ht_run_has_change(ended.run, change) ? change->newer_statuses : change->older_statuses;
        if (statuses && is_listed(statuses, ended.measured->status) &&
            ht_change_separates(change, ended, other)) {
            return change;
        }
    }
    return NULL;
}
