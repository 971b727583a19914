#include "allocators/internal/sizes.h"
#include "harness/profile/sites/call_paths.h"
#include "harness/profile/sites/details.h"
#include "harness/profile/sites/habits.h"
#include "harness/profile/sites/ledger.h"
#include "harness/profile/sites/site_ticks.h"
#include "harness/profile/sites/source_lines.h"
#include "harness/profile/sites/spikes.h"
#include "harness/profile/sites/survey.h"
#include "traces/sites/containers.h"
#include "traces/sites/site_pattern.h"

#include <stdlib.h>

enum { MOST_BINS = 2000, LEAST_BINS = 100, MOST_BINS_OF_ALL_SITES = 2000000 };

static const ht_stack_frame unknown = {"(unknown)", "", 0, "", 0, 0};
static const ht_stack_frame nowhere = {"", "", 0, "", 0, 0};

/* `lines` start with the site's own. */
static char *name_callers(const ht_code_map *map, const size_t *lines, size_t count) {
    enum { MOST_CALLERS = 2 };
    char *text = ht_duplicate("");
    for (size_t at = 1, named = 0; at < count && named < MOST_CALLERS; at++) {
        const ht_code_line *line = &map->lines[lines[at]];
        if (line->role == HT_CALLER && line->is_own &&
            at + 1 < count + ht_is_script_module(line->frame.module) &&
            line->function != map->lines[lines[at - 1]].function) {
            ht_place place = ht_place_of(&line->frame);
            char *name = ht_place_name(&place);
            ht_append(&text, "%s%s", named++ ? ", from " : "", name);
            free(name);
            ht_place_free(&place);
        }
    }
    return text;
}

/* Finds the site in its busiest stack, and what lies on either side of it. */
static void name_site(ht_logged_site *logged, const ht_site *site, const ht_sites *sites) {
    const ht_code_map *map = &sites->map;
    size_t lines[HT_MOST_STACK_LINES];
    const size_t count = ht_code_map_stack(map, site->busiest_stack, lines);
    const char *wrapper = "";
    size_t at = 0;
    for (; at < count && lines[at] != site->line; at++) {
        const char *function = map->functions.items[map->lines[lines[at]].function];
        wrapper = ht_texts_contain(&sites->inferred_wrappers, function) ? function : wrapper;
    }
    logged->function = map->lines[site->line].function;
    const char *container = ht_container_of(map, lines, at);
    char *callers = name_callers(map, lines + at, count - at);
    const bool is_own = map->lines[site->line].is_own;
    while (at < count &&
           !(map->lines[lines[at]].is_own && map->lines[lines[at]].role == HT_CALLER)) {
        at++;
    }
    logged->frame = is_own ? &site->frame : NULL;
    logged->is_lua = ht_text_equal(site->frame.module, HT_LUA_MODULE);
    logged->figures = (ht_profile_site){
        .place = ht_place_of(&site->frame),
        .selector = ht_site_spell(&site->frame),
        .wrapper = ht_duplicate(wrapper),
        .callers = callers,
        .frame_callers = ht_duplicate(""),
        .container = ht_duplicate(container),
        .is_own = is_own,
        .caller = ht_place_of(is_own || at == count ? &nowhere : &map->lines[lines[at]].frame)};
}

/* Calls with no stack have a site of their own, after the others. */
static void add_sites(ht_site_log *log, const ht_sites *sites) {
    const ht_code_map *map = &sites->map;
    log->stack_count = sites->stack_count;
    log->stacks = ht_allocate(log->stack_count, sizeof *log->stacks);
    log->sites = ht_allocate(sites->count + 1, sizeof *log->sites);
    log->function_count = map->functions.count + 1;
    bool has_unknown = false;
    for (size_t number = 0; number < log->stack_count; number++) {
        const ht_call_stack *stack = number ? &map->stacks->stacks[number] : &map->stacks->none;
        const bool is_known = sites->of_stack[number] != HT_NO_SITE;
        const bool is_used = ht_stack_calls(stack) > 0;
        log->stacks[number].figures =
            (ht_profile_stack){.site = is_known  ? sites->of_stack[number]
                                       : is_used ? sites->count
                                                 : 0,
                               .total_allocations = stack->allocations + stack->mappings,
                               .total_bytes = stack->bytes};
        has_unknown |= is_used && !is_known;
    }
    for (; log->site_count < sites->count; log->site_count++) {
        name_site(&log->sites[log->site_count], &sites->items[log->site_count], sites);
    }
    if (has_unknown) {
        log->sites[log->site_count].function = map->functions.count;
        log->sites[log->site_count++].figures = (ht_profile_site){ht_place_of(&unknown),
                                                                  ht_duplicate(""),
                                                                  ht_duplicate(""),
                                                                  ht_duplicate(""),
                                                                  .frame_callers = ht_duplicate(""),
                                                                  .container = ht_duplicate(""),
                                                                  .is_own = true,
                                                                  .caller = ht_place_of(&nowhere)};
    }
    log->profile->has_stacks = sites->count > 0;
}

static int compare_sites(const void *left_site, const void *right_site) {
    const ht_logged_site *left = left_site;
    const ht_logged_site *right = right_site;
    return 2 * HT_ORDER(right->figures.allocations + right->figures.reallocs,
                        left->figures.allocations + left->figures.reallocs) +
           HT_ORDER(left->now.site, right->now.site);
}

/* Puts the busiest in play first, and hands their figures to the profile. */
static void rank_sites(ht_profile *profile, ht_site_log *log) {
    for (size_t site = 0; site < log->site_count; site++) {
        log->sites[site].now.site = site;
    }
    qsort(log->sites, log->site_count, sizeof *log->sites, compare_sites);
    size_t *ranks = ht_allocate(log->site_count, sizeof *ranks);
    profile->sites = ht_allocate(log->site_count, sizeof *profile->sites);
    for (; profile->site_count < log->site_count; profile->site_count++) {
        ranks[log->sites[profile->site_count].now.site] = profile->site_count;
        profile->sites[profile->site_count] = log->sites[profile->site_count].figures;
    }
    for (size_t stack = 0; stack < log->stack_count; stack++) {
        log->stacks[stack].figures.site = ranks[log->stacks[stack].figures.site];
    }
    for (size_t index = 0; index < profile->leader_count; index++) {
        profile->leaders[index].site = ranks[profile->leaders[index].site];
    }
    free(ranks);
}

static bool follow_sites(ht_profile *profile, const ht_trace_survey *survey, const ht_sites *sites,
                         const char *path, ht_error *error) {
    bool *worst_ticks = ht_choose_worst_ticks(profile, ht_surveyed_ticks(survey, profile));
    ht_site_log log = {.profile = profile,
                       .whole = &survey->trace.summary,
                       .measure = survey->measure,
                       .wants_leaders = worst_ticks};
    add_sites(&log, sites);
    log.activity = ht_activity_start(profile, ht_surveyed_ticks(survey, profile), log.stack_count);
    const size_t bins =
        ht_min(ht_max(MOST_BINS_OF_ALL_SITES / ht_max(log.site_count, 1), LEAST_BINS), MOST_BINS);
    profile->bin_ticks = (profile->last_tick + bins - 1) / bins;
    const bool is_read = ht_site_log_read(&log, path, error);
    ht_site_log_sum_up(&log);
    if (is_read) {
        ht_settle_retention(&log);
    }
    rank_sites(profile, &log);
    if (is_read) {
        ht_find_unexplained_growth(profile);
        ht_sum_up_play(profile);
        ht_find_frame_calls(profile, &log, &sites->map);
        ht_find_habits(profile, &log);
        ht_keep_call_paths(profile, &log, &sites->map);
        ht_keep_cells(profile, &log);
        ht_keep_sources(profile, &log, path);
        ht_keep_series(profile, &log);
        ht_keep_stacks(profile, &log, &sites->map);
    }
    ht_site_log_free(&log);
    free(worst_ticks);
    return is_read;
}

bool ht_profile_make(ht_profile *profile, const char *trace_path, const ht_profile_options *options,
                     ht_error *error) {
    *profile = (ht_profile){0};
    ht_trace_survey survey = {0};
    bool is_made = ht_survey_trace(&survey, profile, trace_path, options, error);
    if (is_made) {
        const ht_trace_builder *trace = &survey.trace;
        ht_sites sites = ht_sites_find(&trace->stacks, &trace->summary, &options->wrappers);
        ht_texts_add_all(&profile->wrappers, &trace->stacks.wrappers);
        ht_texts_add_all(&profile->wrappers, &options->wrappers);
        ht_texts_add_all(&profile->inferred_wrappers, &sites.inferred_wrappers);
        is_made = follow_sites(profile, &survey, &sites, trace_path, error);
        ht_sites_free(&sites);
    }
    ht_trace_survey_free(&survey);
    if (!is_made) {
        ht_profile_free(profile);
    }
    return is_made;
}
