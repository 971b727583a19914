#include "harness/report/tables/site_tables.h"

#include "base/quantity.h"
#include "harness/report/tables/short_name.h"
#include "traces/call_stacks.h"

#include <math.h>
#include <stdlib.h>

enum { BUSIEST_ROWS = 10, LARGEST_ROWS = 4, HABIT_ROWS = 3, NAME_COLUMNS = 56 };

typedef uint64_t site_weight(const ht_profile_site *site);

const char *ht_tick_word(const ht_profile *profile) {
    return profile->has_frames ? "frame" : "slice";
}

ht_str96 ht_tick_name(const ht_profile *profile, size_t tick) {
    return tick ? ht_str96_format("%s %s", ht_tick_word(profile), ht_show_count((double)tick).text)
                : ht_str96_format("start-up");
}

ht_str96 ht_lifetime_name(const ht_profile *profile, uint64_t bucket) {
    if (bucket >= HT_NEVER_FREED) {
        return ht_str96_format("never freed");
    }
    if (bucket <= 1) {
        return ht_str96_format("%s", bucket ? "1" : profile->has_frames ? "same frame" : "0");
    }
    const double least = exp2((double)bucket - 1);
    if (least < 1024) {
        return ht_str96_format("%.0f-%.0f", least, 2 * least - 1);
    }
    const bool is_millions = least >= 1024 * 1024;
    const double shown = least / 1024 / (is_millions ? 1024 : 1);
    const char unit = is_millions ? 'M' : 'K';
    return ht_str96_format("%.0f%c-%.0f%c", shown, unit, 2 * shown, unit);
}

static uint64_t calls_in_play(const ht_profile_site *site) {
    return site->allocations + site->reallocs;
}

static uint64_t peak_of_player(const ht_profile_site *site) {
    return calls_in_play(site) ? site->bytes_at_peak : 0;
}

static uint64_t allocations_outside(const ht_profile_site *site) {
    return site->total_allocations - site->allocations;
}

static uint64_t bytes_outside(const ht_profile_site *site) {
    return site->total_bytes - site->bytes;
}

/* Marks the `count` heaviest sites that weigh anything. */
static void choose(const ht_profile *profile, site_weight *weight_of, size_t count,
                   bool *is_chosen) {
    bool *is_counted = ht_allocate(profile->site_count, sizeof *is_counted);
    for (size_t round = 0; round < count; round++) {
        size_t heaviest = 0;
        uint64_t most = 0;
        for (size_t site = 0; site < profile->site_count; site++) {
            if (!is_counted[site] && weight_of(&profile->sites[site]) > most) {
                most = weight_of(&profile->sites[site]);
                heaviest = site;
            }
        }
        if (most) {
            is_counted[heaviest] = is_chosen[heaviest] = true;
        }
    }
    free(is_counted);
}

static void choose_habits(const ht_profile *profile, bool *is_chosen) {
    size_t seen[HT_HABIT_COUNT] = {0};
    for (size_t index = 0; index < profile->habit_count; index++) {
        const ht_habit *habit = &profile->habits[index];
        if (habit->site_count && seen[habit->kind]++ < HABIT_ROWS) {
            is_chosen[habit->sites[0]] = true;
        }
    }
}

static char *short_place(const ht_place *place, size_t columns) {
    char *name = ht_place_name(place);
    char *shortened = ht_shorten_name(name, columns);
    free(name);
    return shortened;
}

static void add_name(ht_text_table *table, const ht_profile_site *site) {
    const bool has_caller = !site->is_own && site->caller.function && *site->caller.function;
    char *name = short_place(&site->place, has_caller ? NAME_COLUMNS / 2 : NAME_COLUMNS);
    if (has_caller) {
        char *caller = short_place(&site->caller, NAME_COLUMNS / 2);
        ht_append(&name, ", most often from %s", caller);
        free(caller);
    }
    ht_text_table_add(table, "%s", name);
    free(name);
}

static ht_str96 show_rate(double rate) {
    return rate > 0 && rate < 0.01 ? ht_str96_format("< 0.01")
           : rate < 10             ? ht_str96_format("%.2g", rate)
                                   : ht_show_count(round(rate));
}

/* A slice has no length that a reader knows, so without frames the figures are totals. */
static double per_frame(const ht_profile *profile, uint64_t total) {
    return (double)total / (profile->has_frames ? (double)ht_profile_play_ticks(profile) : 1);
}

static void add_rates(ht_text_table *table, const ht_profile *profile,
                      const ht_profile_site *site) {
    ht_text_table_add(table, "%s", show_rate(per_frame(profile, site->allocations)).text);
    ht_text_table_add(table, "%s", show_rate(per_frame(profile, site->reallocs)).text);
    ht_text_table_add(table, "%s", ht_show_bytes(per_frame(profile, site->bytes)).text);
}

ht_str96 ht_show_sizes(const ht_profile_site *site) {
    const ht_str96 least = ht_show_bytes((double)site->min_size);
    const ht_str96 most = ht_show_bytes((double)site->max_size);
    return ht_text_equal(least.text, most.text)
               ? least
               : ht_str96_format("%s to %s", least.text, most.text);
}

/* The commonest lifetime, and its share unless all have it. */
static ht_str96 show_lifetime(const ht_profile *profile, const ht_profile_site *site) {
    double counts[HT_NEVER_FREED + 1] = {0};
    double total = 0;
    size_t commonest = 0;
    for (size_t index = 0; index < site->cell_count; index++) {
        const size_t bucket =
            (size_t)fmin((double)site->cells[index].lifetime_bucket, HT_NEVER_FREED);
        counts[bucket] += (double)site->cells[index].count;
        total += (double)site->cells[index].count;
        commonest = counts[bucket] > counts[commonest] ? bucket : commonest;
    }
    if (!(total > 0)) {
        return ht_str96_format("-");
    }
    const ht_str96 name = ht_lifetime_name(profile, commonest);
    const double percent = floor(100 * counts[commonest] / total);
    return percent < 100 ? ht_str96_format("%s (%.0f%%)", name.text, percent) : name;
}

static ht_str96 show_peak_share(const ht_profile *profile, uint64_t bytes) {
    const double share = (double)bytes / (double)profile->peak_bytes;
    return !bytes          ? ht_str96_format("0")
           : share < 0.001 ? ht_str96_format("< 0.1%%")
                           : ht_show_share(share);
}

ht_str96 ht_show_trend(const ht_profile *profile, const ht_profile_site *site) {
    static const char *const words[HT_TREND_COUNT] = {[HT_TREND_FLAT] = "flat",
                                                      [HT_TREND_LEVELS_OFF] = "levels off",
                                                      [HT_TREND_STEPS] = "rises in steps",
                                                      [HT_TREND_FALLING] = "falls",
                                                      [HT_TREND_VARIES] = "varies",
                                                      [HT_TREND_UNDECIDED] = "still rises"};
    return site->trend == HT_TREND_GROWING
               ? ht_str96_format("grows by %s a %s",
                                 ht_show_bytes(site->growth_bytes_per_tick).text,
                                 ht_tick_word(profile))
               : ht_str96_format("%s", words[site->trend]);
}

static void add_play_row(ht_text_table *table, const ht_profile *profile,
                         const ht_profile_site *site) {
    add_name(table, site);
    add_rates(table, profile, site);
    const ht_str96 cells[] = {ht_show_sizes(site), show_lifetime(profile, site),
                              ht_show_count(site->threads ? (double)site->threads : NAN),
                              show_peak_share(profile, site->bytes_at_peak),
                              ht_show_trend(profile, site)};
    for (size_t index = 0; index < HT_LENGTH(cells); index++) {
        ht_text_table_add(table, "%s", cells[index].text);
    }
}

/* So that the columns add up to the whole. */
static void add_rest_row(ht_text_table *table, const ht_profile *profile, const bool *is_chosen) {
    ht_profile_site rest = {0};
    size_t count = 0;
    for (size_t index = 0; index < profile->site_count; index++) {
        const ht_profile_site *site = &profile->sites[index];
        if (!is_chosen[index] && calls_in_play(site)) {
            rest.allocations += site->allocations;
            rest.reallocs += site->reallocs;
            rest.bytes += site->bytes;
            count++;
        }
    }
    if (count) {
        ht_text_table_add(table, "%s more", ht_show_count((double)count).text);
        add_rates(table, profile, &rest);
        ht_text_table_end_row(table);
    }
}

ht_text_table ht_play_sites_table(const ht_profile *profile) {
    ht_text_table table = ht_text_table_make(
        "lrrrrrrrl", "site|allocations|reallocs|bytes|sizes|lifetime|threads|of the peak|trend");
    bool *is_chosen = ht_allocate(profile->site_count, sizeof *is_chosen);
    choose(profile, calls_in_play, BUSIEST_ROWS, is_chosen);
    choose(profile, peak_of_player, LARGEST_ROWS, is_chosen);
    choose_habits(profile, is_chosen);
    for (size_t site = 0; site < profile->site_count; site++) {
        if (is_chosen[site] && calls_in_play(&profile->sites[site])) {
            add_play_row(&table, profile, &profile->sites[site]);
        }
    }
    add_rest_row(&table, profile, is_chosen);
    free(is_chosen);
    return table;
}

static int compare_bytes_outside(const void *left, const void *right) {
    return (bytes_outside(left) < bytes_outside(right)) -
           (bytes_outside(left) > bytes_outside(right));
}

ht_text_table ht_start_up_sites_table(const ht_profile *profile) {
    ht_text_table table = ht_text_table_make("lrrr", "site|allocations|bytes|of the peak");
    bool *is_chosen = ht_allocate(profile->site_count, sizeof *is_chosen);
    choose(profile, allocations_outside, LARGEST_ROWS, is_chosen);
    choose(profile, bytes_outside, LARGEST_ROWS, is_chosen);
    ht_profile_site rows[2 * LARGEST_ROWS];
    size_t count = 0;
    for (size_t site = 0; site < profile->site_count; site++) {
        if (is_chosen[site]) {
            rows[count++] = profile->sites[site];
        }
    }
    free(is_chosen);
    qsort(rows, count, sizeof *rows, compare_bytes_outside);
    for (const ht_profile_site *site = rows; site < rows + count; site++) {
        add_name(&table, site);
        ht_text_table_add(&table, "%s", ht_show_count((double)allocations_outside(site)).text);
        ht_text_table_add(&table, "%s", ht_show_bytes((double)bytes_outside(site)).text);
        ht_text_table_add(&table, "%s", show_peak_share(profile, site->bytes_at_peak).text);
    }
    return table;
}

static uint64_t held_bytes(const ht_profile_site *site) {
    return site->live_bytes;
}

static uint64_t pool_bytes(const ht_profile_site *site) {
    return site->most_lent_bytes;
}

static int compare_held_bytes(const void *left, const void *right) {
    return HT_ORDER(held_bytes(right), held_bytes(left));
}

static const char *source_of(const ht_profile_site *site) {
    return ht_is_script_module(site->place.module)                ? "script"
           : 2 * site->mappings > site->total_allocations         ? "mapping"
           : 2 * site->pool_allocations > site->total_allocations ? "pool"
                                                                  : "malloc";
}

ht_text_table ht_held_sites_table(const ht_profile *profile) {
    ht_text_table table =
        ht_text_table_make("lrlrl", "site|held at the end|memory from|pool in use|trend");
    bool *is_chosen = ht_allocate(profile->site_count, sizeof *is_chosen);
    choose(profile, held_bytes, BUSIEST_ROWS, is_chosen);
    choose(profile, pool_bytes, BUSIEST_ROWS, is_chosen);
    ht_profile_site rows[2 * BUSIEST_ROWS];
    size_t count = 0;
    uint64_t rest_bytes = 0;
    for (size_t site = 0; site < profile->site_count; site++) {
        if (is_chosen[site]) {
            rows[count++] = profile->sites[site];
        } else {
            rest_bytes += profile->sites[site].live_bytes;
        }
    }
    free(is_chosen);
    qsort(rows, count, sizeof *rows, compare_held_bytes);
    for (const ht_profile_site *site = rows; site < rows + count; site++) {
        const double lent = site->most_lent_bytes ? (double)site->lent_bytes : NAN;
        add_name(&table, site);
        ht_text_table_add(&table, "%s", ht_show_bytes((double)site->live_bytes).text);
        ht_text_table_add(&table, "%s", source_of(site));
        ht_text_table_add(&table, "%s",
                          ht_show_share(lent / (lent + (double)site->live_bytes)).text);
        ht_text_table_add(&table, "%s", ht_show_trend(profile, site).text);
    }
    if (rest_bytes) {
        ht_text_table_add_pair(&table, "the others", ht_show_bytes((double)rest_bytes).text);
        ht_text_table_end_row(&table);
    }
    return table;
}
