#include "harness/plan/route_cases.h"

#include "allocators/internal/sizes.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)HT_ROUTES_MAX < (int)HT_CHOICES_MAX, "each route may have its own backend");

static const char *name_of(const ht_scenario_source *scenario, size_t route) {
    return ht_section_name(&scenario->settings, scenario->routes.sections[route]);
}

static bool choose_backend(const ht_scenario_source *scenario, ht_spec **backends, size_t route,
                           ht_error *error) {
    const ht_settings *settings = &scenario->settings;
    const ht_setting *text = ht_setting_find(settings, scenario->routes.sections[route], "backend");
    const ht_spec_context context = {text->line ? scenario->folder : NULL, settings,
                                     scenario->folder};
    const ht_spec *spec = backends[route] =
        ht_spec_parse(ht_settings_text(settings, text->value), &context, error);
    if (spec && spec->is_malloc) {
        return HT_FAIL(error, "a route cannot go to %s, as a process has one malloc; use -b",
                       spec->label);
    }
    return spec &&
           (!(spec->flags & HT_NEVER_GROWS) ||
            !scenario->workload_plan.replay.routes[route].reserves ||
            HT_FAIL(error, "%s never grows, and cannot be sized for \"reserve\"", spec->label));
}

bool ht_choose_route_backends(const ht_scenario_source *scenario, ht_spec **backends,
                              ht_error *error) {
    const ht_settings *settings = &scenario->settings;
    const ht_routes *routes = &scenario->routes;
    for (size_t route = 0; route < routes->count; route++) {
        if (!ht_route_keeps_backend(settings, routes->sections[route]) &&
            !choose_backend(scenario, backends, route, error)) {
            ht_settings_locate(settings, routes->sections[route], "backend", error);
            return false;
        }
    }
    return true;
}

static uint8_t routes_named(const ht_scenario_source *scenario, ht_guess *name) {
    for (size_t route = 0; route < scenario->routes.count; route++) {
        if (ht_name_equal(name_of(scenario, route), name->typed)) {
            return (uint8_t)(1U << route);
        }
        ht_guess_offer(name, name_of(scenario, route));
    }
    const unsigned all = (1U << scenario->routes.count) - 1;
    return (uint8_t)(ht_name_equal(name->typed, HT_ALL_ROUTES) ? all : 0);
}

char *ht_split_routes(const ht_scenario_source *scenario, const char *text, uint8_t *routes,
                      ht_error *error) {
    size_t length = strlen(text);
    *routes = 0;
    for (const char *plus;
         scenario->routes.count && (plus = memrchr(text, '+', length)) && plus > text;) {
        const ht_str96 name = ht_str96_format("%.*s", (int)(text + length - plus - 1), plus + 1);
        ht_guess guess = {.typed = name.text};
        const uint8_t named = routes_named(scenario, &guess);
        if (!named && strcspn(text, ":/.") >= length) {
            ht_error_set(error, "%s: no route is called \"%s\"%s", text, name.text,
                         ht_guess_hint(&guess));
            return NULL;
        }
        if (!named) {
            break; /* it is part of a path or an option */
        }
        *routes |= named;
        length = (size_t)(plus - text);
    }
    return ht_format("%.*s", (int)length, text);
}

bool ht_add_routes(const ht_scenario_source *scenario, uint8_t routes, ht_spec *spec,
                   ht_error *error) {
    const size_t count = scenario->routes.count;
    const bool is_all = count > 1 && routes == (1U << count) - 1;
    spec->routes = routes;
    spec->base_label_bytes = strlen(spec->label);
    for (size_t route = 0; route < (is_all ? 1 : count); route++) {
        if (routes >> route & 1) {
            const char *name = is_all ? HT_ALL_ROUTES : name_of(scenario, route);
            ht_append(&spec->label, "+%s", name);
            ht_append(&spec->typed, "+%s", name);
        }
    }
    return !routes || spec->is_malloc ||
           HT_FAIL(error, "%s: routes lead away from a malloc, and %s is none", spec->label,
                   spec->name);
}

void ht_list_routed_cases(const ht_scenario_source *scenario, const char *backend,
                          ht_texts *names) {
    for (size_t route = 0; route < scenario->routes.count; route++) {
        ht_texts_add(names, "%s+%s", backend, name_of(scenario, route));
    }
    if (scenario->routes.count > 1) {
        ht_texts_add(names, "%s+" HT_ALL_ROUTES, backend);
    }
}

/* A bare allocator is told each object's alignment. Any other has one for its table. */
static void add_table(const ht_scenario_source *scenario, ht_spec *const *backends, size_t route,
                      ht_job *job) {
    const ht_route_figures *figures = &scenario->routes.file->routes[route];
    const ht_spec *spec = backends[route];
    ht_workload_plan *workload_plan = &job->workload_plan;
    const size_t table = workload_plan->table_count;
    const size_t alignment = ht_text_equal(spec->name, "arena") ? 1 : figures->max_alignment;
    ht_plan_add_table(workload_plan, name_of(scenario, route), ht_max(figures->max_size, 1),
                      ht_max(workload_plan->tables[0].alignment, alignment))
        ->min_size = ht_max(figures->min_size, 1);
    workload_plan->replay.routes[route].table = (uint8_t)table;
    job->choice_of_table[table] = (uint8_t)job->choice_count;
    job->choices[job->choice_count++] = spec->choice;
    job->peaks[table].count = figures->peak_objects;
    memcpy(job->peaks[table].by_class, figures->class_peaks, sizeof figures->class_peaks);
}

void ht_fill_routes(const ht_scenario_source *scenario, ht_spec *const *backends, uint8_t routes,
                    ht_job *job) {
    job->workload_plan.replay.taken_routes = routes;
    for (size_t route = 0; route < scenario->routes.count; route++) {
        if ((routes >> route & 1) && backends[route]) {
            add_table(scenario, backends, route, job);
        }
    }
}
