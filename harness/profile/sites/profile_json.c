#include "harness/profile/sites/profile_json.h"

#include "base/formats/json_struct.h"
#include "base/os/files.h"

static const int FORMAT = 1;

/* Each table defines OWNER as its struct. A field's key is its name in C. */
#define AT(name) .key = #name, .offset = offsetof(OWNER, name)
#define COUNT(name)                                                                                \
    { AT(name), .kind = HT_JSON_COUNT }
#define REAL(name)                                                                                 \
    { AT(name), .kind = HT_JSON_REAL }
#define FLAG(name)                                                                                 \
    { AT(name), .kind = HT_JSON_FLAG }
#define TEXT(name)                                                                                 \
    { AT(name), .kind = HT_JSON_TEXT }
#define TEXTS(name)                                                                                \
    { AT(name), .kind = HT_JSON_TEXTS }
#define STRUCT(name, table)                                                                        \
    { AT(name), .kind = HT_JSON_STRUCT, .fields = (table) }
#define CHOICE(name, list)                                                                         \
    { AT(name), .kind = HT_JSON_CHOICE, .names = (list), .name_count = HT_LENGTH(list) }
#define LIST(name, length, layout, table)                                                          \
    {                                                                                              \
        AT(name), .kind = (layout), .fields = (table), .length_offset = offsetof(OWNER, length),   \
                  .item_bytes = sizeof *((OWNER *)NULL)->name                                      \
    }

/* clang-format off */
#define OWNER ht_per_tick
static const ht_json_field spread_fields[] = {
    REAL(mean), REAL(median), REAL(max), {0}};
#undef OWNER

#define OWNER ht_call_sum
static const ht_json_field sum_fields[] = {
    COUNT(calls), COUNT(bytes), {0}};
#undef OWNER

#define OWNER ht_program_end
static const ht_json_field end_fields[] = {
    CHOICE(kind, ht_end_names), COUNT(code), {0}};
#undef OWNER

#define OWNER ht_profile_tick
static const ht_json_field tick_fields[] = {
    COUNT(allocations), COUNT(reallocs), COUNT(frees), COUNT(bytes), COUNT(live_bytes),
    COUNT(peak_bytes), COUNT(side_calls), REAL(work_ns), {0}};
#undef OWNER

#define OWNER ht_place
static const ht_json_field place_fields[] = {
    TEXT(function), TEXT(file), COUNT(line), TEXT(module), COUNT(offset), {0}};
#undef OWNER

#define OWNER ht_life_cell
static const ht_json_field cell_fields[] = {
    COUNT(size_bucket), COUNT(lifetime_bucket), COUNT(count), {0}};
#undef OWNER

#define OWNER ht_profile_site
static const ht_json_field site_fields[] = {
    STRUCT(place, place_fields), TEXT(selector), TEXT(wrapper), FLAG(is_own),
    STRUCT(caller, place_fields), COUNT(total_allocations), COUNT(total_bytes),
    COUNT(pool_allocations), COUNT(threads), COUNT(bytes_at_peak), COUNT(own_peak_bytes),
    COUNT(leaked_bytes), COUNT(allocations), COUNT(reallocs), COUNT(bytes),
    STRUCT(allocations_per_tick, spread_fields), STRUCT(reallocs_per_tick, spread_fields),
    STRUCT(bytes_per_tick, spread_fields), COUNT(active_ticks), COUNT(first_active_tick),
    COUNT(min_size), COUNT(max_size), COUNT(common_size), COUNT(common_size_count),
    COUNT(most_live_objects), COUNT(most_live_bytes), COUNT(live_bytes),
    CHOICE(trend, ht_trend_names), REAL(growth_bytes_per_tick), COUNT(rise_bytes), COUNT(rise_tick),
    COUNT(growth_first_tick), COUNT(growth_more_ticks), STRUCT(loading, sum_fields),
    COUNT(loading_peak_bytes), STRUCT(side_loading, sum_fields), STRUCT(side_play, sum_fields),
    STRUCT(side_shutdown, sum_fields), COUNT(side_ticks),
    COUNT(survivors), COUNT(first_survivor_tick), COUNT(first_survivor_size),
    LIST(cells, cell_count, HT_JSON_COLUMNS, cell_fields), {0}};
#undef OWNER

#define OWNER ht_site_bin
static const ht_json_field bin_fields[] = {
    COUNT(allocations), COUNT(live_bytes), COUNT(peak_bytes), {0}};
#undef OWNER

#define OWNER ht_site_series
static const ht_json_field series_fields[] = {
    {AT(site), .kind = HT_JSON_COUNT, .is_optional = true},
    LIST(bins, bin_count, HT_JSON_COLUMNS, bin_fields), {0}};
#undef OWNER

#define OWNER ht_profile_stack
static const ht_json_field stack_fields[] = {
    COUNT(site), LIST(places, depth, HT_JSON_COUNTS, NULL), COUNT(allocations), COUNT(bytes),
    COUNT(total_allocations), COUNT(total_bytes), COUNT(bytes_at_peak), {0}};
#undef OWNER

#define OWNER ht_tick_leader
static const ht_json_field leader_fields[] = {
    COUNT(tick), COUNT(site), COUNT(allocations), COUNT(frees), COUNT(bytes), COUNT(rise_bytes),
    COUNT(live_bytes), {0}};
#undef OWNER

#define OWNER ht_habit
static const ht_json_field habit_fields[] = {
    CHOICE(kind, ht_habit_names), LIST(sites, site_count, HT_JSON_COUNTS, NULL), FLAG(is_own),
    COUNT(calls), COUNT(bytes), COUNT(survivors), COUNT(size), COUNT(live_objects), COUNT(buffers),
    COUNT(steps), COUNT(copied_bytes), COUNT(typical_size), REAL(growth_bytes_per_tick),
    COUNT(live_bytes), COUNT(tick), COUNT(spike_count), FLAG(is_slow), FLAG(is_large),
    COUNT(tick_calls), COUNT(tick_frees), COUNT(tick_bytes), COUNT(rise_bytes),
    COUNT(pinned_bytes), {0}};
#undef OWNER

#define OWNER ht_profile_phase
static const ht_json_field phase_fields[] = {
    TEXT(name), COUNT(tick), {0}};
#undef OWNER

#define OWNER ht_profile
static const ht_json_field profile_fields[] = {
    TEXT(program), FLAG(has_frames), FLAG(has_stacks), FLAG(is_cut_short), COUNT(unseen_bytes),
    COUNT(lost_processes), COUNT(last_tick), COUNT(shutdown_tick), COUNT(loading_ticks),
    COUNT(first_play), COUNT(last_play), FLAG(has_window), TEXT(phase), TEXTS(wrappers),
    TEXTS(inferred_wrappers), COUNT(total_allocations), COUNT(allocations), COUNT(reallocs),
    COUNT(bytes), STRUCT(allocations_per_tick, spread_fields),
    STRUCT(bytes_per_tick, spread_fields), STRUCT(work_ns, spread_fields), COUNT(peak_bytes),
    COUNT(peak_tick), CHOICE(trend, ht_trend_names), REAL(growth_bytes_per_tick),
    COUNT(growth_first_tick), COUNT(growth_more_ticks), COUNT(larger_process_bytes),
    STRUCT(ending, end_fields), FLAG(knows_loading),
    COUNT(unexplained_slow_ticks), LIST(ticks, tick_count, HT_JSON_COLUMNS, tick_fields),
    LIST(phases, phase_count, HT_JSON_STRUCTS, phase_fields),
    LIST(sites, site_count, HT_JSON_STRUCTS, site_fields),
    LIST(cells, cell_count, HT_JSON_COLUMNS, cell_fields), COUNT(bin_ticks),
    LIST(series, series_count, HT_JSON_STRUCTS, series_fields),
    LIST(places, place_count, HT_JSON_COLUMNS, place_fields),
    LIST(stacks, stack_count, HT_JSON_COLUMNS, stack_fields),
    LIST(leaders, leader_count, HT_JSON_COLUMNS, leader_fields),
    LIST(habits, habit_count, HT_JSON_STRUCTS, habit_fields), {0}};
#undef OWNER
/* clang-format on */

bool ht_profile_write(const ht_profile *profile, const char *path, ht_error *error) {
    ht_output output;
    if (!ht_output_open(&output, path, error)) {
        return false;
    }
    json_t *json = json_pack("{si}", "format", FORMAT);
    json_object_update_new(json, ht_json_from_struct(profile, profile_fields, false));
    json_dumpf(json, output.stream, JSON_COMPACT | JSON_REAL_PRECISION(9));
    fputc('\n', output.stream);
    json_decref(json);
    return ht_output_commit(&output, error);
}

static bool are_below(const size_t *indices, size_t count, size_t limit) {
    bool fit = count > 0;
    for (size_t index = 0; index < count; index++) {
        fit &= indices[index] < limit;
    }
    return fit;
}

static bool cells_fit(const ht_life_cell *cells, size_t count) {
    bool fit = true;
    for (size_t index = 0; index < count; index++) {
        fit &=
            cells[index].size_bucket < HT_BUCKETS && cells[index].lifetime_bucket <= HT_NEVER_FREED;
    }
    return fit;
}

static bool ticks_fit(const ht_profile *profile) {
    const size_t last = profile->last_tick;
    bool fit = profile->tick_count == last + 1 && profile->first_play &&
               profile->first_play <= profile->last_play && profile->last_play <= last &&
               profile->peak_tick <= last && profile->loading_ticks <= last &&
               (!profile->shutdown_tick || profile->shutdown_tick == last) && profile->bin_ticks &&
               profile->bin_ticks <= last;
    for (size_t index = 0; index < profile->phase_count; index++) {
        fit &= profile->phases[index].tick <= last;
    }
    return fit;
}

static bool sites_fit(const ht_profile *profile) {
    const size_t last = profile->last_tick;
    bool fit = profile->site_count && cells_fit(profile->cells, profile->cell_count);
    for (size_t index = 0; index < profile->site_count; index++) {
        const ht_profile_site *site = &profile->sites[index];
        fit &= site->rise_tick <= last && site->first_survivor_tick <= last &&
               site->first_active_tick <= last && cells_fit(site->cells, site->cell_count);
    }
    return fit;
}

static bool series_fit(const ht_profile *profile) {
    bool fit = profile->series_count > 0;
    for (size_t index = 0; index < profile->series_count; index++) {
        const ht_site_series *series = &profile->series[index];
        fit &= series->bin_count == profile->last_tick / profile->bin_ticks + 1 &&
               (index + 1 < profile->series_count ? series->site < profile->site_count
                                                  : series->site == HT_OTHER_SITES);
    }
    return fit;
}

static bool stacks_fit(const ht_profile *profile) {
    bool fit = true;
    for (size_t index = 0; index < profile->stack_count; index++) {
        const ht_profile_stack *stack = &profile->stacks[index];
        fit &= stack->site < profile->site_count &&
               are_below(stack->places, stack->depth, profile->place_count);
    }
    return fit;
}

static bool leaders_fit(const ht_profile *profile) {
    bool fit = true;
    for (size_t index = 0; index < profile->leader_count; index++) {
        const ht_tick_leader *leader = &profile->leaders[index];
        fit &= leader->site < profile->site_count && leader->tick <= profile->last_tick &&
               (!index || leader[-1].tick <= leader->tick);
    }
    return fit;
}

static bool habits_fit(const ht_profile *profile) {
    bool fit = true;
    for (size_t index = 0; index < profile->habit_count; index++) {
        const ht_habit *habit = &profile->habits[index];
        fit &= habit->tick <= profile->last_tick &&
               are_below(habit->sites, habit->site_count, profile->site_count);
    }
    return fit;
}

static bool check(const ht_profile *profile, ht_error *error) {
    const char *part = !ticks_fit(profile)     ? "ticks"
                       : !sites_fit(profile)   ? "sites"
                       : !series_fit(profile)  ? "series"
                       : !stacks_fit(profile)  ? "stacks"
                       : !leaders_fit(profile) ? "leaders"
                       : !habits_fit(profile)  ? "habits"
                                               : NULL;
    return !part || HT_FAIL(error, "its %s do not fit the rest", part);
}

bool ht_profile_read(ht_profile *profile, const char *path, ht_error *error) {
    *profile = (ht_profile){0};
    json_t *json = ht_json_read(path, error);
    if (!json) {
        return false;
    }
    const double format = ht_json_number(json, "format");
    const bool is_read =
        format == FORMAT
            ? (ht_json_to_struct(profile, profile_fields, json, error) && check(profile, error)) ||
                  HT_FAIL_IN(error, "%s: damaged", path)
            : HT_FAIL(error, "%s: %s", path,
                      format > FORMAT ? "a later heaptick wrote it: upgrade heaptick"
                                      : "it is not a profile");
    json_decref(json);
    if (!is_read) {
        ht_profile_free(profile);
    }
    return is_read;
}
