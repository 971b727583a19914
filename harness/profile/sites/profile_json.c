#include "harness/profile/sites/profile_json.h"

#include "base/formats/json_fields.h"
#include "base/os/files.h"

static const int FORMAT = 1;

#define ARE_RAW false
#define PACKED(name, length, layout, table)                                                        \
    { ITEMS(name, length, table, AS_IS), .kind = (layout), .is_brief = true }

/* clang-format off */
#define OWNER ht_per_tick
static const ht_json_field spread_fields[] = {
    FIELD(mean), FIELD(median), FIELD(max), {0}};
#undef OWNER

#define OWNER ht_call_sum
static const ht_json_field sum_fields[] = {
    FIELD(calls), FIELD(bytes), {0}};
#undef OWNER

#define OWNER ht_program_end
static const ht_json_field end_fields[] = {
    CHOICE(kind, ht_end_names), FIELD(code), {0}};
#undef OWNER

#define OWNER ht_profile_tick
static const ht_json_field tick_fields[] = {
    FIELD(allocations), FIELD(reallocs), FIELD(frees), FIELD(bytes), FIELD(live_bytes),
    FIELD(peak_bytes), FIELD(side_calls), FIELD(work_ns), FIELD(lua_bytes), FIELD(allocation_ns),
    FIELD(free_ns), FIELD(stall_ns), FIELD(collector_ns), FIELD(page_faults), {0}};
#undef OWNER

#define OWNER ht_place
static const ht_json_field place_fields[] = {
    FIELD(function), FIELD(file), FIELD(line), FIELD(module), FIELD(offset), {0}};
#undef OWNER

#define OWNER ht_life_cell
static const ht_json_field cell_fields[] = {
    FIELD(size_bucket), FIELD(lifetime_bucket), FIELD(count), {0}};
#undef OWNER

#define OWNER ht_profile_site
static const ht_json_field site_fields[] = {
    STRUCT(place, place_fields, AS_IS), FIELD(selector), FIELD(wrapper), FIELD(callers), FIELD(is_own),
    STRUCT(caller, place_fields, AS_IS), FIELD(total_allocations), FIELD(total_bytes),
    FIELD(pool_allocations), FIELD(threads), FIELD(bytes_at_peak), FIELD(own_peak_bytes),
    FIELD(leaked_bytes), FIELD(allocations), FIELD(reallocs), FIELD(bytes),
    STRUCT(allocations_per_tick, spread_fields, AS_IS), STRUCT(reallocs_per_tick, spread_fields, AS_IS),
    STRUCT(bytes_per_tick, spread_fields, AS_IS), FIELD(active_ticks), FIELD(first_active_tick),
    FIELD(min_size), FIELD(max_size), FIELD(common_size), FIELD(common_size_count),
    FIELD(most_live_objects), FIELD(most_live_bytes), FIELD(live_bytes),
    CHOICE(trend, ht_trend_names), FIELD(growth_bytes_per_tick), FIELD(rise_bytes), FIELD(rise_tick),
    FIELD(growth_first_tick), FIELD(growth_more_ticks), STRUCT(loading, sum_fields, AS_IS),
    FIELD(loading_peak_bytes), STRUCT(side_loading, sum_fields, AS_IS), STRUCT(side_play, sum_fields, AS_IS),
    STRUCT(side_shutdown, sum_fields, AS_IS), FIELD(side_ticks),
    FIELD(mappings), FIELD(lent_bytes), FIELD(most_lent_bytes), FIELD(kept_bytes),
    FIELD(survivors), FIELD(first_survivor_tick), FIELD(first_survivor_size),
    FIELD(frame_calls), FIELD(frame_callers), FIELD(container), FIELD(source), FIELD(first_source_line),
    PACKED(cells, cell_count, HT_JSON_COLUMNS, cell_fields), {0}};
#undef OWNER

#define OWNER ht_site_bin
static const ht_json_field bin_fields[] = {
    FIELD(allocations), FIELD(live_bytes), FIELD(peak_bytes), {0}};
#undef OWNER

#define OWNER ht_site_series
static const ht_json_field series_fields[] = {
    {AT("site", site, AS_IS), .kind = HT_JSON_COUNT, .is_optional = true},
    PACKED(bins, bin_count, HT_JSON_COLUMNS, bin_fields), {0}};
#undef OWNER

#define OWNER ht_profile_stack
static const ht_json_field stack_fields[] = {
    FIELD(site), PACKED(places, depth, HT_JSON_COUNTS, NULL), FIELD(allocations), FIELD(bytes),
    FIELD(total_allocations), FIELD(total_bytes), FIELD(bytes_at_peak), {0}};
#undef OWNER

#define OWNER ht_tick_leader
static const ht_json_field leader_fields[] = {
    FIELD(tick), FIELD(site), FIELD(allocations), FIELD(frees), FIELD(bytes), FIELD(rise_bytes),
    FIELD(live_bytes), FIELD(touched_bytes), {0}};
#undef OWNER

#define OWNER ht_habit
static const ht_json_field habit_fields[] = {
    CHOICE(kind, ht_habit_names), PACKED(sites, site_count, HT_JSON_COUNTS, NULL), FIELD(is_own),
    FIELD(calls), FIELD(bytes), FIELD(survivors), FIELD(size), FIELD(live_objects), FIELD(buffers),
    FIELD(steps), FIELD(copied_bytes), FIELD(typical_size), FIELD(growth_bytes_per_tick),
    FIELD(live_bytes), FIELD(tick), FIELD(spike_count), FIELD(is_slow), FIELD(is_large),
    FIELD(tick_calls), FIELD(tick_frees), FIELD(tick_bytes), FIELD(rise_bytes),
    FIELD(pinned_bytes), IF_SET(subsystem), {0}};
#undef OWNER

#define OWNER ht_profile_phase
static const ht_json_field phase_fields[] = {
    FIELD(name), FIELD(tick), {0}};
#undef OWNER

#define OWNER ht_ledger_entry
#define PART(name) KEYED(#name, parts.name, AS_IS)
const ht_json_field ht_ledger_fields[] = {
    FIELD(tick), PART(rss_bytes), PART(live_bytes), PART(malloc_held_bytes), PART(mapped_bytes),
    PART(stack_bytes), PART(file_bytes), PART(unexplained_bytes), PART(driver_bytes),
    PART(script_heap_bytes), FIELD(recorded_bytes), {0}};
#undef OWNER

#define OWNER ht_retained
static const ht_json_field retained_fields[] = {
    FIELD(tick), FIELD(gap_bytes), FIELD(arena_count), FIELD(arena_bytes), FIELD(top_bytes), FIELD(free_page_bytes), {0}};
#undef OWNER

#define OWNER ht_profile
static const ht_json_field profile_fields[] = {
    FIELD(program), FIELD(has_frames), FIELD(has_stacks), FIELD(is_cut_short), FIELD(unseen_bytes),
    FIELD(lost_processes), FIELD(last_tick), FIELD(shutdown_tick), FIELD(loading_ticks),
    FIELD(first_play), FIELD(last_play), FIELD(has_window), FIELD(phase), FIELD(wrappers),
    FIELD(inferred_wrappers), FIELD(total_allocations), FIELD(allocations), FIELD(reallocs),
    FIELD(bytes), STRUCT(allocations_per_tick, spread_fields, AS_IS),
    STRUCT(bytes_per_tick, spread_fields, AS_IS), STRUCT(work_ns, spread_fields, AS_IS), FIELD(peak_bytes),
    FIELD(peak_tick), CHOICE(trend, ht_trend_names), FIELD(growth_bytes_per_tick),
    FIELD(growth_first_tick), FIELD(growth_more_ticks), FIELD(larger_process_bytes),
    STRUCT(ending, end_fields, AS_IS), FIELD(knows_loading),
    FIELD(unexplained_slow_ticks), FIELD(knows_mappings), FIELD(fault_ns), FIELD(broken_calls),
    PACKED(ledger, ledger_count, HT_JSON_COLUMNS, ht_ledger_fields),
    STRUCT(retained, retained_fields, AS_IS),
    FIELD(unexplained_bytes_per_tick), FIELD(unexplained_first_tick), PACKED(ticks, tick_count, HT_JSON_COLUMNS, tick_fields),
    PACKED(phases, phase_count, HT_JSON_STRUCTS, phase_fields),
    PACKED(sites, site_count, HT_JSON_STRUCTS, site_fields),
    PACKED(cells, cell_count, HT_JSON_COLUMNS, cell_fields), FIELD(bin_ticks),
    PACKED(series, series_count, HT_JSON_STRUCTS, series_fields),
    PACKED(places, place_count, HT_JSON_COLUMNS, place_fields),
    PACKED(stacks, stack_count, HT_JSON_COLUMNS, stack_fields),
    PACKED(leaders, leader_count, HT_JSON_COLUMNS, leader_fields),
    PACKED(habits, habit_count, HT_JSON_STRUCTS, habit_fields), {0}};
#undef OWNER
/* clang-format on */

bool ht_profile_write(const ht_profile *profile, const char *path, ht_error *error) {
    ht_output output;
    if (!ht_output_open(&output, path, error)) {
        return false;
    }
    json_t *json = json_pack("{si}", "format", FORMAT);
    json_object_update_new(json, ht_json_from_struct(profile, profile_fields));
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
    for (size_t index = 0; index < profile->ledger_count; index++) {
        const ht_ledger_entry *entry = &profile->ledger[index];
        fit &= entry->tick <= last && (!index || entry[-1].tick <= entry->tick);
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
