#include "harness/measure/describe/route_notes.h"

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

static void describe_sites(const ht_routes *routes, size_t route, ht_route_facts *facts) {
    facts->sites = ht_allocate(routes->sites->count, sizeof *facts->sites);
    for (size_t site = 0; site < routes->sites->count; site++) {
        const ht_stack_frame *frame = &routes->sites->items[site].frame;
        const ht_routed_site *figures = &routes->file->sites[site];
        if (takes_site(routes, route, site)) {
            facts->sites[facts->site_count++] = (ht_route_site){
                ht_duplicate(frame->function), ht_duplicate(frame->file), frame->line,
                figures->objects, facts->resets ? (double)figures->outliving : NAN};
        }
    }
}

static ht_route_facts describe_route(const ht_scenario_plan *planned, size_t route) {
    const ht_scenario_source *scenario = planned->scenario;
    const ht_route_plan *plan = &scenario->workload_plan.replay.routes[route];
    const ht_route_figures *figures = &scenario->routes.file->routes[route];
    const ht_spec *spec = planned->route_backends[route];
    const bool has_frames =
        ht_trace_measure_of(&scenario->workload_plan.replay.file.kept) != HT_BY_OPERATION;
    ht_route_facts facts = {.name = ht_duplicate(name_of(scenario, route)),
                            .backend = ht_duplicate(spec ? spec->label : ""),
                            .resets = plan->resets,
                            .reserves = plan->reserves,
                            .shared = plan->is_shared,
                            .objects = figures->objects,
                            .bytes = figures->bytes,
                            .saved_calls = plan->reserves ? figures->growth_steps : 0,
                            .min_size = (double)figures->min_size,
                            .max_size = (double)figures->max_size,
                            .peak_objects = figures->peak_objects,
                            .peak_frame_bytes =
                                has_frames ? (double)figures->peak_frame_bytes : NAN,
                            .outliving = plan->resets ? (double)figures->outliving : NAN};
    describe_sites(&scenario->routes, route, &facts);
    return facts;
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

static void add_sentence(ht_texts *list, char *sentence) {
    ht_texts_add(list, "%s", sentence);
    free(sentence);
}

void ht_describe_routes(const ht_scenario_plan *planned, ht_scenario *scenario) {
    const ht_routes *routes = &planned->scenario->routes;
    scenario->routes = ht_reallocate(scenario->routes, routes->count, sizeof *scenario->routes);
    for (size_t route = 0; route < routes->count; route++) {
        scenario->routes[scenario->route_count++] = describe_route(planned, route);
        add_sentence(&scenario->notes, explain_route(planned, route));
        if (scenario->routes[route].outliving > 0) {
            add_sentence(&scenario->caveats, explain_outliving(planned->scenario, route));
        }
    }
}

void ht_describe_routed_case(const ht_scenario_plan *planned, size_t backend, ht_case *measured) {
    const ht_scenario_source *scenario = planned->scenario;
    const ht_spec *spec = planned->backends[backend];
    if (scenario->routes.count) {
        ht_append(&measured->base, "%.*s", (int)spec->base_label_bytes, spec->label);
    }
    for (size_t route = 0; route < scenario->routes.count; route++) {
        const ht_spec *target = planned->route_backends[route];
        if (!(spec->routes >> route & 1)) {
            continue;
        }
        ht_texts_add(&measured->routes, "%s", name_of(scenario, route));
        if (target) {
            measured->needs_handles |= !(target->flags & HT_STABLE_ADDRESSES);
            measured->is_sized_from_dry_run |= (target->flags & HT_NEVER_GROWS) != 0;
            measured->is_behind_lock |= scenario->routes.file->routes[route].is_shared &&
                                        ht_needs_lock(&scenario->workload_plan, target->flags);
        }
    }
}
