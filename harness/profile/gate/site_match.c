#include "harness/profile/gate/site_match.h"
#include "base/formats/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How closely a gain must equal a loss, as a share of the larger. */
static const double MOVE_SLACK = 0.1;

typedef struct {
    ht_site_match match;
    const ht_profile *const *profiles;
    const char **homes;                 /* by group: its file, or else its module */
    double least[HT_SITE_FIGURE_COUNT]; /* a smaller change is not worth following */
} matcher;

/* Leaves out template arguments, and the suffix of a compiler's clone, as in "draw.isra.0". */
static char *plain_name(const char *function) {
    char *name = ht_duplicate(function);
    const bool is_offset = strstr(function, "0x") != NULL;
    size_t length = 0;
    size_t depth = 0;
    for (const char *at = function; *at && (is_offset || depth || *at != '.'); at++) {
        depth += *at == '<';
        name[length] = *at;
        length += !depth;
        depth -= *at == '>' && depth;
    }
    name[length] = '\0';
    return name;
}

static void add_figures(ht_site_figures *sum, const ht_site_figures *more) {
    for (size_t figure = 0; figure < HT_SITE_FIGURE_COUNT; figure++) {
        sum->of[figure] += more->of[figure];
    }
}

static void find_clocked_sites(matcher *state) {
    json_t *names = json_object();
    for (size_t step = 0; step < 4; step++) {
        const ht_profile *profile = state->profiles[step % 2];
        bool *flags = step < 2 ? NULL : ht_allocate(profile->site_count, sizeof *flags);
        for (size_t index = 0; index < profile->site_count; index++) {
            char *name = plain_name(profile->sites[index].place.function);
            if (flags) {
                flags[index] = json_object_get(names, name) != NULL;
            } else if (ht_goes_by_clock(profile, &profile->sites[index])) {
                json_object_set_new_nocheck(names, name, json_true());
            }
            free(name);
        }
        state->match.goes_by_clock[step % 2] = flags;
    }
    json_decref(names);
}

static int compare_by_place(const void *left_site, const void *right_site) {
    const ht_place *left = &(*(const ht_profile_site *const *)left_site)->place;
    const ht_place *right = &(*(const ht_profile_site *const *)right_site)->place;
    const int order = strcmp(left->file, right->file);
    return order ? order : HT_ORDER(left->line, right->line);
}

/* Returns how many sites have each name, and sets each site's rank among those by file and line. */
static json_t *rank_namesakes(const ht_profile *profile, size_t *ranks) {
    json_t *counts = json_object();
    const ht_profile_site **sorted = ht_allocate(profile->site_count, sizeof(ht_profile_site *));
    for (size_t index = 0; index < profile->site_count; index++) {
        sorted[index] = &profile->sites[index];
    }
    qsort((void *)sorted, profile->site_count, sizeof(ht_profile_site *), compare_by_place);
    for (size_t index = 0; index < profile->site_count; index++) {
        char *name = plain_name(sorted[index]->place.function);
        const json_int_t rank = json_integer_value(json_object_get(counts, name));
        ranks[sorted[index] - profile->sites] = (size_t)rank;
        json_object_set_new_nocheck(counts, name, json_integer(rank + 1));
        free(name);
    }
    free((void *)sorted);
    return counts;
}

/* A name without a scope may stand for several functions. Their sites are paired in order where
 * both sides have as many, and otherwise kept apart by file. */
static char *identity_of(const ht_place *place, size_t rank, json_t *const counts[2]) {
    char *name = plain_name(place->function);
    const json_int_t old_count = json_integer_value(json_object_get(counts[HT_OLD], name));
    const json_int_t new_count = json_integer_value(json_object_get(counts[HT_NEW], name));
    if (place->line && (old_count > 1 || new_count > 1) &&
        (!strstr(name, "::") || ht_text_ends_with(name, "operator()"))) {
        ht_append(&name, "\n%s",
                  old_count == new_count ? ht_str96_format("%zu", rank).text : place->file);
    }
    return name;
}

static void group_by_name(matcher *state, size_t side, json_t *numbers, const size_t *ranks,
                          json_t *const counts[2]) {
    const ht_profile *profile = state->profiles[side];
    ht_site_match *match = &state->match;
    match->group_of[side] = ht_allocate(profile->site_count, sizeof(size_t));
    for (size_t index = 0; index < profile->site_count; index++) {
        const ht_profile_site *site = &profile->sites[index];
        char *name = identity_of(&site->place, ranks[index], counts);
        if (!json_object_get(numbers, name)) {
            json_object_set_new_nocheck(numbers, name, json_integer((json_int_t)match->count++));
        }
        const size_t number = (size_t)json_integer_value(json_object_get(numbers, name));
        const ht_site_figures figures =
            ht_figures_of_site(profile, site, match->goes_by_clock[side][index]);
        free(name);
        match->group_of[side][index] = number;
        match->groups[number].site_counts[side]++;
        add_figures(&match->groups[number].sums[side], &figures);
        state->homes[number] = *site->place.file ? site->place.file : site->place.module;
    }
}

static double share_in_both(const matcher *state) {
    const ht_profile *old = state->profiles[HT_OLD];
    double own = 0;
    double shared = 0;
    for (size_t index = 0; index < old->site_count; index++) {
        const ht_site_group *group = &state->match.groups[state->match.group_of[HT_OLD][index]];
        own += old->sites[index].is_own;
        shared += old->sites[index].is_own && group->site_counts[HT_NEW];
    }
    return own > 0 ? shared / own : 0;
}

static double change_of(const ht_site_group *group, size_t figure) {
    return group->sums[HT_NEW].of[figure] - group->sums[HT_OLD].of[figure];
}

/* 1 for a group that gained much, -1 for one that lost much, and otherwise 0. */
static int direction_of(const matcher *state, const ht_site_group *group) {
    for (size_t figure = 0; figure < HT_SITE_FIGURE_COUNT; figure++) {
        const double change = change_of(group, figure);
        if (fabs(change) >
            fmax(state->least[figure], MOVE_SLACK * group->sums[HT_OLD].of[figure])) {
            return change > 0 ? 1 : -1;
        }
    }
    return 0;
}

static double imbalance_in(const ht_site_group *gainer, const ht_site_group *loser, size_t figure) {
    const double gain = change_of(gainer, figure);
    const double loss = -change_of(loser, figure);
    return gain == loss ? 0 : fabs(gain - loss) / fmax(fabs(gain), fabs(loss));
}

/* Code that is idle in play is known only by what it holds and loads. */
static double imbalance_of(const ht_site_group *gainer, const ht_site_group *loser) {
    if (change_of(gainer, HT_SITE_CALLS) == 0 && change_of(loser, HT_SITE_CALLS) == 0) {
        return fmin(imbalance_in(gainer, loser, HT_SITE_PEAK),
                    change_of(gainer, HT_SITE_LOADING_CALLS) > 0
                        ? fmax(imbalance_in(gainer, loser, HT_SITE_LOADING_CALLS),
                               imbalance_in(gainer, loser, HT_SITE_LOADING_BYTES))
                        : 1);
    }
    return fmax(imbalance_in(gainer, loser, HT_SITE_CALLS),
                imbalance_in(gainer, loser, HT_SITE_BYTES));
}

static void add_group(ht_site_group *sum, const ht_site_group *more) {
    for (size_t side = 0; side < 2; side++) {
        add_figures(&sum->sums[side], &more->sums[side]);
        sum->site_counts[side] += more->site_counts[side];
    }
}

static void join(matcher *state, size_t kept, size_t joined) {
    ht_site_match *match = &state->match;
    match->groups[kept].has_moved |=
        !match->groups[kept].site_counts[HT_OLD] || !match->groups[joined].site_counts[HT_NEW];
    add_group(&match->groups[kept], &match->groups[joined]);
    match->groups[joined] = (ht_site_group){0};
    for (size_t side = 0; side < 2; side++) {
        for (size_t index = 0; index < state->profiles[side]->site_count; index++) {
            size_t *number = &match->group_of[side][index];
            *number = *number == joined ? kept : *number;
        }
    }
}

/* Of losers that fit alike, the one that held as much is the same code. */
static void join_pairs(matcher *state, double slack) {
    const ht_site_group *groups = state->match.groups;
    for (size_t gainer = 0; gainer < state->match.count; gainer++) {
        size_t best = SIZE_MAX;
        double best_distance = INFINITY;
        const bool has_gained = direction_of(state, &groups[gainer]) > 0;
        for (size_t loser = 0; has_gained && loser < state->match.count; loser++) {
            const double imbalance = imbalance_of(&groups[gainer], &groups[loser]);
            const double distance =
                imbalance + imbalance_in(&groups[gainer], &groups[loser], HT_SITE_PEAK);
            if (loser != gainer && imbalance <= slack && distance < best_distance &&
                change_of(&groups[loser], HT_SITE_CALLS) <= 0) {
                best = loser;
                best_distance = distance;
            }
        }
        if (best != SIZE_MAX) {
            join(state, gainer, best);
        }
    }
}

static bool is_changed_in(const matcher *state, size_t number, const char *home) {
    return direction_of(state, &state->match.groups[number]) &&
           (!home || ht_text_equal(state->homes[number], home));
}

/* A function that was split, or several that were merged. `home` is NULL for the whole program. */
static void join_if_balanced(matcher *state, size_t first, const char *home) {
    ht_site_group gainers = {0};
    ht_site_group losers = {0};
    for (size_t number = 0; number < state->match.count; number++) {
        const ht_site_group *group = &state->match.groups[number];
        if (is_changed_in(state, number, home)) {
            add_group(direction_of(state, group) > 0 ? &gainers : &losers, group);
        }
    }
    const bool is_balanced =
        losers.site_counts[HT_OLD] && imbalance_of(&gainers, &losers) <= MOVE_SLACK;
    for (size_t number = 0; is_balanced && number < state->match.count; number++) {
        if (number != first && is_changed_in(state, number, home)) {
            join(state, first, number);
        }
    }
}

static void join_moved(matcher *state) {
    join_pairs(state, 0);
    join_pairs(state, MOVE_SLACK);
    for (size_t round = 0; round < 2; round++) {
        for (size_t number = 0; number < state->match.count; number++) {
            if (direction_of(state, &state->match.groups[number]) > 0) {
                join_if_balanced(state, number, round ? NULL : state->homes[number]);
            }
        }
    }
}

ht_site_match ht_match_sites(const ht_profile *const profiles[2]) {
    const size_t most = profiles[HT_OLD]->site_count + profiles[HT_NEW]->site_count;
    matcher state = {.match.groups = ht_allocate(most, sizeof(ht_site_group)),
                     .profiles = profiles,
                     .homes = ht_allocate(most, sizeof(const char *))};
    find_clocked_sites(&state);
    const ht_site_figures program =
        ht_figures_of_program(profiles[HT_OLD], state.match.goes_by_clock[HT_OLD]);
    for (ht_site_figure figure = 0; figure < HT_SITE_FIGURE_COUNT; figure++) {
        state.least[figure] = ht_site_tolerance(figure, profiles[HT_OLD], &program).absolute / 32;
    }
    json_t *numbers = json_object();
    size_t *ranks = ht_allocate(most, sizeof *ranks);
    size_t *new_ranks = ranks + profiles[HT_OLD]->site_count;
    json_t *const counts[2] = {rank_namesakes(profiles[HT_OLD], ranks),
                               rank_namesakes(profiles[HT_NEW], new_ranks)};
    group_by_name(&state, HT_OLD, numbers, ranks, counts);
    group_by_name(&state, HT_NEW, numbers, new_ranks, counts);
    json_decref(counts[HT_OLD]);
    json_decref(counts[HT_NEW]);
    free(ranks);
    json_decref(numbers);
    state.match.shared = share_in_both(&state);
    join_moved(&state);
    free((void *)state.homes);
    return state.match;
}

void ht_site_match_free(ht_site_match *match) {
    free(match->groups);
    free(match->goes_by_clock[HT_OLD]);
    free(match->goes_by_clock[HT_NEW]);
    free(match->group_of[HT_OLD]);
    free(match->group_of[HT_NEW]);
    *match = (ht_site_match){0};
}
