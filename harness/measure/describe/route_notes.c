#include "harness/measure/describe/route_notes.h"

#include "base/formats/json.h"
#include "base/quantity.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_NAMED_SITES = 5 };

static const char *name_of(const ht_scenario_source *scenario, size_t route) {
    return ht_section_name(&scenario->settings, scenario->routes.sections[route]);
}

static bool takes_site(const ht_routes *routes, size_t route, size_t site) {
    return routes->file->sites[site].routes >> route & 1;
}

static json_t *describe_sites(const ht_routes *routes, size_t route, bool resets) {
    json_t *list = json_array();
    for (size_t site = 0; site < routes->sites->count; site++) {
        const ht_stack_frame *frame = &routes->sites->items[site].frame;
        const ht_routed_site *figures = &routes->file->sites[site];
        if (takes_site(routes, route, site)) {
            json_t *entry = json_object();
            ht_json_set_text(entry, "function", frame->function);
            ht_json_set_text(entry, "file", *frame->file ? frame->file : NULL);
            ht_json_set_number(entry, "line", frame->line ? (double)frame->line : NAN);
            ht_json_set_number(entry, "objects", (double)figures->objects);
            ht_json_set_number(entry, "outliving", resets ? (double)figures->outliving : NAN);
            json_array_append_new(list, entry);
        }
    }
    return list;
}

static json_t *describe_route(const ht_scenario_plan *planned, size_t route) {
    const ht_scenario_source *scenario = planned->scenario;
    const ht_route_plan *plan = &scenario->workload_plan.replay.routes[route];
    const ht_route_figures *figures = &scenario->routes.file->routes[route];
    const ht_spec *spec = planned->route_backends[route];
    const bool has_frames =
        ht_trace_measure_of(&scenario->workload_plan.replay.file.kept) != HT_BY_OPERATION;
    json_t *json = json_pack("{s:s, s:s?, s:b, s:b, s:b}", "name", name_of(scenario, route),
                             "backend", spec ? spec->label : NULL, "resets", plan->resets,
                             "reserves", plan->reserves, "shared", plan->is_shared);
    ht_json_set_number(json, "objects", (double)figures->objects);
    ht_json_set_number(json, "bytes", (double)figures->bytes);
    ht_json_set_number(json, "saved_calls", plan->reserves ? (double)figures->growth_steps : 0);
    ht_json_set_number(json, "min_size", (double)figures->min_size);
    ht_json_set_number(json, "max_size", (double)figures->max_size);
    ht_json_set_number(json, "peak_objects", (double)figures->peak_objects);
    ht_json_set_number(json, "peak_frame_bytes",
                       has_frames ? (double)figures->peak_frame_bytes : NAN);
    ht_json_set_number(json, "outliving", plan->resets ? (double)figures->outliving : NAN);
    json_object_set_new(json, "sites", describe_sites(&scenario->routes, route, plan->resets));
    return json;
}

/* Both return a sentence to free. */
static char *explain_route(const ht_scenario_plan *planned, size_t route) {
    const ht_scenario_source *scenario = planned->scenario;
    const ht_route_plan *plan = &scenario->workload_plan.replay.routes[route];
    const ht_route_figures *figures = &scenario->routes.file->routes[route];
    const ht_spec *spec = planned->route_backends[route];
    const uint64_t count = figures->objects - (plan->resets ? figures->outliving : 0);
    char *text =
        ht_format("The route %s %s %s object%s %s %s%s", name_of(scenario, route),
                  spec ? "sends" : "leaves", ht_show_count((double)count).text,
                  count == 1 ? "" : "s", spec ? "to" : "with", spec ? spec->label : "the malloc",
                  plan->resets ? ", which is reset at each frame's end" : "");
    if (plan->reserves) {
        ht_append(&text, ". Each is born at its largest size; resizes and copies saved: %s",
                  ht_show_count((double)figures->growth_steps).text);
    }
    ht_append(&text, ".");
    return text;
}

static char *explain_outliving(const ht_scenario_source *scenario, size_t route) {
    const ht_routes *routes = &scenario->routes;
    char *text = ht_format("In a real arena, objects that outlive their frame would be bugs. The "
                           "route %s leaves these with the malloc:",
                           name_of(scenario, route));
    size_t count = 0;
    for (size_t site = 0; site < routes->sites->count; site++) {
        const ht_stack_frame *frame = &routes->sites->items[site].frame;
        const ht_routed_site *figures = &routes->file->sites[site];
        if (takes_site(routes, route, site) && figures->outliving && count++ < MOST_NAMED_SITES) {
            ht_append(&text, "%s %s of %s from %s", count > 1 ? ";" : "",
                      ht_show_count((double)figures->outliving).text,
                      ht_show_count((double)figures->objects).text, frame->function);
            if (*frame->file) {
                ht_append(&text, " (%s:%u)", basename(frame->file), frame->line);
            }
        }
    }
    if (count > MOST_NAMED_SITES) {
        ht_append(&text, "; and those of %zu more sites", count - MOST_NAMED_SITES);
    } else if (!count) {
        ht_append(&text, " %s that were allocated at another route's sites",
                  ht_show_count((double)routes->file->routes[route].outliving).text);
    }
    ht_append(&text, ".");
    return text;
}

static void add_sentence(json_t *scenario, const char *list, char *sentence) {
    json_array_append_new(ht_json_array_at(scenario, list), ht_json_from_text(sentence));
    free(sentence);
}

void ht_describe_routes(const ht_scenario_plan *planned, json_t *scenario) {
    const ht_routes *routes = &planned->scenario->routes;
    for (size_t route = 0; route < routes->count; route++) {
        json_array_append_new(ht_json_array_at(scenario, "routes"), describe_route(planned, route));
        add_sentence(scenario, "notes", explain_route(planned, route));
        if (planned->scenario->workload_plan.replay.routes[route].resets &&
            routes->file->routes[route].outliving) {
            add_sentence(scenario, "caveats", explain_outliving(planned->scenario, route));
        }
    }
}

static void set_if(json_t *entry, const char *key, bool is_so) {
    if (is_so) {
        json_object_set_new(entry, key, json_true());
    }
}

void ht_describe_routed_case(const ht_scenario_plan *planned, size_t backend, json_t *entry) {
    const ht_scenario_source *scenario = planned->scenario;
    const ht_spec *spec = planned->backends[backend];
    if (!scenario->routes.count) {
        return;
    }
    json_t *names = ht_json_array_at(entry, "routes");
    json_object_set_new(entry, "base", json_stringn(spec->label, spec->base_label_bytes));
    for (size_t route = 0; route < scenario->routes.count; route++) {
        const ht_spec *target = planned->route_backends[route];
        if (!(spec->routes >> route & 1)) {
            continue;
        }
        json_array_append_new(names, json_string(name_of(scenario, route)));
        if (target) {
            set_if(entry, "needs_handles", !(target->flags & HT_STABLE_ADDRESSES));
            set_if(entry, "sized_from_dry_run", target->flags & HT_NEVER_GROWS);
            set_if(entry, "behind_lock",
                   scenario->routes.file->routes[route].is_shared &&
                       ht_needs_lock(&scenario->workload_plan, target->flags));
        }
    }
}
