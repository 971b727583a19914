#include "harness/plan/scenario_plan.h"

#include "allocators/backends/registry.h"
#include "base/os/machine.h"
#include "harness/plan/conf.h"
#include "harness/plan/malloc_spec.h"
#include "harness/plan/route_cases.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BACKENDS = 64 };

static ht_spec *parse_in(const ht_scenario_source *scenario, const char *text, bool is_from_file,
                         ht_error *error) {
    const ht_spec_context context = {is_from_file ? scenario->folder : NULL, &scenario->settings,
                                     scenario->folder};
    return ht_spec_parse(text, &context, error);
}

static bool check_one_malloc(const ht_scenario_plan *planned, const ht_spec *spec,
                             ht_error *error) {
    for (size_t index = 0; spec->is_malloc && index < planned->pinned_count; index++) {
        const ht_spec *other = planned->pinned[index];
        if (other->is_malloc && (!ht_text_equal(other->heap_path, spec->heap_path) ||
                                 !ht_conf_equal(&other->heap, &spec->heap))) {
            return HT_FAIL(error,
                           "%s cannot run beside a table pinned to %s: a process has one malloc",
                           spec->label, other->label);
        }
    }
    return true;
}

static bool pin_table(ht_scenario_plan *planned, size_t table, const ht_setting *pin,
                      ht_error *error) {
    const char *text = ht_settings_text(&planned->scenario->settings, pin->value);
    size_t place = 0;
    while (place < planned->pinned_count && !ht_text_equal(planned->pinned[place]->typed, text)) {
        place++;
    }
    planned->pin_of_table[table] = (uint8_t)(place + 1);
    if (place < planned->pinned_count) {
        return true;
    }
    if (place == HT_LENGTH(planned->pinned)) {
        return HT_FAIL(error, "tables may be pinned to at most %zu different backends", place);
    }
    ht_spec *spec = parse_in(planned->scenario, text, pin->line > 0, error);
    if (!spec) {
        return false;
    }
    planned->pinned[planned->pinned_count++] = spec;
    return check_one_malloc(planned, spec, error);
}

static bool pin_tables(ht_scenario_plan *planned, bool *are_all_pinned, ht_error *error) {
    const ht_settings *settings = &planned->scenario->settings;
    const ht_workload_plan *workload_plan = &planned->scenario->workload_plan;
    *are_all_pinned = workload_plan->table_count > 0;
    for (size_t table = 0; table < workload_plan->table_count; table++) {
        const size_t section =
            ht_section_find(settings, "table", workload_plan->tables[table].name);
        const ht_setting *pin =
            section == HT_TOP ? NULL : ht_setting_find(settings, section, "backend");
        *are_all_pinned = *are_all_pinned && pin;
        if (pin && !pin_table(planned, table, pin, error)) {
            ht_settings_locate(settings, section, "backend", error);
            return false;
        }
    }
    return true;
}

/* With every table pinned, nothing is left to vary: there is one case, named after them all. */
static bool add_pinned_case(ht_scenario_plan *planned, ht_error *error) {
    char label[512] = "";
    for (size_t index = 0; index < planned->pinned_count; index++) {
        ht_text_append(label, sizeof label, "%s%s", index ? "+" : "",
                       planned->pinned[index]->label);
    }
    ht_text_make_printable(label);
    ht_spec *spec = ht_spec_parse("pool", NULL, error);
    if (spec) {
        free(spec->label);
        free(spec->typed);
        spec->label = ht_duplicate(label);
        spec->typed = ht_duplicate(label);
        planned->backends[planned->backend_count++] = spec;
    }
    return spec != NULL;
}

static ht_spec *parse_case(const ht_scenario_source *scenario, const char *text, ht_error *error) {
    uint8_t routes = 0;
    char *backend = ht_split_routes(scenario, text, &routes, error);
    ht_spec *spec = backend ? parse_in(scenario, backend, false, error) : NULL;
    free(backend);
    if (spec && !ht_add_routes(scenario, routes, spec, error)) {
        ht_spec_free(spec);
        return NULL;
    }
    return spec;
}

static bool add_backend(ht_scenario_plan *planned, const char *text, const ht_texts *wanted,
                        ht_texts *notes, ht_error *error) {
    if (planned->backend_count == MOST_BACKENDS) {
        return HT_FAIL(error, "a run takes at most %d backends, counting each with each route",
                       MOST_BACKENDS);
    }
    ht_spec *spec = parse_case(planned->scenario, text, error);
    if (!spec) {
        return false;
    }
    if (planned->scenario->program.path && !spec->is_malloc) {
        ht_error_set(error,
                     "%s cannot stand in for a program's malloc; to try it on the program's "
                     "allocations, use \"heaptick record\" and run the trace",
                     spec->label);
        ht_spec_free(spec);
        return !wanted->count;
    }
    if (!wanted->count && !check_one_malloc(planned, spec, error)) {
        ht_texts_add(notes, "%s: %s", planned->scenario->name, error->text);
        ht_spec_free(spec);
        return true;
    }
    planned->backends[planned->backend_count++] = spec;
    for (size_t other = 0; other + 1 < planned->backend_count && !planned->allows_same_labels;
         other++) {
        if (ht_text_equal(planned->backends[other]->label, spec->label)) {
            return HT_FAIL(error, "two backends are both called \"%s\": name one with :as=LABEL",
                           spec->label);
        }
    }
    return check_one_malloc(planned, spec, error);
}

/* Each malloc is also tried with each route, unless the cases were named one by one. */
static bool add_routed_cases(ht_scenario_plan *planned, ht_texts *notes, ht_error *error) {
    ht_texts names = {0};
    bool are_named = planned->allows_same_labels;
    for (size_t index = 0; index < planned->backend_count; index++) {
        const ht_spec *spec = planned->backends[index];
        are_named |= spec->routes != 0;
        if (spec->is_malloc) {
            ht_list_routed_cases(planned->scenario, spec->typed, &names);
        } else {
            ht_texts_add(notes, "%s: %s is no malloc, so it runs without the routes",
                         planned->scenario->name, spec->label);
        }
    }
    bool is_valid = true;
    for (size_t index = 0; is_valid && !are_named && index < names.count; index++) {
        is_valid = add_backend(planned, names.items[index], &names, notes, error);
    }
    ht_texts_free(&names);
    return is_valid;
}

static bool add_backends(ht_scenario_plan *planned, const ht_texts *wanted, ht_texts *notes,
                         ht_error *error) {
    ht_texts installed = {0};
    const ht_texts *texts = wanted->count ? wanted : &installed;
    const bool has_routes = planned->scenario->routes.count;
    if (!wanted->count && has_routes) {
        ht_texts_add(&installed, "malloc");
    } else if (!wanted->count) {
        ht_installed_backends(&installed, notes);
    }
    bool is_valid = texts->count <= MOST_BACKENDS ||
                    HT_FAIL(error, "a run takes at most %d backends", MOST_BACKENDS);
    for (size_t index = 0; is_valid && index < texts->count; index++) {
        is_valid = add_backend(planned, texts->items[index], wanted, notes, error);
    }
    ht_texts_free(&installed);
    return is_valid && (!has_routes || add_routed_cases(planned, notes, error));
}

const ht_spec *ht_scenario_plan_any_spec(const ht_scenario_plan *planned, size_t index) {
    if (index < planned->backend_count) {
        return planned->backends[index];
    }
    index -= planned->backend_count;
    for (size_t route = 0; route < HT_ROUTES_MAX; route++) {
        if (planned->route_backends[route] && !index--) {
            return planned->route_backends[route];
        }
    }
    return index < planned->pinned_count ? planned->pinned[index] : NULL;
}

static bool is_in_use(const ht_scenario_plan *planned, ht_guess *name) {
    const ht_spec *spec = NULL;
    for (size_t index = 0; (spec = ht_scenario_plan_any_spec(planned, index)); index++) {
        if (ht_name_equal(spec->name, name->typed)) {
            return true;
        }
        ht_guess_offer(name, spec->name);
    }
    return false;
}

/* A file may tune a built-in that this run leaves out; the command line may not. */
static bool check_backend_sections(const ht_scenario_plan *planned, ht_error *error) {
    const ht_settings *settings = &planned->scenario->settings;
    for (size_t section = HT_TOP;
         (section = ht_section_next(settings, "backend", section)) != HT_TOP;) {
        ht_guess name = {.typed = ht_section_name(settings, section)};
        if (!is_in_use(planned, &name) &&
            !(settings->sections[section].line && ht_builtin_named(name.typed))) {
            return HT_FAIL_AT(settings, section, NULL, error,
                              "no backend of this run is called \"%s\"%s", name.typed,
                              ht_guess_hint(&name));
        }
    }
    return true;
}

static void note_idle_options(const ht_scenario_plan *planned, ht_texts *notes) {
    const ht_settings *settings = &planned->scenario->settings;
    for (size_t index = 0; index < planned->pinned_count; index++) {
        ht_malloc_spec_note(planned->pinned[index], settings, notes);
    }
    for (size_t index = 0; index < planned->backend_count; index++) {
        ht_malloc_spec_note(planned->backends[index], settings, notes);
    }
    if (ht_setting_find(settings, HT_TOP, "huge_pages") && ht_wants_huge_pages(settings)) {
        ht_note_huge_page_limits(notes);
    }
}

bool ht_choose_backends(ht_scenario_plan *planned, const ht_texts *wanted, ht_texts *notes,
                        ht_error *error) {
    bool are_all_pinned = false;
    planned->backends = ht_allocate(MOST_BACKENDS, sizeof(ht_spec *));
    if (!pin_tables(planned, &are_all_pinned, error) ||
        !ht_choose_route_backends(planned->scenario, planned->route_backends, error)) {
        return false;
    }
    for (size_t index = 0; are_all_pinned && index < wanted->count; index++) {
        ht_spec *unused = ht_spec_parse(wanted->items[index], NULL, error);
        if (!unused) {
            return false;
        }
        ht_spec_free(unused);
        ht_texts_add(notes, "%s pins every table, so -b does not apply to it",
                     planned->scenario->name);
    }
    if (!(are_all_pinned ? add_pinned_case(planned, error)
                         : add_backends(planned, wanted, notes, error))) {
        return false;
    }
    note_idle_options(planned, notes);
    return check_backend_sections(planned, error);
}

void ht_scenario_plan_free(ht_scenario_plan *planned) {
    for (size_t index = 0; index < planned->pinned_count; index++) {
        ht_spec_free(planned->pinned[index]);
    }
    for (size_t index = 0; index < planned->backend_count; index++) {
        ht_spec_free(planned->backends[index]);
    }
    for (size_t route = 0; route < HT_ROUTES_MAX; route++) {
        ht_spec_free(planned->route_backends[route]);
    }
    free(planned->backends);
    free(planned->key);
    ht_pairs_free(&planned->params);
    ht_scenario_source_free(planned->scenario);
}

const ht_spec *ht_scenario_plan_spec(const ht_scenario_plan *planned, size_t backend,
                                     size_t table) {
    const size_t pin = planned->pin_of_table[table];
    return pin ? planned->pinned[pin - 1] : planned->backends[backend];
}

void ht_scenario_plan_fill_scenario(const ht_scenario_plan *planned, ht_job *job) {
    const ht_settings *settings = &planned->scenario->settings;
    job->scenario = *settings;
    job->workload_plan = planned->scenario->workload_plan;
    job->seed = ht_setting_size(settings, HT_TOP, "seed");
    job->pace_ns = ht_setting_size(settings, HT_TOP, "pace");
    job->has_huge_pages = job->kind == HT_JOB_TIMING && ht_wants_huge_pages(settings);
}

void ht_scenario_plan_fill_case(const ht_scenario_plan *planned, size_t backend, ht_job *job) {
    ht_spec_fill_job(planned->backends[backend], job);
    for (size_t index = 0; index < planned->pinned_count; index++) {
        job->choices[job->choice_count++] = planned->pinned[index]->choice;
        if (planned->pinned[index]->is_malloc) {
            job->heap = planned->pinned[index]->heap;
        }
    }
    memcpy(job->choice_of_table, planned->pin_of_table, sizeof job->choice_of_table);
    ht_fill_routes(planned->scenario, planned->route_backends, planned->backends[backend]->routes,
                   job);
}
