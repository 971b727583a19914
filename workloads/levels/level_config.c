#include "workloads/levels/level_config.h"

#include "base/quantity.h"

#include <string.h>

#define MOST_CATEGORY_BYTES ((int64_t)512 << 20)

const ht_option ht_level_zone_options[] = {
    {"textures", HT_OPTION_BYTES, "0", 0, MOST_CATEGORY_BYTES, NULL, "static"},
    {"models", HT_OPTION_BYTES, "0", 0, MOST_CATEGORY_BYTES, NULL, "static"},
    {"sounds", HT_OPTION_BYTES, "0", 0, MOST_CATEGORY_BYTES, NULL, "static"},
    {"other", HT_OPTION_BYTES, "0", 0, MOST_CATEGORY_BYTES, NULL, "static"},
    {"entities", HT_OPTION_BYTES, "0", 0, 16 * MOST_CATEGORY_BYTES, NULL,
     "what its entities may ask for in all"},
    {"overlays", HT_OPTION_TEXT, NULL, 0, 0, NULL, "zones that must be loaded while this one is"},
    {0},
};

const ht_option ht_level_load_options[] = {
    {"zones", HT_OPTION_TEXT, NULL, 0, 0, NULL, "loaded together, such as village, jungle"},
    {0},
};

static bool read_set(const ht_level_config *config, const ht_settings *scenario, size_t section,
                     const char *key, ht_zone_set *set, ht_error *error) {
    char list[HT_VALUE_BYTES];
    ht_text_copy(list, sizeof list, ht_setting_text(scenario, section, key));
    *set = 0;
    for (char *rest = *list ? list : NULL; rest;) {
        ht_guess guess = {.typed = ht_text_trim(strsep(&rest, ","))};
        size_t zone = 0;
        for (; zone < config->zone_count && !ht_name_equal(config->zones[zone].name, guess.typed);
             zone++) {
            ht_guess_offer(&guess, config->zones[zone].name);
        }
        if (zone == config->zone_count) {
            return HT_FAIL_AT(scenario, section, key, error, "%s: unknown zone \"%.60s\"%s", key,
                              guess.typed, ht_guess_hint(&guess));
        }
        *set |= (ht_zone_set)1 << zone;
    }
    return true;
}

static bool read_zones(ht_level_config *config, const ht_settings *scenario, ht_error *error) {
    for (size_t section = HT_TOP;
         (section = ht_section_next(scenario, "zone", section)) != HT_TOP;) {
        if (config->zone_count == HT_ZONES_MAX) {
            return HT_FAIL_AT(scenario, section, NULL, error, "there are more than %d zones",
                              HT_ZONES_MAX);
        }
        config->zones[config->zone_count++] =
            (ht_level_zone){.section = section,
                            .name = ht_section_name(scenario, section),
                            .static_bytes = ht_setting_size(scenario, section, "textures") +
                                            ht_setting_size(scenario, section, "models") +
                                            ht_setting_size(scenario, section, "sounds") +
                                            ht_setting_size(scenario, section, "other"),
                            .entity_bytes = ht_setting_size(scenario, section, "entities")};
    }
    for (ht_level_zone *zone = config->zones; zone < config->zones + config->zone_count; zone++) {
        if (!read_set(config, scenario, zone->section, "overlays", &zone->overlays, error)) {
            return false;
        }
    }
    return true;
}

/* An overlay may need overlays of its own. */
static ht_zone_set with_overlays(const ht_level_config *config, ht_zone_set set) {
    for (ht_zone_set before = 0; before != set;) {
        before = set;
        for (size_t zone = 0; zone < config->zone_count; zone++) {
            set |= ht_zone_set_has(before, zone) ? config->zones[zone].overlays : 0;
        }
    }
    return set;
}

static ht_str96 spell_bytes(size_t bytes) {
    return ht_quantity_spell(HT_OPTION_BYTES, (int64_t)bytes);
}

static bool check_fit(const ht_level_config *config, const ht_level_load *load, size_t total_bytes,
                      ht_error *error) {
    char sums[768] = "";
    size_t needed_bytes = 0;
    for (size_t index = 0; index < config->zone_count; index++) {
        const ht_level_zone *zone = &config->zones[index];
        if (ht_zone_set_has(load->zones, index)) {
            needed_bytes += zone->static_bytes + zone->entity_bytes;
            ht_text_append(sums, sizeof sums, "%s%s %s", *sums ? " + " : "", zone->name,
                           spell_bytes(zone->static_bytes + zone->entity_bytes).text);
        }
    }
    return needed_bytes <= total_bytes ||
           HT_FAIL(error, "[load %s] needs %s, which is %s over the total of %s: %s", load->name,
                   spell_bytes(needed_bytes).text, spell_bytes(needed_bytes - total_bytes).text,
                   spell_bytes(total_bytes).text, sums);
}

bool ht_level_read(ht_level_config *config, const ht_settings *scenario, ht_error *error) {
    config->zone_count = 0;
    config->load_count = 0;
    if (!read_zones(config, scenario, error)) {
        return false;
    }
    for (size_t section = HT_TOP;
         (section = ht_section_next(scenario, "load", section)) != HT_TOP;) {
        ht_zone_set named = 0;
        if (config->load_count == HT_LOADS_MAX) {
            return HT_FAIL_AT(scenario, section, NULL, error, "there are more than %d loads",
                              HT_LOADS_MAX);
        }
        if (!read_set(config, scenario, section, "zones", &named, error)) {
            return false;
        }
        ht_level_load *load = &config->loads[config->load_count++];
        *load = (ht_level_load){ht_section_name(scenario, section), with_overlays(config, named)};
        if (!(named || HT_FAIL(error, "[load %s] names no zones", load->name)) ||
            !check_fit(config, load, ht_setting_size(scenario, HT_TOP, "total"), error)) {
            ht_settings_locate(scenario, section, "zones", error);
            return false;
        }
    }
    return config->load_count ||
           HT_FAIL_AT(scenario, HT_TOP, NULL, error,
                      "levels needs [zone] and [load] sections: see \"heaptick show levels\"");
}
