#include "harness/plan/malloc_spec.h"

#include "allocators/backends/registry.h"
#include "harness/plan/conf.h"
#include "harness/plan/conf_check.h"
#include "harness/plan/probe.h"
#include "harness/plan/scenario.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MILLISECOND_NS = 1000000, DECAY_DEFAULT = -1 };

static size_t option_index(const ht_spec *spec, const char *name) {
    return (size_t)(ht_option_named(spec->options, name) - spec->options);
}

static const char *option_text(const ht_spec *spec, const char *name) {
    return spec->choice.texts[option_index(spec, name)];
}

static int64_t option_number(const ht_spec *spec, const char *name) {
    return spec->choice.numbers[option_index(spec, name)];
}

/* ---- The library ---- */

static bool try_library(ht_spec *spec, const char *library, ht_error *error) {
    ht_text_copy(spec->heap.library, sizeof spec->heap.library, library);
    const ht_probe *probe = ht_probe_backend(spec->choice.source, &spec->heap);
    ht_text_copy(spec->heap_path, sizeof spec->heap_path, probe->malloc_path);
    if (!probe->is_usable) {
        return HT_FAIL(error, "%s: %s", spec->name, probe->reason.text);
    }
    ht_text_copy(spec->heap.family, sizeof spec->heap.family, probe->family);
    return true;
}

static bool find_library(ht_spec *spec, ht_error *error) {
    const ht_builtin *builtin = ht_builtin_named(spec->name);
    const char *library = option_text(spec, "lib");
    const char *family = builtin->package ? spec->name : *library ? "" : ht_c_library_heap.family;
    ht_text_copy(spec->heap.family, sizeof spec->heap.family, family);
    if (*library || !builtin->package) {
        return try_library(spec, library, error);
    }
    for (const char *const *soname = builtin->libraries; *soname; soname++) {
        if (try_library(spec, *soname, error)) {
            return true;
        }
    }
    const ht_probe *plain = ht_probe_backend(spec->choice.source, &ht_c_library_heap);
    if (plain->is_usable && ht_text_equal(spec->heap_path, plain->malloc_path)) {
        ht_error_set(error, "%s is not installed: %s was not found (Debian package %s)", spec->name,
                     builtin->libraries[0], builtin->package);
    }
    return false;
}

/* ---- Its settings ---- */

static bool add_unless_set(ht_heap_choice *heap, const char *name, const char *value,
                           ht_error *error) {
    return ht_conf_value(heap, name) || ht_conf_add(heap, name, value, error);
}

/* Without the background thread only allocations drive the decay, so a quiet heap keeps its pages.
 */
static bool add_jemalloc_options(ht_spec *spec, ht_error *error) {
    ht_heap_choice *heap = &spec->heap;
    const int64_t decay_ns = option_number(spec, "decay");
    const int64_t decay_ms = decay_ns < 0 ? -1 : (decay_ns + MILLISECOND_NS - 1) / MILLISECOND_NS;
    const char *has_thread = option_number(spec, "background_thread") % 2 ? "true" : "false";
    if (*option_text(spec, "background_thread") &&
        !ht_conf_add(heap, "background_thread", has_thread, error)) {
        return false;
    }
    return decay_ns == DECAY_DEFAULT ||
           (ht_conf_add(heap, "dirty_decay_ms", ht_str96_format("%" PRId64, decay_ms).text,
                        error) &&
            add_unless_set(heap, "muzzy_decay_ms", "0", error) &&
            (decay_ms <= 0 || add_unless_set(heap, "background_thread", "true", error)));
}

static bool is_on(const ht_heap_choice *heap, const char *name) {
    static const char *const negatives[] = {"0",     "false",    "no",     "off",
                                            "never", "disabled", "default"};
    const char *value = ht_conf_value(heap, name);
    for (size_t index = 0; value && index < HT_LENGTH(negatives); index++) {
        value = ht_name_equal(value, negatives[index]) ? NULL : value;
    }
    return value != NULL;
}

static bool has_timed_decay(const ht_heap_choice *heap) {
    const char *decay_ms = ht_conf_value(heap, "dirty_decay_ms");
    return decay_ms && strtoll(decay_ms, NULL, 0) > 0;
}

bool ht_malloc_spec_resolve(ht_spec *spec, ht_error *error) {
    ht_heap_choice *heap = &spec->heap;
    if (!find_library(spec, error)) {
        return false;
    }
    heap->must_trim = option_number(spec, "trim") > 0;
    if (!ht_conf_parse(heap, option_text(spec, "conf"), error) ||
        (ht_option_named(spec->options, "decay") && !add_jemalloc_options(spec, error)) ||
        !ht_conf_check(heap, spec->heap_path, &spec->notes, error)) {
        return HT_FAIL_IN(error, "%s:conf", spec->name);
    }
    const ht_probe *probe = ht_probe_backend(spec->choice.source, heap);
    if (*probe->note.text) {
        ht_texts_add(&spec->notes, "%s", probe->note.text);
    }
    if (has_timed_decay(heap) && !is_on(heap, "background_thread")) {
        ht_texts_add(&spec->notes, "decay has no effect while the heap is quiet, because only "
                                   "allocations drive it without the background thread");
    }
    return probe->is_usable || HT_FAIL(error, "%s: %s", spec->name, probe->reason.text);
}

uint64_t ht_malloc_trim_period(const ht_spec *spec) {
    return (uint64_t)option_number(spec, "trim");
}

void ht_malloc_spec_note(const ht_spec *spec, const ht_settings *scenario, ht_texts *notes) {
    static const char *const huge_page_settings[] = {"thp", "metadata_thp", "glibc.malloc.hugetlb"};
    const ht_heap_choice *heap = &spec->heap;
    const bool is_program = ht_setting_find(scenario, HT_TOP, "command") != NULL;
    for (size_t index = 0; index < spec->notes.count; index++) {
        ht_texts_add(notes, "%s: %s", spec->label, spec->notes.items[index]);
    }
    if ((has_timed_decay(heap) || is_on(heap, "background_thread")) && !is_program &&
        !ht_setting_size(scenario, HT_TOP, "pace")) {
        ht_texts_add(notes,
                     "%s: decay goes by wall time, so it has little or no effect on a pass that "
                     "runs flat out; try --set pace=60Hz",
                     spec->label);
    }
    for (size_t index = 0; index < HT_LENGTH(huge_page_settings); index++) {
        if (is_on(heap, huge_page_settings[index]) && !ht_wants_huge_pages(scenario)) {
            ht_texts_add(notes,
                         "%s: %s has no effect while transparent huge pages are off; try --set "
                         "huge_pages=on",
                         spec->label, huge_page_settings[index]);
        }
    }
}
