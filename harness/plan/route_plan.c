#include "harness/plan/route_plan.h"

#include "traces/import/replay_file.h"
#include "traces/sites/site_pattern.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_NAME = 40 };

static bool has_backend(const ht_settings *scenario, size_t section, const char *name) {
    const char *text = ht_setting_text(scenario, section, "backend");
    return ht_name_equal(ht_str96_format("%.*s", (int)strcspn(text, ":"), text).text, name);
}

bool ht_route_keeps_backend(const ht_settings *scenario, size_t section) {
    const char *text = ht_setting_text(scenario, section, "backend");
    return !*text || ht_name_equal(text, "malloc");
}

static bool is_plain_name(const char *name) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '-' || name[length] == '_' ||
           (unsigned char)name[length] >= 0x80) {
        length++;
    }
    return !name[length] && length <= LONGEST_NAME && !ht_name_equal(name, HT_ALL_ROUTES);
}

static bool check_route(const ht_settings *scenario, size_t section, ht_error *error) {
    if (!is_plain_name(ht_section_name(scenario, section))) {
        return HT_FAIL_AT(scenario, section, NULL, error,
                          "a route's name has at most %d letters, digits, - and _, and is not "
                          "\"" HT_ALL_ROUTES "\"",
                          LONGEST_NAME);
    }
    if (!ht_setting_find(scenario, section, "site")) {
        return HT_FAIL_AT(scenario, section, NULL, error,
                          "a route needs a site, as in \"site = draw_labels\"");
    }
    if (!*ht_setting_text(scenario, section, "backend") &&
        !ht_setting_find(scenario, section, "reserve")) {
        return HT_FAIL_AT(scenario, section, NULL, error,
                          "a route needs \"backend = NAME\", or \"reserve = yes\"");
    }
    return !ht_setting_find(scenario, section, "reset") ||
           has_backend(scenario, section, "arena") ||
           HT_FAIL_AT(scenario, section, "reset", error, "reset: only an arena can be reset");
}

bool ht_check_routes(const ht_settings *scenario, ht_routes *routes, ht_error *error) {
    for (size_t section = HT_TOP;
         (section = ht_section_next(scenario, "route", section)) != HT_TOP;) {
        if (routes->count == HT_ROUTES_MAX) {
            return HT_FAIL_AT(scenario, section, NULL, error,
                              "a scenario has at most %d routes; a route may have many sites",
                              HT_ROUTES_MAX);
        }
        if (!check_route(scenario, section, error)) {
            return false;
        }
        routes->sections[routes->count++] = section;
    }
    const size_t heap = ht_section_find(scenario, "table", "heap");
    if (routes->count && heap != HT_TOP && ht_setting_find(scenario, heap, "backend")) {
        return HT_FAIL_AT(scenario, heap, "backend", error,
                          "backend: a scenario with routes cannot pin its heap; use -b");
    }
    return !routes->count ||
           ht_text_equal(ht_setting_text(scenario, HT_TOP, "references"), "pointers") ||
           HT_FAIL_AT(scenario, HT_TOP, "references", error,
                      "references: routes are for a program that holds pointers");
}

static const ht_sites *find_sites(const ht_settings *scenario, const ht_replay_file *file) {
    ht_texts wrappers = {0};
    for (const ht_setting *wrapper = NULL;
         (wrapper = ht_setting_next(scenario, HT_TOP, "wrapper", wrapper));) {
        ht_texts_add(&wrappers, "%s", ht_settings_text(scenario, wrapper->value));
    }
    const ht_sites *sites = ht_replay_file_sites(file, &wrappers);
    ht_texts_free(&wrappers);
    return sites;
}

static bool choose_sites(const ht_settings *scenario, ht_routes *routes, size_t route,
                         ht_error *error) {
    bool *is_chosen = ht_allocate(routes->sites->stack_count, sizeof *is_chosen);
    const ht_setting *site = NULL;
    while (
        (site = ht_setting_next(scenario, routes->sections[route], "site", site)) &&
        ht_sites_choose(routes->sites, ht_settings_text(scenario, site->value), is_chosen, error)) {
    }
    for (size_t index = 0; index < routes->sites->stack_count; index++) {
        routes->routes_of_stack[index] |= (uint8_t)(is_chosen[index] << route);
    }
    free(is_chosen);
    if (site) {
        ht_setting_locate(scenario, site, error);
    }
    return !site;
}

static bool plan_reset(const ht_settings *scenario, size_t section, bool has_frames,
                       ht_route_plan *route, ht_error *error) {
    const char *reset = ht_setting_text(scenario, section, "reset");
    route->resets = *reset ? ht_text_equal(reset, "frame")
                           : has_frames && has_backend(scenario, section, "arena");
    return has_frames || !route->resets ||
           HT_FAIL_AT(scenario, section, "reset", error,
                      "reset: the trace has no frames; \"reset = never\" frees objects one by one");
}

static bool take_figures(const ht_settings *scenario, const ht_routes *routes,
                         ht_replay_plan *replay, ht_error *error) {
    for (size_t route = 0; route < routes->count; route++) {
        if (!routes->file->routes[route].objects) {
            return HT_FAIL_AT(scenario, routes->sections[route], "site", error,
                              "no object takes this route: min_size, max_size and keep leave its "
                              "sites none, or they are aligned to more than %d bytes",
                              HT_MOST_ROUTED_ALIGNMENT);
        }
        replay->routes[route].is_shared = routes->file->routes[route].is_shared;
    }
    replay->route_count = routes->count;
    return ht_text_copy(replay->file.path, sizeof replay->file.path, routes->file->path);
}

bool ht_plan_routes(const ht_settings *scenario, ht_routes *routes, ht_replay_plan *replay,
                    ht_error *error) {
    ht_route_choice choice = {0};
    choice.sites = routes->sites = find_sites(scenario, &replay->file);
    if (!routes->sites->count) {
        return HT_FAIL_AT(scenario, routes->sections[0], NULL, error,
                          "the trace has no call sites to route; record it with stacks, or give "
                          "a CSV the column \"site\"");
    }
    choice.routes_of_stack = routes->routes_of_stack = ht_allocate(routes->sites->stack_count, 1);
    const bool has_frames = ht_trace_measure_of(&replay->file.kept) != HT_BY_OPERATION;
    for (size_t route = 0; route < routes->count; route++) {
        const size_t section = routes->sections[route];
        if (!choose_sites(scenario, routes, route, error) ||
            !plan_reset(scenario, section, has_frames, &replay->routes[route], error)) {
            return false;
        }
        replay->routes[route].reserves = ht_setting_number(scenario, section, "reserve") % 2;
        choice.reserving_routes |= (uint8_t)(replay->routes[route].reserves << route);
    }
    routes->file = ht_route_file_make(&replay->file, &choice, error);
    return routes->file && take_figures(scenario, routes, replay, error);
}
